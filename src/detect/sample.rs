//! A small text that stands for a file: non-ASCII stretches from all over it, each once.

/// ASCII kept on each side of a stretch: a trail byte, and enough to see the word around it.
const CONTEXT: usize = 3;
/// A line gives at least this much before the next gets its turn.
const MIN_SHARE: usize = 24;

pub struct Sample {
    /// One stretch to a line.
    pub bytes: Vec<u8>,
    pub high_bytes: usize,
    /// The share of it that is not repetition, and so counts as evidence.
    pub novelty: f32,
    /// A larger budget would add nothing.
    pub is_complete: bool,
}

impl Sample {
    /// About `budget` bytes of `lines`.
    pub fn of(lines: &[&[u8]], budget: usize) -> Self {
        let mut bytes = Vec::with_capacity(budget * 2);
        let mut taken = Vec::new();
        let share = (budget / lines.len().max(1)).max(MIN_SHARE);
        let mut is_complete = true;
        for mut rest in spread_order(lines.len()).map(|index| lines[index]) {
            let full = bytes.len() + share;
            while bytes.len() < full
                && let Some(stretch) = next_stretch(&mut rest, share)
            {
                // A repeated word is no new evidence.
                let core = core_of(stretch);
                if !taken.contains(&core) {
                    taken.push(core);
                    bytes.extend_from_slice(stretch);
                    bytes.push(b'\n');
                }
                // A stretch that was cut short may have ended inside a character.
                if rest.first().is_some_and(|byte| !byte.is_ascii()) {
                    break;
                }
            }
            is_complete &= rest.is_ascii();
            if bytes.len() >= budget {
                is_complete = false;
                break;
            }
        }
        let high_bytes = bytes.iter().filter(|byte| !byte.is_ascii()).count();
        let novelty = (count_novel(&bytes) as f32 / high_bytes.max(1) as f32).max(0.25);
        Self { bytes, high_bytes, novelty, is_complete }
    }
}

/// About how many non-ASCII bytes start three bytes that have not been seen before.
fn count_novel(bytes: &[u8]) -> u32 {
    let mut seen = [0u64; 64];
    for triple in bytes.windows(3).filter(|triple| !triple[0].is_ascii()) {
        let code = u32::from_le_bytes([triple[0], triple[1], triple[2], 0]);
        let slot = code.wrapping_mul(0x9E37_79B1) >> 20;
        seen[slot as usize / 64] |= 1 << (slot % 64);
    }
    let ends_high = bytes.iter().nth_back(1).is_some_and(|byte| !byte.is_ascii());
    seen.iter().map(|word| word.count_ones()).sum::<u32>() + u32::from(ends_high)
}

/// `0..len` in an order whose every prefix is spread over the range: start, middle, quarters.
fn spread_order(len: usize) -> impl Iterator<Item = usize> {
    let slots = len.next_power_of_two();
    let reverse = move |slot: usize| slot.reverse_bits().unbounded_shr(slots.leading_zeros() + 1);
    (0..slots).map(reverse).filter(move |&index| index < len)
}

/// Past `share` bytes a stretch ends at the first ASCII byte, and in the end wherever it is.
fn next_stretch<'a>(rest: &mut &'a [u8], share: usize) -> Option<&'a [u8]> {
    let first = rest.iter().position(|byte| !byte.is_ascii())?;
    // Whole characters, whether they take two bytes or three.
    let longest = (share * 2).next_multiple_of(6);
    let mut ascii_run = 0;
    let len = rest[first..].iter().take(longest).enumerate().position(|(index, &byte)| {
        ascii_run = if byte.is_ascii() { ascii_run + 1 } else { 0 };
        ascii_run > CONTEXT || (index >= share && byte < b'0')
    });
    let end = len.map_or(rest.len().min(first + longest), |len| first + len);
    Some(&rest.split_off(..end)?[first.saturating_sub(CONTEXT)..])
}

/// From the first non-ASCII byte to the byte after the last, with a letter that comes before.
fn core_of(stretch: &[u8]) -> &[u8] {
    let is_high = |byte: &u8| !byte.is_ascii();
    let first = stretch.iter().position(is_high).unwrap_or(0);
    let last = stretch.iter().rposition(is_high).unwrap_or(0);
    let letters = stretch[..first].iter().rev().take_while(|b| b.is_ascii_alphabetic()).count();
    &stretch[first - letters..stretch.len().min(last + 2)]
}
