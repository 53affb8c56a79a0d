//! What the handlers of FUSE requests share.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use fuser::{FileHandle, INodeNo, Notifier};
use parking_lot::RwLock;

use super::callers::Callers;
use super::errno::error;
use super::inodes::{Inode, Inodes};
use super::listeners::Listeners;
use super::locks::Locks;
use super::redirects::Redirects;
use super::symlinks::Rebased;
use super::watcher::Watcher;
use crate::overlay::{Error, Handle, Overlay, Result};

pub(super) struct Adapter {
    pub overlay: Overlay,
    pub mountpoint: PathBuf,
    /// Other users can enter, so what they create must be made theirs.
    pub is_shared: bool,
    /// The only group that the mount's user namespace has, if it has its own.
    pub only_group: Option<u32>,
    pub inodes: Inodes,
    pub handles: RwLock<HashMap<u64, OpenFile>>,
    pub redirects: Redirects,
    pub callers: Callers,
    pub locks: Locks,
    pub listeners: Listeners,
    pub rebased: Rebased,
    pub watcher: Watcher,
    pub notifier: OnceLock<Notifier>,
}

#[derive(Clone)]
pub(super) struct OpenFile {
    pub handle: Arc<Handle>,
    pub inode: Arc<Inode>,
    /// Its reads and writes go around the page cache.
    pub is_uncached: bool,
}

impl Adapter {
    pub fn new(overlay: Overlay, mountpoint: PathBuf, requester: u32) -> Result<Self> {
        let (root, _) = overlay.find("".as_ref())?;
        Ok(Self {
            callers: Callers::new(overlay.project().root().path(), &mountpoint, requester),
            watcher: Watcher::new()?,
            inodes: Inodes::new(root),
            overlay,
            mountpoint,
            is_shared: false,
            only_group: None,
            handles: RwLock::default(),
            redirects: Redirects::default(),
            locks: Locks::default(),
            listeners: Listeners::new(),
            rebased: Rebased::default(),
            notifier: OnceLock::new(),
        })
    }

    pub fn inode(&self, number: INodeNo) -> Result<Arc<Inode>> {
        self.inodes.get(number).ok_or(Error::Stale)
    }

    pub fn open_file(&self, number: FileHandle) -> Result<OpenFile> {
        self.handles.read().get(&number.0).cloned().ok_or_else(|| error(libc::EBADF))
    }

    /// Makes the kernel drop an inode's attributes, and any that are on their way to it. Of all
    /// notifications, only this one cannot deadlock inside a request.
    pub fn expire_attributes(&self, inode: &Inode) {
        if let Some(notifier) = self.notifier.get() {
            // It fails only if the kernel has already forgotten the inode.
            _ = notifier.inval_inode(inode.number, -1, 0);
        }
    }
}
