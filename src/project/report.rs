//! What a file is, as `scan` and the MCP server tell it.

use super::{Content, TEXT_LIMIT};
use crate::detect::Reason;
use crate::text::EndingCounts;

#[derive(Debug)]
pub struct Report {
    /// A file under a `raw` rule is treated as a binary one is, and so has that name too.
    pub encoding: String,
    /// From 0 to 1.
    pub confidence: f64,
    /// None unless the whole file was read as text.
    pub endings: Option<EndingCounts>,
    pub reason: String,
}

impl Report {
    pub fn line_ending(&self) -> &'static str {
        self.endings.map_or("none", |endings| endings.name())
    }
}

impl Content {
    pub fn report(&self) -> Report {
        let binary =
            |reason| Report { encoding: "binary".into(), confidence: 1.0, endings: None, reason };
        match self {
            Self::Text(text) => Report {
                encoding: text.charset.to_string(),
                confidence: text.evidence.confidence,
                endings: Some(text.charset.lines(&text.stored).count_endings()),
                reason: text.evidence.why.to_string(),
            },
            Self::Oversized(charset) => Report {
                encoding: charset.to_string(),
                confidence: 0.5,
                endings: None,
                reason: format!(
                    "over {} MiB, so shown as stored; judged by a sample",
                    TEXT_LIMIT >> 20
                ),
            },
            Self::Binary => binary(Reason::Binary.to_string()),
            Self::Untranslated => {
                binary("shown as stored, by a raw rule or in an excluded folder".into())
            }
        }
    }
}
