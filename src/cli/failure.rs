//! A command's failure: its cause, and the next step.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use super::terminal::{self, ERROR, HINT};
use crate::platform::Problem;
use crate::project;

#[derive(Debug)]
pub struct Failure {
    cause: String,
    hint: Option<String>,
    /// The reader of the output has gone, as `head` does, and needs no telling.
    is_broken_pipe: bool,
}

impl Failure {
    pub fn new(cause: impl Display) -> Self {
        Self { cause: cause.to_string(), hint: None, is_broken_pipe: false }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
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
        if self.is_broken_pipe {
            return ExitCode::SUCCESS;
        } else if self.cause.is_empty() {
            // Another utf8fs process has printed it.
            return ExitCode::FAILURE;
        }
        anstream::eprintln!("{ERROR}error:{ERROR:#} {}", terminal::lines(&self.cause));
        if let Some(hint) = &self.hint {
            anstream::eprintln!("{HINT}hint:{HINT:#} {}", terminal::lines(hint));
        }
        ExitCode::FAILURE
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self { is_broken_pipe: error.kind() == io::ErrorKind::BrokenPipe, ..Self::new(error) }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Io(error) => error.into(),
            Problem::Project(error) => error.into(),
            Problem::Fixable { cause, fix } => Self::new(cause).hint(fix),
            Problem::Reported => Self::new(""),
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
