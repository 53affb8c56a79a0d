//! Notices that a project's directory has been moved or removed while it is open.
//!
//! Its files can still be reached, but its rules and neighbours are sought by its path. Without
//! them, files would be read and stored in other formats.

use std::io;
use std::path::{Path, PathBuf};

pub(super) struct Presence {
    dir: PathBuf,
    identity: Option<(u64, u64)>,
}

impl Presence {
    pub fn of(dir: &Path) -> Self {
        Self { dir: dir.into(), identity: identity(dir) }
    }

    pub fn check(&self) -> io::Result<()> {
        if identity(&self.dir) == self.identity {
            return Ok(());
        }
        Err(io::Error::other(format!("{} has been moved or removed", self.dir.display())))
    }
}

#[cfg(unix)]
fn identity(dir: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    dir.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// The standard library tells only whether there is a directory.
#[cfg(not(unix))]
fn identity(dir: &Path) -> Option<(u64, u64)> {
    dir.is_dir().then_some((0, 0))
}
