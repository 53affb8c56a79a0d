//! Explains a miss: where the most similar text is, and how it differs.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::line_at;
use crate::mcp::bounds::excerpt;

const LONGEST_QUOTE: usize = 240;

pub fn explain(view: &str, old: &str, new: &str) -> String {
    let wanted: Vec<&str> = old.split('\n').collect();
    let start = by_equal_lines(view, &wanted).or_else(|| by_similar_line(view, &wanted));
    let nearest = start.and_then(|start| describe(view, &wanted, start));
    let nearest = nearest.unwrap_or("nothing in the file is like it; read the file again".into());
    let is_telling = new.trim().len() >= old.trim().len().max(8);
    let done = view.find(new).filter(|_| is_telling).map(|at| {
        format!("\nnew_string is at line {}: the edit may already be made", line_at(view, at))
    });
    format!("old_string was not found; {nearest}{}", done.unwrap_or_default())
}

/// The index of the line at which most of `wanted` would be in place, spaces aside.
fn by_equal_lines(view: &str, wanted: &[&str]) -> Option<usize> {
    let indexes: HashMap<&str, usize> =
        wanted.iter().enumerate().rev().map(|(index, line)| (line.trim(), index)).collect();
    let mut votes: HashMap<usize, usize> = HashMap::default();
    for (at, line) in view.split('\n').map(str::trim).enumerate().filter(|(_, l)| !l.is_empty()) {
        if let Some(start) = indexes.get(line).and_then(|&index| at.checked_sub(index)) {
            *votes.entry(start).or_default() += line.len();
        }
    }
    let (start, agreeing) = votes.into_iter().max_by_key(|&(start, n)| (n, Reverse(start)))?;
    // A lone brace in common says nothing.
    (agreeing * 4 >= wanted.iter().map(|line| line.trim().len()).sum()).then_some(start)
}

/// The same, going by the line that shares most pairs of characters with the longest wanted one.
fn by_similar_line(view: &str, wanted: &[&str]) -> Option<usize> {
    fn pairs(line: &str) -> impl Iterator<Item = (char, char)> {
        let characters = line.trim().chars().map(|character| character.to_ascii_lowercase());
        characters.clone().zip(characters.skip(1))
    }
    let (index, longest) = wanted.iter().enumerate().max_by_key(|(_, line)| line.trim().len())?;
    let own: HashSet<(char, char)> = pairs(longest).collect();
    let scored = view.split('\n').enumerate().skip(index).map(|(at, line)| {
        let shared: HashSet<_> = pairs(line).filter(|pair| own.contains(pair)).collect();
        (shared.len(), Reverse(line.len()), Reverse(at))
    });
    let (shared, _, Reverse(at)) = scored.max()?;
    (shared > 0 && shared * 3 >= own.len()).then_some(at - index)
}

fn describe(view: &str, wanted: &[&str], start: usize) -> Option<String> {
    let mut stored = view.split('\n').skip(start);
    for (index, &given) in wanted.iter().enumerate() {
        let place = format!("the nearest text starts at line {}", start + 1);
        let Some(line) = stored.next() else {
            return Some(format!("{place}, but the file ends before old_string does"));
        };
        // The first line may start, and the last may end, in the middle of the file's.
        let fits = match (index == 0, index + 1 == wanted.len()) {
            (true, true) => line.contains(given),
            (true, false) => line.ends_with(given),
            (false, true) => line.starts_with(given),
            (false, false) => line == given,
        };
        if !fits {
            let (in_line, in_given) = divergence(line, given);
            return Some(format!(
                "{place}, and line {} {}\nfile:       {}\nold_string: {}",
                start + index + 1,
                difference(line, given, in_line, in_given),
                quote(line, in_line),
                quote(given, in_given),
            ));
        }
    }
    None
}

/// Where `line` and `given` part ways, after the longest start of `given` that `line` holds.
fn divergence(line: &str, given: &str) -> (usize, usize) {
    let body = given.trim_start();
    let ends: Vec<usize> = body.char_indices().map(|(at, c)| at + c.len_utf8()).collect();
    let held = ends.partition_point(|&end| line.contains(&body[..end]));
    let len = held.checked_sub(1).map_or(0, |last| ends[last]);
    let start = line.find(&body[..len]).filter(|_| len > 0);
    (start.unwrap_or(line.len() - line.trim_start().len()) + len, given.len() - body.len() + len)
}

fn difference(line: &str, given: &str, in_line: usize, in_given: usize) -> String {
    let without_spaces = |text: &str| text.replace([' ', '\t'], "");
    let name = |rest: &str| match rest.chars().next() {
        Some(character) => format!("{character:?} (U+{:04X})", u32::from(character)),
        None => "the end of the line".into(),
    };
    if line.trim_start_matches([' ', '\t']) == given.trim_start_matches([' ', '\t']) {
        "differs in its indentation: copy the file's, or set match_indent".into()
    } else if line.trim().is_empty() {
        "is blank, and old_string leaves that line out: copy the file's lines".into()
    } else if given.trim().is_empty() {
        "is not blank, where old_string has a blank line: copy the file's lines".into()
    } else if without_spaces(line) == without_spaces(given) {
        "differs in spaces or tabs: copy the file's".into()
    } else {
        let (stored, wanted) = (name(&line[in_line..]), name(&given[in_given..]));
        format!("has {stored} where old_string has {wanted}: copy the file's text")
    }
}

fn quote(line: &str, at: usize) -> String {
    serde_json::Value::from(excerpt(line, at, LONGEST_QUOTE)).to_string()
}
