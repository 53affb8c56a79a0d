use std::num::NonZeroUsize;
use std::ops::Range;

use rayon::prelude::*;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Roots, Tool};
use crate::mcp::bounds::{Page, excerpt, few};
use crate::mcp::prefilter::Prefilter;
use crate::mcp::selection::Selection;
use crate::mcp::target::Target;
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
        let limit = limit.min(MOST_ON_A_PAGE);
        let (first_file, skipped_in_it) = searcher.seek(&files, offset, &mut warnings);
        let search = |index: usize| {
            let skipped = if index == first_file { skipped_in_it } else { 0 };
            // One more than a page can hold shows that there is another page.
            searcher.search(&files[index], skipped, limit + 1)
        };
        let matches = in_batches(first_file..files.len(), &search).flat_map(|found| {
            found.map_err(|problem| warnings.push(problem.0)).unwrap_or_default()
        });
        let Page { items, next_offset } =
            Page::of(matches, 0, limit, |m| m.path.len() + m.text.len());
        let next_offset = next_offset.map(|on_page| offset + on_page);
        let truncated = next_offset.is_some();
        Ok(Output { matches: items, truncated, next_offset, warnings: few(warnings) })
    }
}

/// The result of `work` for each index, in order.
fn in_batches<T: Send>(
    indices: Range<usize>,
    work: &(impl Fn(usize) -> T + Sync),
) -> impl Iterator<Item = T> {
    let end = indices.end;
    indices.step_by(FILES_AT_ONCE).flat_map(move |start| {
        (start..end.min(start + FILES_AT_ONCE)).into_par_iter().map(work).collect::<Vec<T>>()
    })
}

struct Searcher {
    regex: Regex,
    /// Whether a match within a line is always one in the whole text, which is quicker to search.
    matches_whole_text: bool,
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
        let parsed = regex_syntax::ParserBuilder::new().multi_line(true).build().parse(pattern);
        let matches_whole_text = parsed.is_ok_and(|parsed| {
            let anchors = parsed.properties().look_set();
            !anchors.contains_anchor_haystack() && !anchors.contains_anchor_crlf()
        });
        Ok(Self { regex, matches_whole_text, prefilter: Prefilter::new(pattern) })
    }

    /// Counts its way past `offset` matches. Gives the index of the file to go on with, and how
    /// many of that file's matches are among them.
    fn seek(
        &self,
        files: &[Target<'_>],
        offset: usize,
        warnings: &mut Vec<String>,
    ) -> (usize, usize) {
        if offset == 0 {
            return (0, 0);
        }
        let count = |index: usize| -> Result<usize, Failure> {
            let view = self.view(&files[index])?;
            Ok(self.matching_lines(&view).take(offset.saturating_add(1)).count())
        };
        let mut left = offset;
        for (index, count) in in_batches(0..files.len(), &count).enumerate() {
            match count {
                Ok(count) if count > left => return (index, left),
                Ok(count) => left -= count,
                Err(problem) => warnings.push(problem.0),
            }
        }
        (files.len(), 0)
    }

    /// Up to `most` matching lines, after the first `skipped`.
    fn search(
        &self,
        file: &Target<'_>,
        skipped: usize,
        most: usize,
    ) -> Result<Vec<Match>, Failure> {
        let view = self.view(file)?;
        let matches =
            self.matching_lines(&view).skip(skipped).take(most).map(|(line, text, at)| {
                let column = (text.len() > LONGEST_TEXT).then(|| text[..at].chars().count() + 1);
                Match { path: file.shown(), line, text: excerpt(text, at, LONGEST_TEXT), column }
            });
        Ok(matches.collect())
    }

    /// The text to search: empty if the file cannot hold a match.
    fn view(&self, file: &Target<'_>) -> Result<String, Failure> {
        let loaded = file.load()?;
        if let (Loaded::Whole(stored), Some(prefilter)) = (&loaded, &self.prefilter)
            && !prefilter.may_match(stored)
        {
            return Ok(String::new());
        }
        match file.project().identify(&file.path, loaded) {
            Content::Text(text) => Ok(text.charset.view(&text.stored).0),
            oversized @ Content::Oversized(_) => Err(file.not_text(&oversized)),
            Content::Binary | Content::Untranslated => Ok(String::new()),
        }
    }

    /// The number and the text of each matching line, and where in it the match starts.
    fn matching_lines<'a>(&self, view: &'a str) -> impl Iterator<Item = (usize, &'a str, usize)> {
        let earliest = match self.matches_whole_text {
            true => self.regex.find(view).map(|first| first.start()),
            false => Some(0),
        };
        earliest.into_iter().flat_map(move |earliest| {
            let start = view[..earliest].rfind('\n').map_or(0, |at| at + 1);
            let first_line = memchr::memchr_iter(b'\n', &view.as_bytes()[..start]).count() + 1;
            let lines = view[start..].split_terminator('\n').zip(first_line..);
            lines.filter_map(move |(text, line)| Some((line, text, self.regex.find(text)?.start())))
        })
    }
}
