//! What has been written to a text file's view, and what it takes to store or undo it.

use std::sync::Arc;
use std::time::SystemTime;

use super::vanished::Former;
use crate::detect;
use crate::project::{Plan, SaveError, looks_like_stored_patch};
use crate::text::{Cause, Document, Encoding, Lines, Refusal, Screen, is_not_utf8};

/// How many bytes may be stored on trial, to refuse at a write what would be refused at the close.
const TRIAL_BUDGET: usize = 2 << 20;

/// The start of a file that an append leaves alone and never loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Skipped {
    pub view: u64,
    pub stored: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    /// The file holds the text, and shows it as written or not.
    Committed {
        reads_back: bool,
    },
    /// Emptied, with nothing written: many programs close a descriptor at this point.
    OnlyEmptied,
    Changed,
}

/// How a refusal gives the file back the bytes that it had before the save began.
pub(super) enum Undo {
    Restore(Former),
    Remove,
}

pub(super) struct Draft {
    /// The view as its writers have made it, from `skipped` on.
    pub text: Vec<u8>,
    pub skipped: Skipped,
    /// What `text` is compared with. It stays the same through all commits. None for a new file.
    pub base: Option<Arc<Document>>,
    /// Where the additions start, in a draft that has nothing else.
    pub appended_from: Option<usize>,
    /// It began as a new file, and all that was written to it was appended.
    pub is_only_appended_to: bool,
    pub progress: Progress,
    pub changed_at: Option<SystemTime>,
    /// It builds on the old content, so it must not be stored over an outside change.
    pub is_partial: bool,
    /// The node's count of them when the draft began, or was last committed.
    pub outside_changes: u64,
    pub undo: Undo,
    /// The file no longer has the bytes that `undo` would give it.
    pub needs_undo: bool,
    /// The processes that may be copying a file into this one.
    pub copiers: Vec<u32>,
    /// The view of which `text` is so far the start.
    pub copying: Option<Arc<Document>>,
    pub is_ascii: bool,
    pub has_nul: bool,
    /// It has a NUL, and is no edit of the old text.
    pub has_binary: bool,
    /// None until it is needed, and again when the text stops being ASCII.
    pub plan: Option<Plan>,
    /// Whether the plan is to store as written, however the text goes on.
    pub goes_direct: Option<bool>,
    /// `text[overwritten..retained]` may still hold bytes of the old view.
    overwritten: usize,
    retained: usize,
    /// Where the last write or truncation ended.
    last_end: usize,
    /// It is not being written in order, so nothing can be said of it until the commit.
    has_holes: bool,
    screen: Screen,
    trial_budget: usize,
    /// The outcome of the last trial, if `text` has not changed since.
    tried: Option<Document>,
}

impl Draft {
    pub fn new(
        text: Vec<u8>,
        base: Option<Arc<Document>>,
        undo: Undo,
        outside_changes: u64,
    ) -> Self {
        Self {
            skipped: Skipped::default(),
            base,
            appended_from: None,
            is_only_appended_to: false,
            progress: Progress::Committed { reads_back: true },
            changed_at: None,
            is_partial: true,
            outside_changes,
            undo,
            needs_undo: false,
            copiers: Vec::new(),
            copying: None,
            is_ascii: text.is_ascii(),
            has_nul: false,
            has_binary: false,
            plan: None,
            goes_direct: None,
            overwritten: 0,
            retained: text.len(),
            last_end: text.len(),
            has_holes: false,
            screen: Screen::default(),
            trial_budget: TRIAL_BUDGET,
            tried: None,
            text,
        }
    }

    /// The size of the whole view.
    pub fn len(&self) -> u64 {
        self.skipped.view + self.text.len() as u64
    }

    pub fn is_dirty(&self) -> bool {
        !matches!(self.progress, Progress::Committed { .. })
    }

    /// Whether readers would see the same without the draft.
    pub fn is_as_stored(&self) -> bool {
        self.progress == Progress::Committed { reads_back: true }
    }

    /// What the writers have handed over.
    pub fn received(&self) -> &[u8] {
        &self.text[self.appended_from.unwrap_or(0)..]
    }

    /// Marks all of the text as written, not taken over from the old view.
    pub fn written_whole(self) -> Self {
        Self { retained: 0, ..self }
    }

    pub fn write(&mut self, offset: usize, data: &[u8]) {
        if offset > self.text.len() {
            self.has_holes = true;
            self.text.resize(offset, 0);
        }
        let overlap = data.len().min(self.text.len() - offset);
        self.text[offset..offset + overlap].copy_from_slice(&data[..overlap]);
        self.text.extend_from_slice(&data[overlap..]);
        self.last_end = offset + data.len();
        if offset <= self.overwritten {
            self.overwritten = self.overwritten.max(offset + data.len());
        }
        if self.is_ascii && !data.is_ascii() {
            (self.is_ascii, self.plan, self.goes_direct) = (false, None, None);
        }
        if !self.has_nul && memchr::memchr(0, data).is_some() {
            (self.has_nul, self.has_binary) = (true, !is_edit(self.base.as_deref(), &self.text));
        }
        self.touch(Progress::Changed);
    }

    pub fn resize(&mut self, len: usize) {
        let is_only_emptied = len == 0 && self.progress != Progress::Changed;
        self.text.resize(len, 0);
        self.last_end = len;
        (self.overwritten, self.retained) = (self.overwritten.min(len), self.retained.min(len));
        if len == 0 {
            (self.is_partial, self.is_ascii) = (false, true);
            (self.has_nul, self.has_binary, self.has_holes) = (false, false, false);
            (self.plan, self.goes_direct, self.screen) = (None, None, Screen::default());
        }
        self.touch(if is_only_emptied { Progress::OnlyEmptied } else { Progress::Changed });
    }

    /// Notes that the file now holds `text[..len]`.
    pub fn mark_stored(&mut self, len: usize, reads_back: bool) {
        // From now on it builds on the file, as any open descriptor does.
        self.is_partial = true;
        let is_whole = len == self.text.len();
        self.progress =
            if is_whole { Progress::Committed { reads_back } } else { Progress::Changed };
    }

    fn touch(&mut self, progress: Progress) {
        (self.progress, self.changed_at, self.tried) = (progress, Some(SystemTime::now()), None);
    }

    /// Whether storing the text as written would change lines that nobody wrote.
    pub fn retains_translated(&self) -> bool {
        let is_translated = |base: &Arc<Document>| base.stored() != base.view().as_bytes();
        self.overwritten < self.retained && self.base.as_ref().is_some_and(is_translated)
    }

    /// Whether what was written from the start of the file is no text to translate.
    pub fn is_foreign(&self) -> bool {
        let end = if self.overwritten < self.retained { self.overwritten } else { self.text.len() };
        let is_plain_with_binary = self.has_binary && !self.retains_translated();
        is_plain_with_binary || is_foreign(self.base.as_deref(), &self.text[..end])
    }

    /// Refuses at once, if it can tell, what was just written at `start..end`.
    pub fn screen(&mut self, start: usize, end: usize) -> Result<(), Refusal> {
        let Some(plan @ Plan::Convert { base, .. }) = &self.plan else { return Ok(()) };
        let is_sequential = end == self.overwritten || end == self.text.len();
        let follows_hole = start > self.overwritten && self.text[start - 1] == 0;
        if self.has_holes || follows_hole {
            return Ok(());
        }
        self.screen.check(base, &self.text[..end], start)?;

        // Only whole lines can be judged, and no old ones that are yet to be overwritten.
        let last_lf = memchr::memrchr(b'\n', &self.text[start..end]).map(|at| start + at + 1);
        // Most texts come in one write.
        let may_be_whole =
            (start, end) == (0, self.text.len()) && self.len_without_cut_character() == end;
        let Some(len) = may_be_whole.then_some(end).or(last_lf) else { return Ok(()) };
        let lines = &self.text[..len];
        let Some(budget) = self.trial_budget.checked_sub(lines.len() + base.stored().len()) else {
            return Ok(());
        };
        if !is_sequential || memchr::memchr(0, lines).is_some() {
            return Ok(());
        }
        self.trial_budget = budget;
        match plan.apply(lines) {
            Ok(document) => self.tried = document.filter(|_| lines.len() == self.text.len()),
            // Lines that are yet to come may show that a two-byte character is legacy text.
            Err(SaveError::Refused(Refusal { cause: Cause::Unmappable(c), .. }))
                if c.len_utf8() == 2 => {}
            // An unfinished line can go on in a way that mends anything but its start.
            Err(SaveError::Refused(refusal))
                if !self.is_unfinished_at(&refusal)
                    || matches!(refusal.cause, Cause::Mojibake(_)) =>
            {
                return Err(refusal);
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// The document that `text[..len]` becomes under `plan`; None if it is stored as written.
    pub fn convert(&mut self, plan: &Plan, len: usize) -> Result<Option<Document>, SaveError> {
        if let Plan::Convert { base, .. } = plan {
            self.check_seams(base, len)?;
        }
        if let Some(document) = self.tried.take().filter(|_| len == self.text.len()) {
            return Ok(Some(document));
        }
        plan.apply(&self.text[..len])
    }

    /// A character of the old view that a write has cut in two must not pass for legacy text.
    fn check_seams(&self, base: &Document, len: usize) -> Result<(), Refusal> {
        let (text, old) = (&self.text[..len], base.view().as_bytes());
        if self.overwritten >= self.retained
            || text.starts_with(old)
            || simdutf8::basic::from_utf8(text).is_ok()
        {
            return Ok(());
        }
        let is_old = |at: usize| {
            (self.overwritten..self.retained).contains(&at) && old.get(at) == Some(&text[at])
        };
        let mut start = 0;
        for (index, line) in Lines::new(Encoding::Utf8, text).enumerate() {
            if let Err(error) = std::str::from_utf8(line.content)
                && (start..start + line.content.len()).any(|at| !text[at].is_ascii() && is_old(at))
            {
                let cause = Cause::InvalidBytes(line.content[error.valid_up_to()]);
                return Err(Refusal { line: index + 1, cause, encoding: base.charset().encoding });
            }
            start += line.content.len() + line.ending.len();
        }
        Ok(())
    }

    /// The length of the text without a last character whose rest is yet to come.
    pub fn len_without_cut_character(&self) -> usize {
        match simdutf8::compat::from_utf8(&self.text) {
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            _ => self.text.len(),
        }
    }

    /// Whether a text that its writer has not closed looks like all of a file, and not its start:
    /// it ends as the old one does, or with a whole line and no earlier than the old one.
    pub fn looks_whole(&self) -> bool {
        let old = self.base.as_ref().map_or(&[][..], |base| base.view().as_bytes());
        let is_as_long = self.text.len() >= old.len() && self.text.ends_with(b"\n");
        !self.retains_translated()
            && (is_as_long || self.text.ends_with(&old[old.len().saturating_sub(64)..]))
    }

    /// Whether the last write looks like a part of a longer text: it follows on from the start or
    /// adds to the end, or it stops inside a character.
    pub fn may_go_on(&self) -> bool {
        let end = self.last_end;
        let mut last_bytes = self.text[end.saturating_sub(4)..end].iter().rev();
        let in_last_character = last_bytes.position(|byte| byte & 0xC0 != 0x80).map(|at| at + 1);
        let is_cut = |len: usize| self.text[end - len].leading_ones() as usize > len;
        end == self.overwritten || end == self.text.len() || in_last_character.is_some_and(is_cut)
    }

    /// Whether `refusal` is of a line that the writer is in the middle of.
    pub fn is_unfinished_at(&self, refusal: &Refusal) -> bool {
        refusal.line > memchr::memchr_iter(b'\n', &self.text[..self.last_end]).count()
    }
}

/// Whether `written` takes the place of the text `base` as it is.
pub(super) fn is_foreign(base: Option<&Document>, written: &[u8]) -> bool {
    (detect::is_binary(written) && !is_edit(base, written)) || looks_like_stored_patch(written)
}

/// Whether `written` is evidently the view of `base` with changes. A NUL or two in it must then
/// not convert the lines that stayed.
fn is_edit(base: Option<&Document>, written: &[u8]) -> bool {
    let Some(base) = base.filter(|base| base.stored() != base.view().as_bytes()) else {
        return false;
    };
    if is_not_utf8(written) {
        return false;
    }
    let lines = Lines::new(Encoding::Utf8, written).map(|line| line.content);
    let sample: Vec<&[u8]> = lines.filter(|line| line.len() > 3).take(16).collect();
    let view = base.view().as_bytes();
    let kept = sample.iter().filter(|line| memchr::memmem::find(view, line).is_some()).count();
    kept * 2 > sample.len() || memchr::memchr(0, view).is_some()
}
