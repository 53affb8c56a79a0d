//! Matches whole lines whatever their indentation, and indents new lines as the file does.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Range;

use super::{MOST_NAMED, find};

/// Only for comparing depths that mix tabs and spaces.
const TAB_WIDTH: usize = 4;
/// How many bytes on each side of a match show how the file indents.
const SURROUNDINGS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Line<'a> {
    indent: &'a str,
    body: &'a str,
}

impl<'a> Line<'a> {
    fn all(text: &'a str) -> impl Iterator<Item = Self> + Clone {
        text.split('\n').map(|line| {
            let body = line.trim_start_matches([' ', '\t']);
            Self { indent: &line[..line.len() - body.len()], body }
        })
    }
}

fn width(indent: &str) -> usize {
    indent
        .bytes()
        .fold(0, |at, byte| at + if byte == b'\t' { TAB_WIDTH - at % TAB_WIDTH } else { 1 })
}

/// The lines to replace and their replacement, in the caller's indentation.
pub struct Block<'a> {
    old: Vec<Line<'a>>,
    new: Vec<Line<'a>>,
    /// The old lines go, with their last line ending.
    is_deletion: bool,
}

impl<'a> Block<'a> {
    pub fn new(old: &'a str, new: &'a str) -> Self {
        let (old, new) = old.strip_prefix('\n').zip(new.strip_prefix('\n')).unwrap_or((old, new));
        let is_deletion = new.is_empty() && old.ends_with('\n');
        let (old, new) = match old.strip_suffix('\n') {
            Some(old) => (old, new.strip_suffix('\n').unwrap_or(new)),
            None => (old, new),
        };
        Self { old: Line::all(old).collect(), new: Line::all(new).collect(), is_deletion }
    }

    /// The runs of whole lines that match: `all` that do not overlap, or else the first few.
    pub fn places(&self, view: &str, all: bool) -> Vec<Range<usize>> {
        if self.old.iter().all(|line| line.body.is_empty()) {
            return Vec::new();
        }
        let (text, needle) = (unindented(Line::all(view)), unindented(self.old.iter().copied()));
        // The LF that ends one match may start the next.
        let (stride, most) = if all { (needle.len() - 1, usize::MAX) } else { (1, MOST_NAMED + 1) };
        let mut lines = Line::all(view);
        let (mut in_text, mut start) = (0, 0);
        let places = find(&text, &needle, stride).take(most).map(|found| {
            while in_text < found.start
                && let Some(line) = lines.next()
            {
                in_text += line.body.len() + 1;
                start += line.indent.len() + line.body.len() + 1;
            }
            let matched = lines.clone().take(self.old.len());
            let len: usize = matched.map(|line| line.indent.len() + line.body.len() + 1).sum();
            start..(start + len - usize::from(!self.is_deletion)).min(view.len())
        });
        places.collect()
    }

    /// Appends the new lines, indented to stand at `place`.
    pub fn write(&self, view: &str, place: Range<usize>, text: &mut String) {
        if self.is_deletion {
            return;
        }
        let stored: Vec<Line<'_>> = Line::all(&view[place.clone()]).collect();
        let mut depths = Depths::new(self, &stored, surroundings(view, place));
        let mut old_indexes: HashMap<Line<'_>, VecDeque<usize>> = HashMap::new();
        for (index, &line) in self.old.iter().enumerate() {
            old_indexes.entry(line).or_default().push_back(index);
        }
        let staying: HashSet<&Line<'_>> = self.new.iter().collect();
        let mut next = 0;
        for (index, line) in self.new.iter().enumerate() {
            // The old line that this one repeats, or else takes the place of.
            let repeated = old_indexes.get_mut(line).and_then(|indexes| {
                std::iter::from_fn(|| indexes.pop_front()).find(|&index| index >= next)
            });
            let is_replaced = |old: &Line<'_>| {
                old.indent == line.indent && !staying.contains(old) && !old.body.is_empty()
            };
            let source =
                repeated.or_else(|| self.old.get(next).is_some_and(is_replaced).then_some(next));
            if index > 0 {
                text.push('\n');
            }
            if let Some(source) = source {
                depths.learn(self.old[source], stored[source]);
                next = source + 1;
            }
            match repeated {
                Some(source) => text.push_str(stored[source].indent),
                None if line.body.is_empty() => {}
                None => text.push_str(&depths.translate(line.indent)),
            }
            text.push_str(line.body);
        }
    }
}

/// Each line between two LFs, so that only whole lines match.
fn unindented<'a>(lines: impl Iterator<Item = Line<'a>>) -> String {
    std::iter::once("\n").chain(lines.flat_map(|line| [line.body, "\n"])).collect()
}

fn surroundings(view: &str, place: Range<usize>) -> &str {
    let start = view.floor_char_boundary(place.start.saturating_sub(SURROUNDINGS));
    let text = &view[start..view.floor_char_boundary(place.end + SURROUNDINGS)];
    text.split_once('\n').filter(|_| start > 0).map_or(text, |(_, whole_lines)| whole_lines)
}

/// Translates the caller's indentation into the file's.
struct Depths<'a> {
    /// The file's indentation for each width that the old lines have.
    known: BTreeMap<usize, &'a str>,
    /// One level, as the caller writes it and as the file does.
    given_step: &'a str,
    stored_step: &'a str,
    /// The caller already indents as the file does.
    is_faithful: bool,
}

impl<'a> Depths<'a> {
    fn new(block: &Block<'a>, stored: &[Line<'a>], surroundings: &'a str) -> Self {
        let (old, new) = (block.old.iter().copied(), block.new.iter().copied());
        let given_step = step(old.clone()).or_else(|| step(new.clone()));
        let stored_step = step(stored.iter().copied()).or_else(|| step(Line::all(surroundings)));
        let has_tabs = stored.iter().any(|line| line.indent.contains('\t'));
        let stored_step = stored_step.or(has_tabs.then_some("\t")).or(given_step).unwrap_or("    ");
        let given_step = given_step.unwrap_or("    ");
        let is_faithful = block.old == stored
            && stored.iter().any(|line| !line.indent.is_empty())
            && new.clone().any(|line| line.indent.contains('\t')) == has_tabs;
        let mut depths = Self { known: BTreeMap::new(), given_step, stored_step, is_faithful };
        old.zip(stored).rev().for_each(|(given, &stored)| depths.learn(given, stored));
        depths
    }

    fn learn(&mut self, given: Line<'_>, stored: Line<'a>) {
        if !given.body.is_empty() {
            self.known.insert(width(given.indent), stored.indent);
        }
    }

    fn translate(&self, indent: &str) -> String {
        let (wanted, step) = (width(indent), width(self.given_step));
        let below = self.known.range(..=wanted).next_back();
        match below.or(self.known.first_key_value()).filter(|_| !self.is_faithful) {
            None => indent.into(),
            // What is left over from whole levels is alignment.
            Some((&given, stored)) if given <= wanted => {
                let (levels, left) = ((wanted - given) / step, (wanted - given) % step);
                [*stored, &self.stored_step.repeat(levels), &" ".repeat(left)].concat()
            }
            Some((&given, stored)) => {
                let less = (given - wanted) * width(self.stored_step) / step;
                let mut stored = String::from(*stored);
                let depth = width(&stored).saturating_sub(less);
                while width(&stored) > depth {
                    stored.pop();
                }
                stored
            }
        }
    }
}

/// What is most often added to or taken from the indentation, from one line to the next.
fn step<'a>(lines: impl Iterator<Item = Line<'a>> + Clone) -> Option<&'a str> {
    let mut is_next_aligned = false;
    // Arguments that are lined up under the first say nothing of levels.
    let indents = lines.filter(|line| !line.body.is_empty()).filter_map(move |line| {
        let [opened, closed] = ['(', ')'].map(|bracket| line.body.matches(bracket).count());
        let is_aligned = is_next_aligned;
        is_next_aligned = opened + usize::from(is_aligned) > closed
            && !line.body.trim_end().ends_with(['(', '[', '{']);
        (!is_aligned).then_some(line.indent)
    });
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (above, below) in indents.clone().zip(indents.skip(1)) {
        // One space aligns the stars of a comment, and several tabs are several levels.
        match below.strip_prefix(above).or(above.strip_prefix(below)) {
            None | Some("" | " ") => {}
            Some(change) if change.contains('\t') => *counts.entry("\t").or_default() += 1,
            Some(change) => *counts.entry(change).or_default() += 1,
        }
    }
    counts
        .into_iter()
        .max_by_key(|&(step, count)| (count, Reverse(step.len())))
        .map(|(step, _)| step)
}
