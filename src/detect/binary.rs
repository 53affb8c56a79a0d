//! Text or not.

use super::HEAD_LEN;
use super::ranking::Ranking;
use super::survey::Survey;
use super::wide;

/// A stored text may hold this many NULs besides its padding, as a crashed editor or a careless
/// generator leaves them, if it has this many bytes for each.
const MAX_STRAY_NULS: usize = 4;
const BYTES_PER_STRAY_NUL: usize = 512;

/// Formats that can pass for text, but hold byte offsets that translation would break.
const SIGNATURES: [&[u8]; 2] = [b"%PDF-", b"!<arch>\n"];

/// What one quick pass tells.
pub struct Tally {
    pub is_ascii: bool,
    /// NULs and the other controls that text has no use for.
    pub controls: usize,
}

impl Tally {
    pub fn of(bytes: &[u8]) -> Self {
        let (mut all_bits, mut controls) = (0, 0);
        // Byte-sized sums over short blocks compile to vector instructions.
        for block in bytes.chunks(224) {
            let (bits, count) = block.iter().fold((0, 0u8), |(bits, count), &byte| {
                (bits | byte, count.wrapping_add(u8::from(is_odd_control(byte))))
            });
            all_bits |= bits;
            controls += usize::from(count);
        }
        Self { is_ascii: all_bits.is_ascii(), controls }
    }
}

/// Leaves out white space, DOS's end of file and the escape of coloured text.
#[inline]
pub fn is_odd_control(byte: u8) -> bool {
    (byte < 0x20) & !matches!(byte, b'\t'..=b'\r') & !matches!(byte, 0x1A | 0x1B)
}

/// Whether bytes being written into a text file are something other than 8-bit text.
///
/// Any NUL counts, though [`detect`](super::detect) lets a stored text have a few.
pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some()
        || has_signature(bytes)
        || is_noise(bytes, Tally::of(bytes).controls)
}

/// Whether a few bytes are neither UTF-8 nor lines with no control but white space.
pub fn may_be_data(bytes: &[u8]) -> bool {
    let has_lines = bytes.ends_with(b"\n") || memchr::memmem::find(bytes, b"\r\n").is_some();
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    (!has_lines || bytes.iter().any(is_control)) && simdutf8::basic::from_utf8(bytes).is_err()
}

/// Whether a file that starts with these [`HEAD_LEN`] bytes is binary, whatever follows.
pub fn starts_binary(head: &[u8]) -> bool {
    let Some(head) = head.get(..HEAD_LEN) else { return false };
    if has_signature(head) {
        return true;
    }
    let content = without_padding(head);
    let is_not_narrow =
        count_nuls(content) > MAX_STRAY_NULS || is_noise(content, Tally::of(content).controls);
    content.is_empty() || (is_not_narrow && !wide::could_start_text(head))
}

/// Whether a whole file, which is not UTF-16 or UTF-32, is binary.
pub fn is_stored_binary(bytes: &[u8], tally: &Tally) -> bool {
    if tally.controls == 0 || has_signature(bytes) {
        return has_signature(bytes);
    }
    let content = without_padding(bytes);
    let padding = bytes.len() - content.len();
    let controls = tally.controls - padding;
    // Records are padded too, but they have no lines or hold other controls.
    let is_record = padding > 0 && (controls > MAX_STRAY_NULS || !content.contains(&b'\n'));
    let strays = count_nuls(content);
    is_record
        || strays > MAX_STRAY_NULS.min(content.len() / BYTES_PER_STRAY_NUL)
        || (strays + padding > 0 && !has_readable_text(content))
        || is_noise(content, controls)
}

pub fn without_padding(bytes: &[u8]) -> &[u8] {
    let mut content = bytes;
    while let Some(shorter) = content.strip_suffix(&[0; 32]) {
        content = shorter;
    }
    &content[..content.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn has_signature(bytes: &[u8]) -> bool {
    SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
}

/// Stops counting once there are too many.
fn count_nuls(bytes: &[u8]) -> usize {
    memchr::memchr_iter(0, bytes).take(MAX_STRAY_NULS + 1).count()
}

/// A tenth of random bytes are controls, of every kind. Text that has many uses one or two kinds,
/// as separators.
fn is_noise(bytes: &[u8], controls: usize) -> bool {
    if controls < 2 || controls * 40 < bytes.len() {
        return false;
    }
    let present = bytes.iter().filter(|&&byte| is_odd_control(byte));
    let kinds = present.fold(0u32, |kinds, byte| kinds | 1 << byte).count_ones();
    kinds >= 10 || (controls > 8 && controls * 2 > bytes.len()) || !has_readable_text(bytes)
}

fn has_readable_text(bytes: &[u8]) -> bool {
    simdutf8::basic::from_utf8(bytes).is_ok()
        || Ranking::of(&Survey::of(bytes).other, &[]).is_readable()
}
