//! A path inside a root, and what the tools do with one.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Once;

use ignore::overrides::OverrideBuilder;
use xxhash_rust::xxh3::xxh3_64;

use super::failure::Failure;
use super::roots::{Root, Roots};
use crate::disk::{self, Access};
use crate::project::{Content, Error, Loaded, Project, TEXT_LIMIT, Text, load};
use crate::text::Encoding;

pub const UNTRANSLATED: &str =
    "utf8fs does not translate files under .git, node_modules and the like, or under a `raw` rule";

pub struct Target<'a> {
    pub(super) root: &'a Root,
    /// Relative to the root, with no link in it.
    pub path: PathBuf,
}

impl<'a> Target<'a> {
    pub fn project(&self) -> &'a Project {
        &self.root.project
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
        opened.and_then(|(file, size)| load(&file, size)).map_err(|error| self.io_failure(error))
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
    ///
    /// Without a state directory there is no lock, and the save still checks for a conflict.
    pub fn prepare_to_save(&self) -> Option<File> {
        const LOCKS: u64 = 64;
        static RECOVERY: Once = Once::new();
        let project = self.project();
        RECOVERY.call_once(|| project.recover());
        let name = (xxh3_64(&disk::path_key(&project.absolute(&self.path))) % LOCKS).to_string();
        let lock = File::create(project.state().section("edit-locks").ok()?.join(name)).ok()?;
        lock.lock().ok().map(|()| lock)
    }
}

/// The files that a search or a listing covers.
pub struct Selection<'a> {
    pub files: Vec<Target<'a>>,
    /// What could not be listed.
    pub warnings: Vec<String>,
}

impl<'a> Selection<'a> {
    /// The files that git does not ignore, under `path` or in all roots, that `glob` matches.
    pub fn of(roots: &'a Roots, path: Option<&str>, glob: Option<&str>) -> Result<Self, Failure> {
        let mut selection = Self { files: Vec::new(), warnings: Vec::new() };
        let starts = match path {
            Some(path) => vec![roots.resolve(path)?],
            None => roots.tops(),
        };
        let bad_glob = |error| Failure(format!("{error}; use a glob such as *.cpp or src/**/*.h"));
        let mut globs = OverrideBuilder::new(".");
        let globs =
            globs.add(glob.unwrap_or_default()).and_then(|g| g.build()).map_err(bad_glob)?;
        for start in starts {
            let project = start.project();
            project.root().stat(&start.path).map_err(|error| start.io_failure(error))?;
            project.check_config(&start.path).map_err(Error::from)?;
            let (mut files, errors) = project.files(&start.path, true);
            files.retain(|file| {
                let below = file.strip_prefix(&start.path).ok().filter(|_| *file != start.path);
                !globs.matched(below.unwrap_or(file), false).is_ignore()
            });
            selection.files.extend(files.into_iter().map(|path| Target { root: start.root, path }));
            selection.warnings.extend(errors.iter().map(ToString::to_string));
        }
        Ok(selection)
    }
}
