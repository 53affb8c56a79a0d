//! What can go wrong with a project's files.

use std::io;
use std::path::PathBuf;

use super::{ConfigError, TEXT_LIMIT};
use crate::text::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// With the mount point.
    #[error("{} is a read-only mount", .0.display())]
    ReadOnly(PathBuf),
    /// The file is as it was. `kept` holds the text, unless the state directory failed too.
    #[error("{} was not saved: {cause}", path.display())]
    NotSaved { path: PathBuf, cause: SaveError, kept: Option<PathBuf> },
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("{}; {}", self.problem(), self.advice())]
    Conflict,
    #[error("{}; {}", self.problem(), self.advice())]
    TooLarge,
    #[error("{}; {}", self.problem(), self.advice())]
    Io(#[from] io::Error),
}

impl SaveError {
    pub fn problem(&self) -> String {
        match self {
            Self::Refused(refusal) => refusal.problem(),
            Self::Conflict => "another program changed the file during the edit".into(),
            Self::TooLarge => {
                format!("text files over {} MiB are not translated", TEXT_LIMIT >> 20)
            }
            Self::Io(error) => format!("the file could not be written: {error}"),
        }
    }

    pub fn advice(&self) -> &'static str {
        match self {
            Self::Refused(refusal) => refusal.advice(),
            Self::Conflict => "read the file again and redo the edit",
            Self::TooLarge => "split the file, or write its stored bytes under `utf8fs raw`",
            Self::Io(_) => "check the free space and the permissions, and save again",
        }
    }
}

/// One failure is reported to every call that it spoils.
impl Clone for SaveError {
    fn clone(&self) -> Self {
        match self {
            Self::Refused(refusal) => Self::Refused(*refusal),
            Self::Conflict => Self::Conflict,
            Self::TooLarge => Self::TooLarge,
            Self::Io(error) => Self::Io(match error.raw_os_error() {
                Some(code) => io::Error::from_raw_os_error(code),
                None => io::Error::new(error.kind(), error.to_string()),
            }),
        }
    }
}
