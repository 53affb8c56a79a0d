//! Writes, and what they mean for the kernel's cache.

use std::fs::File;
use std::sync::Arc;

use fuser::{FallocateFlags, FileHandle, OpenFlags, WriteFlags};
use rustix::fs;

use super::adapter::Adapter;
use super::errno::error;
use super::metadata::drop_privileges;
use crate::disk::Access;
use crate::overlay::{Position, Result};

impl Adapter {
    pub fn write(
        &self,
        thread: u32,
        file: FileHandle,
        offset: u64,
        data: &[u8],
        write_flags: WriteFlags,
        flags: OpenFlags,
    ) -> Result<()> {
        let file = self.open_file(file)?;
        // A mapped page is written through any descriptor, whatever that was opened for.
        let appends =
            flags.0 & libc::O_APPEND != 0 && !write_flags.contains(WriteFlags::FUSE_WRITE_CACHE);
        let position = if appends { Position::End } else { Position::At(offset) };
        if write_flags.contains(WriteFlags::FUSE_WRITE_KILL_SUIDGID) {
            file.handle.with_file(drop_privileges)?;
        }
        let written = self.overlay.write(&file.handle, position, data, thread);
        if file.is_uncached || appends {
            let mut state = file.inode.state.lock();
            state.is_cache_doubtful = true;
            if state.handles.iter().any(|handle| handle.mode().access != Access::Write) {
                self.watcher.expire_content(Arc::clone(&file.inode));
            }
        }
        written
    }

    pub fn allocate(
        &self,
        file: FileHandle,
        offset: u64,
        len: u64,
        mode: FallocateFlags,
    ) -> Result<()> {
        let handle = self.open_file(file)?.handle;
        let new_len = match mode {
            FallocateFlags::FALLOC_FL_KEEP_SIZE => None,
            _ if mode.is_empty() => Some(offset + len),
            // Holes can be punched only where the view is the stored bytes.
            _ if self.overlay.stat_open(&handle)?.is_opaque => None,
            _ => return Err(error(libc::EOPNOTSUPP)),
        };
        let flags = fs::FallocateFlags::from_bits_retain(mode.bits() as u32);
        let allocate = |stored: &File| Ok(fs::fallocate(stored, flags, offset, len)?);
        self.overlay.allocate(&handle, new_len, allocate)
    }
}
