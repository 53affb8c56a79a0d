//! The status for each way that an operation can fail.

use std::io;

use windows_sys::Win32::Foundation::{
    ERROR_ALREADY_EXISTS, ERROR_DELETE_PENDING, ERROR_DIRECTORY_NOT_SUPPORTED, ERROR_FILE_EXISTS,
    ERROR_REPARSE_POINT_ENCOUNTERED, NTSTATUS, STATUS_DELETE_PENDING, STATUS_FILE_INVALID,
    STATUS_FILE_IS_A_DIRECTORY, STATUS_FILE_TOO_LARGE, STATUS_OBJECT_NAME_COLLISION,
    STATUS_OBJECT_PATH_NOT_FOUND, STATUS_UNMAPPABLE_CHARACTER,
};
use winfsp::FspError;

use crate::overlay::Error;
use crate::project::SaveError;

pub(super) type Result<T> = std::result::Result<T, Status>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Status(pub NTSTATUS);

impl From<io::Error> for Status {
    fn from(error: io::Error) -> Self {
        Self(match error.raw_os_error().map(|code| code as u32) {
            Some(ERROR_FILE_EXISTS | ERROR_ALREADY_EXISTS) => STATUS_OBJECT_NAME_COLLISION,
            Some(ERROR_DELETE_PENDING) => STATUS_DELETE_PENDING,
            Some(ERROR_DIRECTORY_NOT_SUPPORTED) => STATUS_FILE_IS_A_DIRECTORY,
            Some(ERROR_REPARSE_POINT_ENCOUNTERED) => STATUS_OBJECT_PATH_NOT_FOUND,
            _ => FspError::from(error).to_ntstatus(),
        })
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) | Error::NotSaved(SaveError::Io(error)) => error.into(),
            Error::NotSaved(SaveError::Refused(_)) => Self(STATUS_UNMAPPABLE_CHARACTER),
            Error::NotSaved(SaveError::TooLarge) => Self(STATUS_FILE_TOO_LARGE),
            Error::NotSaved(SaveError::Conflict) | Error::Stale => Self(STATUS_FILE_INVALID),
        }
    }
}

impl From<Status> for FspError {
    fn from(status: Status) -> Self {
        Self::NTSTATUS(status.0)
    }
}
