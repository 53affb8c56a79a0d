//! Stored bytes together with their view.

use super::{Charset, EndingCounts, Line};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    charset: Charset,
    stored: Vec<u8>,
    view: String,
    malformed: usize,
}

impl Document {
    pub fn new(charset: Charset, stored: Vec<u8>) -> Self {
        let (view, malformed) = charset.view(&stored);
        Self { charset, stored, view, malformed }
    }

    /// `view` is known to be that of `stored`, all of which decodes.
    pub(super) fn with_view(charset: Charset, stored: Vec<u8>, view: String) -> Self {
        Self { charset, stored, view, malformed: 0 }
    }

    /// UTF-8 that is stored as it was written.
    pub fn as_written(stored: Vec<u8>) -> Self {
        Self::new(Charset::of_utf8(&stored), stored)
    }

    /// What a new file starts from.
    pub fn empty(charset: Charset) -> Self {
        Self::new(charset, if charset.bom { charset.encoding.bom().to_vec() } else { Vec::new() })
    }

    pub fn charset(&self) -> Charset {
        self.charset
    }

    pub fn stored(&self) -> &[u8] {
        &self.stored
    }

    pub fn view(&self) -> &str {
        &self.view
    }

    /// How many U+FFFDs of the view stand for bytes that do not decode.
    pub fn malformed(&self) -> usize {
        self.malformed
    }

    /// The bytes that it takes up.
    pub fn memory(&self) -> usize {
        self.stored.capacity() + self.view.capacity()
    }

    /// Whether it is ASCII or UTF-8 with no ending but LF, which takes endings as they are written.
    pub fn is_utf8_with_lf(&self) -> bool {
        let Charset { encoding, mixed_with, .. } = self.charset;
        let is_utf8 = (encoding.is_utf8() && mixed_with.is_none())
            || (encoding.is_legacy() && self.stored.is_ascii());
        is_utf8 && !super::lines::has_cr_ending(&self.stored)
    }

    pub fn endings(&self) -> EndingCounts {
        self.charset.lines(&self.stored).count_endings()
    }

    /// The same lines and endings in another charset, as a base for storing a converted text.
    /// Lines that `charset` cannot hold are cut short.
    pub fn converted(&self, charset: Charset) -> Self {
        let (mut stored, mut ending) = (Self::empty(charset).stored, String::new());
        for (text, line) in self.lines() {
            ending.clear();
            self.charset.encoding.decode(line.ending, &mut ending);
            for part in [text, &ending] {
                _ = charset.encoding.encode(part, &mut stored);
            }
        }
        Self::new(charset, stored)
    }

    /// Each line of the view, without its LF, beside the line as stored.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Line<'_>)> {
        super::lines::split_view(&self.view).zip(self.charset.lines(&self.stored))
    }
}
