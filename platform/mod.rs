//! What differs between systems: serving the overlay to the kernel, and running commands on it.
//!
//! Each system's module has the same public functions.

#[cfg(target_os = "linux")]
mod fuse;
#[cfg(windows)]
mod winfsp;

use std::fmt::Display;
use std::path::{Path, PathBuf};

#[cfg(target_os = "linux")]
pub use fuse::*;

#[cfg(windows)]
pub use self::winfsp::*;
use crate::overlay::Overlay;
use crate::project::{self, Project};
use crate::state::{MountSettings, State};
use crate::text::Encoding;

/// What to mount, and how.
#[derive(Clone, Debug)]
pub struct MountOptions {
    pub source: PathBuf,
    pub mountpoint: PathBuf,
    pub read_only: bool,
    pub allow_other: bool,
    /// No program can be run from the mount. Only mount(8) asks for this.
    pub no_exec: bool,
    pub encoding: Option<Encoding>,
    pub cache_bytes: usize,
    /// The process that asked for the mount. Older ones do not make their descendants raw.
    pub requester: u32,
}

impl MountOptions {
    /// Opens the source, and checks its configuration.
    fn project(&self) -> Result<Project, Problem> {
        let project = Project::open(&self.source, State::of_user()?)?;
        if !self.read_only {
            project.check_writable()?;
        }
        project.check_config(Path::new("")).map_err(project::Error::from)?;
        Ok(project.with_encoding(self.encoding))
    }

    fn settings(&self, project: &Project) -> MountSettings {
        MountSettings {
            read_only: self.read_only,
            encoding: project.given_encoding(),
            device: None,
        }
    }

    fn overlay(&self, project: Project, mountpoint: &Path) -> Overlay {
        Overlay::new(project.mounted_at(mountpoint), self.cache_bytes)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Project(#[from] project::Error),
    #[error("{cause}")]
    Fixable { cause: String, fix: String },
    /// Another utf8fs process has already said what went wrong.
    #[error("the mount did not start")]
    Reported,
}

impl Problem {
    pub fn new(cause: impl Display, fix: impl Display) -> Self {
        Self::Fixable { cause: cause.to_string(), fix: fix.to_string() }
    }
}

/// One thing that `doctor` looks at.
#[derive(Debug)]
pub struct Check {
    pub subject: String,
    /// Whether mounting fails, and is not just worse, when there is a problem.
    pub is_required: bool,
    pub outcome: Result<(), Problem>,
}

/// A command that could not be started.
fn cannot_run(program: &std::ffi::OsStr, error: &std::io::Error) -> Problem {
    let cause = format!("cannot run {}: {error}", program.display());
    Problem::new(cause, "check that the command is installed and on the PATH")
}

/// What a daemon says once its mount is usable.
const READY: &[u8] = b"ready\n";

/// Set for a command whose git prints the view in diffs, to the textconv that does it.
pub const READABLE_DIFFS: &str = "UTF8FS_READABLE_DIFFS";

/// `word` as a POSIX shell, which git uses on every system, reads it back.
pub fn shell_word(word: &std::ffi::OsStr) -> std::ffi::OsString {
    let bytes = word.as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+:".contains(byte);
    if !bytes.is_empty() && bytes.iter().all(is_plain) {
        return word.into();
    }
    let parts: Vec<&[u8]> = bytes.split(|&byte| byte == b'\'').collect();
    let quoted = [b"'", &parts.join(&b"'\\''"[..])[..], b"'"].concat();
    // SAFETY: these are the bytes of an `OsStr`, split at ASCII and joined with ASCII.
    unsafe { std::ffi::OsString::from_encoded_bytes_unchecked(quoted) }
}
