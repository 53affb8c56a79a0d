//! Notices a tool that read the view in the legacy encoding and wrote the garbage back, and a line
//! of the view that is no longer UTF-8 and so would pass for legacy text.

use std::cell::OnceCell;

use foldhash::HashSet;

/// Fewer bytes than this could be found in a line by chance.
const SHORTEST_REMNANT: usize = 4;

/// The lines, other than ASCII ones, that an edit took away.
pub(super) struct Removed<'a> {
    lines: Vec<&'a str>,
    /// What took their place.
    new: &'a [&'a str],
    /// How many new lines have been looked at.
    checked: usize,
    marks: OnceCell<Marks<'a>>,
}

/// What the removed lines are known by.
#[derive(Default)]
struct Marks<'a> {
    /// Those that no new line has, since a text may quote mojibake beside the right words.
    lost_pairs: HashSet<(char, char)>,
    /// Those with too few characters to have a pair.
    whole_lines: HashSet<&'a [u8]>,
}

impl<'a> Removed<'a> {
    pub fn new(lines: impl Iterator<Item = &'a str>, new: &'a [&'a str]) -> Self {
        let lines = lines.filter(|line| !line.is_ascii()).collect();
        Self { lines, new, checked: 0, marks: OnceCell::new() }
    }

    /// Whether the next new line that is not ASCII, `text`, spells the UTF-8 of a removed line when
    /// it is `stored` in a legacy encoding.
    pub fn is_garbled_as(&mut self, text: &str, stored: &[u8]) -> bool {
        let counterpart = self.lines.get(self.checked);
        self.checked += 1;
        if self.lines.is_empty() {
            return false;
        }
        let marks = || self.marks.get_or_init(|| Marks::of(&self.lines, self.new));
        let is_lost = |pair: (char, char)| marks().lost_pairs.contains(&pair);
        // Some characters, such as `°`, are stored as the last byte of their own UTF-8.
        let is_another_text =
            |line: &str| text.chars().find(|c| !c.is_ascii()).is_some_and(|c| !line.contains(c));
        stored.utf8_chunks().any(|chunk| pairs(chunk.valid()).any(is_lost))
            || (std::str::from_utf8(stored).is_ok() && marks().whole_lines.contains(stored))
            || counterpart
                .is_some_and(|line| is_remnant(stored, line.as_bytes()) && is_another_text(line))
    }
}

impl<'a> Marks<'a> {
    fn of(lines: &[&'a str], new: &[&str]) -> Self {
        let mut marks = Self::default();
        for line in lines {
            if pairs(line).next().is_none() {
                marks.whole_lines.insert(line.as_bytes());
            }
            marks.lost_pairs.extend(pairs(line));
        }
        for pair in new.iter().flat_map(|line| pairs(line)) {
            marks.lost_pairs.remove(&pair);
        }
        marks
    }
}

/// Each non-ASCII character with the next one.
fn pairs(text: &str) -> impl Iterator<Item = (char, char)> {
    let mut last = None;
    text.chars().filter(|c| !c.is_ascii()).filter_map(move |c| Some((last.replace(c)?, c)))
}

/// Whether `stored` is what is left of `line` by a reader that drops what it cannot decode.
fn is_remnant(stored: &[u8], line: &[u8]) -> bool {
    fn high(bytes: &[u8]) -> impl Iterator<Item = &u8> {
        bytes.iter().filter(|byte| !byte.is_ascii())
    }
    let (len, mut rest) = (high(stored).count(), high(line));
    len >= SHORTEST_REMNANT
        && high(stored).all(|byte| rest.any(|other| other == byte))
        && len * 3 >= high(line).count()
}
