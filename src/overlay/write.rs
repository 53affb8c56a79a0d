//! Writes and truncations: into the draft, or straight to the disk.

use std::fs::File;
use std::io;
use std::sync::Arc;

use super::draft::{Draft, Progress, Skipped, Undo};
use super::facts::Shape;
use super::node::{State, Writing};
use super::vanished::Former;
use super::{Error, Handle, Node, Overlay, Result};
use crate::disk;
use crate::project::{Plan, SaveError, TEXT_LIMIT};
use crate::text::{Charset, Document, Lines};

/// A view can be three times as long as the stored text.
const LONGEST_DRAFT: u64 = 3 * TEXT_LIMIT;
/// Beyond this, a text that is stored as written stops being saved atomically, and streams.
const LONGEST_HELD_AS_WRITTEN: usize = 8 << 20;
/// A hole of this size will not be filled with text.
const LONGEST_GAP: u64 = 16 << 20;
/// How much of the end of a file an append looks at.
const TAIL: u64 = 8 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    At(u64),
    End,
}

impl Overlay {
    /// `thread` is that of the writer, which may not be the opener; 0 if it is not known.
    pub fn write(
        &self,
        handle: &Handle,
        position: Position,
        data: &[u8],
        thread: u32,
    ) -> Result<()> {
        let write = |file: &File| match position {
            Position::At(offset) => disk::write_at(file, data, offset),
            Position::End => disk::append(file, data),
        };
        self.change(handle, Change::Write(position, data), thread, write)
    }

    /// Cuts or extends the file to `len` bytes of the handle's side.
    pub fn truncate(&self, handle: &Handle, len: u64) -> Result<()> {
        self.change(handle, Change::Resize(len), 0, |file| file.set_len(len))
    }

    /// Runs `allocate` on the stored file if the handle shows it as it is. A draft has no blocks
    /// to allocate, so it only grows to `new_len`, if that is given.
    pub fn allocate(
        &self,
        handle: &Handle,
        new_len: Option<u64>,
        allocate: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<()> {
        self.change(handle, Change::Grow(new_len), 0, allocate)
    }

    fn change(
        &self,
        handle: &Handle,
        change: Change<'_>,
        thread: u32,
        on_disk: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<()> {
        if let Some(file) = &handle.stored {
            return Ok(on_disk(file)?);
        }
        let (node, _names) = (&*handle.node, self.names.read());
        let state = &mut *node.state.lock();
        let writer = state.writer(handle.id)?;
        if let Some(failure) = &writer.failure {
            return Err(failure.clone().into());
        }
        writer.is_flushed = false;
        if !state.is_direct() && self.prepare_draft(node, state, handle, change)? {
            return self.change_draft(node, state, handle, change, thread);
        }
        let written = if let Change::Write(_, data) = change { data } else { &[] };
        self.write_direct(node, state, written, on_disk)
    }

    /// Sees to it that there is a draft that can take `change`, unless the file goes direct.
    fn prepare_draft(
        &self,
        node: &Node,
        state: &mut State,
        handle: &Handle,
        change: Change<'_>,
    ) -> Result<bool> {
        let appends = matches!(change, Change::Write(Position::End, _));
        if !state.writer(handle.id)?.is_author && state.draft().is_some_and(Draft::is_as_stored) {
            state.take_draft();
        }
        if state.draft().is_none_or(|draft| draft.appended_from.is_some() && !appends) {
            if let Err(error) = self.refresh(node, state) {
                let Error::Stale = error else { return Err(error) };
                self.refresh_open(node, state)?;
            }
            let has_missed_change =
                state.writer(handle.id)?.outside_changes != state.outside_changes;
            if has_missed_change && !appends && change != Change::Resize(0) {
                let written = if let Change::Write(_, data) = change { data } else { &[] };
                self.project.keep_refused(&node.path(), &SaveError::Conflict, written);
                state.writer(handle.id)?.failure = Some(SaveError::Conflict);
                return Err(SaveError::Conflict.into());
            }
            if state.shape() == Shape::Oversized {
                return Err(SaveError::TooLarge.into());
            }
            let extent = match change {
                Change::Write(Position::End, _) => Extent::Tail,
                Change::Resize(0) => Extent::Nothing,
                _ => Extent::Whole,
            };
            self.redraft(node, state, extent, handle.mode.process)?;
            if let Some(draft) = state.draft_mut().filter(|_| !appends) {
                draft.appended_from = None;
            }
        }
        let outside_changes = state.outside_changes;
        let Some(draft) = state.draft() else { return Ok(false) };
        let (len, (start, end)) = (draft.len(), change.span(draft.len()));
        let is_sparse = start > len + LONGEST_GAP && !draft.retains_translated();
        let outgrows = end > TEXT_LIMIT && matches!(draft.plan, Some(Plan::AsWritten));
        if is_sparse || outgrows {
            self.go_direct(node, state, handle.id)?;
            return Ok(false);
        } else if end > LONGEST_DRAFT || start > len + TEXT_LIMIT {
            return Err(self.refuse(node, state, handle.id, SaveError::TooLarge));
        }
        let is_joining = !state.writer(handle.id)?.is_author;
        if is_joining
            && state
                .draft()
                .is_some_and(|draft| draft.progress == Progress::Committed { reads_back: false })
        {
            self.checkpoint(node, state)?;
        }
        let writer = state.writer(handle.id)?;
        (writer.is_author, writer.outside_changes) = (true, outside_changes);
        Ok(true)
    }

    /// Starts a draft from the file as it is now, with any additions that are waiting.
    pub(super) fn redraft(
        &self,
        node: &Node,
        state: &mut State,
        extent: Extent,
        process: u32,
    ) -> Result<()> {
        let tail = if extent == Extent::Tail { self.tail(state)? } else { None };
        let (skipped, current) = match tail {
            Some((skipped, tail)) => (skipped, Some(Arc::new(tail))),
            None => (Skipped::default(), self.document(node, state)?),
        };
        let waiting = state.draft().map(|draft| draft.received().to_vec()).unwrap_or_default();
        let Some(current) = current else {
            // It has become binary, which takes additions as they are.
            state.take_draft();
            state.opened()?.writing = Writing::Direct(super::direct::Direct::OPAQUE);
            return self.write_direct(node, state, &waiting, |file| disk::append(file, &waiting));
        };
        let text = if extent == Extent::Nothing { Vec::new() } else { current.view().into() };
        let modified = state.facts.as_ref().map(|facts| facts.stamp.modified);
        let undo =
            Undo::Restore(Former { document: Arc::clone(&current), modified, permissions: None });
        let is_empty = current.view().is_empty();
        let mut draft = Draft::new(text, Some(current), undo, state.outside_changes);
        if is_empty {
            self.inherit_from_vanished(node, &mut draft, process);
        }
        (draft.skipped, draft.appended_from) = (skipped, Some(draft.text.len()));
        if !waiting.is_empty() {
            draft.write(draft.text.len(), &waiting);
        }
        state.opened()?.writing = Writing::Draft(Box::new(draft));
        Ok(())
    }

    pub(super) fn begin_new_file(
        &self,
        node: &Node,
        state: &mut State,
        handle: &Handle,
    ) -> Result<()> {
        let mut draft = Draft::new(Vec::new(), None, Undo::Remove, state.outside_changes);
        (draft.is_partial, draft.needs_undo, draft.is_only_appended_to) = (false, true, true);
        self.inherit_from_vanished(node, &mut draft, handle.mode.process);
        if draft.base.is_none() {
            draft.copiers.push(handle.mode.process);
        }
        state.opened()?.writing = Writing::Draft(Box::new(draft));
        state.writer(handle.id)?.is_author = true;
        Ok(())
    }

    /// The format belongs to the path, and a save may have begun by emptying or removing it.
    fn inherit_from_vanished(&self, node: &Node, draft: &mut Draft, process: u32) {
        let Some(vanished) = self.recall(&node.path()) else { return };
        draft.base = Some(Arc::clone(&vanished.former.document));
        if vanished.remover == Some(process) {
            (draft.undo, draft.needs_undo) = (Undo::Restore(vanished.former), true);
        }
    }

    /// The last lines of a long file, which are all that an append needs.
    fn tail(&self, state: &mut State) -> Result<Option<(Skipped, Document)>> {
        let (Shape::Text(text), Some(facts)) = (state.shape(), &state.facts) else {
            return Ok(None);
        };
        let size = facts.stamp.size;
        if size <= TAIL || !text.is_sure {
            return Ok(None);
        }
        let offset = (size - TAIL).next_multiple_of(4);
        let bytes = disk::read_range(&state.opened()?.file, offset, (size - offset) as usize)?;
        let mut lines = Lines::new(text.charset.encoding, &bytes);
        let ends_in_lf = |line: Option<crate::text::Line<'_>>| {
            line.is_some_and(|line| line.ending.ends_with(text.charset.encoding.lf()))
        };
        if !ends_in_lf(lines.next()) || !ends_in_lf(lines.clone().next()) {
            return Ok(None);
        }
        let tail = Document::new(Charset { bom: false, ..text.charset }, lines.rest().into());
        let stored = offset + (bytes.len() - tail.stored().len()) as u64;
        let view = text.view_len.checked_sub(tail.view().len() as u64);
        Ok(view.map(|view| (Skipped { view, stored }, tail)))
    }

    fn change_draft(
        &self,
        node: &Node,
        state: &mut State,
        handle: &Handle,
        change: Change<'_>,
        thread: u32,
    ) -> Result<()> {
        let is_nameless = self.is_nameless(node, state);
        let draft = state.draft_mut().ok_or(Error::Stale)?;
        let (len, (start, end)) = (draft.len(), change.span(draft.len()));
        let (start, end) =
            ((start - draft.skipped.view) as usize, (end - draft.skipped.view) as usize);
        let Change::Write(position, data) = change else {
            if end as u64 != len || change == Change::Resize(0) {
                draft.resize(end);
                draft.is_only_appended_to = false;
            }
            state.writer(handle.id)?.has_unsaved |= end > 0;
            return Ok(());
        };
        draft.write(start, data);
        draft.is_partial |= position == Position::End;
        draft.is_only_appended_to &= position == Position::End;
        if !draft.copiers.is_empty() && thread != 0 && !draft.copiers.contains(&thread) {
            draft.copiers.truncate(1);
            draft.copiers.push(thread);
        }
        let verdict = if is_nameless {
            Ok(!draft.retains_translated())
        } else {
            self.judge_write(node, draft, start, end)
        };
        let others_wait =
            state.opened()?.writers.iter().any(|w| w.handle != handle.id && w.has_unsaved);
        state.writer(handle.id)?.has_unsaved = true;
        match verdict {
            Ok(true) => self.go_direct(node, state, handle.id),
            Ok(false) => Ok(()),
            Err(cause) if position == Position::End && others_wait => {
                Err(self.refuse_addition(node, state, handle.id, start, cause))
            }
            Err(cause) => Err(self.refuse(node, state, handle.id, cause)),
        }
    }

    /// Whether the draft is to go direct, now that `start..end` of it has been written.
    fn judge_write(
        &self,
        node: &Node,
        draft: &mut Draft,
        start: usize,
        end: usize,
    ) -> std::result::Result<bool, SaveError> {
        if draft.has_binary {
            let is_whole = !draft.retains_translated() && draft.skipped == Skipped::default();
            return Ok(is_whole && !self.is_copying(draft, start, true));
        }
        let path = node.path();
        let plan = draft
            .plan
            .get_or_insert_with(|| self.project.plan(&path, draft.base.as_ref(), &draft.text));
        if let Plan::AsWritten = plan {
            let is_new = draft.base.as_ref().is_none_or(|base| base.stored().is_empty());
            let is_long = draft.text.len() > LONGEST_HELD_AS_WRITTEN;
            let stays = || self.project.stays_as_written(&path, draft.base.as_ref(), &draft.text);
            let goes_direct = match draft.goes_direct {
                Some(known)
                    if !is_long || draft.text.len() - (end - start) > LONGEST_HELD_AS_WRITTEN =>
                {
                    known
                }
                _ => (is_new || is_long || self.project.is_scratch(&path)) && stays(),
            };
            draft.goes_direct = Some(goes_direct);
            return Ok(goes_direct && !self.is_copying(draft, start, true));
        }
        if draft.copying.is_some() && self.is_copying(draft, start, false) {
            return Ok(false);
        }
        match draft.screen(start, end) {
            Err(_) if draft.is_foreign() => Ok(!draft.retains_translated()),
            Err(_) if self.is_copying(draft, start, false) => Ok(false),
            outcome => Ok(outcome.map(|()| false)?),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change<'a> {
    Write(Position, &'a [u8]),
    Resize(u64),
    Grow(Option<u64>),
}

impl Change<'_> {
    /// Where the change starts and ends, in a file of `len` bytes.
    fn span(self, len: u64) -> (u64, u64) {
        let (start, written) = match self {
            Self::Write(Position::At(offset), data) => (offset, data.len()),
            Self::Write(Position::End, data) => (len, data.len()),
            Self::Resize(new_len) => (new_len, 0),
            Self::Grow(new_len) => (new_len.unwrap_or(0).max(len), 0),
        };
        (start, start.saturating_add(written as u64))
    }
}

/// How much of the old view a draft starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Nothing,
    Tail,
    Whole,
}
