//! The list of live mounts.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ExactPath, State, lossy, read_json};

const SECTION: &str = "mounts";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct MountRecord {
    /// The real directory.
    #[serde(serialize_with = "lossy")]
    pub source: PathBuf,
    /// Where the view is. Equal to `source` for `utf8fs run`, whose command alone sees it.
    #[serde(serialize_with = "lossy")]
    pub mountpoint: PathBuf,
    /// The process that serves the mount.
    pub pid: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    source: ExactPath,
    mountpoint: ExactPath,
    pid: u32,
}

/// Keeps a mount on the list until it is dropped or the process dies.
#[derive(Debug)]
pub struct Registration {
    _lock: File,
    lock_path: PathBuf,
}

impl Drop for Registration {
    fn drop(&mut self) {
        strike(&self.lock_path);
    }
}

fn strike(lock_path: &Path) {
    for path in [&lock_path.with_extension("json"), lock_path] {
        _ = fs::remove_file(path);
    }
}

impl State {
    pub fn register_mount(&self, source: &Path, mountpoint: &Path) -> io::Result<Registration> {
        let (lock, lock_path) = self.locked_file(SECTION, "lock")?;
        let registration = Registration { _lock: lock, lock_path };
        let pid = std::process::id();
        let record = Stored { source: source.into(), mountpoint: mountpoint.into(), pid };
        super::write_private(
            registration.lock_path.with_extension("json"),
            serde_json::to_vec(&record)?,
        )?;
        Ok(registration)
    }

    pub fn mounts(&self) -> Vec<MountRecord> {
        let live = |lock_path: PathBuf| {
            let file = File::open(&lock_path).ok()?;
            // A shared lock, so that two processes that ask at once do not take each other for it.
            if file.try_lock_shared().is_ok() {
                strike(&lock_path);
                return None;
            }
            let Stored { source, mountpoint, pid } = read_json(&lock_path.with_extension("json"))?;
            Some(MountRecord { source: source.into(), mountpoint: mountpoint.into(), pid })
        };
        self.records(SECTION, "lock").into_iter().filter_map(live).collect()
    }

    /// The real path behind a canonical path that may be inside a mount.
    pub fn to_source(&self, path: &Path) -> PathBuf {
        let inside = |mount: &MountRecord| {
            let rest = path.strip_prefix(&mount.mountpoint).ok()?;
            Some(mount.source.components().chain(rest.components()).collect())
        };
        self.mounts().iter().find_map(inside).unwrap_or_else(|| path.to_owned())
    }
}
