//! Lets the kernel read a large binary from the source by itself. Only root is allowed to.

use std::fs::File;
use std::io;
use std::sync::Arc;

use fuser::{BackingId, FopenFlags};

use super::adapter::{Adapter, OpenFile};
use crate::disk::Access;

/// A smaller file is read from the page cache about as quickly.
const SMALLEST_PASSED: u64 = 16 << 20;

impl Adapter {
    /// The backing file for a file that was just opened with `flags`, and the flags to go with it.
    ///
    /// The kernel wants all the open files of an inode to have the same backing file, or none.
    pub fn backing(
        &self,
        file: &OpenFile,
        flags: FopenFlags,
        open_backing: impl FnOnce(&File) -> io::Result<BackingId>,
    ) -> Option<(Arc<BackingId>, FopenFlags)> {
        let mut state = file.inode.state.lock();
        let only_reads = file.handle.mode().access == Access::Read && !file.is_uncached;
        let can_pass = only_reads && state.opaque_size.is_some_and(|size| size >= SMALLEST_PASSED);
        if can_pass && state.backing.is_none() && state.handles.len() == 1 {
            state.backing = file.handle.with_file(open_backing).ok().map(Arc::new);
        }
        let mut flags = flags & FopenFlags::FOPEN_NOFLUSH;
        // With this, reads and writes come here all the same.
        flags.set(FopenFlags::FOPEN_DIRECT_IO, !can_pass);
        Some((state.backing.clone()?, flags))
    }
}
