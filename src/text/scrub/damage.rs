//! Reads bytes as UTF-8 that may be damaged.

pub(super) enum Piece<'a> {
    Valid(&'a str),
    /// Both halves of a surrogate pair, each encoded by itself, as Java and MySQL write them.
    Pair(char),
    Surrogate,
    Broken,
}

/// Each piece of `bytes`, and the offset of its end.
pub(super) fn pieces(bytes: &[u8]) -> impl Iterator<Item = (Piece<'_>, usize)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (piece, len) = first_piece(&bytes[end..])?;
        end += len;
        Some((piece, end))
    })
}

fn first_piece(bytes: &[u8]) -> Option<(Piece<'_>, usize)> {
    let chunk = bytes.utf8_chunks().next()?;
    if !chunk.valid().is_empty() {
        return Some((Piece::Valid(chunk.valid()), chunk.valid().len()));
    }
    let Some(first) = encoded_surrogate(bytes) else {
        return Some((Piece::Broken, chunk.invalid().len()));
    };
    let pair = encoded_surrogate(&bytes[3..])
        .and_then(|second| char::decode_utf16([first, second]).next()?.ok());
    Some(pair.map_or((Piece::Surrogate, 3), |character| (Piece::Pair(character), 6)))
}

fn encoded_surrogate(bytes: &[u8]) -> Option<u16> {
    let [0xED, middle @ 0xA0..=0xBF, last @ 0x80..=0xBF, ..] = *bytes else { return None };
    Some(0xD000 | u16::from(middle & 0x3F) << 6 | u16::from(last & 0x3F))
}

/// How much speaks for and against some bytes being UTF-8.
#[derive(Default)]
pub(super) struct Damage {
    /// The continuation bytes of whole characters, which other encodings produce only by chance.
    pub support: usize,
    pub broken: usize,
    /// The broken sequences that are the start of a character, just before `"` or `\`.
    pub cut_in_json: usize,
}

impl Damage {
    pub fn of(bytes: &[u8]) -> Self {
        let (mut damage, mut start) = (Self::default(), 0);
        for (piece, end) in pieces(bytes) {
            match piece {
                Piece::Valid(text) => damage.support += text.len() - text.chars().count(),
                Piece::Pair(_) | Piece::Surrogate => {}
                Piece::Broken => {
                    let is_cut = matches!(bytes[start], 0xC2..=0xF4)
                        && matches!(bytes.get(end), Some(b'"' | b'\\'));
                    damage.broken += 1;
                    damage.cut_in_json += usize::from(is_cut);
                }
            }
            start = end;
        }
        damage
    }
}
