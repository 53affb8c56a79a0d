//! Why a text cannot be stored faithfully.

use super::Encoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The encoding lacks the character, or would turn it into another.
    Unmappable(char),
    /// A U+FFFD that stands for no stored bytes.
    Undecoded,
    /// The first byte that is valid in neither UTF-8 nor the file's encoding.
    InvalidBytes(u8),
    /// A line, starting with this character, that is the UTF-8 of an old line read as legacy text.
    Mojibake(char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {}; {}", self.problem(), self.advice())]
pub struct Refusal {
    /// From 1.
    pub line: usize,
    pub cause: Cause,
    pub encoding: Encoding,
}

impl Refusal {
    pub(super) fn of_character(line: usize, character: char, encoding: Encoding) -> Self {
        let cause = match character {
            char::REPLACEMENT_CHARACTER => Cause::Undecoded,
            _ => Cause::Unmappable(character),
        };
        Self { line, cause, encoding }
    }

    /// `U+2705`, or `0xFF` for a byte that is part of no character.
    pub fn character(&self) -> String {
        match self.cause {
            Cause::Unmappable(c) | Cause::Mojibake(c) => format!("U+{:04X}", u32::from(c)),
            Cause::Undecoded => "U+FFFD".into(),
            Cause::InvalidBytes(byte) => format!("0x{byte:02X}"),
        }
    }

    pub fn problem(&self) -> String {
        let (character, encoding) = (self.character(), self.encoding);
        match self.cause {
            Cause::Unmappable(c) => {
                format!("{encoding} cannot hold {character} ({})", c.escape_debug())
            }
            Cause::Undecoded => "U+FFFD stands for no bytes of the stored file here".into(),
            Cause::InvalidBytes(_) if encoding.is_utf8() => {
                format!("byte {character} is not valid UTF-8")
            }
            Cause::InvalidBytes(_) => {
                format!("byte {character} is valid in neither UTF-8 nor {encoding}")
            }
            Cause::Mojibake(_) => {
                format!("the line was replaced by its own UTF-8 misread as {encoding}")
            }
        }
    }

    pub fn advice(&self) -> &'static str {
        match self.cause {
            Cause::Unmappable(_) => "remove the character or write it as an escape, and save again",
            Cause::Undecoded => "write the character that was meant or remove it, and save again",
            Cause::InvalidBytes(_) => "write whole UTF-8 characters and save again",
            Cause::Mojibake(_) => "read the file again as UTF-8 and redo the edit",
        }
    }
}

/// The number, from 1, of the line that follows `before`.
pub(super) fn line_after(before: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', before).count() + 1
}
