//! Rules a file out of a search by its stored bytes, which spares detecting its encoding.
//!
//! Every match of a pattern holds one of a few literal texts. A file that holds none of them, in
//! any way that any encoding can spell them, has no match.

use std::collections::{BTreeSet, HashMap};

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

use crate::text::Encoding;

const MOST_LITERALS: usize = 32;
const LONGEST_LITERAL: usize = 12;
const MOST_PARTS_TRIED: usize = 16;

pub struct Prefilter(Regex);

impl Prefilter {
    /// None if the pattern needs no literal text.
    pub fn new(pattern: &str) -> Option<Self> {
        let literals = required_literals(&regex_syntax::parse(pattern).ok()?)?;
        let characters: BTreeSet<char> = literals.iter().flat_map(|text| text.chars()).collect();
        let mut spellings = BTreeSet::new();
        // GB18030 has all of GBK's codes, which are costly to list.
        for &encoding in Encoding::ALL.iter().filter(|&&encoding| encoding != Encoding::GBK) {
            let codes = codes_of(&characters, encoding);
            let spell = |text: &String| -> Option<String> {
                text.chars().map(|c| Some(format!("(?:{})", codes.get(&c)?.join("|")))).collect()
            };
            spellings.extend(literals.iter().filter_map(spell));
        }
        let any = spellings.into_iter().collect::<Vec<String>>().join("|");
        RegexBuilder::new(&any).unicode(false).build().ok().map(Self)
    }

    pub fn may_match(&self, stored: &[u8]) -> bool {
        self.0.is_match(stored)
    }
}

/// Texts of which every match holds one. The longer the shortest, the better.
fn required_literals(pattern: &Hir) -> Option<BTreeSet<String>> {
    let parts = match pattern.kind() {
        HirKind::Concat(parts) => parts.as_slice(),
        _ => std::slice::from_ref(pattern),
    };
    let mut extractor = Extractor::new();
    extractor.limit_total(MOST_LITERALS);
    let starting_at = |index: usize| -> Option<BTreeSet<String>> {
        let prefixes = extractor.extract(&Hir::concat(parts[index..].to_vec()));
        prefixes.literals()?.iter().map(|literal| usable_part(literal.as_bytes())).collect()
    };
    let choices = (0..parts.len().min(MOST_PARTS_TRIED)).rev().filter_map(starting_at);
    choices.max_by_key(|literals| literals.iter().map(String::len).min())
}

/// The longest run of characters whose codes can all be listed.
fn usable_part(literal: &[u8]) -> Option<String> {
    let is_unlisted = |character: char| {
        // Line endings and undecodable bytes; Big5's codes for a letter with an accent after it;
        // characters that GB18030 gives both a two-byte and a four-byte code.
        matches!(character, '\n' | '\r' | '\u{FFFD}')
            || matches!(character, 'Ê' | 'ê' | '\u{304}' | '\u{30C}')
            || matches!(character, '\u{9FB4}'..='\u{9FBB}' | '\u{FE10}'..='\u{FE19}')
    };
    let text = String::from_utf8_lossy(literal);
    let run = text.split(is_unlisted).max_by_key(|run| run.len()).filter(|run| !run.is_empty())?;
    Some(run.chars().take(LONGEST_LITERAL).collect())
}

/// Each code of each of `characters`, as a regular expression.
fn codes_of(characters: &BTreeSet<char>, encoding: Encoding) -> HashMap<char, Vec<String>> {
    let mut codes: HashMap<char, Vec<String>> = HashMap::new();
    let mut add = |character, code: &[u8]| {
        let code: String = code.iter().map(|byte| format!(r"\x{byte:02X}")).collect();
        let known = codes.entry(character).or_default();
        known.extend((!known.contains(&code)).then_some(code));
    };
    for &character in characters {
        let mut code = Vec::new();
        if encoding.encode(character.encode_utf8(&mut [0; 4]), &mut code).is_ok() {
            add(character, &code);
        }
    }
    // An encoder gives one code at most. The decoder knows duplicates and extensions too.
    let is_multi_byte = matches!(encoding, Encoding::Whatwg(own) if !own.is_single_byte());
    if is_multi_byte && characters.iter().any(|character| !character.is_ascii()) {
        let table = code_table(encoding);
        let mut decoded = String::new();
        encoding.decode(&table, &mut decoded);
        let (mut rows, mut next_row) = (table.split(|&byte| byte == b'\n'), 0);
        let mut row = 0;
        for (at, character) in decoded.char_indices() {
            row += usize::from(character == '\n');
            let is_alone = || {
                let (before, after) = (&decoded[..at], &decoded[at + character.len_utf8()..]);
                (before.is_empty() || before.ends_with('\n')) && after.starts_with('\n')
            };
            if !character.is_ascii() && characters.contains(&character) && is_alone() {
                add(character, rows.nth(row - next_row).unwrap_or_default());
                next_row = row + 1;
            }
        }
    }
    codes
}

/// Every sequence that may be a character, four-byte ones aside, each on a line.
fn code_table(encoding: Encoding) -> Vec<u8> {
    let mut table = Vec::new();
    for lead in 0x80..=0xFE {
        table.extend([lead, b'\n']);
        for trail in 0x40..=0xFE {
            table.extend([lead, trail, b'\n']);
            if encoding == Encoding::EUC_JP && lead > 0xA0 && trail > 0xA0 {
                table.extend([0x8F, lead, trail, b'\n']);
            }
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_a_match_always_passes() {
        let cases: [(&str, &str, &[u8]); 9] = [
            ("温度", "gbk", b"\xCE\xC2\xB6\xC8"),
            ("€5", "gbk", b"\x805"),
            ("a∵", "shift_jis", b"a\xFA\x5B"),
            ("═", "big5", b"\xA2\xA4"),
            ("═", "big5", b"\xF9\xF9"),
            ("丂", "euc-jp", b"\x8F\xB0\xA1"),
            (r"(?i)\w+ CAFÉ", "cp850", b"un caf\x82"),
            ("x|ab", "utf-16be", b"\0a\0b"),
            ("a\u{FFFD}b", "gbk", b"a\xFFb"),
        ];
        for (pattern, label, stored) in cases {
            let mut text = String::new();
            label.parse::<Encoding>().unwrap().decode(stored, &mut text);
            assert!(regex::Regex::new(pattern).unwrap().is_match(&text), "{pattern} in {text}");
            let prefilter = Prefilter::new(pattern).unwrap();
            assert!(prefilter.may_match(stored), "{pattern} in {label}");
            assert!(!prefilter.may_match(b"nothing"), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_needs_no_text_has_no_prefilter() {
        for pattern in ["", "a*", r"\w+", "a|.", "^$"] {
            assert!(Prefilter::new(pattern).is_none(), "{pattern}");
        }
    }
}
