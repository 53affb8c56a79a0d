//! Decides, a line at a time, between UTF-8 and the legacy encoding.
//!
//! ASCII reads the same either way and passes at once. A stretch runs from the first other byte
//! to the end of its line, or for [`LONGEST`] bytes, and is judged as a whole unless it is a
//! [`mixture`].

use std::cell::LazyCell;
use std::ops::{Range, RangeInclusive};

use memchr::{memchr2, memrchr2};

use super::ScrubCounts;
use super::damage::{Damage, Piece, pieces};
use super::mixture::{self, Mixture};
use crate::text::Encoding;
use crate::text::plausibility::{self, Bits};

const LONGEST: usize = 16 * 1024;
/// The longest unit that must not be cut: two encoded surrogates.
const LONGEST_UNIT: usize = 6;
/// How much better than legacy text a reading with UTF-8 must be, before and after a legacy line.
const LEAD_AT_FIRST: Bits = 6.0;
const LEAD_AMONG_LEGACY: Bits = 10.0;

pub(super) struct Stretches<'a, F> {
    replacement: &'a str,
    is_json: bool,
    legacy: LazyCell<Option<Encoding>, F>,
    /// The start of a stretch whose end has not come yet.
    held: Vec<u8>,
    counts: ScrubCounts,
    line_is_counted: bool,
}

impl<'a, F: FnOnce() -> Option<Encoding>> Stretches<'a, F> {
    pub fn new(replacement: &'a str, is_json: bool, legacy: F) -> Self {
        let (legacy, counts) = (LazyCell::new(legacy), ScrubCounts::default());
        Self { replacement, is_json, legacy, held: Vec::new(), counts, line_is_counted: false }
    }

    pub fn counts(&self) -> ScrubCounts {
        self.counts
    }

    pub fn push(&mut self, chunk: &[u8], is_last: bool, text: &mut String) {
        let was_waiting = !self.held.is_empty();
        self.held.extend_from_slice(chunk);
        let could_end = || self.held.len() >= LONGEST || memchr2(b'\n', b'\r', chunk).is_some();
        if was_waiting && !is_last && !could_end() {
            return;
        }
        let mut held = std::mem::take(&mut self.held);
        let mut done = self.pass_clean_lines(&held, text);
        while let Some(len) = self.step(&held[done..], is_last, text) {
            done += len;
        }
        held.drain(..done);
        self.held = held;
    }

    /// A short cut that gives what the steps would.
    fn pass_clean_lines(&self, bytes: &[u8], text: &mut String) -> usize {
        let lines = &bytes[..memrchr2(b'\n', b'\r', bytes).map_or(0, |at| at + 1)];
        let clean = (!self.doubts_utf8()).then(|| simdutf8::basic::from_utf8(lines).ok());
        let clean = clean.flatten().filter(|_| !self.line_is_counted).unwrap_or_default();
        text.push_str(clean);
        clean.len()
    }

    /// Among legacy lines, a line can be valid UTF-8 by chance: GBK 目录 is `Ŀ¼`.
    fn doubts_utf8(&self) -> bool {
        self.counts.legacy_lines > 0 && !self.is_json
    }

    /// Converts the ASCII or the stretch that starts `bytes`. None if more input is needed.
    fn step(&mut self, bytes: &[u8], is_last: bool, text: &mut String) -> Option<usize> {
        let ascii = &bytes[..encoding_rs::Encoding::ascii_valid_up_to(bytes)];
        if !ascii.is_empty() {
            self.line_is_counted &= memchr2(b'\n', b'\r', ascii).is_none();
            Encoding::Ascii.decode(ascii, text);
            return Some(ascii.len());
        }
        let window = &bytes[..bytes.len().min(LONGEST)];
        let (stretch, is_cut) = match memchr2(b'\n', b'\r', window) {
            Some(end) => (&window[..end], false),
            None if window.len() == LONGEST => (window, true),
            None if is_last && !window.is_empty() => (window, false),
            None => return None,
        };
        if stretch.starts_with(Encoding::Utf8.bom()) {
            text.push('\u{FEFF}');
            return Some(Encoding::Utf8.bom().len());
        }
        Some(self.convert(stretch, is_cut, text))
    }

    /// Returns how much of `stretch` it took: all, unless that `is_cut` from a longer line.
    fn convert(&mut self, stretch: &[u8], is_cut: bool, text: &mut String) -> usize {
        let as_utf8 = if is_cut { &stretch[..utf8_boundary(stretch)] } else { stretch };
        let valid = simdutf8::basic::from_utf8(as_utf8).ok();
        let legacy_len = match valid {
            Some(_) if is_cut || !self.doubts_utf8() => None,
            Some(valid) => self.decode_if_misleading(valid, text),
            None => self.decode_if_legacy(stretch, is_cut, &Damage::of(as_utf8), text),
        };
        legacy_len.unwrap_or_else(|| {
            match valid {
                Some(valid) => text.push_str(valid),
                None => self.mend_utf8(as_utf8, text),
            }
            as_utf8.len()
        })
    }

    fn decode_if_misleading(&mut self, valid: &str, text: &mut String) -> Option<usize> {
        let (legacy, stretch) = ((*self.legacy)?, valid.as_bytes());
        // What is valid by chance is characters of two bytes, and longer ones would vouch for it.
        let has = |lens: RangeInclusive<usize>| valid.chars().any(|c| lens.contains(&c.len_utf8()));
        if mixture::is_multi_byte(legacy) && has(2..=2) && has(3..=4) {
            let Mixture { legacy_parts, lead } = mixture::weigh(stretch, legacy);
            let decodes =
                |part: &Range<usize>| legacy.decode_strictly(&stretch[part.clone()]).is_some();
            if lead >= LEAD_AMONG_LEGACY && legacy_parts.iter().all(decodes) {
                return Some(self.convert_parts(stretch, legacy_parts, legacy, text));
            }
        }
        let is_legacy = !plausibility::reads_as_utf8(stretch, legacy);
        is_legacy.then(|| self.decode(legacy, stretch, 0, text))?
    }

    fn decode_if_legacy(
        &mut self,
        stretch: &[u8],
        is_cut: bool,
        damage: &Damage,
        text: &mut String,
    ) -> Option<usize> {
        // Read as legacy text, a cut character could swallow the backslash after it.
        let cut_in_json = if self.is_json { damage.cut_in_json } else { 0 };
        let is_mostly_utf8 = damage.support > 3 * damage.broken;
        if cut_in_json == damage.broken || (cut_in_json > 0 && is_mostly_utf8) {
            return None;
        }
        let legacy = self.legacy.filter(|legacy| legacy.is_legacy())?;
        let whole_words = match is_cut {
            true => stretch.iter().rposition(|&byte| mixture::is_separator(byte)).unwrap_or(0),
            false => stretch.len(),
        };
        if let Some(len) = self.convert_mixture(&stretch[..whole_words], legacy, text) {
            return Some(len);
        }
        // Single-byte encodings decode anything, and hardly ever form a UTF-8 character.
        if is_mostly_utf8 || (!mixture::is_multi_byte(legacy) && damage.support >= damage.broken) {
            return None;
        }
        let len = if is_cut { legacy_boundary(stretch, legacy) } else { stretch.len() };
        self.decode(legacy, &stretch[..len], damage.broken - 1, text)
    }

    /// Converts all of `stretch`, if it may hold UTF-8 and one reading is clearly the best.
    fn convert_mixture(
        &mut self,
        stretch: &[u8],
        legacy: Encoding,
        text: &mut String,
    ) -> Option<usize> {
        if !mixture::may_hold_utf8(stretch, legacy) {
            return None;
        }
        let Mixture { legacy_parts, lead } = mixture::weigh(stretch, legacy);
        if lead <= 0.0 {
            return self.decode(legacy, stretch, 0, text);
        }
        let needed = if self.doubts_utf8() { LEAD_AMONG_LEGACY } else { LEAD_AT_FIRST };
        (lead >= needed).then(|| self.convert_parts(stretch, legacy_parts, legacy, text))
    }

    fn convert_parts(
        &mut self,
        stretch: &[u8],
        legacy_parts: Vec<Range<usize>>,
        legacy: Encoding,
        text: &mut String,
    ) -> usize {
        let mut done = 0;
        for part in legacy_parts {
            self.mend_utf8(&stretch[done..part.start], text);
            done = part.end;
            self.decode(legacy, &stretch[part], usize::MAX, text);
        }
        self.mend_utf8(&stretch[done..], text);
        stretch.len()
    }

    /// Appends `bytes` read as `legacy`, unless more than `most_broken` sequences do not decode.
    fn decode(
        &mut self,
        legacy: Encoding,
        bytes: &[u8],
        most_broken: usize,
        text: &mut String,
    ) -> Option<usize> {
        let start = text.len();
        let broken = legacy.decode(bytes, text);
        if broken > most_broken {
            text.truncate(start);
            return None;
        }
        if broken > 0 {
            let decoded = text.split_off(start);
            text.push_str(&decoded.replace(char::REPLACEMENT_CHARACTER, self.replacement));
        }
        self.counts.broken_sequences += broken as u64;
        self.counts.legacy_lines += u64::from(!self.line_is_counted);
        self.line_is_counted = true;
        Some(bytes.len())
    }

    fn mend_utf8(&mut self, bytes: &[u8], text: &mut String) {
        for (piece, _) in pieces(bytes) {
            match piece {
                Piece::Valid(valid) => text.push_str(valid),
                Piece::Pair(character) => text.push(character),
                Piece::Surrogate | Piece::Broken => text.push_str(self.replacement),
            }
            self.counts.surrogates += u64::from(matches!(piece, Piece::Surrogate));
            self.counts.broken_sequences +=
                u64::from(matches!(piece, Piece::Broken | Piece::Pair(_)));
        }
    }
}

/// A place near the end of a longest stretch that is inside no character or surrogate pair.
fn utf8_boundary(stretch: &[u8]) -> usize {
    let last = stretch.len() - LONGEST_UNIT;
    let is_inside =
        |at: usize| matches!(stretch[at..], [0x80..=0xBF, ..] | [0xED, 0xB0..=0xBF, ..]);
    (last - LONGEST_UNIT..=last).rev().find(|&at| !is_inside(at)).unwrap_or(last)
}

/// A place near the end of a longest stretch that is inside no character of `legacy`.
fn legacy_boundary(stretch: &[u8], legacy: Encoding) -> usize {
    // No encoding has a trail byte below the digits, so a character ends there.
    let mut at = stretch.iter().rposition(|&byte| byte < b'0').map_or(0, |at| at + 1);
    while at + LONGEST_UNIT < stretch.len() {
        at += legacy.first_sequence_len(&stretch[at..]).max(1);
    }
    at
}
