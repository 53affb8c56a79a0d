//! UTF-16 and UTF-32.

use super::binary;
use super::{Hints, Reason};
use crate::text::Encoding;
use crate::text::plausibility::{self, Bits};

/// UTF-32 comes first, since its little-endian BOM starts with UTF-16's.
const WIDE: [Encoding; 4] =
    [Encoding::Utf32Le, Encoding::Utf32Be, Encoding::Utf16Le, Encoding::Utf16Be];

/// Chinese, the dearest script, averages ten bits a character. Misread bytes average seventeen.
const MAX_COST_PER_CHARACTER: Bits = 12.5;
const MAX_CONTROLS: usize = 4;
const WINDOWS: usize = 8;
const WINDOW_LEN: usize = 256;

/// The encoding that a BOM names, unless what follows is not text.
pub fn marked(bytes: &[u8]) -> Option<Encoding> {
    WIDE.into_iter().find(|&e| bytes.starts_with(e.bom()) && has_few_odd_units(bytes, e))
}

pub fn unmarked(
    bytes: &[u8],
    is_binary_as_narrow: bool,
    hints: &Hints,
) -> Option<(Encoding, Reason)> {
    let reads_as = |encoding| cost_as_text(bytes, encoding).is_some();
    if let Some(rule) = hints.rule.filter(|rule| rule.is_wide()) {
        let may_be_ascii = !is_binary_as_narrow && bytes.is_ascii();
        let fits = if may_be_ascii { reads_as(rule) } else { has_few_odd_units(bytes, rule) };
        if fits {
            return Some((rule, Reason::Rule));
        }
    }
    // Every space and line ending holds a NUL, so as 8-bit text it would be binary.
    if !is_binary_as_narrow {
        return None;
    }
    if let Some(&declared) = hints.declared.iter().find(|&&e| e.is_wide() && reads_as(e)) {
        return Some((declared, Reason::Declared));
    }
    let worded = WIDE.into_iter().filter(|&encoding| has_words(bytes, encoding));
    let readings = worded.filter_map(|e| Some((e, cost_as_text(bytes, e)?)));
    let (encoding, _) = readings.min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some((encoding, Reason::WideText))
}

pub fn could_start_text(head: &[u8]) -> bool {
    WIDE.into_iter().any(|encoding| has_few_odd_units(head, encoding))
}

fn units(bytes: &[u8], encoding: Encoding) -> impl Iterator<Item = u32> {
    let width = encoding.lf().len();
    let len = binary::without_padding(bytes).len().next_multiple_of(width).min(bytes.len());
    bytes[..len].chunks_exact(width).map(move |unit| match (encoding, unit) {
        (Encoding::Utf16Le, &[low, high]) | (_, &[high, low]) => {
            u16::from_le_bytes([low, high]).into()
        }
        (Encoding::Utf32Le, &[a, b, c, d]) | (_, &[d, c, b, a]) => u32::from_le_bytes([a, b, c, d]),
        _ => 0,
    })
}

/// Controls, private use and unpaired surrogates make up an eighth of random units, and more of
/// most binaries.
fn has_few_odd_units(bytes: &[u8], encoding: Encoding) -> bool {
    let width = encoding.lf().len();
    let allowed = bytes.len() / width / 20 + if width == 2 { 2 } else { 0 };
    let mut previous = 0;
    let mut odd = units(bytes, encoding).filter(|&unit| {
        let follows_high = matches!(std::mem::replace(&mut previous, unit), 0xD800..=0xDBFF);
        match unit {
            0xDC00..=0xDFFF => !follows_high,
            0..0x20 => binary::is_odd_control(unit as u8),
            0xE000..=0xF8FF | 0xFFFE | 0xFFFF | 0x11_0000.. => true,
            _ => follows_high,
        }
    });
    odd.nth(allowed).is_none()
}

/// The cost per byte of windows spread over the file, if that is low enough for text.
fn cost_as_text(bytes: &[u8], encoding: Encoding) -> Option<Bits> {
    if !has_few_odd_units(bytes, encoding) {
        return None;
    }
    let stride = (bytes.len() / WINDOWS).max(WINDOW_LEN).next_multiple_of(4);
    let windows = bytes.chunks(stride).map(|part| &part[..part.len().min(WINDOW_LEN)]);
    let sample = windows.collect::<Vec<_>>().concat();
    let characters = (sample.len() / encoding.lf().len()) as Bits;
    let cost = plausibility::cost_up_to(&sample, encoding, characters * MAX_COST_PER_CHARACTER)?;
    (!sample.is_empty()).then(|| cost / sample.len() as Bits)
}

/// With nothing to vouch for it, text must be told from an array of small numbers.
fn has_words(bytes: &[u8], encoding: Encoding) -> bool {
    let (mut count, mut controls, mut separators, mut ascii) = (0, 0, 0, 0);
    for unit in units(bytes, encoding) {
        count += 1;
        ascii += usize::from(unit < 0x7F);
        controls += usize::from(u8::try_from(unit).is_ok_and(binary::is_odd_control));
        if controls > MAX_CONTROLS {
            return false;
        }
        separators += usize::from(matches!(unit, 0x09 | 0x0A | 0x0D | 0x20 | 0x3002 | 0xFF0C));
    }
    let has_separators = separators > 0 && ascii * 50 >= count;
    count >= 3 && controls <= count / 200 && (has_separators || ascii == count)
}
