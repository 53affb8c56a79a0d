//! Finds the UTF-8 in a line that also holds legacy text.
//!
//! A compiler prints its own quotes and a file's name in UTF-8, and the source as it is stored.
//! So a word is read as UTF-8, or as legacy text with perhaps some UTF-8 at either end. The
//! cheapest reading of the line wins, and each change of encoding has a price, since a little
//! legacy text is valid UTF-8 by chance.

use std::ops::Range;

use super::damage::{Piece, pieces};
use crate::text::Encoding;
use crate::text::plausibility::{Bits, cost};

const CHANGE_BETWEEN_WORDS: Bits = 5.0;
const CHANGE_INSIDE_WORD: Bits = 10.0;
/// For each character of two bytes that would be pasted to multi-byte legacy text.
const SHORT_BY_CHANCE: Bits = 6.0;
/// How much better than damaged UTF-8 a mixture must be.
const MIXING: Bits = 8.0;
/// A character that is cut at an end of the line, as `head -c` and `tail -c` leave it.
const CUT_AT_EDGE: Bits = 15.0;
/// The same, right after a whole character that is seldom valid by chance.
const CUT_AT_EDGE_AFTER_WHOLE: Bits = 5.0;
/// The same at the end of any word, as `%.4s` leaves it.
const CUT_AFTER_WHOLE: Bits = 12.0;
const SURROGATE: Bits = 16.0;
const STRAY: Bits = 30.0;

/// The cheapest reading of a stretch.
pub(super) struct Mixture {
    /// In order. The rest is UTF-8.
    pub legacy_parts: Vec<Range<usize>>,
    /// How much cheaper it is than reading all as legacy text.
    pub lead: Bits,
}

/// Whether `byte` is a character of its own in every encoding, and no part of a word.
pub(super) fn is_separator(byte: u8) -> bool {
    matches!(byte, ..b'0' | b':'..=b'?')
}

/// A quick test that few legacy lines pass. UTF-8 that is pasted into a line touches ASCII or an
/// end of the line.
pub(super) fn may_hold_utf8(stretch: &[u8], legacy: Encoding) -> bool {
    // One legacy character in eight is a UTF-8 one of two bytes.
    let shortest = if is_multi_byte(legacy) { 3 } else { 2 };
    stretch.split(u8::is_ascii).filter(|run| run.len() > 1).any(|run| {
        let is_character =
            |bytes: &[u8]| str::from_utf8(bytes).is_ok_and(|text| text.chars().count() == 1);
        let ends = |len: usize| [&run[..len], &run[run.len() - len..]];
        !str::from_utf8(run).is_err_and(|error| error.error_len().is_some())
            || (shortest..=run.len().min(4)).flat_map(ends).any(is_character)
    })
}

pub(super) fn is_multi_byte(legacy: Encoding) -> bool {
    matches!(legacy, Encoding::Whatwg(own) if !own.is_single_byte())
}

pub(super) fn weigh(stretch: &[u8], legacy: Encoding) -> Mixture {
    // For each word, the best reading that ends in UTF-8, and the best that ends in legacy text.
    let mut steps: Vec<[Step; 2]> = Vec::new();
    let (mut all_legacy, mut all_utf8): (Bits, Bits) = (0.0, 0.0);
    for word in words(stretch) {
        let mut best = [Step::NONE, Step::NONE];
        for (part, own_cost) in readings(stretch, word.clone(), legacy) {
            let starts_legacy = part.as_ref().is_some_and(|part| part.start == word.start);
            let ends_legacy = part.as_ref().is_some_and(|part| part.end == word.end);
            if starts_legacy && ends_legacy {
                all_legacy += own_cost;
            } else if part.is_none() {
                all_utf8 += own_cost;
            }
            for follows_legacy in [false, true] {
                let before = steps.last().map_or(0.0, |last| {
                    let change =
                        if follows_legacy == starts_legacy { 0.0 } else { CHANGE_BETWEEN_WORDS };
                    last[usize::from(follows_legacy)].total + change
                });
                let (total, best) = (before + own_cost, &mut best[usize::from(ends_legacy)]);
                if total < best.total {
                    *best = Step { total, part: part.clone(), follows_legacy };
                }
            }
        }
        steps.push(best);
    }
    let lowest = steps.last().map_or(0.0, |[utf8, legacy]| utf8.total.min(legacy.total));
    if all_utf8 < all_legacy.min(lowest + MIXING) {
        return Mixture { legacy_parts: Vec::new(), lead: all_legacy - all_utf8 };
    }
    Mixture { legacy_parts: trace_back(&steps), lead: all_legacy - lowest }
}

fn trace_back(steps: &[[Step; 2]]) -> Vec<Range<usize>> {
    let mut is_legacy = steps.last().is_some_and(|[utf8, legacy]| legacy.total <= utf8.total);
    let mut parts = Vec::new();
    for best in steps.iter().rev() {
        let step = &best[usize::from(is_legacy)];
        parts.extend(step.part.clone());
        is_legacy = step.follows_legacy;
    }
    parts.reverse();
    parts
}

/// How one word is read, and the cost of the line up to its end.
struct Step {
    total: Bits,
    part: Option<Range<usize>>,
    follows_legacy: bool,
}

impl Step {
    const NONE: Self = Self { total: Bits::INFINITY, part: None, follows_legacy: false };
}

/// The words that are not ASCII.
fn words(stretch: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    stretch.split(|&byte| is_separator(byte)).filter_map(move |word| {
        let range = start..start + word.len();
        start = range.end + 1;
        (!word.is_ascii()).then_some(range)
    })
}

/// Each way to read `word`: its legacy part, if it has one, and the cost.
fn readings(
    stretch: &[u8],
    word: Range<usize>,
    legacy: Encoding,
) -> Vec<(Option<Range<usize>>, Bits)> {
    let bytes = &stretch[word.clone()];
    let pasted = |bytes: &[u8]| match bytes {
        [] => 0.0,
        _ => {
            let is_short = |lead: &&u8| matches!(lead, 0xC2..=0xDF) && is_multi_byte(legacy);
            let by_chance = bytes.iter().filter(is_short).count() as Bits * SHORT_BY_CHANCE;
            cost(bytes, Encoding::Utf8) + by_chance + CHANGE_INSIDE_WORD
        }
    };
    let mut readings = vec![(None, damaged_cost(stretch, word.clone(), legacy))];
    let ends = tail_starts(bytes);
    for start in head_ends(bytes) {
        for &end in ends.iter().filter(|&&end| start < end && !bytes[start..end].is_ascii()) {
            let total =
                pasted(&bytes[..start]) + cost(&bytes[start..end], legacy) + pasted(&bytes[end..]);
            readings.push((Some(word.start + start..word.start + end), total));
        }
    }
    readings
}

/// Where UTF-8 at the start of `word` could end, 0 among them.
fn head_ends(word: &[u8]) -> Vec<usize> {
    let head = word.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let ends =
        head.char_indices().rev().map(|(at, character)| (at + character.len_utf8(), character));
    likely_edges(ends).chain([0]).collect()
}

/// Where UTF-8 at the end of `word` could start, its length among them.
fn tail_starts(word: &[u8]) -> Vec<usize> {
    let last = word.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
    let tail = last.map_or("", |chunk| chunk.valid());
    let starts =
        tail.char_indices().map(|(at, character)| (word.len() - tail.len() + at, character));
    likely_edges(starts).chain([word.len()]).collect()
}

/// Of valid characters that run away from legacy text, the first may be valid by chance, and so
/// may a row of short ones. Trying only a few keeps the time linear.
fn likely_edges(characters: impl Iterator<Item = (usize, char)>) -> impl Iterator<Item = usize> {
    let edges = characters.filter(|(_, character)| !character.is_ascii()).enumerate();
    edges
        .filter(|(index, (_, character))| *index < 2 || character.len_utf8() > 2)
        .take(4)
        .map(|(_, (at, _))| at)
}

/// The cost of `word` as UTF-8 that may be damaged.
fn damaged_cost(stretch: &[u8], word: Range<usize>, legacy: Encoding) -> Bits {
    let (is_first, is_last, word) = (word.start == 0, word.end == stretch.len(), &stretch[word]);
    // `tail -c` leaves the end of a character.
    let cut = word.iter().take(3).take_while(|byte| matches!(byte, 0x80..=0xBF)).count();
    let has_more = word[cut..].utf8_chunks().next().is_some_and(|chunk| !chunk.valid().is_ascii());
    let (word, mut total) =
        if is_first && cut > 0 && has_more { (&word[cut..], CUT_AT_EDGE) } else { (word, 0.0) };
    let least_sure = if is_multi_byte(legacy) { '\u{2000}' } else { '\u{80}' };
    let (mut start, mut follows_whole) = (0, false);
    for (piece, end) in pieces(word) {
        let is_cut = matches!(word[start], 0xC2..=0xF4)
            && word.get(end).is_none_or(u8::is_ascii_punctuation);
        let is_at_edge = is_last && end == word.len();
        total += match piece {
            Piece::Valid(text) => cost(text.as_bytes(), Encoding::Utf8),
            Piece::Pair(_) | Piece::Surrogate => SURROGATE,
            Piece::Broken => match (is_cut, is_at_edge, follows_whole) {
                (true, true, true) => CUT_AT_EDGE_AFTER_WHOLE,
                (true, true, false) => CUT_AT_EDGE,
                (true, false, true) => CUT_AFTER_WHOLE,
                _ => STRAY,
            },
        };
        follows_whole = matches!(piece, Piece::Valid(text) if text.ends_with(|c| c >= least_sure));
        start = end;
    }
    total
}
