//! A project's files: its rules, how each file is read, the format of a new one, and the save.
//!
//! Paths are relative to the project's [`Root`], unless they are said to be absolute.

mod census;
mod config;
mod content;
mod editorconfig;
mod error;
mod folders;
mod gitattributes;
mod in_place;
mod names;
mod plan;
mod presence;
mod report;
mod rule_text;
mod rules;
mod save;
mod save_text;
mod walk;

use std::io;
use std::path::{Path, PathBuf};

pub use config::{CONFIG_NAME, Config, ConfigError};
pub use content::{Content, Evidence, Loaded, TEXT_LIMIT, Text, Why, load};
pub use error::{Error, SaveError};
pub use folders::affects_rules;
pub use names::{is_excluded, is_own_temporary, looks_temporary, may_be_temporary};
use parking_lot::Mutex;
pub use plan::{Plan, looks_like_stored_patch};
pub use report::Report;
pub use save::{Method, Save};
pub use save_text::Edit;

use crate::disk::{self, Root};
use crate::state::{Journal, MountRecord, State};
use crate::text::Encoding;

pub struct Project {
    root: Root,
    state: State,
    /// Stands in for `encoding` in the configuration.
    encoding: Option<Encoding>,
    /// A mount of this project that this process serves, and so must never enter.
    own_mount: Option<PathBuf>,
    /// The mount that the project was reached through, whose settings hold for its source too.
    entrance: Option<MountRecord>,
    folders: folders::Folders,
    polls: census::Polls,
    idle_journals: Mutex<Vec<Journal>>,
}

impl Project {
    /// Opens the directory `dir`, or its source if it is inside a mount.
    ///
    /// Nothing outside `dir` is read or written, except for rules and for the census.
    pub fn open(dir: &Path, state: State) -> Result<Self, Error> {
        let at_dir = |source| Error::Io { path: dir.to_owned(), source };
        let (source, entrance) = state.locate(&disk::canonicalize(dir).map_err(at_dir)?);
        Self::open_source(&source, entrance, state).map_err(at_dir)
    }

    fn open_source(dir: &Path, entrance: Option<MountRecord>, state: State) -> io::Result<Self> {
        let root = Root::open(dir)?;
        Ok(Self {
            folders: folders::Folders::new(root.path()),
            root,
            state,
            encoding: entrance.as_ref().and_then(|mount| mount.settings.encoding),
            own_mount: None,
            entrance,
            polls: census::Polls::default(),
            idle_journals: Mutex::default(),
        })
    }

    /// Opens the project of a file or directory, and gives its path in there.
    pub fn containing(path: &Path, state: State) -> Result<(Self, PathBuf), Error> {
        let real =
            disk::canonicalize(path).map_err(|source| Error::Io { path: path.into(), source })?;
        let (real, entrance) = state.locate(&real);
        let dir = real.parent().filter(|_| !real.is_dir()).unwrap_or(&real);
        let top = dir.ancestors().find(|above| folders::is_project_top(above)).unwrap_or(dir);
        let project = Self::open_source(top, entrance, state)
            .map_err(|source| Error::Io { path: top.into(), source })?;
        Ok((project, real.strip_prefix(top).unwrap_or(&real).to_owned()))
    }

    /// The same directory, reached through `mount`.
    pub fn reopen_through(&self, mount: MountRecord) -> Result<Self, Error> {
        Self::open_source(self.root.path(), Some(mount), self.state.clone())
            .map_err(|source| Error::Io { path: self.root.path().into(), source })
    }

    pub fn entrance(&self) -> Option<&MountRecord> {
        self.entrance.as_ref()
    }

    /// Fails if the project was reached through a read-only mount.
    pub fn check_writable(&self) -> Result<(), Error> {
        let read_only = self.entrance().filter(|mount| mount.settings.read_only);
        read_only.map_or(Ok(()), |mount| Err(Error::ReadOnly(mount.mountpoint.clone())))
    }

    /// With None, the encoding of the mount that it was reached through stays.
    pub fn with_encoding(self, encoding: Option<Encoding>) -> Self {
        Self { encoding: encoding.or(self.encoding), ..self }
    }

    /// The `--encoding` in force: the command's own, or its mount's.
    pub fn given_encoding(&self) -> Option<Encoding> {
        self.encoding
    }

    pub fn mounted_at(self, mountpoint: &Path) -> Self {
        Self { own_mount: (mountpoint != self.root.path()).then(|| mountpoint.into()), ..self }
    }

    /// Fails while the directory is not at its path, where its rules are read from.
    pub fn check_presence(&self) -> io::Result<()> {
        self.folders.presence.check()
    }

    pub fn root(&self) -> &Root {
        &self.root
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.root.path().components().chain(path.components()).collect()
    }
}
