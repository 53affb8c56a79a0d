//! Reads one request at a time, in bounded memory.

use std::io::{self, BufRead, Read};

pub const LONGEST_LINE: usize = 64 << 20;
const END_LEN: usize = 1024;

pub enum Line {
    Whole(Vec<u8>),
    /// Only its two ends are kept.
    Oversized {
        head: Vec<u8>,
        tail: Vec<u8>,
    },
}

/// None at the end of the input.
pub fn next(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    if ends_within(input, LONGEST_LINE + 1, &mut line)? {
        return Ok((!line.is_empty()).then_some(Line::Whole(line)));
    }
    let head = line[..END_LEN].to_vec();
    let mut has_ended = false;
    loop {
        line.drain(..line.len() - END_LEN);
        if has_ended {
            return Ok(Some(Line::Oversized { head, tail: line }));
        }
        has_ended = ends_within(input, 1 << 20, &mut line)?;
    }
}

/// Appends up to `most` bytes of a line, and says whether that was all of it.
fn ends_within(input: &mut impl BufRead, most: usize, line: &mut Vec<u8>) -> io::Result<bool> {
    Ok(input.take(most as u64).read_until(b'\n', line)? < most || line.ends_with(b"\n"))
}
