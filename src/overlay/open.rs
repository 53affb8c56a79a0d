//! Opens, creates and releases files.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::direct::Direct;
use super::facts::Shape;
use super::node::{Open, State, Temporary, Writer, Writing};
use super::{Attributes, Kind, Node, Overlay, Result, Side};
use crate::disk::{self, Access, Root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub side: Side,
    pub access: Access,
    /// Of the opener, which decides for the handle whoever uses it later.
    pub process: u32,
}

impl Mode {
    /// A save needs the old bytes.
    fn stored_access(self) -> Access {
        if self.side == Side::View && self.access.writes() {
            Access::ReadWrite
        } else {
            self.access
        }
    }
}

/// An open file. It must be given to [`Overlay::release`].
pub struct Handle {
    pub(super) id: u64,
    pub(super) node: Arc<Node>,
    pub(super) mode: Mode,
    /// The file, for a handle on the stored side.
    pub(super) stored: Option<File>,
    is_pin: bool,
}

impl Handle {
    fn new(node: &Arc<Node>, mode: Mode, stored: Option<File>) -> Self {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed) + 1;
        Self { id, node: Arc::clone(node), mode, stored, is_pin: false }
    }

    /// Never used for another handle.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Runs `access` on the stored file behind the handle, which must not change its content.
    pub fn with_file<T>(&self, access: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        if let Some(file) = &self.stored {
            return Ok(access(file)?);
        }
        let file = Arc::clone(&self.node.state.lock().opened()?.file);
        Ok(access(&file)?)
    }
}

impl Overlay {
    /// Opens a regular file. To empty it, follow with [`Self::truncate`].
    pub fn open(&self, node: &Arc<Node>, mode: Mode) -> Result<(Handle, Attributes)> {
        self.await_release(node);
        let _names = self.names.read();
        let mut state = node.state.lock();
        if (mode.side, mode.access) == (Side::View, Access::Read) {
            self.reconsider(node, &mut state);
        }
        let open = |path: &Path| self.project.root().open_file(path, mode.stored_access());
        let file = self.at_path(node, &state, open)?;
        let (handle, attributes) = self.attach(node, &mut state, mode, file)?;
        if let Some(open) =
            state.open.as_mut().filter(|_| mode.access.writes() && attributes.size == 0)
        {
            let recalled = self.recall(&node.path()).map(|recalled| recalled.former.document);
            open.emptied = recalled.or(open.emptied.take());
        }
        Ok((handle, attributes))
    }

    /// Opens once more the file that `handle` has open, even if it has lost its name.
    pub fn reopen(&self, handle: &Handle, mode: Mode) -> Result<(Handle, Attributes)> {
        let file = handle.with_file(|file| disk::reopen(file, mode.stored_access()))?;
        let _names = self.names.read();
        self.attach(&handle.node, &mut handle.node.state.lock(), mode, file)
    }

    /// Opens the view of a file that is not text, for a raw caller: it stays the stored bytes for
    /// as long as the handle is open. None if the file is text.
    pub fn open_shared(
        &self,
        node: &Arc<Node>,
        mode: Mode,
    ) -> Result<Option<(Handle, Attributes)>> {
        let (mut handle, attributes) = self.open(node, Mode { side: Side::View, ..mode })?;
        let mut state = node.state.lock();
        if state.shape() != Shape::Opaque || state.draft().is_some() {
            drop(state);
            self.release(&handle);
            return Ok(None);
        }
        let open = state.opened()?;
        if matches!(open.writing, Writing::Idle) {
            open.writing = Writing::Direct(Direct::OPAQUE);
        }
        open.pins += 1;
        handle.is_pin = true;
        Ok(Some((handle, attributes)))
    }

    /// Creates the file `name` in `dir` by calling `make`, which must fail if it exists, and must
    /// open it for reading and writing.
    pub fn create(
        &self,
        dir: &Node,
        name: &std::ffi::OsStr,
        mode: Mode,
        make: impl FnOnce(&Root, &Path) -> io::Result<File>,
    ) -> Result<(Handle, Attributes)> {
        let _names = self.names.read();
        self.check_unfinished()?;
        self.project.check_presence()?;
        let path = dir.named_path()?.join(name);
        let file = make(self.project.root(), &path)?;
        // Another request may have found the file already. A node that is open is of an older one.
        let found = self
            .known(&path)
            .filter(|node| node.kind == Kind::File && node.state.lock().open.is_none());
        let node = found.unwrap_or_else(|| self.nodes.lock().add(&path, Kind::File));
        let mut state = node.state.lock();
        let (handle, attributes) = self.attach(&node, &mut state, mode, file)?;
        if mode.side == Side::Stored {
            return Ok((handle, attributes));
        }
        state.temporary = Some(Temporary::default());
        if mode.access.writes() && !state.is_direct() {
            self.begin_new_file(&node, &mut state, &handle)?;
        }
        Ok((handle, Attributes::of(&state, attributes.stored)))
    }

    fn attach(
        &self,
        node: &Arc<Node>,
        state: &mut State,
        mode: Mode,
        file: File,
    ) -> Result<(Handle, Attributes)> {
        let stat = disk::stat(&file)?;
        if !stat.metadata.is_file() {
            return Err(self.supersede(node));
        } else if mode.side == Side::Stored {
            state.raw_writers += usize::from(mode.access.writes());
            return Ok((Handle::new(node, mode, Some(file)), Attributes::as_stored(stat)));
        }
        let id = stat.stamp.id;
        state.refused = None;
        let stat = self.observe(node, state, stat, Some(&file))?;
        let (handle, file) = (Handle::new(node, mode, None), Arc::new(file));
        let (shape, outside_changes) = (state.shape(), state.outside_changes);
        let open = state.open.get_or_insert_with(|| {
            Box::new(Open {
                file: Arc::clone(&file),
                id,
                handles: 0,
                pins: 0,
                writers: Vec::new(),
                document: None,
                emptied: None,
                writing: Writing::Idle,
                was_awaited: false,
            })
        });
        open.handles += 1;
        if mode.access.writes() {
            if open.writers.is_empty() {
                open.file = file;
            }
            if shape == Shape::Opaque && matches!(open.writing, Writing::Idle) {
                open.writing = Writing::Direct(Direct::OPAQUE);
            }
            open.writers.push(Writer {
                handle: handle.id,
                process: mode.process,
                outside_changes,
                is_author: false,
                has_unsaved: false,
                is_flushed: false,
                failure: None,
            });
        }
        let original = match shape {
            _ if mode.access == Access::Write => None,
            Shape::Text(text) => Some((text.view_len, text.is_plain)),
            _ => self.project.is_untranslated(&node.path()).then_some((stat.stamp.size, true)),
        };
        if let Some((view_len, is_plain)) = original {
            self.reads.lock().note(mode.process, node, view_len, is_plain);
        }
        Ok((handle, Attributes::of(state, stat)))
    }

    /// Ends a handle, and saves what it leaves unsaved. A refusal now can only be kept.
    pub fn release(&self, handle: &Handle) {
        let node = &handle.node;
        let _names = handle.mode.access.writes().then(|| self.names.read());
        let mut state = node.state.lock();
        if handle.stored.is_some() {
            state.raw_writers -= usize::from(handle.mode.access.writes());
            return;
        }
        if handle.mode.access.writes() {
            self.finish_writer(node, &mut state, handle.id);
            node.released.notify_all();
        }
        let Some(open) = &mut state.open else { return };
        open.pins -= usize::from(handle.is_pin);
        open.handles -= 1;
        let is_last = open.handles == 0;
        if open.pins == 0 && open.writers.is_empty() {
            self.end_direct(node, &mut state);
        }
        if is_last {
            state.open = None;
        }
    }
}
