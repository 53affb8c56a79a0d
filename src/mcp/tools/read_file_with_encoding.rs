use std::num::NonZeroUsize;

use memchr::memchr_iter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Roots, Tool, reading_argument};
use crate::mcp::bounds::PAGE_BYTES;
use crate::mcp::target::UNTRANSLATED;

#[derive(Deserialize, JsonSchema)]
pub struct Read {
    /// The file: absolute, or relative to the first root.
    path: String,
    /// The first line to give, from 1.
    offset: Option<usize>,
    /// How many lines to give at most.
    limit: Option<NonZeroUsize>,
    /// The character of the first line to start at, from 1. For going on inside a very long line.
    column: Option<usize>,
    /// How to read the file. Leave it out unless detection is wrong.
    encoding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    path: String,
    encoding: String,
    /// From 0 to 1.
    confidence: f64,
    /// The text, with LF line endings and no BOM.
    content: String,
    total_lines: usize,
    /// The file goes on after `content`.
    truncated: bool,
    /// The `offset` to go on from.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    /// The `column` to go on from, if the cut is inside a line.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_column: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Tool for Read {
    const NAME: &str = "read_file_with_encoding";
    const TITLE: &str = "Read a file in any encoding";
    const DESCRIPTION: &str = "Read a text file in any encoding (GBK, Big5, Shift_JIS, UTF-16 and \
        others) as Unicode with LF line endings. Use it instead of a built-in read for any file \
        that may not be UTF-8. A long file comes in pages: while `truncated` is true, call again \
        with `offset` set to `next_offset`, and `column` to `next_column` if there is one.";
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let read_as = reading_argument(self.encoding.as_deref())?;
        let target = roots.resolve(&self.path)?;
        let text = target.text(read_as)?;
        let (path, charset) = (target.shown(), text.charset);
        let mut warnings = Vec::new();
        if text.evidence.doubtful && read_as.is_none() {
            warnings.push(format!("{charset} is a guess; if the text is garbled, pass `encoding`"));
        }
        let (view, malformed) = if target.is_untranslated() && read_as.is_none() {
            warnings.push(format!("shown as stored: {UNTRANSLATED}"));
            let as_stored =
                String::from_utf8(text.stored).ok().filter(|_| charset.encoding.is_utf8());
            let problem =
                || format!("{UNTRANSLATED}; to read {path} as {charset}, pass `encoding`");
            (as_stored.ok_or_else(|| Failure(problem()))?, 0)
        } else {
            charset.view(&text.stored)
        };
        if malformed > 0 {
            warnings.push(format!(
                "U+FFFD stands for bytes that do not decode ({malformed} in the file); edits keep \
                 those bytes"
            ));
        }

        let (line, column) = (self.offset.unwrap_or(1).max(1), self.column.unwrap_or(1).max(1));
        let total_lines = count_lines(&view);
        if line > total_lines.max(1) {
            warnings.push(format!("offset {line} is past the last line, {total_lines}"));
        }
        let rest = from_position(&view, line, column);
        let content = page(rest, self.limit);
        let truncated = content.len() < rest.len();
        let next_offset = truncated.then(|| line + memchr_iter(b'\n', content.as_bytes()).count());
        let next_column =
            (truncated && !content.ends_with('\n')).then(|| column + content.chars().count());
        if let Some(offset) = next_offset {
            let column = next_column.map(|at| format!(" and column {at}")).unwrap_or_default();
            warnings.push(format!("the file goes on: call again with offset {offset}{column}"));
        }
        Ok(Output {
            path,
            encoding: charset.to_string(),
            confidence: if read_as.is_some() { 1.0 } else { text.evidence.confidence },
            content: content.into(),
            total_lines,
            truncated,
            next_offset,
            next_column,
            warnings,
        })
    }
}

fn count_lines(view: &str) -> usize {
    let is_unterminated = !view.is_empty() && !view.ends_with('\n');
    memchr_iter(b'\n', view.as_bytes()).count() + usize::from(is_unterminated)
}

/// The length of the first `count` lines of `text`.
fn lines_len(text: &str, count: usize) -> usize {
    let Some(last) = count.checked_sub(1) else { return 0 };
    memchr_iter(b'\n', text.as_bytes()).nth(last).map_or(text.len(), |at| at + 1)
}

fn from_position(view: &str, line: usize, column: usize) -> &str {
    let rest = &view[lines_len(view, line - 1)..];
    let own = rest[..lines_len(rest, 1)].trim_end_matches('\n');
    &rest[own.char_indices().nth(column - 1).map_or(own.len(), |(at, _)| at)..]
}

/// Whole lines, unless not even the first one fits.
fn page(rest: &str, limit: Option<NonZeroUsize>) -> &str {
    let fitting = &rest[..rest.floor_char_boundary(PAGE_BYTES)];
    let is_all = fitting.len() == rest.len();
    let whole = fitting.rfind('\n').filter(|_| !is_all).map_or(fitting, |at| &fitting[..=at]);
    limit.map_or(whole, |limit| &whole[..lines_len(whole, limit.get())])
}
