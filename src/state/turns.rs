//! Makes the mounts and servers of one user take turns at changing a file.

use std::fs::File;
use std::time::{Duration, Instant};

use super::State;
use crate::disk::FileId;

const SECTION: &str = "turns";
/// Files share locks, so that their number is bounded.
const LOCKS: u64 = 251;
/// A process that was stopped during its turn must not hold up the others for ever.
const PATIENCE: Duration = Duration::from_secs(10);

impl State {
    /// The turn lasts until the result is dropped. None if it cannot be had, which stops no save.
    pub fn take_turn(&self, file: FileId) -> Option<File> {
        let path = self.dir.join(SECTION).join((file.index % LOCKS).to_string());
        let open = || File::options().append(true).read(true).create(true).open(&path);
        let lock = open().or_else(|_| self.section(SECTION).and_then(|_| open())).ok()?;
        let start = Instant::now();
        loop {
            match lock.try_lock() {
                Ok(()) => return Some(lock),
                Err(std::fs::TryLockError::WouldBlock) if start.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_micros(200));
                }
                Err(_) => return None,
            }
        }
    }
}
