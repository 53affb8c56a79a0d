//! Why a tool failed, in words that tell a model what to do next.

use std::io::ErrorKind;

use crate::project::Error;
use crate::text::UnknownEncoding;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure(pub String);

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<UnknownEncoding> for Failure {
    fn from(error: UnknownEncoding) -> Self {
        Self(error.to_string())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let advice = match &error {
            Error::Config(_) => "correct that file first".into(),
            Error::ReadOnly(_) => "nothing was changed; tell the user what you would change".into(),
            Error::NotSaved { kept: None, .. } => "the file is unchanged".into(),
            Error::NotSaved { kept: Some(kept), .. } => {
                format!("the file is unchanged, and your text is kept in {}", kept.display())
            }
            Error::Io { source, .. } => String::from(match source.kind() {
                ErrorKind::NotFound => "check the path: a relative one starts at the first root",
                ErrorKind::IsADirectory => "name a file in it: list_all_encodings lists them",
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                    "ask the user to check its permissions"
                }
                _ => "give the path of a regular text file",
            }),
        };
        Self(format!("{error}; {advice}"))
    }
}
