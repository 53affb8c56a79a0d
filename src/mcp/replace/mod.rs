//! Replaces a piece of a view, or explains why it cannot.

mod indent;
mod nearest;

use std::ops::Range;

use memchr::memmem::Finder;

use super::failure::Failure;
use crate::project::TEXT_LIMIT;
use crate::text::{Document, Ending};

/// How many matches an error names.
const MOST_NAMED: usize = 10;

#[derive(Clone, Copy)]
pub struct Replacement<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub all: bool,
    pub match_indent: bool,
}

pub struct Replaced {
    pub text: String,
    pub count: usize,
    pub first_line: usize,
}

impl Replacement<'_> {
    pub fn apply(self, document: &Document) -> Result<Replaced, Failure> {
        let view = document.view();
        let (mut old, mut new) = (with_lf(self.old), with_lf(self.new));
        // A lone CR is text, unless it can only have been meant as a line ending.
        if (old.contains('\r') && !view.contains(&old))
            || (new.contains('\r') && document.endings().of(Ending::Cr) > 0)
        {
            (old, new) = (old.replace('\r', "\n"), new.replace('\r', "\n"));
        }
        if old.is_empty() && !view.is_empty() {
            return Err(Failure::new(
                "old_string is empty; to insert text, give a line next to it in both strings",
            ));
        }
        if self.match_indent {
            let block = indent::Block::new(&old, &new);
            let places = block.places(view, self.all);
            if !places.is_empty() {
                return self.splice(view, places.into_iter(), |place, text| {
                    block.write(view, place, text);
                });
            }
        }
        let mut places = find(view, &old, if self.all { old.len() } else { 1 }).peekable();
        if places.peek().is_none() {
            return Err(Failure(nearest::explain(view, &old, &new)));
        }
        self.splice(view, places, |_, text| text.push_str(&new))
    }

    fn splice(
        self,
        view: &str,
        mut places: impl Iterator<Item = Range<usize>>,
        write: impl Fn(Range<usize>, &mut String),
    ) -> Result<Replaced, Failure> {
        let first_few: Vec<Range<usize>> = places.by_ref().take(MOST_NAMED + 1).collect();
        if first_few.len() > 1 && !self.all {
            return Err(ambiguity(view, &first_few));
        }
        let first_line = line_at(view, first_few.first().map_or(0, |place| place.start));
        let mut text = String::with_capacity(view.len() + self.new.len());
        let (mut copied, mut count) = (0, 0);
        for place in first_few.into_iter().chain(places) {
            text.push_str(&view[copied..place.start]);
            copied = place.end;
            write(place, &mut text);
            count += 1;
            if (text.len() + view.len() - copied) as u64 > TEXT_LIMIT.max(view.len() as u64) {
                let most = TEXT_LIMIT >> 20;
                return Err(Failure(format!("the text would be over {most} MiB; replace less")));
            }
        }
        text.push_str(&view[copied..]);
        Ok(Replaced { text, count, first_line })
    }
}

/// Where `needle` is in `text`. Each search starts `stride` bytes after the last match did.
fn find<'a>(
    text: &'a str,
    needle: &'a str,
    stride: usize,
) -> impl Iterator<Item = Range<usize>> + 'a {
    let (finder, mut from) = (Finder::new(needle), 0);
    std::iter::from_fn(move || {
        let start = from + finder.find(text.as_bytes().get(from..)?)?;
        from = start + stride.max(1);
        Some(start..start + needle.len())
    })
}

fn with_lf(text: &str) -> String {
    let mut lines: Vec<&str> = text.split('\n').collect();
    let ended = lines.len() - 1;
    for line in &mut lines[..ended] {
        *line = line.trim_end_matches('\r');
    }
    lines.join("\n")
}

fn line_at(view: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &view.as_bytes()[..offset]).count() + 1
}

fn ambiguity(view: &str, places: &[Range<usize>]) -> Failure {
    let lines: Vec<String> =
        places.iter().take(MOST_NAMED).map(|at| line_at(view, at.start).to_string()).collect();
    let more = if places.len() > MOST_NAMED { "more than " } else { "" };
    Failure(format!(
        "old_string has {more}{} matches, at lines {}; add lines around the one that you mean, or \
         set replace_all",
        lines.len(),
        lines.join(", ")
    ))
}
