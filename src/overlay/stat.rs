//! Finds nodes and describes them.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::facts::Shape;
use super::node::{Link, State, Writing};
use super::{Error, Handle, Kind, Node, Overlay, Result};
use crate::disk::{self, Root, Stat};

/// A file as the view shows it.
#[derive(Clone, Debug)]
pub struct Attributes {
    /// The file as it is stored.
    pub stored: Stat,
    pub size: u64,
    pub modified: SystemTime,
    pub changed: SystemTime,
    /// Both sides have the same bytes, and no edit is under way that could part them.
    pub is_same_for_all: bool,
    /// It is not text, so the two sides can be one file.
    pub is_opaque: bool,
    /// Differs from an earlier one if the view has changed other than as its writers asked.
    pub version: u64,
    /// Otherwise the content may change with no change of `version`.
    pub is_settled: bool,
}

impl Attributes {
    pub fn as_stored(stored: Stat) -> Self {
        Self {
            size: stored.stamp.size,
            modified: stored.stamp.modified,
            changed: stored.stamp.changed,
            is_same_for_all: true,
            is_opaque: true,
            version: 0,
            is_settled: stored.stamp.is_settled(),
            stored,
        }
    }

    pub(super) fn of(state: &State, stored: Stat) -> Self {
        let mut attributes = Self { version: state.version, ..Self::as_stored(stored) };
        if let Shape::Text(text) = state.shape() {
            attributes.size = text.view_len;
            (attributes.is_same_for_all, attributes.is_opaque) = (text.is_plain, false);
            attributes.is_settled = true;
        }
        if let Some(open) = state.open.as_ref().filter(|open| !open.writers.is_empty()) {
            attributes.is_same_for_all =
                matches!(&open.writing, Writing::Direct(d) if d.is_shown_as_written());
        }
        if let Some(draft) = state.draft() {
            (attributes.size, attributes.is_opaque) = (draft.len(), false);
            attributes.is_same_for_all = false;
            if let Some(written) = draft.changed_at.filter(|_| draft.is_dirty()) {
                (attributes.modified, attributes.changed) =
                    (written, written.max(attributes.changed));
            }
        }
        attributes
    }
}

impl Overlay {
    /// The node at `path`, and the file as it is stored. Reads no content.
    pub fn find(&self, path: &Path) -> Result<(Arc<Node>, Stat)> {
        let _names = self.names.read();
        self.find_locked(path)
    }

    /// Like [`Self::find`], for a name in a directory that may be renamed meanwhile.
    pub fn find_in(&self, dir: &Node, name: &std::ffi::OsStr) -> Result<(Arc<Node>, Stat)> {
        let _names = self.names.read();
        self.find_locked(&dir.named_path()?.join(name))
    }

    pub(super) fn find_locked(&self, path: &Path) -> Result<(Arc<Node>, Stat)> {
        let stat = self.project.root().stat(path)?;
        Ok((self.nodes.lock().get_or_add(path, stat.metadata.file_type().into()), stat))
    }

    /// Gives the nodes at and under `path` its spelling, on a system that ignores case.
    pub fn respell(&self, path: &Path) {
        let _names = self.names.write();
        self.nodes.lock().move_subtrees(&[(path, path)]);
    }

    /// The node at `path`, if there is one already.
    pub fn known(&self, path: &Path) -> Option<Arc<Node>> {
        self.nodes.lock().get(path)
    }

    /// The nodes that there are already at and under `path`.
    pub fn known_subtree(&self, path: &Path) -> Vec<Arc<Node>> {
        self.nodes.lock().subtree(path)
    }

    /// The file that has the node's name now.
    pub fn stat(&self, node: &Node) -> Result<Attributes> {
        self.await_release(node);
        let _names = self.names.read();
        let mut state = node.state.lock();
        let stored = match node.link() {
            Link::Unlinked => disk::stat(&state.opened()?.file)?,
            _ => self.at_path(node, &state, |path| self.project.root().stat(path))?,
        };
        let stored = self.glance(node, &mut state, stored)?;
        Ok(Attributes::of(&state, stored))
    }

    /// The same from a `stored` that was just found, if that takes no reading and no waiting.
    pub fn stat_if_known(&self, node: &Node, stored: &Stat) -> Option<Attributes> {
        let state = node.state.try_lock().filter(|state| state.open.is_none())?;
        let is_known = node.kind != Kind::File || self.knows(node, &state, stored.stamp);
        is_known.then(|| Attributes::of(&state, stored.clone()))
    }

    /// The same from a `stored` that was just found, which saves looking again.
    pub fn stat_found(&self, node: &Node, stored: Stat) -> Result<Attributes> {
        let names = self.names.read();
        let mut state = node.state.lock();
        // A writer may have replaced the file since it was found.
        if state.open.is_some() {
            drop((state, names));
            return self.stat(node);
        }
        let stored = self.glance(node, &mut state, stored)?;
        Ok(Attributes::of(&state, stored))
    }

    /// The file that has the node's name now, as it is stored. Reads no content.
    pub fn stat_stored(&self, node: &Node) -> Result<Stat> {
        let _names = self.names.read();
        match self.project.root().stat(&node.named_path()?) {
            Ok(stat) if Kind::from(stat.metadata.file_type()) == node.kind => Ok(stat),
            Err(error) if !disk::is_gone(&error) => Err(error.into()),
            _ => Err(Error::Stale),
        }
    }

    /// The file that `handle` has open, on the handle's side, whatever has become of its name.
    pub fn stat_open(&self, handle: &Handle) -> Result<Attributes> {
        if let Some(file) = &handle.stored {
            return Ok(Attributes::as_stored(disk::stat(file)?));
        }
        let mut state = handle.node.state.lock();
        let stored = self.refresh_open(&handle.node, &mut state)?;
        Ok(Attributes::of(&state, stored))
    }

    /// Runs `access` on the path of a node, which keeps that path meanwhile.
    pub fn with_path<T>(
        &self,
        node: &Node,
        access: impl FnOnce(&Root, &Path) -> io::Result<T>,
    ) -> Result<T> {
        let _names = self.names.read();
        Ok(access(self.project.root(), &node.named_path()?)?)
    }

    /// Runs `change` on the stored file, to set its mode, owner, times or attributes. `open`
    /// opens it by its path, unless it is open already and has lost that path.
    ///
    /// What has been written is saved first if `sets_times`, or the save would undo the change.
    pub fn change_metadata<T>(
        &self,
        node: &Node,
        sets_times: bool,
        open: impl FnOnce(&Root, &Path) -> io::Result<File>,
        change: impl FnOnce(&File) -> io::Result<T>,
    ) -> Result<T> {
        let _names = self.names.read();
        let mut state = node.state.lock();
        if sets_times {
            self.commit_so_far(node, &mut state, false)?;
        }
        let file = match node.link() {
            Link::Named => {
                Arc::new(self.at_path(node, &state, |path| open(self.project.root(), path))?)
            }
            _ => Arc::clone(&state.opened()?.file),
        };
        let before = disk::stat(&file)?.stamp;
        let outcome = change(&file)?;
        // The content is the same, so the new stamp must not be taken for an outside change.
        if let Some(facts) = state.facts.as_mut().filter(|facts| facts.stamp == before) {
            (facts.stamp, facts.is_settled) = (disk::stat(&file)?.stamp, false);
        }
        Ok(outcome)
    }

    /// A system may report a close late, after the closer's next request. If the view is about
    /// to change from what was written to what was stored, that request waits a little for it.
    pub(super) fn await_release(&self, node: &Node) {
        const PATIENCE: Duration = Duration::from_millis(100);
        let is_closing = |state: &State| {
            state.open.as_ref().is_some_and(|open| {
                let will_change = match &open.writing {
                    Writing::Idle => false,
                    Writing::Draft(draft) => !draft.is_as_stored(),
                    Writing::Direct(direct) => !direct.is_shown_as_written(),
                };
                let are_flushed =
                    !open.writers.is_empty() && open.writers.iter().all(|w| w.is_flushed);
                will_change && are_flushed && !open.was_awaited
            })
        };
        let mut state = node.state.lock();
        let mut deadline = None;
        while is_closing(&state) {
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + PATIENCE);
            if node.released.wait_until(&mut state, deadline).timed_out() {
                state.open.iter_mut().for_each(|open| open.was_awaited = true);
            }
        }
    }
}
