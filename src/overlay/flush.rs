//! The moments at which a draft is saved: a close, a sync, a release and the end of the mount.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::commit::Occasion;
use super::draft::{Draft, Progress, Undo};
use super::node::State;
use super::{Handle, Node, Overlay, Result};
use crate::project::SaveError;
use crate::text::Cause;

/// Why the overlay is going away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Every descriptor has been closed, or was cut off by force.
    Unmounted,
    /// By a signal, while programs may still be writing.
    Requested,
}

impl Overlay {
    /// Saves what has been written, when a descriptor is closed. Others may stay open.
    pub fn flush(&self, handle: &Handle) -> Result<()> {
        if handle.stored.is_some() || !handle.mode.access.writes() {
            return Ok(());
        }
        let (node, _names) = (&*handle.node, self.names.read());
        let state = &mut *node.state.lock();
        state.opened()?.was_awaited = false;
        let writer = state.writer(handle.id)?;
        writer.is_flushed = true;
        if let Some(failure) = &writer.failure {
            return Err(failure.clone().into());
        }
        if writer.has_unsaved { self.commit_so_far(node, state, false) } else { Ok(()) }
    }

    /// Saves what has been written, durably. A later refusal goes back no further than this.
    pub fn sync(&self, handle: &Handle) -> Result<()> {
        if handle.stored.is_none() {
            let (node, _names) = (&*handle.node, self.names.read());
            let state = &mut *node.state.lock();
            if let Some(failure) =
                state.writer(handle.id).ok().and_then(|writer| writer.failure.clone())
            {
                return Err(failure.into());
            }
            self.commit_so_far(node, state, true)?;
            self.checkpoint(node, state)?;
            state.temporary.iter_mut().for_each(|temporary| temporary.is_synced = true);
        }
        handle.with_file(File::sync_all)
    }

    /// Whether a save is under way.
    pub fn has_unsaved(&self) -> bool {
        let is_dirty = |node: &Arc<Node>| node.state.lock().draft().is_some_and(Draft::is_dirty);
        self.known_subtree("".as_ref()).iter().any(is_dirty)
    }

    /// Settles every draft, before the overlay goes away, and takes no change after that.
    ///
    /// A text whose writer has not closed it may be half of a file, so it is only kept, unless the
    /// end was requested and it looks whole or takes the place of no other text.
    pub fn finish(&self, end: End) {
        let is_requested = end == End::Requested;
        let _names = self.names.write();
        self.is_finished.store(true, Ordering::Relaxed);
        for node in self.known_subtree("".as_ref()) {
            let state = &mut *node.state.lock();
            let mut writers = state.open.iter().flat_map(|open| &open.writers);
            let is_closed = writers.all(|writer| writer.is_flushed || !writer.is_author);
            let Some(draft) = state.draft() else { continue };
            let only_adds = draft.appended_from.is_some() || matches!(draft.undo, Undo::Remove);
            let is_whole = match draft.progress {
                Progress::Changed => {
                    is_closed || (is_requested && (only_adds || draft.looks_whole()))
                }
                // A shell closes a descriptor between emptying a file and writing it.
                Progress::OnlyEmptied => is_closed && !is_requested,
                // The text that is to replace a removed file may be yet to come.
                Progress::Committed { .. } => is_closed || only_adds || !draft.text.is_empty(),
            };
            if is_whole {
                self.commit_finally(&node, state);
            } else {
                self.refuse(&node, state, 0, ended().into());
            }
        }
    }

    /// Call it with `names` held.
    pub(super) fn check_unfinished(&self) -> io::Result<()> {
        if self.is_finished.load(Ordering::Relaxed) { Err(ended()) } else { Ok(()) }
    }

    pub(super) fn finish_writer(&self, node: &Node, state: &mut State, handle: u64) {
        let Some(open) = &state.open else { return };
        let mut others = open.writers.iter().filter(|writer| writer.handle != handle);
        let is_last = others.clone().next().is_none();
        if !others.any(|writer| writer.is_author) {
            self.commit_finally(node, state);
        } else if state.writer(handle).is_ok_and(|writer| writer.has_unsaved) {
            _ = self.commit_so_far(node, state, false);
        }
        state
            .open
            .iter_mut()
            .for_each(|open| open.writers.retain(|writer| writer.handle != handle));
        let has_author =
            state.open.iter().flat_map(|open| &open.writers).any(|writer| writer.is_author);
        if (is_last || !has_author) && !self.is_nameless(node, state) {
            state.end_draft();
        }
    }

    fn commit_finally(&self, node: &Node, state: &mut State) {
        if let Err(cause) = self.commit(node, state, Occasion::Final) {
            self.refuse(node, state, 0, cause);
        }
    }

    pub(super) fn commit_so_far(
        &self,
        node: &Node,
        state: &mut State,
        durable: bool,
    ) -> Result<()> {
        let Err(cause) = self.commit(node, state, Occasion::Interim { durable }) else {
            return Ok(());
        };
        let (SaveError::Refused(refusal), Some(draft)) = (&cause, state.draft_mut()) else {
            return Err(self.refuse(node, state, 0, cause));
        };
        // The rest may yet make it right. If none comes, the release refuses it.
        let is_unfinished = draft.is_unfinished_at(refusal);
        let is_cut =
            refusal.cause == Cause::Undecoded || simdutf8::basic::from_utf8(&draft.text).is_err();
        if is_unfinished && is_cut && draft.may_go_on() {
            Ok(())
        } else if is_unfinished {
            Err(cause.into())
        } else {
            Err(self.refuse(node, state, 0, cause))
        }
    }
}

fn ended() -> io::Error {
    io::Error::other("the mount ended during the save")
}
