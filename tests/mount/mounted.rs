//! A mount that a test cannot leave behind, and that cannot hang it for ever.

use std::fs::{self, File};
use std::io;
use std::os::fd::IntoRawFd;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::mount::{UnmountFlags, unmount};

use crate::support::Scratch;
use crate::support::chance::setting;
use crate::support::files::{Failure, Files, How, Outcome};

pub const BINARY: &str = env!("CARGO_BIN_EXE_utf8fs");

pub struct Mounted {
    pub mountpoint: PathBuf,
    pub scratch: Scratch,
    _watchdog: mpsc::Sender<()>,
}

/// A program with a home and a state directory of its own, and with utf8fs on its path.
pub fn command(scratch: &Scratch, program: &str, dir: &Path) -> Command {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut command = Command::new(program);
    command.current_dir(dir).stdin(Stdio::null()).env_clear();
    command.env("PATH", path).env("HOME", &scratch.top).env("LANG", "C.UTF-8");
    command.env("XDG_STATE_HOME", scratch.state_home());
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "Test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.com");
        command.env(format!("GIT_{role}_DATE"), "2020-01-01T00:00:00Z");
    }
    command
}

pub fn try_shell(scratch: &Scratch, dir: &Path, script: &str) -> Output {
    command(scratch, "timeout", dir)
        .args(["200", "bash", "-e", "-o", "pipefail", "-c", script])
        .output()
        .unwrap()
}

/// The output of a script that must succeed.
#[track_caller]
pub fn shell(scratch: &Scratch, dir: &Path, script: &str) -> String {
    let output = try_shell(scratch, dir, script);
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(
        output.status.success(),
        "{script}\n{printed}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    printed
}

impl Mounted {
    pub fn new(scratch: Scratch) -> Self {
        Self::with_options(scratch, "")
    }

    pub fn with_options(scratch: Scratch, options: &str) -> Self {
        let mounted = Self::guarding(scratch);
        mounted.outside(&format!("utf8fs mount {options} . ../mount"));
        mounted
    }

    /// For a test that mounts at `../mount` by itself.
    pub fn guarding(scratch: Scratch) -> Self {
        let mountpoint = scratch.top.join("mount");
        let (watchdog, ended) = mpsc::channel();
        let stuck = mountpoint.clone();
        std::thread::spawn(move || {
            let limit = Duration::from_secs(setting("UTF8FS_HANG_SECONDS", 240));
            if ended.recv_timeout(limit) == Err(mpsc::RecvTimeoutError::Timeout) {
                _ = unmount(&stuck, UnmountFlags::FORCE | UnmountFlags::DETACH);
            }
        });
        Self { mountpoint, scratch, _watchdog: watchdog }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.mountpoint.join(name)
    }

    /// Runs a script in the mount.
    #[track_caller]
    pub fn inside(&self, script: &str) -> String {
        shell(&self.scratch, &self.mountpoint, script)
    }

    /// Runs a script in the source.
    #[track_caller]
    pub fn outside(&self, script: &str) -> String {
        shell(&self.scratch, &self.scratch.source, script)
    }

    pub fn stored(&self, name: &str) -> Vec<u8> {
        self.scratch.stored(name)
    }

    pub fn daemon(&self) -> rustix::process::Pid {
        let mut mounts = self.scratch.state().mounts().into_iter();
        let mount = mounts.find(|mount| mount.mountpoint == self.mountpoint).unwrap();
        rustix::process::Pid::from_raw(mount.pid as i32).unwrap()
    }
}

impl Drop for Mounted {
    fn drop(&mut self) {
        while unmount(&self.mountpoint, UnmountFlags::FORCE | UnmountFlags::DETACH).is_ok() {}
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.raw_os_error() {
            Some(libc::EILSEQ) => Self::Refused,
            Some(libc::ESTALE) => Self::Conflict,
            Some(libc::ENOENT) => Self::NotFound,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl Files for Mounted {
    type File = File;

    fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    fn open(&self, name: &str, how: How) -> Outcome<File> {
        let mut options = File::options();
        options.write(true).create(how != How::Update).read(how == How::Update);
        Ok(options
            .truncate(how == How::Replace)
            .append(how == How::Append)
            .open(self.path(name))?)
    }

    fn write(&self, file: &File, offset: u64, bytes: &[u8]) -> Outcome<()> {
        Ok(file.write_all_at(bytes, offset)?)
    }

    fn truncate(&self, file: &File, len: u64) -> Outcome<()> {
        Ok(file.set_len(len)?)
    }

    fn close_duplicate(&self, file: &File) -> Outcome<()> {
        self.close(file.try_clone()?)
    }

    fn close(&self, file: File) -> Outcome<()> {
        // SAFETY: the descriptor was owned by `file`, and is closed once.
        match unsafe { libc::close(file.into_raw_fd()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error().into()),
        }
    }

    fn rename(&self, from: &str, to: &str) -> Outcome<()> {
        Ok(fs::rename(self.path(from), self.path(to))?)
    }

    fn remove(&self, name: &str) -> Outcome<()> {
        Ok(fs::remove_file(self.path(name))?)
    }

    fn read(&self, name: &str) -> Outcome<Vec<u8>> {
        Ok(fs::read(self.path(name))?)
    }

    fn size(&self, name: &str) -> Outcome<u64> {
        Ok(fs::metadata(self.path(name))?.len())
    }
}
