//! Lookups and `stat`: what each caller is told, and how long the kernel may keep it.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fuser::{FileAttr, FileHandle, FileType, INodeNo};

use super::adapter::Adapter;
use super::inodes::{Inode, version};
use super::procfs;
use super::redirects::{Redirect, Step};
use super::watcher::{UNWATCHED_TTL, WATCHED_TTL};
use crate::disk::{Access, Stat};
use crate::overlay::{Attributes, Error, Handle, Kind, Node, Result, Side};

/// A name that has gone is found out by the `open` or `stat` that follows it, and one that has
/// passed to another kind of file by its event.
const NAME_TTL: Duration = Duration::from_secs(3600);
/// How long after a raw `open` the next raw lookup is taken to be for another one.
const RAW_OPENS_RECUR: Duration = Duration::from_secs(10);

pub(super) struct Entry {
    pub inode: Arc<Inode>,
    /// With the inode's number, which may not be the one that `stat` shows.
    pub attributes: FileAttr,
    pub attributes_ttl: Duration,
    pub name_ttl: Duration,
    pub has_own_number: bool,
}

impl Adapter {
    pub fn look_up(&self, thread: u32, parent: INodeNo, name: &OsStr) -> Result<Entry> {
        let parent = self.inode(parent)?;
        // Watching starts before looking, so that no change falls between the two.
        let is_watched = self.watcher.watch(&self.overlay, &parent.node);
        let mut outcome = Err(Error::Stale);
        for _ in 0..8 {
            outcome = self.overlay.find_in(&parent.node, name).and_then(|(node, stored)| {
                let mode = self.follow_redirect(thread, &node);
                let wanted = mode.map(|mode| mode.side);
                let (side, mut attributes) = self.side_to_look_up(thread, &node, stored, wanted)?;
                let mut held = None;
                if let Some(mode) =
                    mode.filter(|mode| (mode.side, mode.access) == (side, Access::Read))
                {
                    match self.overlay.open(&node, mode) {
                        Ok((handle, opened)) => (held, attributes) = (Some(handle), opened),
                        Err(Error::Stale) => return Err(Error::Stale),
                        // The open that follows meets the same error.
                        Err(_) => {}
                    }
                }
                let entry = self.entry(&node, side, attributes, is_watched);
                entry.inode.state.lock().is_reserved |= wanted == Some(Side::View);
                if let Some(handle) = held {
                    let (mode, step) = (handle.mode(), Step::Opened(entry.inode.number, handle));
                    self.redirect(thread, Redirect { path: node.path(), mode, step });
                }
                Ok(entry)
            });
            // A node that has just been superseded makes room for the next one.
            if !matches!(outcome, Err(Error::Stale)) {
                break;
            }
        }
        outcome.inspect_err(|_| self.give_up_redirect(thread)).map_err(|error| match error {
            // The kernel takes the parent for a directory, and it no longer is one.
            Error::Io(error)
                if matches!(error.raw_os_error(), Some(libc::ELOOP | libc::ENOTDIR)) =>
            {
                Error::Stale
            }
            error => error,
        })
    }

    fn side_to_look_up(
        &self,
        thread: u32,
        node: &Node,
        stored: Stat,
        wanted: Option<Side>,
    ) -> Result<(Side, Attributes)> {
        let twin = self.inodes.current(node, Side::Stored).map(|twin| {
            let state = twin.state.lock();
            (
                !state.handles.is_empty(),
                state.opened_at.is_some_and(|at| at.elapsed() < RAW_OPENS_RECUR),
            )
        });
        let (is_twin_open, is_twin_wanted) = twin.unwrap_or_default();
        let is_raw = || self.callers.identify(&self.overlay, thread).writing_side() == Side::Stored;
        if wanted == Some(Side::Stored)
            || (wanted.is_none() && (is_twin_open || is_twin_wanted) && is_raw())
        {
            return Ok((Side::Stored, Attributes::as_stored(stored)));
        }
        let attributes = self.overlay.stat_found(node, stored)?;
        // A database that a raw program has mapped must be one file for everyone.
        let side = if is_twin_open && attributes.is_opaque { Side::Stored } else { Side::View };
        Ok((side, attributes))
    }

    pub fn entry(
        &self,
        node: &Arc<Node>,
        side: Side,
        attributes: Attributes,
        is_parent_watched: bool,
    ) -> Entry {
        let attributes = self.with_link_size(node, attributes);
        let inode = self.inodes.look_up(node, side, &attributes);
        let shown = self.file_attributes(&attributes);
        let has_own_number = shown.ino == inode.number;
        let is_watched = || {
            if node.kind() == Kind::Directory {
                self.watcher.is_watched(node)
            } else {
                is_parent_watched
            }
        };
        inode.state.lock().last_attributes = Some(shown);
        Entry {
            attributes: FileAttr { ino: inode.number, ..shown },
            attributes_ttl: if has_own_number && side == Side::View {
                ttl(&attributes, is_watched)
            } else {
                Duration::ZERO
            },
            name_ttl: match (side, is_parent_watched) {
                (Side::Stored, _) => Duration::ZERO,
                (Side::View, true) => NAME_TTL,
                (Side::View, false) => UNWATCHED_TTL,
            },
            has_own_number,
            inode,
        }
    }

    pub fn get_attributes(
        &self,
        thread: u32,
        inode: INodeNo,
        file: Option<FileHandle>,
    ) -> Result<(FileAttr, Duration)> {
        let inode = self.inode(inode)?;
        let handle = file.map(|file| self.open_file(file)).transpose()?.map(|file| file.handle);
        let Some((attributes, ttl)) = self.describe(thread, &inode, handle.as_deref())? else {
            return self.last_attributes(&inode);
        };
        if handle.is_none() && !attributes.is_same_for_all && self.wants_stored_size(thread, &inode)
        {
            // Outdated before it arrives, the reply reaches the caller but not the kernel's inode.
            self.expire_attributes(&inode);
            return Ok((
                self.file_attributes(&Attributes::as_stored(attributes.stored)),
                Duration::ZERO,
            ));
        }
        Ok((self.file_attributes(&attributes), ttl))
    }

    pub fn last_attributes(&self, inode: &Inode) -> Result<(FileAttr, Duration)> {
        let last = inode.state.lock().last_attributes.ok_or(Error::Stale)?;
        Ok((FileAttr { nlink: 0, ..last }, Duration::ZERO))
    }

    /// The attributes that the kernel's inode is to have, and for how long. None if the file has
    /// been removed and nothing has it open.
    pub fn describe(
        &self,
        thread: u32,
        inode: &Arc<Inode>,
        handle: Option<&Handle>,
    ) -> Result<Option<(Attributes, Duration)>> {
        let node = &inode.node;
        if let Some(handle) = handle {
            let attributes = self.overlay.stat_open(handle)?;
            // Those that can be cached are worth checking against the name.
            if !attributes.is_same_for_all || inode.side == Side::Stored {
                self.update_readers(inode, &attributes);
                return Ok(Some((attributes, Duration::ZERO)));
            }
        }
        let is_watched = node.kind() == Kind::Directory && self.watcher.watch(&self.overlay, node);
        let named = match inode.side {
            Side::View => self.overlay.stat(node),
            Side::Stored => self.overlay.stat_stored(node).map(Attributes::as_stored),
        };
        let state = inode.state.lock();
        // A handle on the stored side holds the inode to the file, and to the bytes, that it opened.
        let is_held_back = |named: &Attributes| {
            state.has_handle_on(Side::Stored)
                && (state.source != Some(named.stored.stamp.id) || !named.is_same_for_all)
        };
        let named = match named {
            Ok(named) if is_held_back(&named) => Err(Error::Stale),
            Ok(_) if node.is_unlinked() && state.handles.is_empty() => Err(Error::Stale),
            named => named,
        };
        let (any_handle, is_retired) = (state.handles.first().cloned(), state.is_retired);
        drop(state);
        let (attributes, ttl) = match (named, handle.or(any_handle.as_deref())) {
            (Ok(named), _) => {
                let named = self.with_link_size(node, named);
                let ttl = ttl(&named, || {
                    is_watched || (inode.side == Side::View && self.is_parent_watched(node))
                });
                (named, if is_retired { Duration::ZERO } else { ttl })
            }
            (Err(Error::Stale), Some(open))
                if handle.is_some() || node.is_unlinked() || self.is_held_by(thread, node) =>
            {
                if handle.is_none() && !node.is_unlinked() {
                    // The caller may have meant the name, which has to lead elsewhere from now on.
                    inode.state.lock().is_retired = true;
                    self.watcher.expire_name(Arc::clone(node));
                }
                (self.overlay.stat_open(open)?, Duration::ZERO)
            }
            (Err(Error::Stale), None) if node.is_unlinked() => return Ok(None),
            (Err(error), _) => {
                inode.state.lock().is_retired |=
                    matches!(error, Error::Stale) && node.kind() == Kind::File;
                return Err(error);
            }
        };
        self.update_readers(inode, &attributes);
        Ok(Some((attributes, ttl)))
    }

    /// Has the pages that open descriptors read from dropped, if the file has changed under them.
    fn update_readers(&self, inode: &Arc<Inode>, attributes: &Attributes) {
        let mut state = inode.state.lock();
        let is_read = state.handles.iter().any(|handle| handle.mode().access != Access::Write);
        let now = (version(inode.side, attributes), attributes.modified);
        let Some(shown) = state.shown.replace(now).filter(|_| is_read) else { return };
        // What is written through an inode is in its cache already.
        let has_changed = match (inode.side, state.has_writer()) {
            (Side::View, true) => shown.0 != now.0,
            (Side::Stored, true) => false,
            (_, false) => shown != now,
        };
        if has_changed {
            self.watcher.expire_content(Arc::clone(inode));
        }
    }

    fn wants_stored_size(&self, thread: u32, inode: &Inode) -> bool {
        let caller = self.callers.identify_at(&self.overlay, thread, &inode.node.path());
        if self.overlay.side(&inode.node, &caller, Access::Read) == Side::View {
            return false;
        }
        // `fstat` looks just like `stat`, and a descriptor keeps the side that its opener got.
        let has_opened_it = || {
            let is_own = |twin: Arc<Inode>| {
                let is_own = |handle: &Arc<Handle>| {
                    handle.mode().side == Side::Stored && handle.mode().process == caller.process
                };
                twin.state.lock().handles.iter().any(is_own)
            };
            self.inodes.all_of(&inode.node).into_iter().any(is_own)
        };
        let is_open = inode.state.lock().has_handle_on(Side::View);
        !is_open || has_opened_it() || !self.is_held_by(thread, &inode.node)
    }

    fn is_held_by(&self, thread: u32, node: &Node) -> bool {
        procfs::has_descriptor(thread, &self.mountpoint.join(node.path()))
    }

    fn is_parent_watched(&self, node: &Node) -> bool {
        let parent = node.path().parent().and_then(|parent| self.overlay.known(parent));
        node.kind() != Kind::Directory
            && parent.is_some_and(|parent| self.watcher.is_watched(&parent))
    }

    pub fn file_attributes(&self, attributes: &Attributes) -> FileAttr {
        let metadata = &attributes.stored.metadata;
        FileAttr {
            ino: INodeNo(metadata.ino()),
            size: attributes.size,
            // With fewer blocks than bytes, it would pass for a sparse file.
            blocks: match attributes.size > metadata.len() {
                true => metadata.blocks().max(attributes.size.div_ceil(512)),
                false => metadata.blocks(),
            },
            atime: metadata.accessed().unwrap_or(attributes.modified),
            mtime: attributes.modified,
            ctime: attributes.changed,
            crtime: SystemTime::UNIX_EPOCH,
            kind: FileType::from_std(metadata.file_type()).unwrap_or(FileType::RegularFile),
            perm: (metadata.mode() & 0o7777) as u16,
            nlink: metadata.nlink() as u32,
            uid: metadata.uid(),
            // The kernel lets nobody write a file whose group the namespace lacks.
            gid: self.only_group.unwrap_or(metadata.gid()),
            rdev: metadata.rdev() as u32,
            // Programs size their buffers by it, and each buffer costs a round trip.
            blksize: 128 * 1024,
            flags: 0,
        }
    }
}

fn ttl(attributes: &Attributes, is_watched: impl FnOnce() -> bool) -> Duration {
    let stored = &attributes.stored;
    // A change through another link would go unseen.
    if !attributes.is_same_for_all || (stored.links != 1 && !stored.metadata.is_dir()) {
        Duration::ZERO
    } else if is_watched() {
        WATCHED_TTL
    } else {
        UNWATCHED_TTL
    }
}
