//! Writing straight to the disk, for files that are stored as written.

use std::fs::File;
use std::io;

use super::commit::Occasion;
use super::facts::Facts;
use super::node::{State, Writing};
use super::{Node, Overlay, Result};
use crate::detect::{self, Hints};
use crate::disk;
use crate::project::{SaveError, looks_temporary};
use crate::text::{Charset, Encoding};

/// Up to this size, UTF-8 that was written directly is checked for being misread later.
const LARGEST_REMEMBERED: u64 = 1 << 20;

/// What has been written since the view became the stored bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Direct {
    /// The file was not text to begin with, or binary content was written.
    is_opaque: bool,
    /// Something was written that the view of a text file would show otherwise.
    has_unshown: bool,
    has_non_ascii: bool,
    /// Its first NULs were those of a text, such as one in UTF-16.
    has_text_with_nul: bool,
}

impl Direct {
    pub const OPAQUE: Self = Self {
        is_opaque: true,
        has_unshown: false,
        has_non_ascii: false,
        has_text_with_nul: false,
    };

    /// Whether, as far as can be told, the view will be the same once the writers have gone.
    pub fn is_shown_as_written(self) -> bool {
        self.is_opaque || !(self.has_unshown || self.has_text_with_nul)
    }

    pub fn note(&mut self, written: &[u8]) {
        if !self.is_opaque {
            if !self.has_text_with_nul && memchr::memchr(0, written).is_some() {
                let start = &written[..written.len().min(detect::HEAD_LEN)];
                self.is_opaque = detect::detect(start, &Hints::default()).charset.is_none();
                self.has_text_with_nul = !self.is_opaque;
            }
            self.has_non_ascii |= !written.is_ascii();
            self.has_unshown |= memchr::memchr(b'\r', written).is_some()
                || written.starts_with(Encoding::Utf8.bom())
                || simdutf8::basic::from_utf8(written).is_err();
        }
    }
}

impl Overlay {
    /// Runs `change` on the stored file, as the writing of `written`.
    pub(super) fn write_direct(
        &self,
        node: &Node,
        state: &mut State,
        written: &[u8],
        change: impl FnOnce(&File) -> io::Result<()>,
    ) -> Result<()> {
        let before = self.refresh_open(node, state)?;
        if node.is_orphaned(&before) && !written.is_empty() {
            self.project.keep_refused(&node.path(), &SaveError::Conflict, written);
            return Err(SaveError::Conflict.into());
        }
        let open = state.opened()?;
        if let Writing::Direct(direct) = &mut open.writing {
            direct.is_opaque &= before.stamp.size > 0 || self.project.is_untranslated(&node.path());
            direct.note(written);
        }
        let outcome = change(&open.file);
        state.facts = Some(Facts::unjudged(disk::stat(&open.file)?.stamp));
        Ok(outcome?)
    }

    /// Lets the file be judged again, now that nothing needs it to stay as stored.
    pub(super) fn end_direct(&self, node: &Node, state: &mut State) {
        let Some(open) = &mut state.open else { return };
        let Writing::Direct(direct) = open.writing else { return };
        open.writing = Writing::Idle;
        let (Ok(path), Some(facts)) = (node.named_path(), &state.facts) else { return };
        self.project.notice_change(&path);
        if direct.has_non_ascii
            && !direct.is_opaque
            && facts.stamp.size <= LARGEST_REMEMBERED
            && !looks_temporary(&path)
            && let Ok(stored) = disk::read_range(&open.file, 0, facts.stamp.size as usize)
            && simdutf8::basic::from_utf8(&stored).is_ok()
        {
            self.project.remember(&path, &stored, Charset::of_utf8(&stored));
        }
    }

    /// Stores the draft as written, and lets all further writes go straight to the disk.
    pub(super) fn go_direct(&self, node: &Node, state: &mut State, handle: u64) -> Result<()> {
        let mut direct = Direct::default();
        if let Some(draft) = state.draft() {
            let (text, path) = (draft.received(), node.path());
            direct.note(text);
            if text.len() as u64 == draft.len() {
                state.is_stream = self.project.starts_stream(&path, text);
            }
        }
        direct.has_unshown |= state.shape().translation().is_some();
        if let Err(cause) = self.commit(node, state, Occasion::AsWritten) {
            return Err(self.refuse(node, state, handle, cause));
        }
        state.end_draft();
        state.version += u64::from(state.shape().translation().is_some());
        let open = state.opened()?;
        open.writing = Writing::Direct(direct);
        state.facts = Some(Facts::unjudged(disk::stat(&open.file)?.stamp));
        Ok(())
    }
}
