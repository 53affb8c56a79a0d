//! Finds, while a text is still being written, what is sure to be refused when it is stored.
//!
//! Many programs ignore an error from `close`, so a refusal should come from `write`. Storing
//! the whole text at every write would be quadratic; this looks at each written byte once.

use std::cell::OnceCell;

use foldhash::HashSet;
use memchr::memrchr;

use super::refusal::line_after;
use super::written::{added_to, decode_legacy, open_line};
use super::{Cause, Document, Encoding, Lines, Refusal, plausibility};

#[derive(Default)]
pub struct Screen {
    /// A bit for each character that has passed.
    passed: Vec<u64>,
    /// Some line was not UTF-8, so lines that look like UTF-8 may be legacy text too.
    saw_legacy: bool,
    base_characters: OnceCell<HashSet<char>>,
    base_lines: OnceCell<HashSet<Box<[u8]>>>,
    open_line_len: OnceCell<usize>,
}

impl Screen {
    /// Checks `text[fresh..]`, which was just written. `text` starts at the start of a line.
    ///
    /// What `base` already holds is let through, since it may keep its stored bytes.
    pub fn check(&mut self, base: &Document, text: &[u8], fresh: usize) -> Result<(), Refusal> {
        // A written BOM is no part of the text.
        let bom = Encoding::Utf8.bom();
        let (text, fresh) = text
            .strip_prefix(bom)
            .map_or((text, fresh), |rest| (rest, fresh.saturating_sub(bom.len())));
        // The previous write may have ended inside a character.
        let last_lead = (fresh.saturating_sub(4)..fresh).rev().find(|&at| text[at] & 0xC0 != 0x80);
        let start = last_lead.unwrap_or(fresh);
        let valid = match simdutf8::compat::from_utf8(&text[start..]) {
            Ok(valid) => valid,
            Err(error) => {
                self.saw_legacy |= error.error_len().is_some();
                text[start..].utf8_chunks().next().map_or("", |chunk| chunk.valid())
            }
        };
        if self.saw_legacy {
            return self
                .check_lines(base, text, fresh)
                .and_then(|()| self.check_last_line(base, text));
        }
        let charset = base.charset();
        // In a mixed file, what a line can hold depends on the line that it replaces.
        if !charset.encoding.is_legacy() || charset.mixed_with.is_some() || valid.is_ascii() {
            return Ok(());
        }
        let Some((at, character)) = self.first_unmappable(base, valid) else { return Ok(()) };
        let line_start = line_start(text, start + at);
        let line = Lines::new(Encoding::Utf8, &text[line_start..start + valid.len()]).next();
        let line = line.map_or(&[][..], |line| line.content);
        let is_stored_form = memchr::memmem::find(base.stored(), line).is_some()
            || (character.len_utf8() == 2 && !plausibility::reads_as_utf8(line, charset.encoding));
        if is_stored_form {
            self.saw_legacy = true;
            return Ok(());
        }
        Err(Refusal::of_character(line_after(&text[..line_start]), character, charset.encoding))
    }

    fn first_unmappable(&mut self, base: &Document, text: &str) -> Option<(usize, char)> {
        non_ascii(text).find(|&(_, character)| {
            let (word, bit) = (character as usize / 64, 1 << (character as usize % 64));
            if self.passed.get(word).is_some_and(|bits| bits & bit != 0) {
                return false;
            }
            let in_base = || self.base_characters.get_or_init(|| base.view().chars().collect());
            if !base.charset().encoding.holds(character) && !in_base().contains(&character) {
                return true;
            }
            self.passed.resize(self.passed.len().max(word + 1), 0);
            self.passed[word] |= bit;
            false
        })
    }

    /// Checks that each line that the write completed is valid in some encoding.
    fn check_lines(&self, base: &Document, text: &[u8], fresh: usize) -> Result<(), Refusal> {
        let Some(last_lf) = memrchr(b'\n', &text[fresh..]) else { return Ok(()) };
        let start = line_start(text, fresh);
        let charset = base.charset();
        for (index, line) in Lines::new(Encoding::Utf8, &text[start..=fresh + last_lf]).enumerate()
        {
            if std::str::from_utf8(line.content).is_ok() {
                continue;
            }
            let stored_lines = || {
                (self.base_lines).get_or_init(|| base.lines().map(|l| l.1.content.into()).collect())
            };
            if let Err(cause) = decode_legacy(base, self.written_part(base, line.content))
                && !stored_lines().contains(line.content)
            {
                let line = line_after(&text[..start]) + index;
                return Err(Refusal { line, cause, encoding: charset.encoding });
            }
        }
        Ok(())
    }

    /// `line` without the old last line that it was appended to.
    fn written_part<'a>(&self, base: &Document, line: &'a [u8]) -> &'a [u8] {
        let len = *self.open_line_len.get_or_init(|| open_line(base).len());
        added_to(&base.view()[base.view().len() - len..], line).unwrap_or(line)
    }

    /// Checks that the line being written can still become valid in some encoding.
    fn check_last_line(&self, base: &Document, text: &[u8]) -> Result<(), Refusal> {
        // A longer one would be looked at again with every write.
        const LONGEST: usize = 4096;
        let near_end = text.len().saturating_sub(LONGEST);
        let Some(start) = memrchr(b'\n', &text[near_end..])
            .map(|lf| near_end + lf + 1)
            .or((near_end == 0).then_some(0))
        else {
            return Ok(());
        };
        let (line, charset) = (self.written_part(base, &text[start..]), base.charset());
        let error = std::str::from_utf8(line).err().filter(|error| error.error_len().is_some());
        match error {
            Some(error)
                if !charset.legacy().is_some_and(|legacy| legacy.could_start(line))
                    && memchr::memmem::find(base.stored(), line).is_none() =>
            {
                let cause = Cause::InvalidBytes(line[error.valid_up_to()]);
                Err(Refusal { line: line_after(text), cause, encoding: charset.encoding })
            }
            _ => Ok(()),
        }
    }
}

/// The characters that are not ASCII, with their offsets.
fn non_ascii(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        if text.as_bytes().get(next)?.is_ascii() {
            next += encoding_rs::Encoding::ascii_valid_up_to(&text.as_bytes()[next..]);
        }
        let (at, character) = (next, text[next..].chars().next()?);
        next += character.len_utf8();
        Some((at, character))
    })
}

fn line_start(text: &[u8], at: usize) -> usize {
    memrchr(b'\n', &text[..at]).map_or(0, |lf| lf + 1)
}
