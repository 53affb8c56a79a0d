//! GB18030 is GBK plus four-byte codes, and a file is only given that name if it holds one.

use crate::text::Encoding;

pub fn widen_if_needed(encoding: Encoding, bytes: &[u8]) -> Encoding {
    let is_wider = encoding == Encoding::GBK && may_hold_code(bytes) && holds_code(bytes);
    if is_wider { Encoding::GB18030 } else { encoding }
}

/// The two read alike, so they count as one while readings are weighed.
pub fn narrow(encoding: Encoding) -> Encoding {
    if encoding == Encoding::GB18030 { Encoding::GBK } else { encoding }
}

/// Only the first bytes of assigned planes count: the others come from a cut character that
/// happens to stand before a digit.
#[inline]
fn starts_code(first: u8, second: u8) -> bool {
    matches!(first, 0x81..=0x9A) & second.is_ascii_digit()
}

/// Ignores character boundaries and never stops early, so that it compiles to vector instructions.
fn may_hold_code(bytes: &[u8]) -> bool {
    let seconds = bytes.get(1..).unwrap_or_default();
    bytes.iter().zip(seconds).fold(false, |found, (&a, &b)| found | starts_code(a, b))
}

fn holds_code(mut bytes: &[u8]) -> bool {
    loop {
        bytes = match bytes {
            [first, second, 0x81..=0xFE, b'0'..=b'9', ..] if starts_code(*first, *second) => {
                return true;
            }
            [0x81..=0xFE, 0x40..=0xFE, rest @ ..] | [_, rest @ ..] => rest,
            [] => return false,
        }
    }
}
