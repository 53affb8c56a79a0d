//! utf8fs on Windows, or under wine: the disk layer, the commands, and the adapter.
#![cfg(windows)]

mod commands;
mod disk;
#[cfg(feature = "winfsp-tests")]
mod real;
mod simulated;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::{Command, Stdio};

use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

use self::support::Scratch;

const BINARY: &str = env!("CARGO_BIN_EXE_utf8fs");

impl Scratch {
    /// A program that runs in `dir`, with a state directory of its own.
    fn command(&self, program: &str, dir: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(dir).stdin(Stdio::null()).env("LOCALAPPDATA", self.state_home());
        command
    }

    /// Holds a stored file open as an IDE or a virus scanner does, letting others read it, and do
    /// what `sharing` adds.
    fn hold(&self, name: &str, sharing: u32) -> std::fs::File {
        use std::os::windows::fs::OpenOptionsExt;
        let mut options = std::fs::File::options();
        options.read(true).share_mode(FILE_SHARE_READ | sharing);
        options.open(self.source.join(name)).unwrap()
    }
}
