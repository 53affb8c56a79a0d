//! The ways in which a commit changes the stored file. Each returns its new stamp.

use std::sync::Arc;

use super::node::{Link, State};
use super::{Node, Overlay, Result};
use crate::disk::{self, Stamp};
use crate::project::{Method, Save, SaveError};

impl Overlay {
    /// A save that changes no byte still counts as one, for `make`.
    pub(super) fn touch(&self, state: &mut State) -> Result<Stamp> {
        let file = &state.opened()?.file;
        disk::touch(file)?;
        Ok(disk::stat(file)?.stamp)
    }

    /// A truncation is saved late, when another program may be about to write the file. In place,
    /// it is one atomic call, and leaves that program no replaced file to write to.
    pub(super) fn cut_stored(&self, state: &mut State, len: u64) -> Result<Stamp> {
        let expected = state.facts.as_ref().map(|facts| facts.stamp);
        let file = &state.opened()?.file;
        if Some(disk::stat(file)?.stamp) != expected {
            return Err(SaveError::Conflict.into());
        }
        file.set_len(len)?;
        Ok(disk::stat(file)?.stamp)
    }

    /// Writes into an empty file, which is left empty if that fails.
    pub(super) fn start_stored(&self, state: &mut State, bytes: &[u8]) -> Result<Stamp> {
        let file = &state.opened()?.file;
        disk::append(file, bytes).inspect_err(|_| _ = file.set_len(0))?;
        Ok(disk::stat(file)?.stamp)
    }

    pub(super) fn append_stored(
        &self,
        node: &Node,
        state: &mut State,
        addition: &[u8],
    ) -> Result<Stamp> {
        let open = state.opened()?;
        let stat = self.project.append(&node.path(), &open.file, open.id, addition)?;
        if node.is_orphaned(&stat) {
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
        let is_replaceable = is_named && state.raw_writers == 0 && !node.is_anchored();
        let method = if is_replaceable { Method::Replace } else { Method::InPlace };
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
