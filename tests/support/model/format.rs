//! The formats that the model's files have, and their bytes, worked out without utf8fs.

use crate::support::chance::Chance;

const CHINESE: &str = "计算楼层净高，返回以毫米为单位的数值，扣除楼板厚度和吊顶高度";
const JAPANESE: &str = "設定ファイルを読み込んで、画面に表示する機能です";
const TRADITIONAL: &str = "讀取設定檔案，並且在畫面上顯示功能選單的內容";
const KOREAN: &str = "설정 파일을 읽어서 화면에 표시하는 기능을 구현한다";

/// Stored in a way that no encoder would choose, so only a save that keeps its bytes is right.
const ODD_LINE: &str = "// odd ≒\n";
const LAST_OF_HEAD: &str = "int HEAD;\nint AND;\nint MORE;\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    label: &'static str,
    bom: &'static [u8],
    ending: &'static str,
    sentence: &'static str,
}

pub const FORMATS: [Format; 9] = [
    Format { label: "gbk", bom: b"", ending: "\r\n", sentence: CHINESE },
    Format { label: "gbk", bom: b"", ending: "\n", sentence: CHINESE },
    Format { label: "shift_jis", bom: b"", ending: "\r\n", sentence: JAPANESE },
    Format { label: "big5", bom: b"", ending: "\r\n", sentence: TRADITIONAL },
    Format { label: "euc-kr", bom: b"", ending: "\r\n", sentence: KOREAN },
    Format { label: "utf-16le", bom: b"\xFF\xFE", ending: "\r\n", sentence: CHINESE },
    Format { label: "utf-8", bom: b"\xEF\xBB\xBF", ending: "\r\n", sentence: JAPANESE },
    Format { label: "utf-8", bom: b"", ending: "\r\n", sentence: CHINESE },
    Format { label: "utf-8", bom: b"", ending: "\n", sentence: CHINESE },
];

impl Format {
    pub fn is_plain(self) -> bool {
        (self.label, self.bom, self.ending) == ("utf-8", b"", "\n")
    }

    /// None if the encoding cannot hold the text.
    pub fn store(self, text: &[u8]) -> Option<Vec<u8>> {
        if self.is_plain() {
            return Some(text.into());
        }
        let text = std::str::from_utf8(text).ok()?.replace('\n', self.ending);
        let text = text.replacen(&ODD_LINE.replace('\n', self.ending), "// odd ≒\r\r\n", 1);
        let mut body: Vec<u8> = if self.label == "utf-16le" {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else {
            let encoding = encoding_rs::Encoding::for_label(self.label.as_bytes())?;
            let (bytes, _, has_unmappable) = encoding.encode(&text);
            (!has_unmappable).then_some(bytes)?.into()
        };
        if self.label == "shift_jis"
            && let Some(at) = body.windows(6).position(|bytes| bytes == b"odd \x81\xE0")
        {
            body[at + 4..at + 6].copy_from_slice(b"\x87\x90");
        }
        Some([self.bom, &body].concat())
    }

    /// A whole file. Its head settles its format, and some are too long to be loaded for an append.
    pub fn text(self, chance: &mut Chance) -> String {
        let padding = format!("// {}\n", "padding ".repeat(40));
        let padding = padding.repeat(if chance.one_in(8) { 28 } else { 0 });
        // A line of a few legacy characters could rightly be taken for UTF-8.
        let body = self.fragment(chance).replace('\n', " ")
            + self.sentence
            + chance.pick(&["", "\n", "\n\nint b;"]);
        format!("// {}\n{ODD_LINE}{LAST_OF_HEAD}{padding}{body}", self.sentence)
    }

    pub fn fragment(self, chance: &mut Chance) -> String {
        let letters: Vec<char> = self.sentence.chars().chain("ab \\;\n\n\n\n\n".chars()).collect();
        (0..=chance.below(24)).map(|_| chance.pick(&letters)).collect()
    }
}

/// The length of the start of a text that only a rewrite of the whole may change.
pub fn head_len(text: &[u8]) -> usize {
    memchr::memmem::find(text, LAST_OF_HEAD.as_bytes()).map_or(0, |at| at + LAST_OF_HEAD.len())
}
