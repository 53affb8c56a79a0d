//! What a scan learns of one file.

use std::path::{Path, PathBuf};

use crate::project::{Content, Error, Evidence, Project, TEXT_LIMIT, Text};
use crate::text::{Charset, EndingCounts, Line};

pub struct Finding {
    /// Relative to the project's root.
    pub path: PathBuf,
    pub kind: Kind,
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
    pub endings: EndingCounts,
    /// How many sequences do not decode.
    pub malformed: usize,
    /// The first line that has one, from 1.
    pub first_malformed_line: Option<usize>,
}

impl Finding {
    pub fn of(project: &Project, path: &Path) -> Result<Self, Error> {
        let kind = match project.read(path)? {
            Content::Text(text) => Kind::Text(TextFacts::of(text)),
            Content::Binary => Kind::Binary,
            Content::Untranslated => Kind::Untranslated,
            Content::Oversized(charset) => Kind::Oversized(charset),
        };
        Ok(Self { path: path.to_owned(), kind })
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

    /// A file under a `raw` rule is treated as a binary one is, and so has that name too.
    pub fn encoding_name(&self) -> String {
        self.charset().map_or_else(|| "binary".into(), |charset| charset.to_string())
    }

    pub fn reason(&self) -> String {
        match &self.kind {
            Kind::Text(text) => text.evidence.why.to_string(),
            Kind::Binary => "the content is not text".into(),
            Kind::Untranslated => "shown as stored, by a raw rule or in an excluded folder".into(),
            Kind::Oversized(_) => {
                format!("over {} MiB, so shown as stored; judged by a sample", TEXT_LIMIT >> 20)
            }
        }
    }
}

impl TextFacts {
    fn of(Text { stored, charset, evidence }: Text) -> Self {
        let endings = charset.lines(&stored).count_endings();
        let malformed = count_malformed(charset, &stored);
        let mut scratch = String::new();
        let is_malformed = |line: Line<'_>| {
            scratch.clear();
            charset.encoding_of(line.content).decode(line.content, &mut scratch) > 0
        };
        let first_malformed_line = (malformed > 0)
            .then(|| charset.lines(&stored).position(is_malformed).map(|index| index + 1))
            .flatten();
        Self { charset, evidence, endings, malformed, first_malformed_line }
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
