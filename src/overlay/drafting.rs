//! Starts a draft: from the stored file, from what its path last held, or from nothing.

use std::sync::Arc;

use super::draft::{Draft, Skipped, Undo};
use super::node::{State, Writing};
use super::vanished::Former;
use super::{Handle, Node, Overlay, Result};
use crate::disk;

/// How much of the old view a draft starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Nothing,
    Tail,
    Whole,
}

impl Overlay {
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
            state.end_draft();
            state.opened()?.writing = Writing::Direct(super::direct::Direct::OPAQUE);
            return self.write_direct(node, state, &waiting, |file| disk::append(file, &waiting));
        };
        let text = if extent == Extent::Nothing { Vec::new() } else { current.view().into() };
        let modified = state.facts.as_ref().map(|facts| facts.stamp.modified);
        let undo =
            Undo::Restore(Former { document: Arc::clone(&current), modified, properties: None });
        let is_empty = current.view().is_empty();
        let mut draft = Draft::new(text, Some(current), undo, state.outside_changes);
        draft.copiers.extend((extent == Extent::Nothing).then_some(process));
        if is_empty {
            draft.base = state.opened()?.emptied.clone().or(draft.base);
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
        draft.copiers.push(handle.mode.process);
        state.temporary.iter_mut().for_each(|own| own.is_successor = draft.base.is_some());
        state.opened()?.writing = Writing::Draft(Box::new(draft));
        state.writer(handle.id)?.is_author = true;
        Ok(())
    }

    /// The format belongs to the path, and a save may have begun by emptying or removing it.
    fn inherit_from_vanished(&self, node: &Node, draft: &mut Draft, process: u32) {
        let Some(vanished) = node.named_path().ok().and_then(|path| self.recall(&path)) else {
            return;
        };
        draft.base = Some(Arc::clone(&vanished.former.document));
        if vanished.remover == Some(process) {
            (draft.undo, draft.needs_undo) = (Undo::Restore(vanished.former), true);
        }
    }
}
