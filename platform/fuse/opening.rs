//! Opens files, and sends an opener to another inode when it has arrived at the wrong one.

use std::sync::Arc;
use std::time::Instant;

use fuser::{FileHandle, FopenFlags, INodeNo, OpenAccMode, OpenFlags};

use super::adapter::{Adapter, OpenFile};
use super::inodes::{Inode, version};
use super::redirects::{Redirect, Step};
use crate::disk::Access;
use crate::overlay::{Attributes, Error, Handle, Mode, Result, Side};
use crate::project::is_excluded;

const LARGEST_PUSHED: usize = 256 * 1024;

pub(super) fn access(flags: OpenFlags) -> Access {
    match flags.acc_mode() {
        OpenAccMode::O_RDONLY if flags.0 & libc::O_TRUNC == 0 => Access::Read,
        OpenAccMode::O_WRONLY => Access::Write,
        _ => Access::ReadWrite,
    }
}

impl Adapter {
    pub fn open(
        &self,
        thread: u32,
        inode: INodeNo,
        flags: OpenFlags,
    ) -> Result<(OpenFile, FopenFlags)> {
        let inode = self.inode(inode)?;
        let (path, access) = (inode.node.path(), access(flags));
        // Git opens this first, and then goes by what `stat` says.
        if path.ends_with("HEAD") && is_excluded(&path) {
            self.catch_up();
            self.callers.note_git_start(&self.overlay, thread);
        }
        let caller = self.callers.identify_at(&self.overlay, thread, &path);
        let mode = Mode {
            side: self.overlay.side(&inode.node, &caller, access),
            access,
            process: caller.process,
        };
        let earlier = self.finish_redirect(thread, &path);
        let (is_last_try, truncates) = (earlier.is_some(), flags.0 & libc::O_TRUNC != 0);
        let any_handle = inode.state.lock().handles.first().cloned();

        let opened = match (earlier, any_handle) {
            // No name was looked up on the way: this is /dev/stdin or the like, and whoever
            // opened that descriptor has decided.
            (Some(Step::Refused(number)), Some(first)) if number == inode.number => {
                let (handle, attributes) =
                    self.overlay.reopen(&first, Mode { side: first.mode().side, ..mode })?;
                Ok(self.register(&inode, handle, &attributes, false))
            }
            (Some(Step::Opened(number, handle)), _)
                if number == inode.number && handle.mode() == mode =>
            {
                self.admit_held(&inode, handle)
            }
            (earlier, _) => {
                earlier.into_iter().for_each(|step| self.abandon(step));
                self.open_inode(&inode, mode, truncates)
            }
        };
        let (file, flags) = match opened {
            Err(Error::Stale) if is_last_try => self.open_uncached(&inode, mode)?,
            Err(Error::Stale) => {
                self.redirect(thread, Redirect { path, mode, step: Step::Refused(inode.number) });
                return Err(Error::Stale);
            }
            opened => opened?,
        };
        if truncates {
            self.overlay
                .truncate(&file.handle, 0)
                .inspect_err(|_| self.release(FileHandle(file.handle.id())))?;
        }
        // From now on the two sides may differ, so the kernel must ask who wants to know.
        if access.writes() && !truncates && inode.side == Side::View {
            self.expire_attributes(&inode);
        }
        Ok((file, flags))
    }

    /// Fails with [`Error::Stale`] if the inode cannot show the caller what it is to see.
    fn open_inode(
        &self,
        inode: &Arc<Inode>,
        mode: Mode,
        truncates: bool,
    ) -> Result<(OpenFile, FopenFlags)> {
        let node = &inode.node;
        let (handle, attributes) = if inode.side == mode.side {
            self.overlay.open(node, mode)?
        } else {
            let named = self.overlay.stat(node)?;
            let is_open = !inode.state.lock().handles.is_empty();
            if inode.side == Side::Stored && named.is_opaque && is_open {
                self.overlay.open(node, Mode { side: Side::Stored, ..mode })?
            } else if inode.side == Side::Stored {
                return Err(Error::Stale);
            } else if named.is_opaque {
                self.overlay.open_shared(node, mode)?.ok_or(Error::Stale)?
            } else if named.is_same_for_all && mode.access == Access::Read {
                // A raw reader borrows the view's inode, which holds the very bytes that it wants.
                let (handle, opened) = self.overlay.open(node, mode)?;
                if opened.stored.stamp != named.stored.stamp {
                    self.overlay.release(&handle);
                    return Err(Error::Stale);
                }
                (handle, named)
            } else {
                return Err(Error::Stale);
            }
        };

        let mut state = inode.state.lock();
        let is_borrowing = handle.mode().side != inode.side;
        let is_taken = match is_borrowing {
            true => state.is_reserved || state.has_handle_on(Side::View),
            false => inode.side == Side::View && state.has_handle_on(Side::Stored),
        };
        // Truncation resets the kernel's size and cache by itself.
        let is_reset = truncates && state.handles.is_empty() && !state.is_retired;
        if is_taken || !(is_reset || inode.can_show(&state, &attributes)) {
            state.is_retired |= !is_borrowing;
            drop(state);
            self.overlay.release(&handle);
            return Err(Error::Stale);
        }
        let is_outdated = state.version != version(inode.side, &attributes) && !is_reset;
        // Registered under the same lock, or a borrower and an opener of the view could both pass.
        let handle = Arc::new(handle);
        let is_first = state.opened_at.is_none();
        let flags = state.admit(inode.side, &handle, &attributes);
        if is_first && mode.access == Access::Read && flags.contains(FopenFlags::FOPEN_KEEP_CACHE) {
            self.fill_cache(inode, &handle, &attributes);
        }
        drop(state);
        if is_outdated {
            self.expire_attributes(inode);
        }
        Ok(self.remember(inode, handle, flags))
    }

    /// Takes over the handle that the lookup of `inode` opened.
    fn admit_held(&self, inode: &Arc<Inode>, handle: Handle) -> Result<(OpenFile, FopenFlags)> {
        let attributes =
            self.overlay.stat_open(&handle).inspect_err(|_| self.overlay.release(&handle))?;
        let state = inode.state.lock();
        let is_borrowed = inode.side == Side::View && state.has_handle_on(Side::Stored);
        let is_outdated = state.version != version(inode.side, &attributes);
        drop(state);
        if is_outdated {
            self.expire_attributes(inode);
        }
        Ok(self.register(inode, handle, &attributes, is_borrowed))
    }

    /// Hands the kernel a small text before it asks, which saves a round trip or two.
    ///
    /// Inside a request this could wait for a page that a read has locked. So it is only for an
    /// inode's first open, and under its lock: no read or truncation can have begun.
    fn fill_cache(&self, inode: &Inode, handle: &Handle, attributes: &Attributes) {
        let size = attributes.size as usize;
        if let Some(notifier) = self
            .notifier
            .get()
            .filter(|_| !attributes.is_opaque && (1..=LARGEST_PUSHED).contains(&size))
            && let Ok(text) = self.overlay.read(handle, 0, size)
        {
            _ = notifier.store(inode.number, 0, &text);
        }
    }

    /// The file changed again between the lookup and the open, and the kernel will not try a third
    /// time. Without the cache, the inode's version does not matter.
    fn open_uncached(&self, inode: &Arc<Inode>, mode: Mode) -> Result<(OpenFile, FopenFlags)> {
        let mut opened = Err(Error::Stale);
        for _ in 0..8 {
            opened = self
                .overlay
                .find(&inode.node.path())
                .and_then(|(node, _)| self.overlay.open(&node, mode));
            if !matches!(opened, Err(Error::Stale)) {
                break;
            }
        }
        let (handle, attributes) = opened?;
        inode.state.lock().is_retired = true;
        self.expire_attributes(inode);
        Ok(self.register(inode, handle, &attributes, true))
    }

    pub fn register(
        &self,
        inode: &Arc<Inode>,
        handle: Handle,
        attributes: &Attributes,
        is_uncached: bool,
    ) -> (OpenFile, FopenFlags) {
        let handle = Arc::new(handle);
        let mut flags = inode.state.lock().admit(inode.side, &handle, attributes);
        if is_uncached {
            flags = FopenFlags::FOPEN_DIRECT_IO | (flags & FopenFlags::FOPEN_NOFLUSH);
        }
        self.remember(inode, handle, flags)
    }

    fn remember(
        &self,
        inode: &Arc<Inode>,
        handle: Arc<Handle>,
        flags: FopenFlags,
    ) -> (OpenFile, FopenFlags) {
        let is_uncached = flags.contains(FopenFlags::FOPEN_DIRECT_IO);
        let file = OpenFile { handle, inode: Arc::clone(inode), is_uncached };
        self.handles.write().insert(file.handle.id(), file.clone());
        (file, flags)
    }

    pub fn release(&self, number: FileHandle) {
        let Some(file) = self.handles.write().remove(&number.0) else { return };
        let mut state = file.inode.state.lock();
        state.handles.retain(|handle| handle.id() != number.0);
        if state.handles.is_empty() {
            state.backing = None;
        }
        drop(state);
        self.locks.release(&file.handle);
        self.overlay.release(&file.handle);
    }
}

impl super::inodes::InodeState {
    /// Adds a handle, and says what the kernel is to do with the page cache.
    fn admit(&mut self, side: Side, handle: &Arc<Handle>, attributes: &Attributes) -> FopenFlags {
        let (mode, version) = (handle.mode(), version(side, attributes));
        let mut flags = FopenFlags::empty();
        flags.set(FopenFlags::FOPEN_KEEP_CACHE, self.version == version && !self.is_cache_doubtful);
        // It saves copying, and an error reaches the very `write` that caused it.
        flags.set(FopenFlags::FOPEN_DIRECT_IO, mode.access == Access::Write);
        let has_nothing_to_flush = mode.access == Access::Read
            || (mode.access, mode.side) == (Access::Write, Side::Stored);
        flags.set(FopenFlags::FOPEN_NOFLUSH, has_nothing_to_flush);
        if mode.access != Access::Write {
            self.is_cache_doubtful = !attributes.is_settled;
        } else if self.version != version {
            // An uncached open leaves the old pages where they are.
            self.is_cache_doubtful = true;
        }
        if self.handles.is_empty() {
            self.shown = Some((version, attributes.modified));
        }
        (self.version, self.source) = (version, Some(attributes.stored.stamp.id));
        (self.opened_at, self.is_reserved) = (Some(Instant::now()), false);
        self.opaque_size = attributes.is_opaque.then_some(attributes.size);
        self.handles.push(Arc::clone(handle));
        flags
    }
}
