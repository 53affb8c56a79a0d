//! Gives a temporary file the format of the name that it is being renamed to.

use std::fs::FileTimes;
use std::path::Path;
use std::sync::Arc;

use super::draft::{Draft, Progress, Undo, is_foreign};
use super::facts::Shape;
use super::node::{State, Writing};
use super::vanished::Former;
use super::{Error, Kind, Node, Overlay, Result};
use crate::disk::{self, Access, Stamp};
use crate::project::{Content, Loaded, Method, Save, SaveError, load};
use crate::text::Document;

/// A temporary file that has been given the format of its new name.
pub(super) struct Reformatted {
    written: Vec<u8>,
    base: Option<Arc<Document>>,
    document: Arc<Document>,
    is_converted: bool,
}

impl Overlay {
    /// Rewrites a temporary file as the file at `to`, or a new one there, is to be stored.
    pub(super) fn reformat(
        &self,
        node: &Node,
        state: &mut State,
        to: &Path,
        target: Option<&Node>,
        process: u32,
    ) -> Result<Option<Reformatted>> {
        let Some(temporary) = &state.temporary else { return Ok(None) };
        let (is_converted, copy_of, durable) =
            (temporary.is_converted, temporary.copy_of.clone(), temporary.is_synced);
        let is_successor = temporary.is_successor && temporary.has_own_format(&node.path());
        let (mut base, mut target_shape) = (None, None);
        if let Some(target) = target.filter(|target| target.kind == Kind::File) {
            let target_state = &mut *target.state.lock();
            match self
                .refresh(target, target_state)
                .and_then(|_| self.document(target, target_state))
            {
                Ok(document) => (base, target_shape) = (document, Some(target_state.shape())),
                Err(Error::Stale) => {}
                Err(error) => return Err(error),
            }
        }
        // A file that could not be read passes for binary, and its text must not change format so.
        if target_shape == Some(Shape::Opaque) && !self.project.is_untranslated(to) {
            let read = self
                .project
                .open_regular(to, Access::Read)
                .and_then(|(file, stamp)| self.project.read_open(to, &file, stamp.size));
            match read {
                Ok(Content::Text(text)) => {
                    (base, target_shape) = (Some(Arc::new(text.into_document())), None)
                }
                Ok(_) => {}
                Err(_) => target_shape = None,
            }
        }
        let vanished = base
            .as_ref()
            .is_none_or(|base| base.view().is_empty())
            .then(|| self.recall(to))
            .flatten();
        let base = vanished.as_ref().map(|vanished| Arc::clone(&vanished.former.document)).or(base);
        let keeps_bytes = (is_successor && base.is_none())
            || copy_of
                .is_some_and(|of| base.is_none() || disk::path_key(&of) == disk::path_key(to));
        if keeps_bytes
            || (target_shape == Some(Shape::Opaque)
                && !is_converted
                && !target.is_some_and(|t| t.state.lock().is_direct()))
        {
            return Ok(None);
        }

        let path = node.path();
        let file = match state.open.as_ref().filter(|open| !open.writers.is_empty()) {
            Some(open) => Arc::clone(&open.file),
            None => Arc::new(self.project.root().open_own_file(&path)?),
        };
        let metadata = file.metadata()?;
        let stored = match load(&file, metadata.len())? {
            Loaded::Whole(stored) if is_converted || !is_foreign(base.as_deref(), &stored) => {
                stored
            }
            Loaded::Oversized(_)
                if target_shape
                    .is_some_and(|s| s == Shape::Oversized || s.translation().is_some()) =>
            {
                return Err(SaveError::TooLarge.into());
            }
            _ => return Ok(None),
        };
        let view = if is_converted { self.document(node, state)? } else { None };
        let written = view.map_or_else(|| stored.clone(), |document| document.view().into());

        let converted = match target_shape {
            Some(Shape::Oversized) => Err(SaveError::TooLarge),
            _ => self.plan(to, base.as_ref(), &written).and_then(|plan| plan.apply(&written)),
        };
        let saved = converted.and_then(|converted| {
            let bytes = converted.as_ref().map_or(&written[..], Document::stored);
            if bytes != stored {
                // In place, so that the file keeps its inode number across the rename.
                let method = Method::InPlaceIfNew;
                self.project.save(Save {
                    path: &path,
                    file: &file,
                    expected: None,
                    bytes,
                    method,
                    durable,
                })?;
                _ = file.set_times(FileTimes::new().set_modified(metadata.modified()?));
            }
            Ok(converted)
        });
        let converted = saved.inspect_err(|cause| {
            self.project.keep_refused(to, cause, &written);
            // The save began by moving the old file away, and its writer may not move it back.
            let vanished =
                vanished.filter(|vanished| target.is_none() && vanished.remover == Some(process));
            // On Windows, `properties` have no access list that would end a file's privacy.
            let is_private_at_first = cfg!(unix);
            if let Some(Former { document, properties, .. }) =
                vanished.map(|vanished| vanished.former)
                && let (Ok(file), Some(properties)) =
                    (self.project.create(to, document.stored(), is_private_at_first), properties)
            {
                _ = properties.give_to(&file);
            }
        })?;
        let is_converted = converted.is_some();
        let is_utf8 = || simdutf8::basic::from_utf8(&written).is_ok();
        let document =
            converted.or_else(|| is_utf8().then(|| Document::as_written(written.clone())));
        Ok(document.map(|document| Reformatted {
            written,
            base,
            document: Arc::new(document),
            is_converted,
        }))
    }

    pub(super) fn adopt_reformatted(
        &self,
        node: &Node,
        state: &mut State,
        stamp: Stamp,
        reformatted: Reformatted,
    ) {
        let Reformatted { written, base, document, is_converted } = reformatted;
        let reads_back = document.view().as_bytes() == written;
        let was_shown_as_written = state.is_direct() || state.shape().translation().is_none();
        let earlier = state.end_draft();
        state.version += u64::from(!reads_back || !was_shown_as_written);
        state.temporary.iter_mut().for_each(|temporary| temporary.is_converted = is_converted);
        let outside_changes = state.outside_changes;
        // Its writer may go on, at the offsets of what it wrote.
        if let Some(open) = state.open.as_mut().filter(|open| !open.writers.is_empty()) {
            let undo = Undo::Restore(Former::of(Arc::clone(&document)));
            let is_dirty = earlier.as_ref().is_some_and(|earlier| earlier.is_dirty());
            let text = match earlier {
                Some(earlier) if earlier.appended_from.is_none() => earlier.text,
                Some(earlier) => [&written, earlier.received()].concat(),
                None => written,
            };
            let reads_back = document.view().as_bytes() == text;
            let mut draft = Draft::new(text, base, undo, outside_changes).written_whole();
            draft.progress =
                if is_dirty { Progress::Changed } else { Progress::Committed { reads_back } };
            open.writing = Writing::Draft(Box::new(draft));
            for writer in &mut open.writers {
                (writer.is_author, writer.has_unsaved) = (true, is_dirty);
            }
        }
        self.adopt(node, state, stamp, document);
    }
}
