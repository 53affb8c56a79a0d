//! What a scan learns of one file.

use std::path::{Path, PathBuf};

use crate::project::{Content, Error, Evidence, Project, Report, Text};
use crate::text::{Charset, Line};

pub struct Finding {
    /// Relative to the project's root.
    pub path: PathBuf,
    pub kind: Kind,
    pub report: Report,
}

pub enum Kind {
    Text(TextFacts),
    Binary,
    Untranslated,
    Oversized(Charset),
}

pub struct TextFacts {
    pub charset: Charset,
    pub evidence: Evidence,
    /// How many sequences do not decode.
    pub malformed: usize,
    /// The first line that has one, from 1.
    pub first_malformed_line: Option<usize>,
}

impl Finding {
    pub fn of(project: &Project, path: &Path) -> Result<Self, Error> {
        let content = project.read(path)?;
        let report = content.report();
        let kind = match content {
            Content::Text(text) => Kind::Text(TextFacts::of(text)),
            Content::Binary => Kind::Binary,
            Content::Untranslated => Kind::Untranslated,
            Content::Oversized(charset) => Kind::Oversized(charset),
        };
        Ok(Self { path: path.to_owned(), kind, report })
    }

    pub fn text(&self) -> Option<&TextFacts> {
        if let Kind::Text(text) = &self.kind { Some(text) } else { None }
    }

    pub fn charset(&self) -> Option<Charset> {
        match self.kind {
            Kind::Text(TextFacts { charset, .. }) | Kind::Oversized(charset) => Some(charset),
            Kind::Binary | Kind::Untranslated => None,
        }
    }
}

impl TextFacts {
    fn of(Text { stored, charset, evidence }: Text) -> Self {
        let malformed = count_malformed(charset, &stored);
        let mut scratch = String::new();
        let is_malformed = |line: Line<'_>| {
            scratch.clear();
            charset.encoding_of(line.content).decode(line.content, &mut scratch) > 0
        };
        let first_malformed_line = (malformed > 0)
            .then(|| charset.lines(&stored).position(is_malformed).map(|index| index + 1))
            .flatten();
        Self { charset, evidence, malformed, first_malformed_line }
    }
}

/// Makes the view only where nothing quicker gives the count.
fn count_malformed(charset: Charset, stored: &[u8]) -> usize {
    let body = charset.body(stored);
    if charset.mixed_with.is_some() {
        charset.view(stored).1
    } else if charset.encoding.is_utf8() && simdutf8::basic::from_utf8(body).is_ok() {
        0
    } else {
        charset.encoding.decode(body, &mut String::new())
    }
}
