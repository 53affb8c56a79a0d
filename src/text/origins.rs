//! Which old line each new line comes from.

use imara_diff::InternedInput;

use super::align::{align, common_ends};

/// Above this many pairs, lines are not each compared with every other.
const MOST_PAIRS: usize = 64 * 1024;
/// How many lines of each side are then compared at a time.
const WINDOW: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The same text, in place or moved.
    Kept(u32),
    Changed(u32),
    New,
}

impl Origin {
    pub fn old_index(self) -> Option<usize> {
        match self {
            Self::Kept(index) | Self::Changed(index) => Some(index as usize),
            Self::New => None,
        }
    }
}

/// The indexes of lines that were replaced, and of those that replace them.
pub(super) struct Hunk {
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
    /// Those of `removed` that have found their new line already, perhaps in another hunk.
    pub paired_early: Vec<usize>,
}

/// Marks the kept lines, and groups the others.
pub(super) fn trace<'a>(
    old: impl Iterator<Item = &'a str>,
    new: &[&'a str],
) -> (Vec<Origin>, Vec<Hunk>) {
    let mut input = InternedInput::default();
    input.update_before(old);
    input.update_after(new.iter().copied());
    let in_place = align(&input.before, &input.after, input.interner.num_tokens());

    let mut used = vec![false; input.before.len()];
    for &index in in_place.iter().flatten() {
        used[index as usize] = true;
    }
    // For each text, a linked list of the old lines that are left over, in order.
    let mut first = vec![None; input.interner.num_tokens() as usize];
    let mut next = vec![None; used.len()];
    for index in (0..used.len()).rev().filter(|&index| !used[index]) {
        next[index] = first[input.before[index].0 as usize].replace(index as u32);
    }
    let mut take_moved = |token: usize| {
        let index: u32 = first[token]?;
        first[token] = next[index as usize];
        used[index as usize] = true;
        Some(index)
    };
    let origins: Vec<Origin> = (in_place.iter().zip(&input.after))
        .map(|(kept, token)| kept.or_else(|| take_moved(token.0 as usize)))
        .map(|kept| kept.map_or(Origin::New, Origin::Kept))
        .collect();

    let anchors =
        in_place.iter().enumerate().filter_map(|(to, from)| Some(((*from)? as usize, to)));
    let mut hunks = Vec::new();
    let (mut old_start, mut new_start) = (0, 0);
    for (old_end, new_end) in anchors.chain([(used.len(), new.len())]) {
        let removed: Vec<usize> = (old_start..old_end).filter(|&index| !used[index]).collect();
        if !removed.is_empty() {
            let added = (new_start..new_end).filter(|&i| origins[i] == Origin::New).collect();
            hunks.push(Hunk { removed, added, paired_early: Vec::new() });
        }
        (old_start, new_start) = (old_end + 1, new_end + 1);
    }
    (origins, hunks)
}

/// Pairs `old` with `new` lines, in order, so that the pairs are most alike.
pub(super) fn pair_in_order(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.len() * new.len() <= MOST_PAIRS {
        return pair_exactly(old, new);
    }
    // A long change is mostly a formatter's, which leaves the same lines but for their spaces.
    let unspaced = |line: &&str| line.bytes().filter(|byte| !b" \t".contains(byte)).collect();
    let mut input = InternedInput::<Vec<u8>>::default();
    input.update_before(old.iter().map(unspaced));
    input.update_after(new.iter().map(unspaced));
    let origins = align(&input.before, &input.after, input.interner.num_tokens());
    let anchors = origins.iter().enumerate().filter_map(|(to, from)| Some(((*from)? as usize, to)));
    let (mut pairs, mut start) = (Vec::new(), (0, 0));
    for end in anchors.chain([(old.len(), new.len())]) {
        pair_by_windows(&old[..end.0], &new[..end.1], start, &mut pairs);
        pairs.extend((end.0 < old.len()).then_some(end));
        start = (end.0 + 1, end.1 + 1);
    }
    pairs
}

/// Pairs the lines from `start` on. Only a window's first half is trusted: its end forces pairs.
fn pair_by_windows(
    old: &[&str],
    new: &[&str],
    mut start: (usize, usize),
    pairs: &mut Vec<(usize, usize)>,
) {
    while start.0 < old.len() && start.1 < new.len() {
        let (old, new) = (&old[start.0..], &new[start.1..]);
        let is_last = old.len().min(new.len()) <= WINDOW;
        let len = if is_last { WINDOW * WINDOW } else { WINDOW };
        let mut found = pair_exactly(&old[..old.len().min(len)], &new[..new.len().min(len)]);
        found.truncate(if is_last { WINDOW } else { WINDOW / 2 });
        pairs.extend(found.iter().map(|&(from, to)| (start.0 + from, start.1 + to)));
        start = match pairs.last() {
            Some(&(from, to)) if !is_last => (from + 1, to + 1),
            _ => return,
        };
    }
}

fn pair_exactly(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let width = new.len() + 1;
    let mut best = vec![0; (old.len() + 1) * width];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            let paired = likeness(old[i], new[j]) + best[(i + 1) * width + j + 1];
            best[i * width + j] =
                paired.max(best[(i + 1) * width + j]).max(best[i * width + j + 1]);
        }
    }
    let (mut i, mut j, mut pairs) = (0, 0, Vec::new());
    while i < old.len() && j < new.len() {
        if best[i * width + j] == likeness(old[i], new[j]) + best[(i + 1) * width + j + 1] {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if best[i * width + j] == best[(i + 1) * width + j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    pairs
}

/// Pairs the lines that are mostly alike, in any order, the likest first.
pub(super) fn pair_anywhere(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    if old.len() * new.len() > MOST_PAIRS {
        return Vec::new();
    }
    let mut ranked = Vec::new();
    for (i, j) in (0..old.len()).flat_map(|i| (0..new.len()).map(move |j| (i, j))) {
        let (common, shorter) =
            (likeness(old[i], new[j]), old[i].trim_ascii().len().min(new[j].trim_ascii().len()));
        if common * 2 > shorter + 2 {
            ranked.push((std::cmp::Reverse(common), i, j));
        }
    }
    ranked.sort_unstable();
    let (mut old_taken, mut new_taken) = (vec![false; old.len()], vec![false; new.len()]);
    let mut pairs: Vec<(usize, usize)> = ranked.into_iter().map(|(_, i, j)| (i, j)).collect();
    pairs.retain(|&(i, j)| {
        let is_free = !old_taken[i] && !new_taken[j];
        (old_taken[i], new_taken[j]) = (old_taken[i] || is_free, new_taken[j] || is_free);
        is_free
    });
    pairs
}

fn likeness(old: &str, new: &str) -> usize {
    let (prefix, suffix) = common_ends(old.trim_ascii().as_bytes(), new.trim_ascii().as_bytes());
    1 + prefix + suffix
}
