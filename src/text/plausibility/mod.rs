//! Which of several readings of some bytes is most like text.
//!
//! A reading's [`cost`] estimates how surprising it is, in bits: common characters in their usual
//! company are cheap, while rare ones, or Han and Cyrillic inside a Latin word, are dear. Costs of
//! the same bytes can be compared, and ten bits of difference are odds of about a thousand to one.

mod alphabets;
mod common;
mod east_asian;
mod glyph;
mod meter;

use std::ops::ControlFlow;

use self::east_asian::Language;
use self::meter::Meter;
use super::Encoding;

pub type Bits = f32;

/// The head start of valid UTF-8, which turns up in projects of every encoding.
pub const UTF8_HEAD_START: Bits = 6.0;

/// A legacy character is valid UTF-8 about once in eight, so this many are no accident.
const DISTINCT_CHARACTERS_AS_PROOF: usize = 12;

/// Whether the author of `line`, which is not ASCII, meant UTF-8 rather than `legacy`.
pub fn reads_as_utf8(line: &[u8], legacy: Encoding) -> bool {
    let (characters, broken) = count_utf8(line);
    if characters == 0 || broken > characters {
        return false;
    }
    match std::str::from_utf8(line) {
        Ok(text) if has_east_asian_words(text) || is_surely_utf8(text) => true,
        Ok(_) => utf8_lead(line, legacy) + UTF8_HEAD_START > 0.0,
        Err(_) => utf8_lead(line, legacy) > UTF8_HEAD_START,
    }
}

/// How much cheaper `bytes` are as UTF-8 than as `legacy`.
pub fn utf8_lead(bytes: &[u8], legacy: Encoding) -> Bits {
    cost(bytes, legacy) - cost(bytes, Encoding::Utf8)
}

/// Whether `text` has too many different characters to be valid UTF-8 by chance.
pub fn is_surely_utf8(text: &str) -> bool {
    let mut seen = ['\0'; DISTINCT_CHARACTERS_AS_PROOF];
    let (mut count, mut rest) = (0, text);
    while count < seen.len() {
        let mut characters =
            rest[encoding_rs::Encoding::ascii_valid_up_to(rest.as_bytes())..].chars();
        let Some(character) = characters.next() else { return false };
        if !seen[..count].contains(&character) {
            seen[count] = character;
            count += 1;
        }
        rest = characters.as_str();
    }
    true
}

/// How surprising `bytes` are when read as `encoding`.
pub fn cost(bytes: &[u8], encoding: Encoding) -> Bits {
    cost_up_to(bytes, encoding, Bits::INFINITY).unwrap_or(Bits::INFINITY)
}

/// Like [`cost`], but gives up once the cost is past `limit`.
pub fn cost_up_to(bytes: &[u8], encoding: Encoding, limit: Bits) -> Option<Bits> {
    let mut meter = Meter::new(Language::of(encoding), encoding.is_legacy(), limit);
    let flow = if encoding.is_utf8() {
        bytes.utf8_chunks().try_for_each(|chunk| {
            chunk.valid().chars().try_for_each(|character| meter.read(character))?;
            match chunk.invalid().len() {
                0 => ControlFlow::Continue(()),
                1 => meter.read_broken(glyph::STRAY_BYTE),
                _ => meter.read_broken(glyph::CUT_CHARACTER),
            }
        })
    } else {
        let mut text = String::with_capacity(bytes.len() * 2);
        encoding.decode(bytes, &mut text);
        text.chars().try_for_each(|character| match character {
            char::REPLACEMENT_CHARACTER => meter.read_broken(glyph::NOT_TEXT),
            _ => meter.read(character),
        })
    };
    flow.is_continue().then(|| meter.total()).filter(|&total| total <= limit)
}

/// Spares the usual line the weighing: only rare legacy characters misread as these.
fn has_east_asian_words(text: &str) -> bool {
    text.chars().filter(|character| ('\u{3000}'..='\u{9FFF}').contains(character)).nth(2).is_some()
}

/// The numbers of non-ASCII characters and of broken sequences.
fn count_utf8(bytes: &[u8]) -> (usize, usize) {
    bytes.utf8_chunks().fold((0, 0), |(characters, broken), chunk| {
        let leads = chunk.valid().bytes().filter(|&byte| byte >= 0xC0).count();
        (characters + leads, broken + usize::from(!chunk.invalid().is_empty()))
    })
}

#[cfg(test)]
mod tests;
