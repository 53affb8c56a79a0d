use std::num::NonZeroUsize;

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Roots, Tool};
use crate::mcp::bounds::{Page, excerpt, few};
use crate::mcp::prefilter::Prefilter;
use crate::mcp::target::{Selection, Target};
use crate::project::{Content, Loaded};

const DEFAULT_LIMIT: usize = 200;
const MOST_ON_A_PAGE: usize = 1000;
const LONGEST_PATTERN: usize = 64 * 1024;
const LONGEST_TEXT: usize = 400;
/// Files are searched in order, this many at once, so that a full page ends the search.
const FILES_AT_ONCE: usize = 256;

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// A regular expression in Rust's syntax, matched within each line. Start it with (?i) to
    /// ignore case.
    pattern: String,
    /// The directory or file to search. All roots if left out.
    path: Option<String>,
    /// Only files that match this gitignore-style glob, such as *.cpp or src/**/*.h.
    glob: Option<String>,
    /// How many matches to skip.
    offset: Option<usize>,
    /// How many matches to give at most. 200 if left out.
    limit: Option<NonZeroUsize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// One for each matching line, by path and line.
    matches: Vec<Match>,
    truncated: bool,
    /// The `offset` of the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Match {
    path: String,
    /// From 1.
    line: usize,
    /// The line, or the part of a long one around the match.
    text: String,
    /// Where the match starts, in characters from 1. Given only if `text` is a part.
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

impl Tool for Search {
    const NAME: &str = "search_files";
    const TITLE: &str = "Search files of every encoding";
    const DESCRIPTION: &str = "Find the lines that match a regular expression, in files of every \
        encoding at once. Use it instead of grep for text that is not ASCII: grep misses it in GBK, \
        Big5, Shift_JIS and UTF-16 files. Binary files and those that git ignores are skipped.";
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let (searcher, selection) = rayon::join(
            || Searcher::new(&self.pattern),
            || Selection::of(roots, self.path.as_deref(), self.glob.as_deref()),
        );
        let (searcher, Selection { files, mut warnings }) = (searcher?, selection?);
        let (offset, limit) =
            (self.offset.unwrap_or(0), self.limit.map_or(DEFAULT_LIMIT, NonZeroUsize::get));
        // One more than a page can hold shows that there is another page.
        let most = offset.saturating_add(limit.min(MOST_ON_A_PAGE) + 1);
        let matches = (files.chunks(FILES_AT_ONCE))
            .flat_map(|files| {
                files.par_iter().map(|file| searcher.search(file, most)).collect::<Vec<_>>()
            })
            .flat_map(|found| {
                found.map_err(|problem| warnings.push(problem.0)).unwrap_or_default()
            });
        let Page { items, next_offset } =
            Page::of(matches, offset, limit.min(MOST_ON_A_PAGE), |m| m.path.len() + m.text.len());
        let truncated = next_offset.is_some();
        Ok(Output { matches: items, truncated, next_offset, warnings: few(warnings) })
    }
}

struct Searcher {
    regex: Regex,
    prefilter: Option<Prefilter>,
}

impl Searcher {
    fn new(pattern: &str) -> Result<Self, Failure> {
        if pattern.len() > LONGEST_PATTERN {
            return Err(Failure::new("the pattern is too long; search for a part of the text"));
        }
        let regex = RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| {
            Failure(format!("{error}\nput a backslash before each of ()[]{{}}.*+?|^$ that is text"))
        })?;
        Ok(Self { regex, prefilter: Prefilter::new(pattern) })
    }

    /// The first `most` matching lines.
    fn search(&self, file: &Target<'_>, most: usize) -> Result<Vec<Match>, Failure> {
        let loaded = file.load()?;
        if let (Loaded::Whole(stored), Some(prefilter)) = (&loaded, &self.prefilter)
            && !prefilter.may_match(stored)
        {
            return Ok(Vec::new());
        }
        let view = match file.project().identify(&file.path, loaded) {
            Content::Text(text) => text.charset.view(&text.stored).0,
            oversized @ Content::Oversized(_) => return Err(file.not_text(&oversized)),
            Content::Binary | Content::Untranslated => return Ok(Vec::new()),
        };
        let Some(first) = self.regex.find(&view) else { return Ok(Vec::new()) };
        let start = view[..first.start()].rfind('\n').map_or(0, |at| at + 1);
        let first_line = memchr::memchr_iter(b'\n', &view.as_bytes()[..start]).count() + 1;
        let matches =
            view[start..].split_terminator('\n').zip(first_line..).filter_map(|(text, line)| {
                let at = self.regex.find(text)?.start();
                let column = (text.len() > LONGEST_TEXT).then(|| text[..at].chars().count() + 1);
                Some(Match {
                    path: file.shown(),
                    line,
                    text: excerpt(text, at, LONGEST_TEXT),
                    column,
                })
            });
        Ok(matches.take(most).collect())
    }
}
