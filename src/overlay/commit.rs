//! Stores a draft, unless that would overwrite a change made outside.

use std::sync::Arc;

use super::draft::{Draft, Progress, Skipped, Undo};
use super::drafting::Extent;
use super::facts::Facts;
use super::node::{Link, State, Writing};
use super::vanished::Former;
use super::{Error, Node, Overlay, Result};
use crate::disk;
use crate::project::SaveError;
use crate::text::Document;

/// Up to this size, the first content of a new file is written into it, not renamed over it.
const LARGEST_FIRST_WRITE: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    /// More may be written.
    Interim {
        durable: bool,
    },
    Final,
    /// The file is about to be written directly.
    AsWritten,
}

impl Overlay {
    /// Whether no path leads to the file any more, so that only its descriptors can see it.
    pub(super) fn is_nameless(&self, node: &Node, state: &State) -> bool {
        let has_no_link =
            |open: &super::node::Open| disk::stat(&open.file).is_ok_and(|stat| stat.links == 0);
        node.link() == Link::Unlinked && state.open.as_deref().is_some_and(has_no_link)
    }

    pub(super) fn commit(
        &self,
        node: &Node,
        state: &mut State,
        occasion: Occasion,
    ) -> std::result::Result<(), SaveError> {
        let is_moot = occasion != Occasion::AsWritten && self.is_nameless(node, state);
        if is_moot || !state.draft().is_some_and(Draft::is_dirty) {
            return Ok(());
        }
        // An addition is simply made again to a file that changed under it, and a truncation dropped.
        let can_yield = |draft: &Draft| {
            draft.appended_from.is_some() || draft.progress == Progress::OnlyEmptied
        };
        for _ in 0..8 {
            match self.try_commit(node, state, occasion) {
                Err(Error::NotSaved(SaveError::Conflict))
                    if state.draft().is_some_and(can_yield) => {}
                outcome => return Ok(outcome?),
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
            } else if draft.progress == Progress::OnlyEmptied {
                // The truncation came first, however late it is being saved.
                state.end_draft();
                return Ok(());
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
        // Loading it may have come upon a change that the draft knows nothing of.
        if draft.is_partial && draft.outside_changes != state.outside_changes {
            return Err(SaveError::Conflict.into());
        }
        if let (Some(old), true, Some(open)) = (&old, written.is_empty(), &mut state.open) {
            let remover =
                open.writers.iter().find(|writer| writer.is_author).map(|writer| writer.process);
            let former = match &draft.undo {
                Undo::Restore(former) if !former.document.view().is_empty() => former.clone(),
                _ => Former::of(Arc::clone(old)),
            };
            if !former.document.view().is_empty() {
                open.emptied = Some(Arc::clone(&former.document));
                if node.link() == Link::Named {
                    self.remember_emptied(&node.path(), former, remover);
                }
            }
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
        let is_only_emptied = draft.progress == Progress::OnlyEmptied;
        let stamp = match addition {
            _ if old == Some(bytes) => self.touch(state)?,
            _ if is_only_emptied && old.is_some_and(|old| old.starts_with(bytes)) => {
                self.cut_stored(state, bytes.len() as u64)?
            }
            // What follows goes straight to the disk too, so a journal would protect nothing.
            Some(addition) if occasion == Occasion::AsWritten && old == Some(&[]) => {
                self.start_stored(state, addition)?
            }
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
        draft.mark_stored(len, reads_back);
        match document {
            Some(document) => self.adopt(node, state, stamp, document),
            None => state.facts = Some(Facts::unjudged(stamp)),
        }
        Ok(len)
    }

    /// `stored_len` bytes of the draft's text have just been stored.
    pub(super) fn after_commit(
        &self,
        node: &Node,
        state: &mut State,
        stored_len: usize,
    ) -> Result<()> {
        let authors = state.opened()?.writers.iter().filter(|writer| writer.is_author).count();
        let draft = state.draft_mut().ok_or(Error::Stale)?;
        let is_complete = stored_len == draft.text.len();
        // A log's entries are saves of their own: a later refusal must not take them back.
        if draft.appended_from.is_some() && !is_complete {
            draft.appended_from = Some(stored_len);
            self.refresh(node, state)?;
            return self.redraft(node, state, Extent::Tail, 0);
        } else if draft.appended_from.is_some() || (draft.is_only_appended_to && is_complete) {
            state.end_draft();
        } else if authors > 1 {
            self.checkpoint(node, state)?;
        }
        for writer in state.opened()?.writers.iter_mut().filter(|_| is_complete) {
            writer.has_unsaved = false;
        }
        Ok(())
    }
}
