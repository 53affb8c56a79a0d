//! File access that stays inside one directory, with the same interface on each system.

#[cfg(unix)]
mod closer;
mod links;
#[cfg(unix)]
mod properties;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::{File, Metadata};
use std::io;
use std::time::{Duration, SystemTime};

#[cfg(unix)]
pub use closer::close_later;
pub use links::follow_links;
#[cfg(unix)]
pub use properties::{Properties, copy_metadata, read_attribute};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

impl Access {
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// What a rename does if the new name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfTaken {
    Replace,
    Fail,
    Exchange,
}

/// Tells a file from every other that exists at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId {
    pub device: u64,
    pub index: u64,
}

/// Changes whenever a file's content does, to within a tick of the file system's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub id: FileId,
    pub size: u64,
    pub modified: SystemTime,
    /// Unlike `modified`, programs cannot set it.
    pub changed: SystemTime,
}

impl Stamp {
    /// Whether a change from now on is sure to give another stamp.
    pub fn is_settled(&self) -> bool {
        let since_epoch = self.changed.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let tick = Duration::from_millis(if since_epoch.subsec_nanos() == 0 { 2000 } else { 20 });
        self.changed.elapsed().unwrap_or_else(|skew| skew.duration()) > tick
    }

    /// Whether nothing but its name, mode or owner can have changed.
    pub fn has_content_of(&self, other: &Self) -> bool {
        (self.id, self.size, self.modified) == (other.id, other.size, other.modified)
    }
}

#[derive(Clone, Debug)]
pub struct Stat {
    pub metadata: Metadata,
    pub stamp: Stamp,
    pub links: u64,
}

/// All of an open file, whatever its position.
pub fn read_whole(file: &File) -> io::Result<Vec<u8>> {
    read_range(file, 0, file.metadata()?.len() as usize)
}

/// Up to `len` bytes from `offset`: fewer only at the end of the file.
pub fn read_range(file: &File, offset: u64, len: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    let mut filled = 0;
    while filled < len {
        match read_at(file, &mut bytes[filled..], offset + filled as u64) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}
