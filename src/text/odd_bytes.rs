//! Carries bytes that encoding would not give back, from replaced lines to their replacements:
//! duplicate codes, codes that only decode, and bytes that do not decode at all.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use imara_diff::InternedInput;

use super::Encoding;
use super::align::{align, common_ends};

/// Stored bytes, and the text that they show as at offset `at` of a line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Odd<'a> {
    pub at: usize,
    pub text: &'a str,
    pub bytes: &'a [u8],
}

/// The odd sequences of a line that is stored as `bytes` and shows as `text`, and `also` those
/// of some characters.
pub(super) fn find<'a>(
    text: &'a str,
    mut bytes: &'a [u8],
    encoding: Encoding,
    also: &HashSet<char>,
) -> Vec<Odd<'a>> {
    let mut encoded = Vec::new();
    let mut encodes_as = |text: &str, bytes: &[u8]| {
        encoded.clear();
        encoding.encode(text, &mut encoded).is_ok() && encoded == bytes
    };
    let (mut odds, mut at, mut decoded) = (Vec::new(), 0, String::new());
    let is_wanted = |text: &str| !also.is_empty() && text.chars().any(|c| also.contains(&c));
    let is_plain_ascii = !encoding.is_wide() && bytes.is_ascii();
    if is_plain_ascii || (encodes_as(text, bytes) && !is_wanted(text)) {
        return odds;
    }
    while let Some(&first) = bytes.first() {
        if first.is_ascii() && !encoding.is_wide() {
            (at, bytes) = (at + 1, &bytes[1..]);
            continue;
        }
        let (sequence, rest) = bytes.split_at(encoding.first_sequence_len(bytes));
        decoded.clear();
        encoding.decode(sequence, &mut decoded);
        let Some(shown) = text.get(at..at + decoded.len()) else { break };
        if !encodes_as(shown, sequence) || is_wanted(shown) {
            odds.push(Odd { at, text: shown, bytes: sequence });
        }
        (at, bytes) = (at + shown.len(), rest);
    }
    odds
}

/// Splits `odds` of the line `old` into those that outlive its change to `new`, at their new
/// offsets, and the others.
pub(super) fn follow<'a>(odds: Vec<Odd<'a>>, old: &str, new: &str) -> (Vec<Odd<'a>>, Vec<Odd<'a>>) {
    let (prefix, suffix) = common_ends(old.as_bytes(), new.as_bytes());
    let start = old.floor_char_boundary(prefix);
    let old_end = old.ceil_char_boundary(old.len() - suffix);
    let new_end = new.len() - (old.len() - old_end);
    let mut between: Option<HashMap<usize, usize>> = None;
    let (mut kept, mut left) = (Vec::new(), Vec::new());
    for odd in odds {
        let at = if odd.at < start {
            Some(odd.at)
        } else if odd.at >= old_end {
            Some(odd.at - old_end + new_end)
        } else {
            let offsets = between
                .get_or_insert_with(|| kept_offsets(&old[start..old_end], &new[start..new_end]));
            offsets.get(&(odd.at - start)).map(|offset| start + offset)
        };
        match at.filter(|&at| new[at..].starts_with(odd.text)) {
            Some(at) => kept.push(Odd { at, ..odd }),
            None => left.push(odd),
        }
    }
    (kept, left)
}

/// The offset in `new` of each non-ASCII character of `old` that is unchanged.
fn kept_offsets(old: &str, new: &str) -> HashMap<usize, usize> {
    let mut input = InternedInput::default();
    input.update_before(old.chars());
    input.update_after(new.chars());
    let origins = align(&input.before, &input.after, input.interner.num_tokens());
    let old_offsets: Vec<u32> = old.char_indices().map(|(at, _)| at as u32).collect();
    (new.char_indices().zip(origins))
        .filter(|((_, character), _)| !character.is_ascii())
        .filter_map(|((at, _), origin)| Some((old_offsets[origin? as usize] as usize, at)))
        .collect()
}

/// Odd sequences of a hunk that lost their line, as when lines are split or joined.
#[derive(Default)]
pub(super) struct Spare<'a>(HashMap<(Encoding, char), VecDeque<Odd<'a>>>);

impl<'a> Spare<'a> {
    pub fn add(&mut self, odds: Vec<Odd<'a>>, encoding: Encoding) {
        for odd in odds {
            let first = odd.text.chars().next().unwrap_or_default();
            self.0.entry((encoding, first)).or_default().push_back(odd);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds to `odds`, in order, a spare one for each matching character of `line` that has none.
    pub fn hand_out(&mut self, line: &str, encoding: Encoding, odds: &mut Vec<Odd<'a>>) {
        let mut placed = std::mem::take(odds).into_iter().peekable();
        for (at, character) in line.char_indices() {
            let spare = || {
                let queue = self.0.get_mut(&(encoding, character))?;
                let odd = queue.pop_front_if(|odd| line[at..].starts_with(odd.text))?;
                Some(Odd { at, ..odd })
            };
            odds.extend(placed.next_if(|odd| odd.at == at).or_else(spare));
        }
    }
}

/// Encodes `line`, with the bytes of `odds` in place of their text.
pub(super) fn encode(
    line: &str,
    odds: &[Odd<'_>],
    encoding: Encoding,
    bytes: &mut Vec<u8>,
) -> Result<(), char> {
    let mut done = 0;
    for odd in odds {
        // An odd sequence can show as two characters, and so cover the next one.
        let Some(before) = line.get(done..odd.at) else { continue };
        encoding.encode(before, bytes)?;
        bytes.extend_from_slice(odd.bytes);
        done = odd.at + odd.text.len();
    }
    encoding.encode(&line[done..], bytes)
}
