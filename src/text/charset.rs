//! How a file's bytes are read.

use super::{Encoding, Ending, Lines, plausibility};

/// The part of a format that detection decides. Line endings are read off the bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Charset {
    /// The encoding of most lines, and of new ones.
    pub encoding: Encoding,
    pub bom: bool,
    /// The encoding of the other lines, in a file that mixes UTF-8 with one legacy encoding.
    pub mixed_with: Option<Encoding>,
}

impl From<Encoding> for Charset {
    fn from(encoding: Encoding) -> Self {
        Self { encoding, bom: false, mixed_with: None }
    }
}

impl Charset {
    /// That of `stored`, taken for UTF-8.
    pub fn of_utf8(stored: &[u8]) -> Self {
        let encoding = if stored.is_ascii() { Encoding::Ascii } else { Encoding::Utf8 };
        Self { encoding, bom: stored.starts_with(encoding.bom()), mixed_with: None }
    }

    /// The legacy encoding of all lines or of some.
    pub fn legacy(self) -> Option<Encoding> {
        [Some(self.encoding), self.mixed_with].into_iter().flatten().find(|e| e.is_legacy())
    }

    /// `stored` without its BOM.
    pub fn body(self, stored: &[u8]) -> &[u8] {
        if !self.bom {
            return stored;
        }
        let own_bom = stored
            .strip_prefix(Encoding::GB18030_BOM)
            .filter(|_| self.encoding == Encoding::GB18030);
        own_bom.or_else(|| stored.strip_prefix(self.encoding.bom())).unwrap_or(stored)
    }

    pub fn lines(self, stored: &[u8]) -> Lines<'_> {
        Lines::new(self.encoding, self.body(stored))
    }

    pub fn first_ending(self, stored: &[u8]) -> Option<Ending> {
        let ending = self.lines(stored).next()?.ending;
        [Ending::CrLf, Ending::Lf, Ending::Cr]
            .into_iter()
            .find(|own| ending.ends_with(own.bytes(self.encoding)))
    }

    /// The encoding of one stored line. It depends on no other line, so lines can move.
    pub fn encoding_of(self, line: &[u8]) -> Encoding {
        match (self.mixed_with, self.legacy()) {
            (Some(_), Some(legacy)) if !line.is_ascii() => {
                if plausibility::reads_as_utf8(line, legacy) { Encoding::Utf8 } else { legacy }
            }
            _ => self.encoding,
        }
    }

    /// The view of `stored`, and the number of sequences in it that do not decode.
    pub fn view(self, stored: &[u8]) -> (String, usize) {
        let mut text = String::with_capacity(stored.len() + stored.len() / 4);
        let mut malformed = 0;
        if self.mixed_with.is_none() {
            malformed = self.encoding.decode(self.body(stored), &mut text);
            return (super::lines::fold_endings(text), malformed);
        }
        for line in self.lines(stored) {
            malformed += self.encoding_of(line.content).decode(line.content, &mut text);
            if !line.ending.is_empty() {
                text.push('\n');
            }
        }
        (text, malformed)
    }

    /// Whether the view of `stored` is `stored` itself. Quicker than making the view.
    pub fn shows_as_stored(self, stored: &[u8]) -> bool {
        self.encoding.is_utf8()
            && self.mixed_with.is_none()
            && self.body(stored).len() == stored.len()
            && !super::lines::has_cr_ending(stored)
            && simdutf8::basic::from_utf8(stored).is_ok()
    }
}
