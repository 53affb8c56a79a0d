//! One pass over a file's non-ASCII lines, keeping an even spread of them.

use memchr::{memchr, memrchr};

const MAX_KEPT: usize = 256;
/// Longer lines are kept in pieces, so that the spread reaches all along them.
const PIECE_LEN: usize = 256;

pub struct Survey<'a> {
    /// From the lines that are valid UTF-8.
    pub utf8: Vec<&'a [u8]>,
    pub other: Vec<&'a [u8]>,
}

impl<'a> Survey<'a> {
    pub fn of(body: &'a [u8]) -> Self {
        let (mut utf8, mut other) = (Spread::default(), Spread::default());
        for (line, first_high) in lines_with_offsets(body) {
            let is_utf8 = std::str::from_utf8(&line[first_high..]).is_ok();
            let spread = if is_utf8 { &mut utf8 } else { &mut other };
            if line.len() <= PIECE_LEN {
                spread.offer(line);
            } else {
                pieces(line).filter(|piece| !piece.is_ascii()).for_each(|p| spread.offer(p));
            }
        }
        Self { utf8: utf8.kept, other: other.kept }
    }
}

/// The lines that are not ASCII, without their endings.
pub fn non_ascii_lines(body: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines_with_offsets(body).map(|(line, _)| line)
}

/// Each comes with the offset of its first non-ASCII byte.
fn lines_with_offsets(mut rest: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    let terminator = if memchr(b'\n', rest).is_some() { b'\n' } else { b'\r' };
    std::iter::from_fn(move || {
        let high = encoding_rs::Encoding::ascii_valid_up_to(rest);
        rest.get(high)?;
        let start = memrchr(terminator, &rest[..high]).map_or(0, |at| at + 1);
        let end = memchr(terminator, &rest[high..]).map_or(rest.len(), |at| high + at);
        let mut line = &rest[start..end];
        while let [content @ .., b'\r'] = line {
            line = content;
        }
        rest = &rest[end..];
        Some((line, high - start))
    })
}

/// Cuts only after a byte that ends a character in every encoding.
fn pieces(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let boundary = rest.iter().skip(PIECE_LEN).position(|&byte| byte < b'0');
        let piece = rest.split_off(..boundary.map_or(rest.len(), |at| PIECE_LEN + at + 1))?;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Every `2^thinnings`-th of the items offered, so memory is bounded however many there are.
#[derive(Default)]
struct Spread<'a> {
    kept: Vec<&'a [u8]>,
    offered: usize,
    thinnings: u32,
}

impl<'a> Spread<'a> {
    #[inline]
    fn offer(&mut self, item: &'a [u8]) {
        if self.offered.trailing_zeros() >= self.thinnings {
            if self.kept.len() == MAX_KEPT {
                self.kept = self.kept.iter().copied().step_by(2).collect();
                self.thinnings += 1;
            }
            self.kept.push(item);
        }
        self.offered += 1;
    }
}
