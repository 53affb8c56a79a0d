//! Reads from either side of a file.

use std::ops::{Deref, Range};
use std::sync::Arc;

use super::facts::Shape;
use super::node::State;
use super::{Handle, Node, Overlay, Result};
use crate::disk;
use crate::text::Document;

/// Bytes that were read. Those of a cached view are not copied.
pub enum Chunk {
    Cached(Arc<Document>, Range<usize>),
    Copied(Vec<u8>),
}

impl Deref for Chunk {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Cached(document, range) => &document.view().as_bytes()[range.clone()],
            Self::Copied(bytes) => bytes,
        }
    }
}

impl Overlay {
    /// Up to `len` bytes from `offset`: fewer only at the end of the file.
    pub fn read(&self, handle: &Handle, offset: u64, len: usize) -> Result<Chunk> {
        if let Some(file) = &handle.stored {
            return Ok(Chunk::Copied(disk::read_range(file, offset, len)?));
        }
        let node = &handle.node;
        let mut state = node.state.lock();
        if let Some(draft) = state.draft() {
            let (skipped, end) = (draft.skipped.view, offset.saturating_add(len as u64));
            let own =
                within(&draft.text, offset.saturating_sub(skipped), end.saturating_sub(skipped));
            let own = draft.text[own].to_vec();
            if offset >= skipped {
                return Ok(Chunk::Copied(own));
            }
            let before =
                self.read_saved(node, &mut state, offset, (end.min(skipped) - offset) as usize)?;
            return Ok(Chunk::Copied([&*before, &own].concat()));
        }
        if matches!(state.shape(), Shape::Text(_)) {
            return self.read_saved(node, &mut state, offset, len);
        }
        let file = Arc::clone(&state.opened()?.file);
        drop(state);
        Ok(Chunk::Copied(disk::read_range(&file, offset, len)?))
    }

    fn read_saved(&self, node: &Node, state: &mut State, offset: u64, len: usize) -> Result<Chunk> {
        let file = Arc::clone(&state.opened()?.file);
        if state.shape().translation().is_none() {
            let bytes = disk::read_range(&file, offset, len)?;
            // Rewritten since it was opened, it may no longer be text that shows as stored.
            let stamp = disk::stat(&file)?.stamp;
            if state.facts.as_ref().is_some_and(|facts| facts.stamp != stamp) {
                self.refresh_open(node, state)?;
            }
            if state.shape().translation().is_none() {
                return Ok(Chunk::Copied(bytes));
            }
        }
        let Some(document) = self.document(node, state)? else {
            return Ok(Chunk::Copied(disk::read_range(&file, offset, len)?));
        };
        state.opened()?.document = Some(Arc::clone(&document));
        let range = within(document.view().as_bytes(), offset, offset.saturating_add(len as u64));
        if range.end == document.view().len() {
            self.documents.lock().mark_read(node.id);
        }
        Ok(Chunk::Cached(document, range))
    }
}

fn within(bytes: &[u8], start: u64, end: u64) -> Range<usize> {
    let clamp = |at: u64| at.min(bytes.len() as u64) as usize;
    clamp(start)..clamp(end)
}
