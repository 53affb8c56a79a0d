//! A command's failure: its cause, and the next step.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use super::terminal::{self, ERROR, HINT};
use crate::platform::Problem;
use crate::project;

#[derive(Debug)]
pub enum Failure {
    Explained {
        cause: String,
        hint: Option<String>,
    },
    /// Another utf8fs process has printed it.
    Reported,
    /// The reader of the output has gone, as `head` does, and needs no telling.
    BrokenPipe,
}

impl Failure {
    pub fn new(cause: impl Display) -> Self {
        Self::Explained { cause: cause.to_string(), hint: None }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        match self {
            Self::Explained { cause, .. } => {
                Self::Explained { cause, hint: Some(hint.to_string()) }
            }
            silent => silent,
        }
    }

    /// None for a broken configuration that is among the `named` ones, since it fails every file.
    pub fn unless_repeated(error: project::Error, named: &mut Vec<PathBuf>) -> Option<Self> {
        if let project::Error::Config(error) = &error {
            if named.contains(&error.path) {
                return None;
            }
            named.push(error.path.clone());
        }
        Some(error.into())
    }

    pub fn report(self) -> ExitCode {
        let (cause, hint) = match self {
            Self::Explained { cause, hint } => (cause, hint),
            Self::Reported => return ExitCode::FAILURE,
            Self::BrokenPipe => return ExitCode::SUCCESS,
        };
        anstream::eprintln!("{ERROR}error:{ERROR:#} {}", terminal::lines(&cause));
        if let Some(hint) = &hint {
            anstream::eprintln!("{HINT}hint:{HINT:#} {}", terminal::lines(hint));
        }
        ExitCode::FAILURE
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe { Self::BrokenPipe } else { Self::new(error) }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Io(error) => error.into(),
            Problem::Project(error) => error.into(),
            Problem::Fixable { cause, fix } => Self::new(cause).hint(fix),
            Problem::Reported => Self::Reported,
        }
    }
}

impl From<project::ConfigError> for Failure {
    fn from(error: project::ConfigError) -> Self {
        Self::new(error).hint("correct the file, or delete it: it is optional")
    }
}

impl From<project::Error> for Failure {
    fn from(error: project::Error) -> Self {
        match error {
            project::Error::Config(error) => error.into(),
            project::Error::Io { path, source } => {
                let failure = Self::new(format!("{}: {source}", terminal::path(&path)));
                match source.kind() {
                    io::ErrorKind::NotFound => failure.hint("check the spelling of the path"),
                    io::ErrorKind::NotADirectory => failure.hint("give the project's directory"),
                    io::ErrorKind::IsADirectory => failure.hint("name a file in it"),
                    io::ErrorKind::PermissionDenied => failure.hint("check its owner and its mode"),
                    _ => failure,
                }
            }
            project::Error::ReadOnly(_) => Self::new(error)
                .hint("nothing was changed; work in its source, or mount it without --read-only"),
            project::Error::NotSaved { ref kept, .. } => {
                let failure = Self::new(&error);
                match kept {
                    Some(kept) => {
                        failure.hint(format!("the text is kept in {}", terminal::path(kept)))
                    }
                    None => failure,
                }
            }
        }
    }
}
