//! The user's state directory: private, bounded, and shared by every utf8fs process.
//!
//! Each record is a file of its own, so processes need no lock to add one, and a damaged one
//! costs only itself.

mod file_locks;
mod formats;
mod journal;
mod mounts;
mod refusals;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
pub use formats::{FormatChange, Remembered};
pub use journal::{Intent, Journal};
pub use mounts::{MountRecord, MountSettings, Registration};
pub use refusals::{RefusalKind, RefusedSave};
use serde::{Deserialize, Serialize};

use crate::disk;

#[derive(Clone, Debug)]
pub struct State {
    dir: PathBuf,
}

/// What `status --json` prints.
#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Status {
    /// The live mounts.
    pub mounts: Vec<MountRecord>,
    /// Refused saves, newest first.
    pub refused: Vec<RefusedSave>,
}

impl State {
    /// Under `XDG_STATE_HOME` on Linux, and `LOCALAPPDATA` on Windows.
    pub fn of_user() -> io::Result<Self> {
        let base = etcetera::choose_base_strategy().map_err(io::Error::other)?;
        Ok(Self::at(base.state_dir().unwrap_or_else(|| base.cache_dir()).join("utf8fs")))
    }

    pub fn at(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn status(&self) -> Status {
        Status { mounts: self.mounts(), refused: self.refusals() }
    }

    /// A part of the state directory, made on first use.
    pub fn section(&self, name: &str) -> io::Result<PathBuf> {
        let section = self.dir.join(name);
        disk::create_private_dir(&section)?;
        Ok(section)
    }

    /// The files of a section that have `extension`, sorted by name.
    fn records(&self, section: &str, extension: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.dir.join(section)).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|own| own == extension));
        paths.sort();
        paths
    }

    /// A new file whose lock shows that this process is alive. It has the lock before its name.
    fn locked_file(&self, section: &str, extension: &str) -> io::Result<(File, PathBuf)> {
        let file = tempfile::Builder::new().prefix("").tempfile_in(self.section(section)?)?;
        file.as_file().lock()?;
        let path = file.path().with_extension(extension);
        Ok((file.persist(&path)?, path))
    }
}

fn write_private(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)?.write_all(bytes.as_ref())
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// A path in a record: a string, unless it is not Unicode.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum ExactPath {
    Unicode(String),
    Native(OsString),
}

impl From<&Path> for ExactPath {
    fn from(path: &Path) -> Self {
        path.to_str().map_or_else(|| Self::Native(path.into()), |text| Self::Unicode(text.into()))
    }
}

impl From<ExactPath> for PathBuf {
    fn from(path: ExactPath) -> Self {
        match path {
            ExactPath::Unicode(text) => text.into(),
            ExactPath::Native(native) => native.into(),
        }
    }
}

/// For reports, where a path is always a string.
fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&path.to_string_lossy())
}
