//! Stores a draft, or refuses it and gives the file its old bytes back.

use std::fs::File;
use std::sync::Arc;

use super::direct::Direct;
use super::draft::{Draft, Progress, Skipped, Undo};
use super::facts::{Facts, Shape};
use super::node::{Link, State, Writing};
use super::vanished::Former;
use super::write::Extent;
use super::{Error, Handle, Node, Overlay, Result};
use crate::disk::{self, Stamp};
use crate::project::{Method, Plan, Save, SaveError};
use crate::text::{Cause, Document, plausibility};

/// Up to this size, the first content of a new file is written into it, not renamed over it.
const LARGEST_FIRST_WRITE: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// More may be written.
    Interim {
        durable: bool,
    },
    Final,
    /// The file is about to be written directly.
    AsWritten,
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

    /// Settles every draft, before the overlay goes away. A text whose writer has not closed it
    /// is saved if `saves_unclosed`, and otherwise only kept, since it may be half of a file.
    pub fn finish(&self, saves_unclosed: bool) {
        let _names = self.names.read();
        for node in self.known_subtree("".as_ref()) {
            let state = &mut *node.state.lock();
            let mut writers = state.open.iter().flat_map(|open| &open.writers);
            let is_closed = writers.all(|writer| writer.is_flushed || !writer.is_author);
            match state.draft().map(|draft| draft.progress) {
                Some(Progress::Changed) if !is_closed && !saves_unclosed => {
                    let cause = std::io::Error::other("the mount ended during the save");
                    self.refuse(&node, state, 0, cause.into());
                }
                Some(Progress::OnlyEmptied) if !is_closed || saves_unclosed => {}
                _ => self.commit_finally(&node, state),
            }
        }
    }

    pub(super) fn finish_writer(&self, node: &Node, state: &mut State, handle: u64) {
        let Some(open) = &state.open else { return };
        let mut others = open.writers.iter().filter(|writer| writer.handle != handle);
        let is_last = others.clone().next().is_none();
        if !others.any(|writer| writer.is_author) {
            self.commit_finally(node, state);
        } else if state.writer(handle).is_ok_and(|writer| writer.has_unsaved) {
            self.commit_so_far(node, state, false).unwrap_or_default();
        }
        state
            .open
            .iter_mut()
            .for_each(|open| open.writers.retain(|writer| writer.handle != handle));
        let has_author =
            state.open.iter().flat_map(|open| &open.writers).any(|writer| writer.is_author);
        if (is_last || !has_author) && !self.is_nameless(node, state) {
            state.take_draft();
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
        if is_unfinished && is_cut {
            Ok(())
        } else if is_unfinished {
            Err(cause.into())
        } else {
            Err(self.refuse(node, state, 0, cause))
        }
    }

    /// Stores the draft as written, and lets all further writes go straight to the disk.
    pub(super) fn go_direct(&self, node: &Node, state: &mut State, handle: u64) -> Result<()> {
        let mut direct = Direct::default();
        if let Some(draft) = state.draft() {
            direct.note(draft.received());
        }
        if let Err(cause) = self.commit(node, state, Occasion::AsWritten) {
            return Err(self.refuse(node, state, handle, cause));
        }
        state.take_draft();
        state.version += u64::from(state.shape().translation().is_some());
        let open = state.opened()?;
        open.writing = Writing::Direct(direct);
        state.facts = Some(Facts::unjudged(disk::stat(&open.file)?.stamp));
        Ok(())
    }

    /// Whether no path leads to the file any more, so that only its descriptors can see it.
    pub(super) fn is_nameless(&self, node: &Node, state: &State) -> bool {
        let has_no_link =
            |open: &super::node::Open| disk::stat(&open.file).is_ok_and(|stat| stat.links == 0);
        node.link() == Link::Unlinked && state.open.as_deref().is_some_and(has_no_link)
    }

    fn commit(
        &self,
        node: &Node,
        state: &mut State,
        occasion: Occasion,
    ) -> std::result::Result<(), SaveError> {
        let is_moot = occasion != Occasion::AsWritten && self.is_nameless(node, state);
        if is_moot || !state.draft().is_some_and(Draft::is_dirty) {
            return Ok(());
        }
        // An addition is simply made again to a file that changed under it.
        for _ in 0..8 {
            match self.try_commit(node, state, occasion) {
                Err(Error::NotSaved(SaveError::Conflict))
                    if state.draft().is_some_and(|d| d.appended_from.is_some()) => {}
                Ok(()) => return Ok(()),
                Err(Error::NotSaved(cause)) => return Err(cause),
                Err(Error::Io(error)) => return Err(error.into()),
                Err(Error::Stale) => break,
            }
        }
        Err(SaveError::Conflict)
    }

    fn try_commit(&self, node: &Node, state: &mut State, occasion: Occasion) -> Result<()> {
        self.refresh(node, state)?;
        let outside_changes = state.outside_changes;
        let draft = state.draft_mut().ok_or(Error::Stale)?;
        if draft.outside_changes != outside_changes {
            if draft.appended_from.is_some() {
                self.redraft(node, state, Extent::Tail, 0)?;
            } else if draft.is_partial {
                return Err(SaveError::Conflict.into());
            } else {
                draft.outside_changes = outside_changes;
                self.checkpoint(node, state)?;
            }
        }
        if state.draft().is_some_and(|draft| draft.skipped != Skipped::default()) {
            if self.append_to_tail(node, state, occasion)? {
                return Ok(());
            }
            self.redraft(node, state, Extent::Whole, 0)?;
        }
        let Some(mut draft) = state.detach_draft() else { return Ok(()) };
        let outcome = self.store_whole(node, state, &mut draft, occasion);
        state.opened()?.writing = Writing::Draft(draft);
        self.after_commit(node, state, outcome?)
    }

    /// The document that the draft becomes, and how much of its text that takes in.
    fn convert(
        &self,
        node: &Node,
        draft: &mut Draft,
        occasion: Occasion,
    ) -> Result<(Option<Document>, usize)> {
        let len = draft.text.len();
        if occasion == Occasion::AsWritten || (!draft.retains_translated() && draft.is_foreign()) {
            return Ok((None, len));
        }
        // A short first write says too little: a declaration may have come since.
        let plan = match draft.plan.clone() {
            Some(plan) if draft.base.is_some() || !draft.is_ascii => plan,
            _ => self.project.plan(&node.path(), draft.base.as_ref(), &draft.text),
        };
        let whole_len = draft.len_without_cut_character();
        let len = match plan {
            Plan::Convert { .. } if occasion != Occasion::Final => whole_len,
            Plan::Convert { ref base, .. }
                if whole_len < len && !draft.text[..whole_len].is_ascii() =>
            {
                // It is UTF-8 throughout, so the rest is a cut character whatever else it spells.
                let line = memchr::memchr_iter(b'\n', &draft.text).count() + 1;
                let (cause, encoding) =
                    (Cause::InvalidBytes(draft.text[whole_len]), base.charset().encoding);
                return Err(
                    SaveError::Refused(crate::text::Refusal { line, cause, encoding }).into()
                );
            }
            _ => len,
        };
        match draft.convert(&plan, len) {
            Err(SaveError::Refused(_)) if draft.is_foreign() => Ok((None, draft.text.len())),
            // The start of a copy, whose writer has closed one of its descriptors.
            Err(SaveError::Refused(_)) if self.is_copying(draft, 0, false) => {
                let plan = self.project.plan(&node.path(), draft.copying.as_ref(), &draft.text);
                Ok((draft.convert(&plan, len)?, len))
            }
            converted => Ok((converted?, len)),
        }
    }

    /// Stores a draft that holds the whole view. Returns how much of its text was stored.
    fn store_whole(
        &self,
        node: &Node,
        state: &mut State,
        draft: &mut Draft,
        occasion: Occasion,
    ) -> Result<usize> {
        let copy = (occasion != Occasion::AsWritten).then(|| self.original_of(draft)).flatten();
        let (converted, len) = match &copy {
            Some((_, original)) => (Some(Arc::clone(original)), draft.text.len()),
            None => self
                .convert(node, draft, occasion)
                .map(|(document, len)| (document.map(Arc::new), len))?,
        };
        let written = &draft.text[..len];
        if let Some(temporary) = &mut state.temporary {
            (temporary.is_converted, temporary.copy_of) =
                (converted.is_some(), copy.map(|(path, _)| path));
        }
        let is_utf8_text = || {
            occasion != Occasion::AsWritten
                && simdutf8::basic::from_utf8(written).is_ok()
                && !draft.is_foreign()
        };
        let document = converted
            .or_else(|| is_utf8_text().then(|| Arc::new(Document::as_written(written.into()))));
        let bytes = document.as_ref().map_or(written, |document| document.stored());

        let old = self.document(node, state)?;
        if let (Some(old), true, Some(open)) = (&old, written.is_empty(), &state.open) {
            let remover =
                open.writers.iter().find(|writer| writer.is_author).map(|writer| writer.process);
            let former = match &draft.undo {
                Undo::Restore(former) => former.clone(),
                Undo::Remove => Former::of(Arc::clone(old)),
            };
            self.remember_emptied(&node.path(), former, remover);
        }
        let old = old.as_ref().map(|old| old.stored());
        let may_grow_in_place = |old: &[u8]| match draft.appended_from {
            Some(_) => bytes.len() <= 2 * old.len() + LARGEST_FIRST_WRITE,
            None => {
                old.is_empty()
                    && (bytes.len() <= LARGEST_FIRST_WRITE || occasion == Occasion::AsWritten)
            }
        };
        let addition =
            old.filter(|old| may_grow_in_place(old)).and_then(|old| bytes.strip_prefix(old));
        let stamp = match addition {
            _ if old == Some(bytes) => self.touch(state)?,
            Some(addition) => self.append_stored(node, state, addition)?,
            None => self.replace_stored(
                node,
                state,
                bytes,
                draft.is_partial,
                occasion == Occasion::Interim { durable: true },
            )?,
        };
        draft.needs_undo |= old != Some(bytes);
        let reads_back =
            document.as_ref().map_or(draft.has_binary || occasion == Occasion::AsWritten, |d| {
                d.view().as_bytes() == written
            });
        draft.progress = if len == draft.text.len() {
            Progress::Committed { reads_back }
        } else {
            Progress::Changed
        };
        match document {
            Some(document) => self.adopt(node, state, stamp, document),
            None => state.facts = Some(Facts::unjudged(stamp)),
        }
        Ok(len)
    }

    /// Stores additions without loading the file. False if they could change how it is read.
    fn append_to_tail(&self, node: &Node, state: &mut State, occasion: Occasion) -> Result<bool> {
        let (Shape::Text(mut shape), Some(draft)) = (state.shape(), state.draft_mut()) else {
            return Ok(false);
        };
        let Some(tail) = draft.base.clone() else { return Ok(false) };
        let (converted, len) = self.convert(node, draft, occasion)?;
        let grown = converted.unwrap_or_else(|| Document::as_written(draft.text[..len].into()));
        let Some(addition) = grown.stored().strip_prefix(tail.stored()) else { return Ok(false) };
        let charset = tail.charset();
        let first_added = memchr::memchr_iter(b'\n', tail.view().as_bytes()).count();
        let is_unremarkable = |line: &[u8]| {
            line.is_ascii()
                || charset.legacy().is_none_or(|legacy| !plausibility::reads_as_utf8(line, legacy))
        };
        let keeps_charset =
            grown.charset() == charset || (addition.is_ascii() && charset.encoding.is_utf8());
        if occasion != Occasion::AsWritten
            && !(keeps_charset
                && !draft.has_nul
                && grown.malformed() == tail.malformed()
                && grown.lines().skip(first_added).all(|(_, line)| is_unremarkable(line.content))
                && shape.view_len + addition.len() as u64 <= crate::project::TEXT_LIMIT)
        {
            return Ok(false);
        }
        let reads_back = grown.view().as_bytes() == &draft.text[..len];
        shape.view_len = draft.skipped.view + grown.view().len() as u64;
        shape.is_plain &= grown.stored() == grown.view().as_bytes();
        let stamp = self.append_stored(node, state, addition)?;
        self.documents.lock().remove(&node.id);
        state.opened()?.document = None;
        if let Some(facts) = &mut state.facts {
            // Rereading it all, in case of another write within the same tick, is what this avoids.
            *facts = match stamp.size == facts.stamp.size + addition.len() as u64 {
                true => Facts {
                    stamp,
                    is_settled: true,
                    hash: None,
                    judged_under: facts.judged_under.take(),
                    shape: Shape::Text(shape),
                },
                false => Facts { stamp: facts.stamp, ..Facts::unjudged(stamp) },
            };
        }
        let draft = state.draft_mut().ok_or(Error::Stale)?;
        draft.progress = if len == draft.text.len() {
            Progress::Committed { reads_back }
        } else {
            Progress::Changed
        };
        self.after_commit(node, state, len)?;
        Ok(true)
    }

    /// `stored_len` bytes of the draft's text have just been stored.
    fn after_commit(&self, node: &Node, state: &mut State, stored_len: usize) -> Result<()> {
        let authors = state.opened()?.writers.iter().filter(|writer| writer.is_author).count();
        let draft = state.draft_mut().ok_or(Error::Stale)?;
        let is_complete = stored_len == draft.text.len();
        // A log's entries are saves of their own: a later refusal must not take them back.
        if draft.appended_from.is_some() && !is_complete {
            draft.appended_from = Some(stored_len);
            return self.redraft(node, state, Extent::Tail, 0);
        } else if draft.appended_from.is_some() || (draft.is_only_appended_to && is_complete) {
            state.take_draft();
        } else if authors > 1 {
            self.checkpoint(node, state)?;
        }
        for writer in state.opened()?.writers.iter_mut().filter(|_| is_complete) {
            writer.has_unsaved = false;
        }
        Ok(())
    }

    /// Makes the file as it is now what a refusal goes back to.
    pub(super) fn checkpoint(&self, node: &Node, state: &mut State) -> Result<()> {
        if state.draft().is_none_or(|draft| draft.appended_from.is_some()) {
            return Ok(());
        }
        let document = match self.document(node, state)? {
            Some(document) => document,
            None => {
                let file = &state.opened()?.file;
                Arc::new(Document::as_written(disk::read_range(
                    file,
                    0,
                    file.metadata()?.len() as usize,
                )?))
            }
        };
        if let Some(draft) = state.draft_mut() {
            (draft.undo, draft.needs_undo) = (Undo::Restore(Former::of(document)), false);
        }
        Ok(())
    }

    /// A save that changes no byte still counts as one, for `make`.
    fn touch(&self, state: &mut State) -> Result<Stamp> {
        let file = &state.opened()?.file;
        disk::touch(file)?;
        Ok(disk::stat(file)?.stamp)
    }

    fn append_stored(&self, node: &Node, state: &mut State, addition: &[u8]) -> Result<Stamp> {
        let size = state.facts.as_ref().map_or(0, |facts| facts.stamp.size);
        let file = &state.opened()?.file;
        self.project.append(&node.path(), file, size, addition)?;
        let stat = disk::stat(file)?;
        // Replaced at the last moment, the file that got the addition is gone.
        if stat.links == 0 && node.link() == Link::Named {
            return Err(SaveError::Conflict.into());
        }
        Ok(stat.stamp)
    }

    pub(super) fn replace_stored(
        &self,
        node: &Node,
        state: &mut State,
        bytes: &[u8],
        must_be_unchanged: bool,
        durable: bool,
    ) -> Result<Stamp> {
        let is_named = node.link() == Link::Named;
        let expected =
            state.facts.as_ref().map(|facts| facts.stamp).filter(|_| must_be_unchanged && is_named);
        let method =
            if is_named && state.raw_writers == 0 { Method::Replace } else { Method::InPlace };
        let (path, open) = (node.path(), state.opened()?);
        let save = Save { path: &path, file: &open.file, expected, bytes, method, durable };
        if let Some(replacement) = self.project.save(save)? {
            open.file = Arc::new(replacement);
        }
        let stamp = disk::stat(&open.file)?.stamp;
        open.id = stamp.id;
        Ok(stamp)
    }
}
