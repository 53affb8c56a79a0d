//! Mends unpaired surrogate escapes in JSON, and copies everything else.
//!
//! JSON has backslashes only inside strings, so there is no need to parse it.

use memchr::memchr;

const ESCAPE_LEN: usize = r"\ud83d".len();

pub(super) struct Escapes<'a> {
    replacement: &'a str,
    /// An escape that the next chunk may complete or pair.
    held: String,
    mended: u64,
}

enum Escape {
    Unit(u16),
    /// Any other escape, and its length up to and with the byte that shows it to be no `\uXXXX`.
    Other(usize),
    Incomplete,
}

impl<'a> Escapes<'a> {
    pub fn new(replacement: &'a str) -> Self {
        Self { replacement, held: String::new(), mended: 0 }
    }

    pub fn mended(&self) -> u64 {
        self.mended
    }

    pub fn push(&mut self, chunk: &str, is_last: bool, output: &mut String) {
        let joined;
        let text = if self.held.is_empty() {
            chunk
        } else {
            joined = std::mem::take(&mut self.held) + chunk;
            &joined
        };
        let bytes = text.as_bytes();
        let (mut copied, mut at, mut end) = (0, 0, text.len());
        while let Some(skipped) = memchr(b'\\', &bytes[at..]) {
            at += skipped;
            let Some((len, is_lone)) = judge(&bytes[at..], is_last) else {
                end = at;
                break;
            };
            if is_lone {
                output.extend([&text[copied..at], self.replacement]);
                copied = at + len;
                self.mended += 1;
            }
            at += len;
        }
        output.push_str(&text[copied..end]);
        self.held.push_str(&text[end..]);
    }
}

/// The length of the escape or pair that starts `bytes`, and whether it is a lone surrogate.
/// None if only more input can tell.
fn judge(bytes: &[u8], is_last: bool) -> Option<(usize, bool)> {
    match read(bytes) {
        Escape::Unit(0xD800..=0xDBFF) => match read(&bytes[ESCAPE_LEN..]) {
            Escape::Unit(0xDC00..=0xDFFF) => Some((2 * ESCAPE_LEN, false)),
            Escape::Incomplete if !is_last => None,
            _ => Some((ESCAPE_LEN, true)),
        },
        Escape::Unit(unit) => Some((ESCAPE_LEN, matches!(unit, 0xDC00..=0xDFFF))),
        Escape::Other(len) => Some((len, false)),
        Escape::Incomplete => is_last.then_some((bytes.len(), false)),
    }
}

fn read(bytes: &[u8]) -> Escape {
    let mut unit = 0;
    for at in 0..ESCAPE_LEN {
        let Some(&byte) = bytes.get(at) else { return Escape::Incomplete };
        match (at, byte, char::from(byte).to_digit(16)) {
            (0, b'\\', _) | (1, b'u', _) => {}
            (2.., _, Some(digit)) => unit = unit << 4 | digit as u16,
            _ => return Escape::Other(at + 1),
        }
    }
    Escape::Unit(unit)
}

/// `text` as it is written inside a JSON string.
pub(super) fn quote(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
