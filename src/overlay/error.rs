//! What an operation can fail with. Each adapter turns it into its system's code.

use std::io;

use crate::project::SaveError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file has the bytes that it had before the save.
    #[error(transparent)]
    NotSaved(#[from] SaveError),
    /// The node's path now leads to another file, or to none: look it up again.
    #[error("the file was replaced or removed")]
    Stale,
}

impl From<Error> for SaveError {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error.into(),
            Error::NotSaved(cause) => cause,
            Error::Stale => Self::Conflict,
        }
    }
}
