use std::io::{self, Read};

use proptest::prelude::*;
use proptest::sample::select;
use utf8fs::text::{Encoding, ScrubOptions, scrub, scrub_stream};

use crate::sample::encode;

/// Gives its bytes a few at a time.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

fn scrubbed(bytes: &[u8], label: &str, json: bool) -> String {
    let options = ScrubOptions { replacement: "?".into(), json };
    String::from_utf8(scrub(bytes, &options, || label.parse().ok()).0).unwrap()
}

fn awkward_bytes() -> impl Strategy<Value = Vec<u8>> {
    let pieces: Vec<&[u8]> = vec![
        b"\n",
        b"\r",
        b" ",
        b"\\",
        b"\"",
        b"u",
        b"3d",
        br"\ud8",
        br"\ud83d",
        br"\uDE00",
        b"\xFF",
        b"\xED\xA0\xBD",
        b"\xED\xB8\x80",
        b"\xCE\xC2",
        b"\xC4\xBF",
        b"\x95\x5C",
        b"\xE6\xB8",
        b"\x81\x30\x81\x30",
        "温".as_bytes(),
        "’".as_bytes(),
        "😀".as_bytes(),
        "\u{FEFF}".as_bytes(),
    ];
    let times = prop_oneof![30 => Just(1), 1 => 2000..9000_usize];
    prop::collection::vec((select(pieces), times), 0..24)
        .prop_map(|runs| runs.into_iter().flat_map(|(piece, times)| piece.repeat(times)).collect())
}

proptest! {
    #[test]
    fn the_output_is_valid_final_and_the_same_in_any_chunks(
        bytes in awkward_bytes(),
        chunk_len in prop_oneof![1..8_usize, 8..40_000_usize],
        label in select(vec!["none", "gbk", "shift_jis", "windows-1252"]),
        replacement in select(vec!["\u{FFFD}", "", "3d", "\\", r"\ud83d"]),
        json: bool,
    ) {
        let options = ScrubOptions { replacement: replacement.into(), json };
        let legacy = || label.parse::<Encoding>().ok();
        let (whole, counts) = scrub(&bytes, &options, legacy);
        prop_assert!(std::str::from_utf8(&whole).is_ok());
        prop_assert_eq!(counts.is_clean(), whole == bytes);

        let mut trickled = Vec::new();
        let same = scrub_stream(Trickle(&bytes, chunk_len), &mut trickled, &options, legacy)?;
        prop_assert!(trickled == whole && same == counts);
        prop_assert!(scrub(&whole, &options, legacy).0 == whole);
    }
}

#[test]
fn the_legacy_encoding_is_not_looked_up_for_utf8() {
    let input = ["Ŀ¼ 温度\n".as_bytes(), b"cut \xED\xA0\xBD\n"].concat();
    let (output, _) = scrub(&input, &ScrubOptions::default(), || panic!("looked up"));
    assert_eq!(output, "Ŀ¼ 温度\ncut \u{FFFD}\n".as_bytes());
}

#[test]
fn damaged_utf8_is_not_taken_for_legacy_text() {
    let cut =
        |text: &str, rest: &str| [&text.as_bytes()[..text.len() - 1], rest.as_bytes()].concat();
    assert_eq!(scrubbed(&cut("温度高", "\n"), "gbk", false), "温度?\n");
    assert_eq!(scrubbed(&cut("café é", "\n"), "windows-1252", false), "café ?\n");
    assert_eq!(scrubbed(&cut("\"é", r#"\"""#), "gbk", true), r#""?\"""#);
    let twice = ["\"温度传感器的初始化 ".as_bytes(), b"\xCE\xC2 \xE6\\\"\""].concat();
    assert_eq!(scrubbed(&twice, "gbk", true), r#""温度传感器的初始化 ?? ?\"""#);
    assert_eq!(scrubbed(b"\xED\xA0\xBD\xED\xB8\x80", "gbk", false), "😀");
}

#[test]
fn utf8_that_is_cut_inside_a_character_stays_utf8() {
    for (bytes, expected) in [
        (&"温度".as_bytes()[..4], "温?"),
        (&"温度".as_bytes()[..5], "温?"),
        (&"ok 😀".as_bytes()[..5], "ok ?"),
        (&"温度高".as_bytes()[1..], "??度高"),
        (&[&"温度".as_bytes()[..4], b" | 80\n"].concat(), "温? | 80\n"),
    ] {
        for label in ["gbk", "big5", "shift_jis", "windows-1252"] {
            assert_eq!(scrubbed(bytes, label, false), expected, "{label}");
        }
    }
}

#[test]
fn a_line_can_hold_both_utf8_and_legacy_text() {
    let long = "温度.c: ‘<请先配置温度>’ ".repeat(2000);
    // What is between `<` and `>` is in the legacy encoding.
    for (label, template) in [
        ("gbk", "温度.c:1:9: note: ‘#pragma message: <请先配置温度>’"),
        ("gbk", "a.c:3:1: warning: ‘g’ is deprecated: <请改用新的函数>"),
        ("gbk", "温度.c:3:1: 错误：‘<湿度>’未声明"),
        ("gbk", "传感器/温度传感器的初始化.c:// <上限>"),
        ("gbk", "<传感器>/温度.c:puts(\"<找不到文件>\");"),
        ("gbk", "温度.c:// <找不到文件>\n温度.c:// <状态目录>\n温度.c: 25°C ±1"),
        ("gbk", &long),
        ("big5", "溫度.c:// <計算樓層淨高>"),
        ("shift_jis", "テスト.c:1: ‘<表示する>’"),
        ("windows-1251", "данные.c:1: ‘<нет файла>’"),
        ("windows-1252", "a.c:1: ‘<não até>’"),
    ] {
        let parts = template.split(['<', '>']).zip([false, true].into_iter().cycle());
        let bytes: Vec<u8> = parts
            .flat_map(|(part, is_legacy)| if is_legacy { encode(part, label) } else { part.into() })
            .collect();
        assert_eq!(scrubbed(&bytes, label, false), template.replace(['<', '>'], ""));
    }
}

#[test]
fn legacy_text_that_looks_partly_like_utf8_stays_whole() {
    for (label, text) in [
        ("gbk", "name = \"苗疆\""),
        ("gbk", "// 找不到文件\nif (name == \"喽啰\")"),
        ("gbk", "// 位 的 状态 和 一 小时"),
        ("shift_jis", "<td>著作権</td>"),
        ("ibm866", "соответственно."),
    ] {
        assert_eq!(scrubbed(&encode(text, label), label, false), text);
    }
}

#[test]
fn legacy_lines_are_decoded_however_long_or_damaged() {
    for (label, text) in [("gb18030", "温度😀x"), ("shift_jis", "表示ソa"), ("windows-1251", "да")]
    {
        let line = text.repeat(20_000);
        assert!(scrubbed(&encode(&line, label), label, false) == line, "{label}");
    }
    let gbk = |text| encode(text, "gbk");
    assert_eq!(
        scrubbed(&[gbk("错误：找不到"), b"\xB2\n".into()].concat(), "gbk", false),
        "错误：找不到?\n"
    );
    assert_eq!(scrubbed(&gbk("找不到文件\n目录\n"), "gbk", false), "找不到文件\n目录\n");
    assert_eq!(scrubbed(&["\u{FEFF}".into(), gbk("温度")].concat(), "gbk", false), "\u{FEFF}温度");
}

#[test]
fn a_replacement_is_escaped_in_json() {
    let options = ScrubOptions { replacement: "\"\n".into(), json: true };
    assert_eq!(scrub(br#""\ud83d""#, &options, || None).0, br#""\"\n""#);
}
