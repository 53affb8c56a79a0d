//! The list of live mounts.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ExactPath, State, lossy, read_json};
use crate::text::Encoding;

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
    #[serde(skip)]
    pub settings: MountSettings,
}

/// What a command must know of a mount, since it works on the source behind the mount's back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MountSettings {
    pub read_only: bool,
    pub encoding: Option<Encoding>,
    /// The device number of a mount that lies over its source, where a path cannot tell it from
    /// the source, or from another such mount.
    pub device: Option<u64>,
}

impl MountRecord {
    /// The real path behind `path`, if that is under the mount point.
    fn to_source(&self, path: &Path) -> Option<PathBuf> {
        let rest = path.strip_prefix(&self.mountpoint).ok()?;
        Some(self.source.components().chain(rest.components()).collect())
    }

    /// Whether this process reaches `path` through the mount.
    fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.mountpoint)
            && self.settings.device.is_none_or(|device| device_of(path) == Some(device))
    }
}

/// The device that `path` is on, or would be on if it were made.
#[cfg(unix)]
fn device_of(path: &Path) -> Option<u64> {
    use std::os::unix::fs::MetadataExt;
    path.ancestors().find_map(|above| Some(fs::metadata(above).ok()?.dev()))
}

#[cfg(not(unix))]
fn device_of(_: &Path) -> Option<u64> {
    None
}

#[derive(Serialize, Deserialize)]
struct Stored {
    source: ExactPath,
    mountpoint: ExactPath,
    pid: u32,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    encoding: Option<String>,
    #[serde(default)]
    device: Option<u64>,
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
    pub fn register_mount(
        &self,
        source: &Path,
        mountpoint: &Path,
        settings: MountSettings,
    ) -> io::Result<Registration> {
        let (lock, lock_path) = self.locked_file(SECTION, "lock")?;
        let registration = Registration { _lock: lock, lock_path };
        let record = Stored {
            source: source.into(),
            mountpoint: mountpoint.into(),
            pid: std::process::id(),
            read_only: settings.read_only,
            encoding: settings.encoding.map(|encoding| encoding.to_string()),
            device: settings.device,
        };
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
            let stored: Stored = read_json(&lock_path.with_extension("json"))?;
            Some(MountRecord {
                source: stored.source.into(),
                mountpoint: stored.mountpoint.into(),
                pid: stored.pid,
                settings: MountSettings {
                    read_only: stored.read_only,
                    encoding: stored.encoding.and_then(|label| label.parse().ok()),
                    device: stored.device,
                },
            })
        };
        self.records(SECTION, "lock").into_iter().filter_map(live).collect()
    }

    /// The real path behind a canonical path, and the innermost mount that it is in, if any.
    pub fn locate(&self, path: &Path) -> (PathBuf, Option<MountRecord>) {
        let around = self.mounts().into_iter().filter(|mount| mount.holds(path));
        let mount = around.max_by_key(|mount| mount.mountpoint.as_os_str().len());
        let real = mount.as_ref().and_then(|mount| mount.to_source(path));
        (real.unwrap_or_else(|| path.to_owned()), mount)
    }
}
