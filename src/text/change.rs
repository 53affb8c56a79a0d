//! The lines from an edit's first change to its last, and what each new one inherits.

use foldhash::{HashMap, HashSet};

use super::align::common_ends;
use super::odd_bytes::{self, Odd, Spare};
use super::origins::{self, Hunk, Origin};
use super::{Charset, Encoding, Line};

pub(super) struct Change<'a> {
    charset: Charset,
    pub old: Vec<(&'a str, Line<'a>)>,
    pub new: Vec<&'a str>,
    /// For each new line.
    pub origins: Vec<Origin>,
    /// The old lines that are not kept whole.
    pub removed: Vec<usize>,
    /// By new line.
    odds: HashMap<usize, Vec<Odd<'a>>>,
    /// By old line, until a new line takes them.
    old_odds: HashMap<usize, Vec<Odd<'a>>>,
}

/// Odd sequences of the old line `from` that are known to be on the new line `to`.
struct Pinned<'a> {
    from: usize,
    to: usize,
    odds: Vec<Odd<'a>>,
}

impl<'a> Change<'a> {
    pub fn new(charset: Charset, old: Vec<(&'a str, Line<'a>)>, new: Vec<&'a str>) -> Self {
        let (origins, mut hunks) = origins::trace(old.iter().map(|old| old.0), &new);
        let removed = hunks.iter().flat_map(|hunk| &hunk.removed).copied().collect();
        let (odds, old_odds) = Default::default();
        let mut change = Self { charset, old, new, origins, removed, odds, old_odds };
        let odd_characters = change.find_odds();
        let mut pinned = Vec::new();
        if !odd_characters.is_empty() {
            pinned.extend(hunks.iter().filter_map(|hunk| change.pin_ends(hunk)).flatten());
            change.pair_odd_lines(&odd_characters, &mut hunks);
        }
        hunks.iter().for_each(|hunk| change.pair_rest(hunk));
        if !odd_characters.is_empty() {
            pinned.into_iter().for_each(|pinned| change.place(pinned));
            hunks.iter().for_each(|hunk| change.hand_out_spares(hunk));
        }
        change
    }

    /// The old line that the new one at `index` is, or is a change of.
    pub fn source(&self, index: usize) -> Option<Line<'a>> {
        self.origins[index].old_index().map(|old| self.old[old].1)
    }

    /// The encoding of a line that was `source`, or that is new.
    pub fn encoding_after(&self, source: Option<Line<'_>>) -> Encoding {
        source.map_or(self.charset.encoding, |line| self.charset.encoding_of(line.content))
    }

    /// Returns the characters that some removed line stores oddly. All their other occurrences
    /// are followed too, or one of those could be given the odd bytes.
    fn find_odds(&mut self) -> HashSet<char> {
        let find = |index: usize, also: &HashSet<char>| {
            let (text, line) = self.old[index];
            (index, odd_bytes::find(text, line.content, self.encoding_after(Some(line)), also))
        };
        let none = HashSet::default();
        let odds = self.removed.iter().flat_map(|&index| find(index, &none).1);
        let characters: HashSet<char> = odds.filter_map(|odd| odd.text.chars().next()).collect();
        if !characters.is_empty() {
            let all = self.removed.iter().map(|&index| find(index, &characters));
            self.old_odds = all.filter(|(_, odds)| !odds.is_empty()).collect();
        }
        characters
    }

    /// Where an edit splits or joins lines, what stands before it and after it is unchanged, though
    /// no one line holds both. None if a single line explains as much.
    fn pin_ends(&mut self, hunk: &Hunk) -> Option<[Pinned<'a>; 2]> {
        let first = (*hunk.removed.first()?, *hunk.added.first()?);
        let last = (*hunk.removed.last()?, *hunk.added.last()?);
        let bytes =
            |(from, to): (usize, usize)| (self.old[from].0.as_bytes(), self.new[to].as_bytes());
        let [in_first, in_last] = [first, last].map(bytes).map(|(old, new)| common_ends(old, new));
        let (prefix, (old, new)) = (in_first.0, bytes(last));
        let room = |line: &[u8], is_first: bool| line.len() - if is_first { prefix } else { 0 };
        let room = room(old, first.0 == last.0).min(room(new, first.1 == last.1));
        let backwards = old.iter().rev().zip(new.iter().rev()).take(room);
        let suffix = backwards.take_while(|(a, b)| a == b).count();
        if prefix + suffix <= (in_first.0 + in_first.1).max(in_last.0 + in_last.1) {
            return None;
        }
        let mut take = |(from, to): (usize, usize), is_within: &dyn Fn(&Odd<'a>) -> bool| {
            let odds = self.old_odds.get_mut(&from).into_iter();
            let odds = odds.flat_map(|odds| odds.extract_if(.., |odd| is_within(odd))).collect();
            Pinned { from, to, odds }
        };
        let before = take(first, &|odd| odd.at + odd.text.len() <= prefix);
        let mut after = take(last, &|odd| odd.at >= old.len() - suffix);
        after.odds.iter_mut().for_each(|odd| odd.at = new.len() - (old.len() - odd.at));
        Some([before, after])
    }

    fn place(&mut self, Pinned { from, to, mut odds }: Pinned<'a>) {
        if !odds.is_empty()
            && self.encoding_after(Some(self.old[from].1)) == self.encoding_after(self.source(to))
        {
            odds.extend(self.odds.remove(&to).unwrap_or_default());
            odds.sort_by_key(|odd| odd.at);
            odds.dedup_by_key(|odd| odd.at);
            self.odds.insert(to, odds);
        }
    }

    /// A line with odd bytes is looked for everywhere, since it may have moved as well as changed.
    fn pair_odd_lines(&mut self, characters: &HashSet<char>, hunks: &mut [Hunk]) {
        let old: Vec<usize> =
            self.removed.iter().copied().filter(|i| self.old_odds.contains_key(i)).collect();
        let has_odd = |&index: &usize| {
            self.origins[index] == Origin::New
                && self.new[index].chars().any(|c| characters.contains(&c))
        };
        let new: Vec<usize> = (0..self.new.len()).filter(has_odd).collect();
        let (old_texts, new_texts) = self.texts(&old, &new);
        let mut paired = HashSet::default();
        for (from, to) in origins::pair_anywhere(&old_texts, &new_texts) {
            self.inherit(old[from], new[to]);
            paired.insert(old[from]);
        }
        for hunk in hunks {
            hunk.paired_early =
                hunk.removed.iter().copied().filter(|index| paired.contains(index)).collect();
        }
    }

    fn pair_rest(&mut self, hunk: &Hunk) {
        let is_left = |index: &usize| hunk.paired_early.binary_search(index).is_err();
        let old: Vec<usize> = hunk.removed.iter().copied().filter(is_left).collect();
        let new: Vec<usize> =
            hunk.added.iter().copied().filter(|&i| self.origins[i] == Origin::New).collect();
        let (Some(&first), Some(&last)) = (new.first(), new.last()) else { return };
        // The usual case, where no choice of pairs could change a byte.
        let as_new =
            first.checked_sub(1).and_then(|before| self.source(before)).map(|line| line.ending);
        let is_like_new = |index: &usize| {
            let line = self.old[*index].1;
            Some(line.ending) == as_new
                && self.encoding_after(Some(line)) == self.charset.encoding
                && !self.old_odds.contains_key(index)
        };
        if last - first + 1 == new.len() && old.iter().all(is_like_new) {
            return;
        }
        let (old_texts, new_texts) = self.texts(&old, &new);
        for (from, to) in origins::pair_in_order(&old_texts, &new_texts) {
            self.inherit(old[from], new[to]);
        }
    }

    fn texts(&self, old: &[usize], new: &[usize]) -> (Vec<&'a str>, Vec<&'a str>) {
        (old.iter().map(|&i| self.old[i].0).collect(), new.iter().map(|&i| self.new[i]).collect())
    }

    fn inherit(&mut self, from: usize, to: usize) {
        self.origins[to] = Origin::Changed(from as u32);
        if let Some(odds) = self.old_odds.get_mut(&from) {
            let (kept, left) =
                odd_bytes::follow(std::mem::take(odds), self.old[from].0, self.new[to]);
            self.odds.insert(to, kept);
            *odds = left;
        }
    }

    /// For lines that were split or joined.
    fn hand_out_spares(&mut self, hunk: &Hunk) {
        let mut spare = Spare::default();
        for &index in &hunk.removed {
            let left = self.old_odds.remove(&index).unwrap_or_default();
            spare.add(left, self.encoding_after(Some(self.old[index].1)));
        }
        for &index in hunk.added.iter().filter(|_| !spare.is_empty()).collect::<Vec<_>>() {
            let encoding = self.encoding_after(self.source(index));
            spare.hand_out(self.new[index], encoding, self.odds.entry(index).or_default());
        }
    }

    /// Encodes the new line at `index`. In a mixed file, a line that would be taken for the other
    /// encoding is stored in that one.
    pub fn encode(
        &self,
        index: usize,
        encoding: Encoding,
        stored: &mut Vec<u8>,
    ) -> Result<(), char> {
        let (text, odds) = (self.new[index], self.odds.get(&index).map_or(&[][..], Vec::as_slice));
        let start = stored.len();
        if !encoding.is_wide() && text.is_ascii() {
            stored.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        odd_bytes::encode(text, odds, encoding, stored)?;
        let read_as = self.charset.encoding_of(&stored[start..]);
        if read_as != encoding && odds.is_empty() && !text.contains(char::REPLACEMENT_CHARACTER) {
            stored.truncate(start);
            read_as.encode(text, stored)?;
        }
        Ok(())
    }
}
