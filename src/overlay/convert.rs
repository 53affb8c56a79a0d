//! Decides what a draft's text is stored as: converted, as written, or not at all.

use std::path::Path;
use std::sync::Arc;

use super::commit::Occasion;
use super::draft::{Draft, Skipped};
use super::{Node, Overlay, Result};
use crate::project::{Plan, SaveError, may_be_temporary};
use crate::text::{Cause, Document, Refusal};

/// Beyond this, a text that is stored as written stops being saved atomically, and streams.
const LONGEST_HELD_AS_WRITTEN: usize = 8 << 20;

impl Overlay {
    pub(super) fn plan(
        &self,
        path: &Path,
        base: Option<&Arc<Document>>,
        written: &[u8],
    ) -> std::result::Result<Plan, SaveError> {
        self.project.check_presence()?;
        Ok(self.project.plan(path, base, written))
    }

    /// Whether the draft is to go direct, now that `start..end` of it has been written.
    pub(super) fn judge_write(
        &self,
        node: &Node,
        draft: &mut Draft,
        start: usize,
        end: usize,
    ) -> std::result::Result<bool, SaveError> {
        if draft.has_binary {
            let is_whole = !draft.retains_translated() && draft.skipped == Skipped::default();
            return Ok(is_whole && !self.is_copying(draft, start, true));
        }
        let path = node.path();
        if draft.plan.is_none() {
            draft.plan = Some(self.plan(&path, draft.base.as_ref(), &draft.text)?);
        }
        if let Some(Plan::AsWritten) = draft.plan {
            let is_new = draft.base.as_ref().is_none_or(|base| base.stored().is_empty());
            let is_long = draft.text.len() > LONGEST_HELD_AS_WRITTEN;
            let stays = || self.project.stays_as_written(&path, draft.base.as_ref(), &draft.text);
            let goes_direct = match draft.goes_direct {
                Some(known)
                    if !is_long || draft.text.len() - (end - start) > LONGEST_HELD_AS_WRITTEN =>
                {
                    known
                }
                _ => (is_new || is_long || self.project.is_scratch(&path)) && stays(),
            };
            draft.goes_direct = Some(goes_direct);
            return Ok(goes_direct && !self.is_copying(draft, start, true));
        }
        if draft.copying.is_some() && self.is_copying(draft, start, false) {
            return Ok(false);
        }
        match draft.screen(start, end) {
            Err(_) if draft.is_foreign() => Ok(!draft.retains_translated()),
            Err(_) if self.is_copying(draft, start, false) => Ok(false),
            // Its text is judged again by the name that it is given in the end.
            Err(_) if draft.base.is_none() && may_be_temporary(&path) => Ok(true),
            outcome => Ok(outcome.map(|()| false)?),
        }
    }

    /// The document that the draft becomes, and how much of its text that takes in.
    pub(super) fn convert(
        &self,
        node: &Node,
        draft: &mut Draft,
        occasion: Occasion,
    ) -> Result<(Option<Document>, usize)> {
        let len = draft.text.len();
        let is_as_written = occasion == Occasion::AsWritten;
        if !draft.retains_translated() && (is_as_written || draft.is_foreign()) {
            return Ok((None, len));
        }
        // A short first write says too little: a declaration may have come since.
        let plan = match draft.plan.clone() {
            Some(plan) if draft.base.is_some() || !draft.is_ascii => plan,
            _ => self.plan(&node.path(), draft.base.as_ref(), &draft.text)?,
        };
        // The file or its rules have changed under the draft.
        if draft.retains_translated() && (is_as_written || matches!(plan, Plan::AsWritten)) {
            return Err(SaveError::Conflict.into());
        }
        let whole_len = draft.len_without_cut_character();
        // Stored as written, it would be read as damage. After ASCII, it may be a legacy character.
        let appends = draft.appended_from.is_some() || draft.is_only_appended_to;
        let is_cut = || whole_len < len && (appends || !draft.text[..whole_len].is_ascii());
        let len = match plan {
            Plan::Convert { .. } if occasion != Occasion::Final => whole_len,
            Plan::AsWritten if occasion != Occasion::Final && is_cut() => whole_len,
            Plan::Convert { ref base, .. }
                if whole_len < len && !draft.text[..whole_len].is_ascii() =>
            {
                // It is UTF-8 throughout, so the rest is a cut character whatever else it spells.
                let line = memchr::memchr_iter(b'\n', &draft.text).count() + 1;
                let (cause, encoding) =
                    (Cause::InvalidBytes(draft.text[whole_len]), base.charset().encoding);
                return Err(SaveError::Refused(Refusal { line, cause, encoding }).into());
            }
            _ => len,
        };
        match draft.convert(&plan, len) {
            Err(SaveError::Refused(_)) if draft.is_foreign() => Ok((None, draft.text.len())),
            // The start of a copy, whose writer has closed one of its descriptors.
            Err(SaveError::Refused(_)) if self.is_copying(draft, 0, false) => {
                let plan = self.plan(&node.path(), draft.copying.as_ref(), &draft.text)?;
                Ok((draft.convert(&plan, len)?, len))
            }
            Err(SaveError::Refused(_))
                if draft.base.is_none() && may_be_temporary(&node.path()) =>
            {
                Ok((None, draft.text.len()))
            }
            converted => Ok((converted?, len)),
        }
    }
}
