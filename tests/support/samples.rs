//! Files of every kind that real projects hold. Each has the line [`OLD_LINE`], ending in CRLF.

use utf8fs::text::Encoding;

pub const TEXT: &str =
    "// 计算楼层净高，返回以毫米为单位的数值\nint a = 1;\nint b = 2; // 扣除楼板厚度和吊顶高度\n";
pub const EDITED: &str = "// 计算楼层净高，返回以毫米为单位的数值\nint a = 9; // 新的默认值\nint c = 3;\nint b = 2; // 扣除楼板厚度和吊顶高度\n";
pub const CODE: &str = "int a = 1;\nint b = 2;\n";
const JAPANESE: &str = "// 設定ファイルを読み込んで、画面に表示する機能です\n";
const OLD_LINE: &str = "int a = 1;";
const NEW_LINES: &str = "int a = 9;\nint c = 3;";

/// `text` with CRLF, in the encoding named `label`, with no BOM.
pub fn crlf(text: &str, label: &str) -> Vec<u8> {
    let (encoding, mut bytes): (Encoding, _) = (label.parse().unwrap(), Vec::new());
    encoding.encode(&text.replace('\n', "\r\n"), &mut bytes).unwrap();
    bytes
}

pub fn gbk(text: &str) -> Vec<u8> {
    crlf(text, "gbk")
}

pub struct Sample {
    pub name: &'static str,
    pub stored: Vec<u8>,
    pub view: String,
    label: &'static str,
}

impl Sample {
    pub fn edited_view(&self) -> String {
        self.view.replace(OLD_LINE, NEW_LINES)
    }

    pub fn edited_stored(&self) -> Vec<u8> {
        let old = crlf(OLD_LINE, self.label);
        let at = self.stored.windows(old.len()).position(|bytes| bytes == old).unwrap();
        [&self.stored[..at], &crlf(NEW_LINES, self.label), &self.stored[at + old.len()..]].concat()
    }
}

pub fn all() -> Vec<Sample> {
    let marked = |name, bom: &[u8], view: String, label| Sample {
        name,
        stored: [bom, &crlf(&view, label)].concat(),
        view,
        label,
    };
    let plain = |name, comment: &str, label| marked(name, b"", format!("{comment}{CODE}"), label);
    let with_tail = |name, head: &str, label, stored: &[u8], view: &str| Sample {
        name,
        stored: [&crlf(head, label), stored].concat(),
        view: format!("{head}{view}"),
        label,
    };
    let utf8_line = "// 这一行是后来用另一种编码写的\n";
    vec![
        marked("gbk.cpp", b"", TEXT.into(), "gbk"),
        plain("short.cpp", "// 温度\n", "gbk"),
        plain("valid_as_utf8.cpp", "// 目录\n", "gbk"),
        plain(
            "backslash_trail.cpp",
            "// 这个字的第二个字节是反斜杠\nchar *s = \"運誠淺\";\n",
            "gbk",
        ),
        marked("late.cpp", b"", "// padding\n".repeat(9000) + TEXT, "gbk"),
        marked("gb18030.cpp", b"", format!("// 生僻字𠮷需要四个字节来保存\n{TEXT}"), "gb18030"),
        plain("sjis.cpp", JAPANESE, "shift_jis"),
        plain("eucjp.cpp", JAPANESE, "euc-jp"),
        plain("big5.cpp", "// 讀取設定檔案，並且在畫面上顯示功能選單的內容\n", "big5"),
        plain("euckr.cpp", "// 설정 파일을 읽어서 화면에 표시하는 기능을 구현한다\n", "euc-kr"),
        plain("cp1252.cpp", "// The driver’s buffer is freed when it’s idle\n", "cp1252"),
        plain("cp1251.cpp", "// Чтение файла настроек и вывод на экран\n", "cp1251"),
        marked("utf16le.rc", b"\xFF\xFE", TEXT.into(), "utf-16le"),
        marked("utf16be.rc", b"\xFE\xFF", TEXT.into(), "utf-16be"),
        marked("utf32le.txt", b"\xFF\xFE\0\0", TEXT.into(), "utf-32le"),
        plain("utf16_no_bom.rc", &format!("// 关于\n{}", "// padding\n".repeat(9)), "utf-16le"),
        marked("utf8_bom.cpp", b"\xEF\xBB\xBF", TEXT.into(), "utf-8"),
        marked("utf8.cpp", b"", TEXT.into(), "utf-8"),
        plain("utf8_latin.cpp", "// © 2020 Café Software\n", "utf-8"),
        plain("ascii.cpp", "", "ascii"),
        marked("bom_then_gbk.cpp", b"\xEF\xBB\xBF", TEXT.into(), "gbk"),
        marked("no_final_newline.cpp", b"", TEXT.trim_end().into(), "gbk"),
        with_tail("ctrl_z.cpp", TEXT, "gbk", b"\x1A", "\x1A"),
        with_tail("trailing_nul.cpp", TEXT, "gbk", b"\0", "\0"),
        with_tail("cut_character.cpp", TEXT, "gbk", b"// \xB8\r\n", "// \u{FFFD}\n"),
        with_tail(
            "mixed_endings.cpp",
            TEXT,
            "gbk",
            b"// x\n// y\r\r\n// z\n",
            "// x\n// y\n// z\n",
        ),
        with_tail("mixed_encodings.cpp", TEXT, "gbk", &crlf(utf8_line, "utf-8"), utf8_line),
        with_tail(
            "sjis_duplicates.cpp",
            &format!("{JAPANESE}{CODE}"),
            "shift_jis",
            b"// \x87\x90\xED\x40\r\n",
            "// ≒纊\n",
        ),
        Sample {
            name: "lone_surrogate.rc",
            stored: [b"\xFF\xFE", &crlf(TEXT, "utf-16le")[..], b"\x3D\xD8\r\0\n\0"].concat(),
            view: format!("{TEXT}\u{FFFD}\n"),
            label: "utf-16le",
        },
    ]
}
