//! Bytes and hints to a charset, with a confidence and a reason. Knows nothing of files.
//!
//! This file settles what needs no weighing: binaries, UTF-16 and UTF-32, ASCII and rules. The
//! rest is UTF-8, a legacy encoding or a mix, and goes to `narrow`.

mod binary;
mod declaration;
mod detection;
mod gb18030;
mod hints;
mod narrow;
mod ranking;
mod sample;
mod survey;
mod verdict;
mod wide;

pub use binary::{is_binary, may_be_data, starts_binary};
pub use declaration::declaration;
pub use detection::{Detection, Reason};
pub use hints::{Census, Hints};

use self::binary::Tally;
use crate::text::{Charset, Encoding};

/// How much of a file [`starts_binary`] and [`declaration()`] look at. Declarations come early,
/// though a licence or a long `<head>` may come first.
pub const HEAD_LEN: usize = 4096;

/// How the whole content of a file is to be read.
pub fn detect(bytes: &[u8], hints: &Hints) -> Detection {
    let text = |encoding, bom, reason| {
        Detection::certain(Some(Charset { encoding, bom, mixed_with: None }), reason)
    };
    let not_text = Detection::certain(None, Reason::Binary);
    if bytes.get(..HEAD_LEN).is_some_and(starts_binary) {
        return not_text;
    }
    if let Some(encoding) = wide::marked(bytes) {
        return text(encoding, true, Reason::Bom);
    }
    let tally = Tally::of(bytes);
    let is_binary = binary::is_stored_binary(bytes, &tally);
    if let Some((encoding, reason)) = wide::unmarked(bytes, is_binary, hints) {
        return text(encoding, false, reason);
    }
    if is_binary {
        return not_text;
    }
    if tally.is_ascii {
        return text(Encoding::Ascii, false, Reason::Ascii);
    }
    // One byte on its own could be anything.
    if bytes.len() == 1 && hints.rule.is_none() {
        return not_text;
    }
    let has_gb18030_bom = bytes.starts_with(Encoding::GB18030_BOM);
    // A rule that no such bytes can meet says nothing of how to read them.
    match hints.rule.filter(|&rule| rule != Encoding::Ascii && !rule.is_wide()) {
        Some(rule) => {
            let encoding = gb18030::widen_if_needed(rule, bytes);
            let bom = bytes.starts_with(encoding.bom())
                || (has_gb18030_bom && encoding == Encoding::GB18030);
            text(encoding, bom, Reason::Rule)
        }
        None if has_gb18030_bom => text(Encoding::GB18030, true, Reason::Bom),
        None => narrow::detect(bytes, hints),
    }
}

#[cfg(test)]
mod tests;
