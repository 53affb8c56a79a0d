//! One interface over every supported character encoding.

use encoding_rs::{DecoderResult, EncoderResult};
use oem_cp::code_table::{
    DECODING_TABLE_CP437, DECODING_TABLE_CP850, ENCODING_TABLE_CP437, ENCODING_TABLE_CP850,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Text that has not yet had to choose an encoding.
    Ascii,
    Utf8,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
    Cp437,
    Cp850,
    /// An ASCII-compatible legacy encoding of the WHATWG standard.
    Whatwg(&'static encoding_rs::Encoding),
}

impl Encoding {
    pub const GBK: Self = Self::Whatwg(&encoding_rs::GBK_INIT);
    pub const GB18030: Self = Self::Whatwg(&encoding_rs::GB18030_INIT);
    pub const BIG5: Self = Self::Whatwg(&encoding_rs::BIG5_INIT);
    pub const SHIFT_JIS: Self = Self::Whatwg(&encoding_rs::SHIFT_JIS_INIT);
    pub const EUC_JP: Self = Self::Whatwg(&encoding_rs::EUC_JP_INIT);
    pub const EUC_KR: Self = Self::Whatwg(&encoding_rs::EUC_KR_INIT);
    pub const WINDOWS_1251: Self = Self::Whatwg(&encoding_rs::WINDOWS_1251_INIT);
    pub const WINDOWS_1252: Self = Self::Whatwg(&encoding_rs::WINDOWS_1252_INIT);

    /// Every encoding that a label can name.
    pub const ALL: &[Self] = &[
        Self::Ascii,
        Self::Utf8,
        Self::Utf16Le,
        Self::Utf16Be,
        Self::Utf32Le,
        Self::Utf32Be,
        Self::Cp437,
        Self::Cp850,
        Self::GBK,
        Self::GB18030,
        Self::BIG5,
        Self::SHIFT_JIS,
        Self::EUC_JP,
        Self::EUC_KR,
        Self::WINDOWS_1251,
        Self::WINDOWS_1252,
        Self::Whatwg(&encoding_rs::IBM866_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_2_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_3_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_4_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_5_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_6_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_7_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_8_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_8_I_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_10_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_13_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_14_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_15_INIT),
        Self::Whatwg(&encoding_rs::ISO_8859_16_INIT),
        Self::Whatwg(&encoding_rs::KOI8_R_INIT),
        Self::Whatwg(&encoding_rs::KOI8_U_INIT),
        Self::Whatwg(&encoding_rs::MACINTOSH_INIT),
        Self::Whatwg(&encoding_rs::X_MAC_CYRILLIC_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_874_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1250_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1253_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1254_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1255_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1256_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1257_INIT),
        Self::Whatwg(&encoding_rs::WINDOWS_1258_INIT),
    ];

    /// A GB18030 file may start with this, or with [`Self::bom`].
    pub const GB18030_BOM: &[u8] = b"\x84\x31\x95\x33";

    /// Whether this is UTF-16 or UTF-32, where even ASCII takes more than a byte.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Utf16Le | Self::Utf16Be | Self::Utf32Le | Self::Utf32Be)
    }

    /// Whether this is a code page, not ASCII or a UTF.
    pub fn is_legacy(self) -> bool {
        matches!(self, Self::Cp437 | Self::Cp850 | Self::Whatwg(_))
    }

    /// Whether valid stored text is already valid UTF-8.
    pub fn is_utf8(self) -> bool {
        matches!(self, Self::Ascii | Self::Utf8)
    }

    /// A line feed as stored. Its length is that of a code unit.
    pub fn lf(self) -> &'static [u8] {
        &self.crlf()[self.crlf().len() / 2..]
    }

    pub fn cr(self) -> &'static [u8] {
        &self.crlf()[..self.crlf().len() / 2]
    }

    pub fn crlf(self) -> &'static [u8] {
        match self {
            Self::Utf16Le => b"\r\0\n\0",
            Self::Utf16Be => b"\0\r\0\n",
            Self::Utf32Le => b"\r\0\0\0\n\0\0\0",
            Self::Utf32Be => b"\0\0\0\r\0\0\0\n",
            _ => b"\r\n",
        }
    }

    /// The byte order mark. Legacy files that have one have UTF-8's, left by a careless editor.
    pub fn bom(self) -> &'static [u8] {
        match self {
            Self::Utf16Le => b"\xFF\xFE",
            Self::Utf16Be => b"\xFE\xFF",
            Self::Utf32Le => b"\xFF\xFE\0\0",
            Self::Utf32Be => b"\0\0\xFE\xFF",
            _ => b"\xEF\xBB\xBF",
        }
    }

    /// Appends `bytes` to `text`, with U+FFFD for what does not decode. Returns how many those are.
    pub fn decode(self, bytes: &[u8], text: &mut String) -> usize {
        match self {
            Self::Ascii | Self::Utf8 => decode_utf8(bytes, text),
            Self::Utf16Le => decode_utf16(bytes, u16::from_le_bytes, text),
            Self::Utf16Be => decode_utf16(bytes, u16::from_be_bytes, text),
            Self::Utf32Le => decode_utf32(bytes, u32::from_le_bytes, text),
            Self::Utf32Be => decode_utf32(bytes, u32::from_be_bytes, text),
            Self::Cp437 => decode_dos(bytes, &DECODING_TABLE_CP437, text),
            Self::Cp850 => decode_dos(bytes, &DECODING_TABLE_CP850, text),
            Self::Whatwg(encoding) => decode_whatwg(encoding, bytes, text),
        }
    }

    /// The text of `bytes`, if all of them decode.
    pub fn decode_strictly(self, bytes: &[u8]) -> Option<String> {
        let mut text = String::new();
        (self.decode(bytes, &mut text) == 0).then_some(text)
    }

    /// Whether `bytes` are valid in this legacy encoding, but for a last character that is cut.
    pub(super) fn could_start(self, bytes: &[u8]) -> bool {
        let Self::Whatwg(encoding) = self else { return true };
        let mut scratch = vec![0; bytes.len() * 3 + 16];
        let mut decoder = encoding.new_decoder_without_bom_handling();
        decoder.decode_to_utf8_without_replacement(bytes, &mut scratch, false).0
            == DecoderResult::InputEmpty
    }

    /// Appends `text` to `bytes`, up to the first character that has no code.
    ///
    /// Some encoders fold one character into another: see [`Self::holds`].
    pub fn encode(self, text: &str, bytes: &mut Vec<u8>) -> Result<(), char> {
        let code_points = text.chars().map(u32::from);
        match self {
            Self::Ascii => return encode_single_bytes(text, |_| None, bytes),
            Self::Utf8 => bytes.extend_from_slice(text.as_bytes()),
            Self::Utf16Le => bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Self::Utf16Be => bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Self::Utf32Le => bytes.extend(code_points.flat_map(u32::to_le_bytes)),
            Self::Utf32Be => bytes.extend(code_points.flat_map(u32::to_be_bytes)),
            Self::Cp437 => {
                return encode_single_bytes(text, |c| ENCODING_TABLE_CP437.get(&c).copied(), bytes);
            }
            Self::Cp850 => {
                return encode_single_bytes(text, |c| ENCODING_TABLE_CP850.get(&c).copied(), bytes);
            }
            Self::Whatwg(encoding) => return encode_whatwg(encoding, text, bytes),
        }
        Ok(())
    }

    /// Whether `character` has a code that reads back as itself.
    pub fn holds(self, character: char) -> bool {
        let (mut buffer, mut bytes) = ([0; 4], Vec::new());
        let text: &str = character.encode_utf8(&mut buffer);
        self.encode(text, &mut bytes).is_ok()
            && self.decode_strictly(&bytes).as_deref() == Some(text)
    }

    /// The length of the character, or of the undecodable sequence, that starts `bytes`.
    pub(super) fn first_sequence_len(self, bytes: &[u8]) -> usize {
        let head = &bytes[..bytes.len().min(4)];
        let len = match self {
            Self::Ascii | Self::Utf8 => head.utf8_chunks().next().map_or(0, |chunk| {
                chunk.valid().chars().next().map_or(chunk.invalid().len(), char::len_utf8)
            }),
            Self::Utf16Le | Self::Utf16Be => {
                let is_pair =
                    self.decode_strictly(head).is_some_and(|text| text.chars().count() == 1);
                if is_pair { 4 } else { 2 }
            }
            Self::Utf32Le | Self::Utf32Be => 4,
            Self::Whatwg(encoding) if !encoding.is_single_byte() => sequence_len(encoding, head),
            _ => 1,
        };
        len.min(bytes.len())
    }
}

fn sequence_len(encoding: &'static encoding_rs::Encoding, head: &[u8]) -> usize {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    for (index, byte) in head.iter().chain(b"\n").enumerate() {
        match decoder.decode_to_utf8_without_replacement(&[*byte], &mut [0; 16], false) {
            (DecoderResult::Malformed(len, _), ..) => return len.into(),
            (_, _, 0) => {}
            _ => return index + 1,
        }
    }
    head.len()
}

fn decode_utf8(bytes: &[u8], text: &mut String) -> usize {
    if let Ok(valid) = simdutf8::basic::from_utf8(bytes) {
        text.push_str(valid);
        return 0;
    }
    let mut malformed = 0;
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            malformed += push_all([None], text);
        }
    }
    malformed
}

fn decode_utf16(bytes: &[u8], unit: impl Fn([u8; 2]) -> u16, text: &mut String) -> usize {
    let (units, rest) = bytes.as_chunks();
    let characters = char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok);
    push_all(characters.chain(rest.first().map(|_| None)), text)
}

fn decode_utf32(bytes: &[u8], unit: impl Fn([u8; 4]) -> u32, text: &mut String) -> usize {
    let (units, rest) = bytes.as_chunks();
    let characters = units.iter().copied().map(unit).map(char::from_u32);
    push_all(characters.chain(rest.first().map(|_| None)), text)
}

fn decode_dos(bytes: &[u8], table: &[char; 128], text: &mut String) -> usize {
    text.extend(bytes.iter().map(|&byte| oem_cp::decode_char_complete_table(byte, table)));
    0
}

fn push_all(characters: impl IntoIterator<Item = Option<char>>, text: &mut String) -> usize {
    let mut malformed = 0;
    for character in characters {
        malformed += usize::from(character.is_none());
        text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    malformed
}

/// encoding_rs touches every spare page of a `String` on each call, so it writes to a scratch
/// buffer: calling it per line or per error then stays linear.
fn decode_whatwg(
    encoding: &'static encoding_rs::Encoding,
    bytes: &[u8],
    text: &mut String,
) -> usize {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut scratch = "\0".repeat((bytes.len() * 2 + 16).min(16 * 1024));
    let mut malformed = 0;
    // The added LF makes a cut sequence read the same at the end of a file as at that of a line.
    for mut rest in [bytes, b"\n"] {
        loop {
            let (result, read, written) =
                decoder.decode_to_str_without_replacement(rest, &mut scratch, false);
            text.push_str(&scratch[..written]);
            rest = &rest[read..];
            match result {
                DecoderResult::InputEmpty => break,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => malformed += push_all([None], text),
            }
        }
    }
    text.pop();
    malformed
}

fn encode_whatwg(
    encoding: &'static encoding_rs::Encoding,
    text: &str,
    bytes: &mut Vec<u8>,
) -> Result<(), char> {
    let start = bytes.len();
    // At worst a two-byte character takes four, in GB18030.
    bytes.resize(start + text.len() * 2 + 4, 0);
    let (result, _, written) = encoding.new_encoder().encode_from_utf8_without_replacement(
        text,
        &mut bytes[start..],
        true,
    );
    bytes.truncate(start + written);
    match result {
        EncoderResult::InputEmpty => Ok(()),
        EncoderResult::Unmappable(character) => Err(character),
        EncoderResult::OutputFull => Err(char::REPLACEMENT_CHARACTER),
    }
}

fn encode_single_bytes(
    text: &str,
    high_code: impl Fn(char) -> Option<u8>,
    bytes: &mut Vec<u8>,
) -> Result<(), char> {
    for character in text.chars() {
        let code = if character.is_ascii() { Some(character as u8) } else { high_code(character) };
        bytes.push(code.ok_or(character)?);
    }
    Ok(())
}
