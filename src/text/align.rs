//! What two sequences have in common, in time linear in their length.

use imara_diff::{Algorithm, Diff, Token};

/// Myers' cost grows faster than its input, so long inputs are compared a window at a time.
const WINDOW: usize = 16 * 1024;

/// For each of `new`, the index of the element of `old` that it is unchanged from.
///
/// Every token is below `token_count`.
pub(super) fn align(old: &[Token], new: &[Token], token_count: u32) -> Vec<Option<u32>> {
    let mut origins = vec![None; new.len()];
    let mut diff = Diff::default();
    let (mut old_start, mut new_start) = (0, 0);
    while old_start < old.len() && new_start < new.len() {
        let before = &old[old_start..old.len().min(old_start + WINDOW)];
        let after = &new[new_start..new.len().min(new_start + WINDOW)];
        diff.compute_with(Algorithm::Myers, before, after, token_count);
        let kept_before = (0..before.len()).filter(|&i| !diff.is_removed(i as u32));
        let kept_after = (0..after.len()).filter(|&i| !diff.is_added(i as u32));
        let mut consumed = (0, 0);
        for (from, to) in kept_before.zip(kept_after) {
            origins[new_start + to] = Some((old_start + from) as u32);
            consumed = (from + 1, to + 1);
        }
        // What follows the last match may match in the next window, if this one got far enough.
        if consumed.0 + consumed.1 < WINDOW / 2 {
            consumed = (before.len(), after.len());
        }
        old_start += consumed.0;
        new_start += consumed.1;
    }
    origins
}

/// The lengths of the longest common start and, in what is left, of the longest common end.
pub(super) fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    // Whole blocks first, which compare at the speed of memcmp.
    const BLOCK: usize = 256;
    let equal_blocks = |(a, b): &(&[u8], &[u8])| a == b;
    let equal_bytes = |(a, b): &(&u8, &u8)| a == b;

    let blocks = old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK));
    let mut prefix = blocks.take_while(equal_blocks).count() * BLOCK;
    prefix += old[prefix..].iter().zip(&new[prefix..]).take_while(equal_bytes).count();

    let (old, new) = (&old[prefix..], &new[prefix..]);
    let blocks = old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK));
    let mut suffix = blocks.take_while(equal_blocks).count() * BLOCK;
    let (old, new) = (&old[..old.len() - suffix], &new[..new.len() - suffix]);
    suffix += old.iter().rev().zip(new.iter().rev()).take_while(equal_bytes).count();
    (prefix, suffix)
}
