//! A path inside a root, and what the tools do with one.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use super::failure::Failure;
use super::roots::Root;
use crate::disk::Access;
use crate::project::{Content, Error, Loaded, Project, TEXT_LIMIT, Text, load};
use crate::text::Encoding;

pub const UNTRANSLATED: &str =
    "utf8fs does not translate files under .git, node_modules and the like, or under a `raw` rule";

pub struct Target<'a> {
    pub(super) root: &'a Root,
    /// The root's, under the settings of the mount that the path was in.
    pub(super) project: Arc<Project>,
    /// Relative to the root, with no link in it.
    pub path: PathBuf,
}

impl<'a> Target<'a> {
    pub(super) fn new(root: &'a Root, path: PathBuf) -> Self {
        Self { root, project: Arc::clone(&root.project), path }
    }

    /// Another path of the same root, reached in the same way.
    pub fn with_path(&self, path: PathBuf) -> Self {
        Self { root: self.root, project: Arc::clone(&self.project), path }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The absolute path, as the client knows it.
    pub fn shown(&self) -> String {
        let path: PathBuf = self.root.shown.components().chain(self.path.components()).collect();
        path.to_string_lossy().into_owned()
    }

    pub fn io_failure(&self, source: io::Error) -> Failure {
        Error::Io { path: self.shown().into(), source }.into()
    }

    pub fn is_untranslated(&self) -> bool {
        self.project().is_untranslated(&self.path)
    }

    pub fn load(&self) -> Result<Loaded, Failure> {
        let opened = self.project().open_regular(&self.path, Access::Read);
        opened
            .and_then(|(file, stamp)| load(&file, stamp.size))
            .map_err(|error| self.io_failure(error))
    }

    /// What the file holds, even if it is one that is not translated.
    pub fn content(&self) -> Result<Content, Failure> {
        match self.project().read(&self.path)? {
            Content::Untranslated => Ok(self.project().identify(&self.path, self.load()?)),
            content => Ok(content),
        }
    }

    /// The file's text, read as `encoding` if that is given.
    pub fn text(&self, encoding: Option<Encoding>) -> Result<Text, Failure> {
        match self.content()? {
            Content::Text(text) => Ok(text.read_as(encoding)),
            other => Err(self.not_text(&other)),
        }
    }

    pub fn not_text(&self, content: &Content) -> Failure {
        let problem = match content {
            Content::Oversized(_) => format!("is over {} MiB", TEXT_LIMIT >> 20),
            _ => "is a binary file".into(),
        };
        Failure(format!("{} {problem}; use a tool that works on bytes", self.shown()))
    }

    /// Keeps other servers from this file until the result is dropped.
    pub fn prepare_to_save(&self) -> Result<Option<File>, Failure> {
        static RECOVERY: Once = Once::new();
        let project = self.project();
        project.check_writable()?;
        RECOVERY.call_once(|| project.recover());
        Ok(project.state().lock_for_edit(&project.absolute(&self.path)))
    }
}
