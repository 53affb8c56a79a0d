//! The answer, and why.

use std::fmt;

use crate::text::Charset;

#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// `None` for a binary file.
    pub charset: Option<Charset>,
    /// From 0 to 1, in hundredths.
    pub confidence: f64,
    /// The earlier save, the project's encoding and the census were not consulted, and cannot
    /// change the answer. Only such files vote in the census.
    pub sure: bool,
    /// Still uncertain after all the evidence.
    pub doubtful: bool,
    pub reason: Reason,
}

impl Detection {
    pub(super) fn certain(charset: Option<Charset>, reason: Reason) -> Self {
        Self { charset, confidence: 1.0, sure: true, doubtful: false, reason }
    }
}

/// The evidence that decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    Binary,
    Ascii,
    Rule,
    Bom,
    BomBeforeLegacy,
    Declared,
    Utf8,
    DamagedUtf8,
    WideText,
    Mixed,
    Content,
    Earlier,
    ProjectEncoding,
    Neighbours,
    Guess,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Binary => "the content is not text",
            Self::Ascii => "every byte is ASCII",
            Self::Rule => "a rule in .utf8fs.toml",
            Self::Bom => "a byte order mark",
            Self::BomBeforeLegacy => "legacy text after a UTF-8 byte order mark",
            Self::Declared => "a declaration that the bytes bear out",
            Self::Utf8 => "valid and plausible UTF-8",
            Self::DamagedUtf8 => "UTF-8 apart from a few broken bytes",
            Self::WideText => "text in 16-bit or 32-bit units, with no byte order mark",
            Self::Mixed => "some lines are UTF-8 and others are not",
            Self::Content => "the content reads best this way",
            Self::Earlier => "utf8fs last saved it this way",
            Self::ProjectEncoding => "the project's configured encoding",
            Self::Neighbours => "the content and the neighbouring files",
            Self::Guess => "a best guess among plausible readings",
        })
    }
}
