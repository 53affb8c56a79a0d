//! Which of two readings of a line is more like text.

use super::Encoding;

/// Whether the author of `line`, which is not ASCII, meant UTF-8 rather than `legacy`.
pub fn reads_as_utf8(line: &[u8], legacy: Encoding) -> bool {
    std::str::from_utf8(line).is_ok_and(|text| {
        text.chars().all(|c| c <= '\u{FF}' || c >= '\u{800}')
            || legacy.decode_strictly(line).is_none()
    })
}
