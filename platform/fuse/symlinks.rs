//! Absolute links into the source, which have to lead into the mount and not around it.

use std::ffi::OsString;
use std::io;
use std::num::NonZero;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use fuser::INodeNo;
use lru::LruCache;
use parking_lot::Mutex;
use rustix::fs::OFlags;

use super::adapter::Adapter;
use crate::disk::{self, FileId, Root};
use crate::overlay::{Attributes, Error, Kind, Node, Result, Side};

/// Whether each link, by node, file and size, leads into the source. Reading a link at every
/// `stat` would change its time of access.
pub(super) struct Rebased(Mutex<LruCache<(u64, FileId, u64), bool>>);

impl Default for Rebased {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(const { NonZero::new(16 * 1024).unwrap() })))
    }
}

impl Adapter {
    /// Raw callers get the stored target.
    pub fn read_link(&self, thread: u32, inode: INodeNo) -> Result<PathBuf> {
        let target = self.stored_target(&self.inode(inode)?.node)?;
        let is_view = || self.callers.identify(&self.overlay, thread).writing_side() == Side::View;
        Ok(self.target_in_mount(&target).filter(|_| is_view()).unwrap_or(target))
    }

    fn stored_target(&self, link: &Node) -> Result<PathBuf> {
        let read = |root: &Root, path: &Path| -> io::Result<PathBuf> {
            let target =
                rustix::fs::readlinkat(root.open_with(path, OFlags::PATH, 0)?, "", Vec::new())?;
            Ok(OsString::from_vec(target.into_bytes()).into())
        };
        // It has been removed, or is no longer a link.
        self.overlay.with_path(link, read).map_err(|error| match error {
            Error::Io(error) if disk::is_gone(&error) => Error::Stale,
            error => error,
        })
    }

    fn target_in_mount(&self, target: &Path) -> Option<PathBuf> {
        let source = self.overlay.project().root().path();
        rebase(target, source, &self.mountpoint).filter(|_| source != self.mountpoint)
    }

    /// An absolute link into the mount is stored as one into the source, where it stays good.
    pub fn target_to_store(&self, thread: u32, target: &Path) -> PathBuf {
        let is_view = || self.callers.identify(&self.overlay, thread).writing_side() == Side::View;
        let stored = rebase(target, &self.mountpoint, self.overlay.project().root().path());
        stored.filter(|_| is_view()).unwrap_or_else(|| target.into())
    }

    pub fn with_link_size(&self, node: &Node, attributes: Attributes) -> Attributes {
        let source_len = self.overlay.project().root().path().as_os_str().len() as u64;
        if node.kind() != Kind::Link || attributes.size < source_len {
            return attributes;
        }
        let key = (node.id(), attributes.stored.stamp.id, attributes.size);
        let known = self.rebased.0.lock().get(&key).copied();
        let is_rebased = known.unwrap_or_else(|| {
            self.stored_target(node).is_ok_and(|target| self.target_in_mount(&target).is_some())
        });
        self.rebased.0.lock().put(key, is_rebased);
        let size = attributes.size - source_len + self.mountpoint.as_os_str().len() as u64;
        if is_rebased {
            Attributes { size, is_same_for_all: false, ..attributes }
        } else {
            attributes
        }
    }
}

/// `path` with its start `from` replaced by `to`, and the rest spelled as it was.
fn rebase(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    let rest =
        path.as_os_str().as_encoded_bytes().strip_prefix(from.as_os_str().as_encoded_bytes())?;
    let rebased = || OsString::from_vec([to.as_os_str().as_encoded_bytes(), rest].concat()).into();
    (rest.is_empty() || rest.starts_with(b"/")).then(rebased)
}
