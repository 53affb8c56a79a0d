//! Adds to a long file at a cost that its length has no part in.

use super::commit::Occasion;
use super::draft::Skipped;
use super::facts::{Facts, Shape};
use super::node::State;
use super::{Error, Node, Overlay, Result};
use crate::disk;
use crate::text::{Charset, Document, Lines, plausibility};

/// How much of the end of a file an append looks at.
const TAIL: u64 = 8 * 1024;

impl Overlay {
    /// The last lines of a long file, which are all that an append needs.
    pub(super) fn tail(&self, state: &mut State) -> Result<Option<(Skipped, Document)>> {
        let (Shape::Text(text), Some(facts)) = (state.shape(), &state.facts) else {
            return Ok(None);
        };
        let size = facts.stamp.size;
        if size <= TAIL || !text.is_sure {
            return Ok(None);
        }
        let offset = (size - TAIL).next_multiple_of(4);
        let bytes = disk::read_range(&state.opened()?.file, offset, (size - offset) as usize)?;
        let mut lines = Lines::new(text.charset.encoding, &bytes);
        let ends_in_lf = |line: Option<crate::text::Line<'_>>| {
            line.is_some_and(|line| line.ending.ends_with(text.charset.encoding.lf()))
        };
        if !ends_in_lf(lines.next()) || !ends_in_lf(lines.clone().next()) {
            return Ok(None);
        }
        let tail = Document::new(Charset { bom: false, ..text.charset }, lines.rest().into());
        let stored = offset + (bytes.len() - tail.stored().len()) as u64;
        let view = text.view_len.checked_sub(tail.view().len() as u64);
        Ok(view.map(|view| (Skipped { view, stored }, tail)))
    }

    /// Stores additions without loading the file. False if they could change how it is read.
    pub(super) fn append_to_tail(
        &self,
        node: &Node,
        state: &mut State,
        occasion: Occasion,
    ) -> Result<bool> {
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
        draft.mark_stored(len, reads_back);
        self.after_commit(node, state, len)?;
        Ok(true)
    }
}
