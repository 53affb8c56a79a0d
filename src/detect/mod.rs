//! Bytes and hints to a charset, with a confidence and a reason. Knows nothing of files.

mod detection;
mod hints;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
pub use detection::{Detection, Reason};
pub use hints::{Census, Hints};

use crate::text::{Charset, Encoding, plausibility};

/// How the whole content of a file is to be read.
pub fn detect(bytes: &[u8], hints: &Hints) -> Detection {
    let found = |encoding, bom, reason| {
        Detection::certain(Some(Charset { encoding, bom, mixed_with: None }), reason)
    };
    let marked = [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be];
    if let Some(encoding) = marked.into_iter().find(|e| bytes.starts_with(e.bom())) {
        return found(encoding, true, Reason::Bom);
    }
    if is_binary(bytes) {
        return Detection::certain(None, Reason::Binary);
    }
    if bytes.is_ascii() {
        return found(Encoding::Ascii, false, Reason::Ascii);
    }
    if let Some(rule) = hints.rule {
        return found(rule, false, Reason::Rule);
    }
    if plausibility::reads_as_utf8(bytes, Encoding::GBK) {
        return found(Encoding::Utf8, false, Reason::Utf8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let guess = detector.guess(Some(b"cn"), Utf8Detection::Deny);
    found(Encoding::Whatwg(guess), false, Reason::Content)
}

/// Whether bytes being written into a text file are something other than text.
pub fn is_binary(bytes: &[u8]) -> bool {
    memchr::memchr(0, bytes).is_some()
}

/// Whether a file that starts with these 4096 bytes is binary, whatever follows.
pub fn starts_binary(head: &[u8]) -> bool {
    is_binary(head) && !matches!(head.first(), Some(0xEF | 0xFE | 0xFF))
}

/// The encoding that a text declares for itself.
pub fn declaration(_bytes: &[u8]) -> Option<Encoding> {
    None
}
