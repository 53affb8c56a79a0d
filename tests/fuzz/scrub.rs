//! Scrubbing gives valid UTF-8, the same however the input arrives, and nothing more to scrub.
#![no_main]

use std::io::Read;

use utf8fs::text::{Encoding, ScrubOptions, scrub, scrub_stream};

libfuzzer_sys::fuzz_target!(|input: (bool, u8, u16, &[u8])| {
    let (json, choice, cut, bytes) = input;
    let encodings =
        [None, Some(Encoding::GBK), Some(Encoding::SHIFT_JIS), Some(Encoding::WINDOWS_1252)];
    let legacy = || encodings[usize::from(choice) % encodings.len()];
    let options = ScrubOptions { json, ..ScrubOptions::default() };
    let (scrubbed, _) = scrub(bytes, &options, legacy);
    assert!(std::str::from_utf8(&scrubbed).is_ok());
    assert_eq!(scrub(&scrubbed, &options, legacy).0, scrubbed);

    let (start, rest) = bytes.split_at(usize::from(cut) % (bytes.len() + 1));
    let mut streamed = Vec::new();
    scrub_stream(start.chain(rest), &mut streamed, &options, legacy).unwrap();
    assert_eq!(streamed, scrubbed);
});
