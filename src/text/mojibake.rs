//! Notices a tool that read the view in the legacy encoding and wrote the garbage back, and a line
//! of the view that is no longer UTF-8 and so would pass for legacy text.

use std::cell::OnceCell;

use foldhash::HashSet;

/// Fewer bytes than this could be found in a line by chance.
const SHORTEST_REMNANT: usize = 6;

/// The lines, other than ASCII ones, that an edit took away.
pub(super) struct Removed<'a> {
    lines: Vec<&'a str>,
    /// How many new lines have been looked at.
    checked: usize,
    marks: OnceCell<Marks<'a>>,
}

/// What the removed lines are known by.
#[derive(Default)]
struct Marks<'a> {
    pairs: HashSet<(char, char)>,
    /// Those with too few characters to have a pair.
    whole_lines: HashSet<&'a [u8]>,
}

impl<'a> Removed<'a> {
    pub fn new(lines: impl Iterator<Item = &'a str>) -> Self {
        let lines = lines.filter(|line| !line.is_ascii()).collect();
        Self { lines, checked: 0, marks: OnceCell::new() }
    }

    /// Whether the next new line that is not ASCII, `text`, spells the UTF-8 of a removed line when
    /// it is `stored` in a legacy encoding. A line may quote that beside the right text.
    pub fn is_garbled_as(&mut self, text: &str, stored: &[u8]) -> bool {
        let counterpart = self.lines.get(self.checked);
        self.checked += 1;
        if self.lines.is_empty() {
            return false;
        }
        let marks = || self.marks.get_or_init(|| Marks::of(&self.lines));
        let own_pairs = OnceCell::<HashSet<(char, char)>>::new();
        let is_lost = |pair: (char, char)| {
            marks().pairs.contains(&pair)
                && !own_pairs.get_or_init(|| pairs(text).collect()).contains(&pair)
        };
        stored.utf8_chunks().any(|chunk| pairs(chunk.valid()).any(is_lost))
            || (std::str::from_utf8(stored).is_ok() && marks().whole_lines.contains(stored))
            || counterpart.is_some_and(|line| is_remnant(stored, line.as_bytes()))
    }
}

impl<'a> Marks<'a> {
    fn of(lines: &[&'a str]) -> Self {
        let mut marks = Self::default();
        for line in lines {
            if pairs(line).next().is_none() {
                marks.whole_lines.insert(line.as_bytes());
            }
            marks.pairs.extend(pairs(line));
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
