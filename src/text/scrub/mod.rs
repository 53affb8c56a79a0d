//! Turns any stream of bytes into valid UTF-8, in constant memory.
//!
//! The output does not depend on how the input is cut into chunks, and a stream of valid UTF-8
//! passes unchanged, so scrubbing twice gives the same as scrubbing once.

mod damage;
mod escapes;
mod mixture;
mod stretches;

use std::io::{self, Read, Write};

use self::escapes::Escapes;
use self::stretches::Stretches;
use super::Encoding;

#[derive(Clone, Debug)]
pub struct ScrubOptions {
    /// Stands in for each lone surrogate and each broken sequence.
    pub replacement: String,
    /// The text is JSON: mend unpaired surrogate escapes too.
    pub json: bool,
}

impl Default for ScrubOptions {
    fn default() -> Self {
        Self { replacement: char::REPLACEMENT_CHARACTER.into(), json: false }
    }
}

/// What was changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScrubCounts {
    pub legacy_lines: u64,
    /// Encoded as if they were characters, or escaped in JSON.
    pub surrogates: u64,
    pub broken_sequences: u64,
}

impl ScrubCounts {
    pub fn is_clean(self) -> bool {
        self == Self::default()
    }
}

/// Scrubs all of `reader`, flushing `writer` after each read.
///
/// `legacy` names the encoding of lines that are not UTF-8. It is called when the first turns up.
pub fn scrub_stream(
    mut reader: impl Read,
    mut writer: impl Write,
    options: &ScrubOptions,
    legacy: impl FnOnce() -> Option<Encoding>,
) -> io::Result<ScrubCounts> {
    let replacement = match options.json {
        true => escapes::quote(&options.replacement),
        false => options.replacement.clone(),
    };
    let mut stretches = Stretches::new(&replacement, options.json, legacy);
    let mut escapes = options.json.then(|| Escapes::new(&replacement));
    let (mut chunk, mut text, mut mended) = (vec![0; 64 * 1024], String::new(), String::new());
    loop {
        let len = match reader.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            len => len?,
        };
        let is_last = len == 0;
        text.clear();
        stretches.push(&chunk[..len], is_last, &mut text);
        if let Some(escapes) = &mut escapes {
            mended.clear();
            escapes.push(&text, is_last, &mut mended);
        }
        writer.write_all(if options.json { &mended } else { &text }.as_bytes())?;
        writer.flush()?;
        if is_last {
            let mut counts = stretches.counts();
            counts.surrogates += escapes.map_or(0, |escapes| escapes.mended());
            return Ok(counts);
        }
    }
}

/// [`scrub_stream`] for bytes that are all at hand.
pub fn scrub(
    bytes: &[u8],
    options: &ScrubOptions,
    legacy: impl FnOnce() -> Option<Encoding>,
) -> (Vec<u8>, ScrubCounts) {
    let mut scrubbed = Vec::with_capacity(bytes.len());
    let counts = scrub_stream(bytes, &mut scrubbed, options, legacy);
    (scrubbed, counts.expect("reading a slice and writing to a vector cannot fail"))
}
