//! The shared table's calls, as the requests that Windows makes of them.

use windows_sys::Wdk::Storage::FileSystem::{FILE_OPEN, FILE_OPEN_IF, FILE_OVERWRITE_IF};
use windows_sys::Win32::Foundation::{
    NTSTATUS, STATUS_FILE_INVALID, STATUS_OBJECT_NAME_NOT_FOUND, STATUS_UNMAPPABLE_CHARACTER,
};
use windows_sys::Win32::Storage::FileSystem::{DELETE, FILE_APPEND_DATA, FILE_READ_ATTRIBUTES};

use super::handle::{Answer, END, Handle};
use super::{NotOpened, READ, Simulated, WRITE};
use crate::support::Scratch;
use crate::support::files::{Failure, Files, How, Outcome};

fn failure(status: NTSTATUS) -> Failure {
    match status {
        STATUS_UNMAPPABLE_CHARACTER => Failure::Refused,
        STATUS_FILE_INVALID => Failure::Conflict,
        STATUS_OBJECT_NAME_NOT_FOUND => Failure::NotFound,
        _ => Failure::Other(format!("{status:#x}")),
    }
}

impl From<NotOpened> for Failure {
    fn from(reason: NotOpened) -> Self {
        match reason {
            NotOpened::Failed(status) => failure(status),
            NotOpened::SentTo(path) => Self::Other(path),
        }
    }
}

impl Simulated {
    /// Opens a file that exists, lets `work` use it, and closes it.
    pub fn using<T>(
        &self,
        name: &str,
        rights: u32,
        work: impl FnOnce(&Handle) -> Answer<T>,
    ) -> Outcome<T> {
        let handle = self.create(name, FILE_OPEN, rights)?;
        let outcome = work(&handle);
        self.finish(handle);
        outcome.map_err(failure)
    }
}

impl Files for Simulated {
    type File = (Handle, How);

    fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    fn open(&self, name: &str, how: How) -> Outcome<Self::File> {
        let (disposition, rights) = match how {
            How::Replace => (FILE_OVERWRITE_IF, WRITE),
            How::Update => (FILE_OPEN, READ | WRITE),
            How::Append => (FILE_OPEN_IF, FILE_APPEND_DATA),
        };
        Ok((self.create(name, disposition, rights)?, how))
    }

    fn write(&self, (handle, how): &Self::File, offset: u64, bytes: &[u8]) -> Outcome<()> {
        let offset = if *how == How::Append { END } else { offset };
        self.write_at(handle, offset, bytes).map_err(failure)
    }

    fn truncate(&self, (handle, _): &Self::File, len: u64) -> Outcome<()> {
        self.set_len(handle, len).map_err(failure)
    }

    /// The driver hears nothing of a duplicate. A flush is its one request that saves and can fail.
    fn close_duplicate(&self, (handle, how): &Self::File) -> Outcome<()> {
        if *how == How::Update { self.flush(handle).map_err(failure) } else { Ok(()) }
    }

    fn close(&self, (handle, _): Self::File) -> Outcome<()> {
        self.finish(handle);
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> Outcome<()> {
        self.using(from, DELETE, |handle| self.set_name(handle, to, true))
    }

    fn remove(&self, name: &str) -> Outcome<()> {
        let handle = self.create(name, FILE_OPEN, DELETE)?;
        let promised = self.set_delete(&handle);
        self.clean_up(&handle, promised.is_ok());
        self.close_only(handle);
        promised.map_err(failure)
    }

    fn read(&self, name: &str) -> Outcome<Vec<u8>> {
        self.using(name, READ, |handle| self.read_all(handle))
    }

    fn size(&self, name: &str) -> Outcome<u64> {
        self.using(name, FILE_READ_ATTRIBUTES, |handle| Ok(self.info(handle).FileSize))
    }
}
