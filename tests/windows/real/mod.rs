//! utf8fs through a real WinFsp mount. These tests need Windows with WinFsp, an elevated prompt,
//! and git, Node and MSVC's `cl` on the path.

mod lifetime;
mod ntfs;
mod tools;

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use assert_cmd::assert::OutputAssertExt;
use windows_sys::Win32::Foundation::{
    ERROR_FILE_INVALID, ERROR_FILE_NOT_FOUND, ERROR_NO_UNICODE_TRANSLATION,
};

use crate::BINARY;
use crate::support::Scratch;
use crate::support::files::{Failure, Files, How, Outcome};

mod table {
    crate::save_table!(super::Mounted::new);
}

/// Held from choosing a drive letter until it is taken.
static LETTERS: Mutex<()> = Mutex::new(());

pub struct Mounted {
    pub mountpoint: PathBuf,
    pub scratch: Scratch,
}

/// The output of a command that must succeed.
#[track_caller]
fn output(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().success().get_output().stdout).into()
}

impl Mounted {
    pub fn new(scratch: Scratch) -> Self {
        let _choosing = LETTERS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let drives = ('G'..='T').map(|letter| PathBuf::from(format!(r"{letter}:\")));
        let free = drives.into_iter().find(|drive| !drive.exists()).unwrap();
        Self::at(scratch, free)
    }

    pub fn at(scratch: Scratch, mountpoint: PathBuf) -> Self {
        output(scratch.command(BINARY, &scratch.source).args(["mount", "."]).arg(&mountpoint));
        Self { mountpoint, scratch }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.mountpoint.join(name)
    }

    pub fn inside(&self, program: impl AsRef<Path>) -> Command {
        self.scratch.command(program.as_ref().to_str().unwrap(), &self.mountpoint)
    }

    pub fn unmount(&self) -> Command {
        let mut command = self.scratch.command(BINARY, &self.scratch.top);
        command.arg("unmount").arg(&self.mountpoint);
        command
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        _ = self.unmount().output();
    }
}

fn failure(error: io::Error) -> Failure {
    match error.raw_os_error().map(|code| code as u32) {
        Some(ERROR_NO_UNICODE_TRANSLATION) => Failure::Refused,
        Some(ERROR_FILE_INVALID) => Failure::Conflict,
        Some(ERROR_FILE_NOT_FOUND) => Failure::NotFound,
        _ => Failure::Other(error.to_string()),
    }
}

impl Files for Mounted {
    type File = (File, How);

    fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    fn open(&self, name: &str, how: How) -> Outcome<Self::File> {
        let mut options = File::options();
        options.write(how != How::Append).append(how == How::Append).read(how == How::Update);
        options.create(how != How::Update).truncate(how == How::Replace);
        Ok((options.open(self.path(name)).map_err(failure)?, how))
    }

    fn write(&self, (file, _): &Self::File, offset: u64, bytes: &[u8]) -> Outcome<()> {
        assert_eq!(file.seek_write(bytes, offset).map_err(failure)?, bytes.len());
        Ok(())
    }

    fn truncate(&self, (file, _): &Self::File, len: u64) -> Outcome<()> {
        file.set_len(len).map_err(failure)
    }

    /// The driver hears nothing of a duplicate. A flush is its one request that saves and can fail.
    fn close_duplicate(&self, (file, how): &Self::File) -> Outcome<()> {
        if *how == How::Update { file.sync_all().map_err(failure) } else { Ok(()) }
    }

    fn close(&self, _: Self::File) -> Outcome<()> {
        Ok(())
    }

    fn rename(&self, from: &str, to: &str) -> Outcome<()> {
        fs::rename(self.path(from), self.path(to)).map_err(failure)
    }

    fn remove(&self, name: &str) -> Outcome<()> {
        fs::remove_file(self.path(name)).map_err(failure)
    }

    fn read(&self, name: &str) -> Outcome<Vec<u8>> {
        fs::read(self.path(name)).map_err(failure)
    }

    fn size(&self, name: &str) -> Outcome<u64> {
        Ok(fs::metadata(self.path(name)).map_err(failure)?.len())
    }
}
