//! Ends a save that cannot be made: keeps its text, and gives the file its old bytes back.

use std::fs::FileTimes;
use std::sync::Arc;
use std::time::Instant;

use super::draft::{Draft, Undo};
use super::node::{Link, State};
use super::vanished::Former;
use super::{Error, Node, Overlay, Result};
use crate::disk;
use crate::project::SaveError;
use crate::text::Document;

impl Overlay {
    /// Fails `handle`, and every writer that has a part in the draft.
    pub(super) fn refuse(
        &self,
        node: &Node,
        state: &mut State,
        handle: u64,
        cause: SaveError,
    ) -> Error {
        let cause = self.keep(node, state, None, cause);
        for writer in state.open.iter_mut().flat_map(|open| &mut open.writers) {
            if writer.is_author || writer.handle == handle {
                writer.failure = Some(cause.clone());
                state.refused = Some((writer.process, Instant::now()));
            }
        }
        if let Some(draft) = state.end_draft().filter(|draft| draft.needs_undo)
            && self.undo(node, state, &draft).is_err()
            && let Undo::Restore(former) = &draft.undo
        {
            // The disk takes no writes, so the old bytes are kept where the user will find them.
            let (state, path) = (self.project.state(), self.project.absolute(&node.path()));
            let problem = "a save failed, and its earlier bytes could not be put back";
            _ = state.keep_original(path, problem, former.document.stored());
        }
        cause.into()
    }

    /// Refuses one writer's addition, from `start` on, and leaves those of the others.
    pub(super) fn refuse_addition(
        &self,
        node: &Node,
        state: &mut State,
        handle: u64,
        start: usize,
        cause: SaveError,
    ) -> Error {
        let cause = self.keep(node, state, Some(start), cause);
        state.draft_mut().into_iter().for_each(|draft| draft.resize(start));
        state.version += 1;
        if let Ok(writer) = state.writer(handle) {
            writer.failure = Some(cause.clone());
        }
        cause.into()
    }

    /// Keeps the draft's text, or that from `start` on. Returns `cause` with the line of the file.
    fn keep(
        &self,
        node: &Node,
        state: &mut State,
        start: Option<usize>,
        mut cause: SaveError,
    ) -> SaveError {
        let skipped = state.draft().map_or(0, |draft| draft.skipped.view as usize);
        if let SaveError::Refused(refusal) = &mut cause
            && skipped > 0
            && let Ok(Some(document)) = self.document(node, state)
        {
            let view = document.view().as_bytes();
            refusal.line += memchr::memchr_iter(b'\n', &view[..skipped.min(view.len())]).count();
        }
        if let Some(draft) = state.draft() {
            let text = start.map_or(draft.received(), |start| &draft.text[start..]);
            self.project.keep_refused(&node.path(), &cause, text);
        }
        cause
    }

    fn undo(&self, node: &Node, state: &mut State, draft: &Draft) -> Result<()> {
        // What someone else has done to the file since is not the overlay's to undo.
        let is_gone = matches!(self.refresh(node, state), Err(Error::Stale));
        if is_gone || state.outside_changes != draft.outside_changes {
            return Ok(());
        }
        state.version += 1;
        let Undo::Restore(former) = &draft.undo else {
            if let Ok(path) = node.named_path() {
                self.project.root().remove_file(&path)?;
                self.nodes.lock().detach(node, Link::Superseded);
            }
            return Ok(());
        };
        self.replace_stored(node, state, former.document.stored(), true, false)?;
        let file = &state.opened()?.file;
        // Only its owner can set these, and the bytes matter more.
        if let Some(properties) = &former.properties {
            _ = properties.give_to(file);
        }
        if let Some(modified) = former.modified {
            _ = file.set_times(FileTimes::new().set_modified(modified));
        }
        let stamp = disk::stat(file)?.stamp;
        if let Some(temporary) = &mut state.temporary {
            (temporary.is_converted, temporary.copy_of) = (true, None);
        }
        self.adopt(node, state, stamp, former.document.clone());
        Ok(())
    }

    /// Makes the file as it is now what a refusal goes back to.
    pub(super) fn checkpoint(&self, node: &Node, state: &mut State) -> Result<()> {
        if state.draft().is_none_or(|draft| draft.appended_from.is_some()) {
            return Ok(());
        }
        let document = match self.document(node, state)? {
            Some(document) => document,
            None => Arc::new(Document::as_written(disk::read_whole(&state.opened()?.file)?)),
        };
        if let Some(draft) = state.draft_mut() {
            (draft.undo, draft.needs_undo) = (Undo::Restore(Former::of(document)), false);
        }
        Ok(())
    }
}
