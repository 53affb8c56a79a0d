//! Renames. That of a temporary file is a save, and takes the format of its new name.

use std::ffi::OsStr;
use std::fs::FileTimes;
use std::path::Path;
use std::sync::Arc;

use super::draft::{Draft, Progress, Undo, is_foreign};
use super::facts::Shape;
use super::node::{State, Writing};
use super::vanished::Former;
use super::{Error, Kind, Node, Overlay, Result};
use crate::disk::{self, IfTaken, Stamp};
use crate::project::{Loaded, Method, Save, SaveError, load};
use crate::text::Document;

/// A temporary file that has been given the format of its new name.
struct Reformatted {
    written: Vec<u8>,
    base: Option<Arc<Document>>,
    document: Arc<Document>,
    is_converted: bool,
}

impl Overlay {
    /// Each name is given with its directory. `process` is the renamer, or 0 if it is not known.
    pub fn rename(
        &self,
        from: (&Node, &OsStr),
        to: (&Node, &OsStr),
        if_taken: IfTaken,
        process: u32,
    ) -> Result<()> {
        let _names = self.names.write();
        let (from, to) = (from.0.named_path()?.join(from.1), to.0.named_path()?.join(to.1));
        let root = self.project.root();
        let (node, stat) = self.find_locked(&from)?;
        let target = self.find_locked(&to).ok();
        let is_respelled = disk::path_key(&from) == disk::path_key(&to);
        if !is_respelled
            && target.as_ref().is_some_and(|(_, other)| other.stamp.id == stat.stamp.id)
        {
            // Two links to one file: the system leaves both.
            return Ok(root.rename(&from, &to, if_taken)?);
        }
        let target = target.map(|(target, _)| target).filter(|_| !is_respelled);
        let can_take =
            target.as_ref().is_none_or(|t| if_taken != IfTaken::Fail && t.kind != Kind::Directory);

        let state = &mut *node.state.lock();
        if state.temporary.is_some() {
            self.commit_so_far(&node, state, false)?;
            self.refresh(&node, state)
                .map(drop)
                .or_else(|e| if let Error::Stale = e { Ok(()) } else { Err(e) })?;
        }
        let (mut reformatted, mut remains) = (None, None);
        if state.temporary.is_some() && can_take {
            reformatted = self.reformat(&node, state, &to, target.as_deref(), process)?;
        } else if node.kind == Kind::File && if_taken != IfTaken::Exchange && !is_respelled {
            remains = self.remains(&from, process);
        }

        let renamed = root.rename(&from, &to, if_taken);
        if renamed.is_ok() {
            state.temporary = None;
            if if_taken == IfTaken::Exchange {
                self.nodes.lock().move_subtrees(&[(&from, &to), (&to, &from)]);
            } else {
                if !is_respelled {
                    self.unlink_subtree(&to);
                }
                self.nodes.lock().move_subtrees(&[(&from, &to)]);
                self.project.move_remembered(&from, &to);
            }
        }
        // A rename changes the stamp but not the content.
        let stamp = root.stat(&node.path()).map(|stat| stat.stamp);
        match (reformatted, stamp, &mut state.facts) {
            (Some(reformatted), Ok(stamp), _) => {
                self.adopt_reformatted(&node, state, stamp, reformatted)
            }
            (None, Ok(stamp), Some(facts))
                if facts.stamp == stat.stamp && stamp.has_content_of(&stat.stamp) =>
            {
                (facts.stamp, facts.is_settled) = (stamp, false);
            }
            _ => {}
        }
        renamed?;
        remains.into_iter().for_each(|remains| self.remember(remains));
        self.project.notice_change(&from);
        self.project.notice_change(&to);
        Ok(())
    }

    /// Rewrites a temporary file as the file at `to`, or a new one there, is to be stored.
    fn reformat(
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
        let vanished = base
            .as_ref()
            .is_none_or(|base| base.view().is_empty())
            .then(|| self.recall(to))
            .flatten();
        let base = vanished.as_ref().map(|vanished| Arc::clone(&vanished.former.document)).or(base);
        let keeps_bytes =
            copy_of.is_some_and(|of| base.is_none() || disk::path_key(&of) == disk::path_key(to));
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
            _ => self.project.plan(to, base.as_ref(), &written).apply(&written),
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
                file.set_times(FileTimes::new().set_modified(metadata.modified()?))
                    .unwrap_or_default();
            }
            Ok(converted)
        });
        let converted = saved.inspect_err(|cause| {
            self.project.keep_refused(to, cause, &written);
            // The save began by moving the old file away, and its writer may not move it back.
            let vanished =
                vanished.filter(|vanished| target.is_none() && vanished.remover == Some(process));
            if let Some(Former { document, permissions, .. }) =
                vanished.map(|vanished| vanished.former)
                && let (Ok(file), Some(permissions)) =
                    (self.project.create(to, document.stored(), true), permissions)
            {
                file.set_permissions(permissions).unwrap_or_default();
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

    fn adopt_reformatted(
        &self,
        node: &Node,
        state: &mut State,
        stamp: Stamp,
        reformatted: Reformatted,
    ) {
        let Reformatted { written, base, document, is_converted } = reformatted;
        let reads_back = document.view().as_bytes() == written;
        let was_shown_as_written = state.is_direct() || state.shape().translation().is_none();
        state.take_draft();
        state.version += u64::from(!reads_back || !was_shown_as_written);
        state.temporary.iter_mut().for_each(|temporary| temporary.is_converted = is_converted);
        let outside_changes = state.outside_changes;
        // Its writer may go on, at the offsets of what it wrote.
        if let Some(open) = state.open.as_mut().filter(|open| !open.writers.is_empty()) {
            let undo = Undo::Restore(Former::of(Arc::clone(&document)));
            let mut draft = Draft::new(written, base, undo, outside_changes).written_whole();
            draft.progress = Progress::Committed { reads_back };
            open.writing = Writing::Draft(Box::new(draft));
            open.writers.iter_mut().for_each(|writer| writer.is_author = true);
        }
        self.adopt(node, state, stamp, document);
    }
}
