//! Directory listings, at the source's own offsets, so that no state is kept between requests.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use fuser::{FileType, Generation, INodeNo, ReplyDirectoryPlus};
use rustix::fs::{self, OFlags, RawDir, SeekFrom};

use super::adapter::Adapter;
use super::attributes::Entry;
use crate::overlay::{Error, Node, Result, Side};
use crate::project::is_own_temporary;

/// The size of an entry in the reply, before its name.
const ENTRY_SIZE: usize = 152;
/// A larger file is not read just to list it. Its size is worked out when it is asked for.
const LARGEST_READ_TO_LIST: u64 = 256 * 1024;

impl Adapter {
    pub fn list(&self, dir: INodeNo, offset: u64, reply: &mut ReplyDirectoryPlus) -> Result<()> {
        let dir = self.inode(dir)?;
        let is_watched = self.watcher.watch(&self.overlay, &dir.node);
        if !is_watched {
            self.watcher.expire_listing_soon(Arc::clone(&dir));
        }
        let flags = OFlags::RDONLY | OFlags::DIRECTORY;
        let stored =
            match self.overlay.with_path(&dir.node, |root, path| root.open_with(path, flags, 0)) {
                Err(Error::Stale) => return Err(super::errno::error(libc::ENOENT)),
                stored => stored?,
            };
        fs::seek(&stored, SeekFrom::Start(offset)).map_err(std::io::Error::from)?;
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut entries = RawDir::new(&stored, &mut buffer);
        let room = reply.remaining_capacity();
        while let Some(found) = entries.next() {
            let found = match found {
                // Entries that are in the reply have been counted, so they have to reach the kernel.
                Err(_) if reply.remaining_capacity() < room => break,
                found => found.map_err(std::io::Error::from)?,
            };
            let (name, next) =
                (OsStr::from_bytes(found.file_name().to_bytes()), found.next_entry_cookie());
            if reply.remaining_capacity() < (ENTRY_SIZE + name.len()).next_multiple_of(8) {
                break;
            } else if is_own_temporary(name) {
                continue;
            }
            let mut kind = file_type(found.file_type());
            if let Some(entry) = self.listed_entry(&dir.node, name, is_watched, &mut kind) {
                let Entry { attributes, attributes_ttl, name_ttl, .. } = entry;
                _ = reply.add_with_ttls(
                    next,
                    name,
                    &attributes_ttl,
                    &name_ttl,
                    &attributes,
                    Generation(0),
                );
            } else if let Some(kind) = kind {
                _ = reply.add_without_attr(INodeNo(found.ino()), next, kind, name);
            }
        }
        Ok(())
    }

    /// Also fills in `kind`, which some file systems leave out of their listings.
    fn listed_entry(
        &self,
        dir: &Node,
        name: &OsStr,
        is_watched: bool,
        kind: &mut Option<FileType>,
    ) -> Option<Entry> {
        if name == "." || name == ".." {
            *kind = Some(FileType::Directory);
            return None;
        }
        let (node, stored) = self.overlay.find_in(dir, name).ok()?;
        *kind = FileType::from_std(stored.metadata.file_type());
        // A lookup decides who gets a file that a raw program has open.
        if self
            .inodes
            .current(&node, Side::Stored)
            .is_some_and(|twin| !twin.state.lock().handles.is_empty())
        {
            return None;
        }
        let attributes = match stored.stamp.size {
            ..=LARGEST_READ_TO_LIST => self.overlay.stat_found(&node, stored).ok()?,
            _ => self.overlay.stat_if_known(&node, &stored)?,
        };
        let entry = self.entry(&node, Side::View, attributes, is_watched);
        // The number in a listing has to be the one that `stat` shows.
        if !entry.has_own_number {
            self.forget(entry.inode.number, 1);
            return None;
        }
        Some(entry)
    }

    pub fn forget(&self, inode: INodeNo, lookups: u64) {
        if let Some(inode) = self.inodes.forget(inode, lookups) {
            self.watcher.unwatch(&inode.node);
        }
    }
}

fn file_type(file_type: fs::FileType) -> Option<FileType> {
    Some(match file_type {
        fs::FileType::RegularFile => FileType::RegularFile,
        fs::FileType::Directory => FileType::Directory,
        fs::FileType::Symlink => FileType::Symlink,
        fs::FileType::Fifo => FileType::NamedPipe,
        fs::FileType::Socket => FileType::Socket,
        fs::FileType::CharacterDevice => FileType::CharDevice,
        fs::FileType::BlockDevice => FileType::BlockDevice,
        fs::FileType::Unknown => return None,
    })
}
