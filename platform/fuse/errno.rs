//! The error number for each way that an operation can fail.

use std::io;

use fuser::Errno;

use crate::overlay::Error;
use crate::project::SaveError;

pub(super) fn errno(error: Error) -> Errno {
    match error {
        Error::Io(error) | Error::NotSaved(SaveError::Io(error)) => error.into(),
        Error::NotSaved(SaveError::Refused(_)) => Errno::EILSEQ,
        Error::NotSaved(SaveError::TooLarge) => Errno::EFBIG,
        Error::NotSaved(SaveError::Conflict) | Error::Stale => Errno::ESTALE,
    }
}

pub(super) fn error(code: i32) -> Error {
    io::Error::from_raw_os_error(code).into()
}
