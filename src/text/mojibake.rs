//! Notices a tool that read the view in the legacy encoding and wrote the garbage back.

use foldhash::HashSet;

/// The lines that an edit took away.
pub(super) struct Removed<'a>(HashSet<&'a str>);

impl<'a> Removed<'a> {
    pub fn new(lines: impl Iterator<Item = &'a str>) -> Self {
        Self(lines.filter_map(fingerprint).collect())
    }

    /// Whether a new line, as `stored` in a legacy encoding, spells the UTF-8 of a removed line.
    pub fn is_garbled_as(&self, stored: &[u8]) -> bool {
        let Some(chunk) = stored.utf8_chunks().next().filter(|_| !self.0.is_empty()) else {
            return false;
        };
        // Misreading is often lossy further on, but one character is too little to go by.
        let is_telling =
            chunk.invalid().is_empty() || non_ascii_ends(chunk.valid()).nth(1).is_some();
        is_telling && fingerprint(chunk.valid()).is_some_and(|start| self.0.contains(start))
    }
}

/// A line up to its second non-ASCII character, or all of it if it has only one.
fn fingerprint(line: &str) -> Option<&str> {
    (!line.is_ascii()).then(|| &line[..non_ascii_ends(line).nth(1).unwrap_or(line.len())])
}

fn non_ascii_ends(line: &str) -> impl Iterator<Item = usize> {
    line.char_indices().filter(|(_, c)| !c.is_ascii()).map(|(at, c)| at + c.len_utf8())
}
