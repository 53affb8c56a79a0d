//! Keeps the mounts and servers of one user from changing a file at the same time.
//!
//! A lock lasts until it is dropped. One that cannot be had stops nothing, since a save still checks
//! for a conflict. An edit takes its lock and then that of its save, so the two kinds have a folder
//! each: in one, an edit could wait for itself.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::State;
use crate::disk::{self, FileId};

const EDITS: &str = "edit-locks";
const SAVES: &str = "save-locks";
/// Files share locks, so that their number is bounded.
const LOCKS: u64 = 251;
/// A process that was stopped while it held a lock must not hold up the others for ever.
const PATIENCE: Duration = Duration::from_secs(if cfg!(test) { 0 } else { 10 });

impl State {
    /// For reading a file and then saving it. Goes by the absolute path, which outlasts a save
    /// that replaces the file, and is there before a new one.
    pub fn lock_for_edit(&self, path: &Path) -> Option<File> {
        self.lock(EDITS, xxh3_64(&disk::path_key(path)))
    }

    /// For changing the stored bytes.
    pub fn lock_for_save(&self, file: FileId) -> Option<File> {
        self.lock(SAVES, file.index)
    }

    fn lock(&self, section: &str, key: u64) -> Option<File> {
        let path = self.dir.join(section).join((key % LOCKS).to_string());
        let open = || File::options().append(true).read(true).create(true).open(&path);
        let lock = open().or_else(|_| self.section(section).and_then(|_| open())).ok()?;
        let start = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => return Some(lock),
                Err(TryLockError::WouldBlock) if start.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_micros(200));
                }
                Err(_) => return None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_gives_up_on_a_held_lock_and_never_holds_up_its_own_save() {
        let dir = tempfile::tempdir().unwrap();
        let (state, path) = (State::at(dir.path().into()), dir.path().join("a.c"));
        let _held = state.lock_for_edit(&path).unwrap();
        assert!(state.lock_for_edit(&path).is_none());
        assert!((0..LOCKS).all(|index| state.lock_for_save(FileId { device: 0, index }).is_some()));
    }
}
