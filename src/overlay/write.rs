//! Writes and truncations: into the draft, or straight to the disk.

use std::fs::File;
use std::io;

use super::draft::{Draft, Progress};
use super::drafting::Extent;
use super::facts::Shape;
use super::node::State;
use super::{Error, Handle, Node, Overlay, Result};
use crate::disk;
use crate::project::{Plan, SaveError, TEXT_LIMIT, looks_temporary};

/// A view can be three times as long as the stored text.
const LONGEST_DRAFT: u64 = 3 * TEXT_LIMIT;
/// A hole of this size will not be filled with text.
const LONGEST_GAP: u64 = 16 << 20;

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
        self.check_unfinished()?;
        let writer = state.writer(handle.id)?;
        if let Some(failure) = &writer.failure {
            return Err(failure.clone().into());
        }
        writer.is_flushed = false;
        match (!state.is_direct()).then(|| self.prepare_draft(node, state, handle, change)) {
            Some(Ok(true)) => self.change_draft(node, state, handle, change, thread),
            Some(Ok(false)) | None => self.write_direct(node, state, change.data(), on_disk),
            // The writer has failed for good, since some go on to truncate whatever happened.
            Some(Err(error)) => {
                let cause = SaveError::from(error);
                let writer = state.writer(handle.id)?;
                if writer.failure.replace(cause.clone()).is_none() {
                    self.project.keep_refused(&node.path(), &cause, change.data());
                }
                Err(cause.into())
            }
        }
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
            state.end_draft();
        }
        if state.draft().is_none_or(|draft| draft.appended_from.is_some() && !appends) {
            if let Err(error) = self.refresh(node, state) {
                let Error::Stale = error else { return Err(error) };
                self.refresh_open(node, state)?;
            }
            let has_missed_change =
                state.writer(handle.id)?.outside_changes != state.outside_changes;
            if has_missed_change && !appends && change != Change::Resize(0) {
                return Err(SaveError::Conflict.into());
            }
            if state.shape() == Shape::Oversized {
                return Err(SaveError::TooLarge.into());
            }
            // UTF-8 after UTF-16 is unreadable, even in a log.
            let is_wide = state.shape().translation().is_some_and(|own| own.encoding.is_wide());
            state.is_stream &= appends && !is_wide;
            if state.is_stream && state.draft().is_none() {
                self.go_direct(node, state, handle.id)?;
                return Ok(false);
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
            // One that was left behind is being used again.
            if end == 0 && looks_temporary(&node.path()) {
                state.temporary.get_or_insert_default();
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
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change<'a> {
    Write(Position, &'a [u8]),
    Resize(u64),
    Grow(Option<u64>),
}

impl<'a> Change<'a> {
    fn data(self) -> &'a [u8] {
        if let Self::Write(_, data) = self { data } else { &[] }
    }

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
