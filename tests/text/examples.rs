//! The rules of saving, one example each.

use utf8fs::text::{Cause, Charset, Document, Encoding, Ending, Refusal, Screen, store};

fn gbk(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    Encoding::GBK.encode(text, &mut bytes).unwrap();
    bytes
}

fn edit(
    charset: impl Into<Charset>,
    stored: &[u8],
    written: impl AsRef<[u8]>,
) -> Result<Vec<u8>, Refusal> {
    let base = Document::new(charset.into(), stored.to_vec());
    let ending = base.endings().most_common().unwrap_or(Ending::CrLf);
    store(&base, written.as_ref(), Some(ending)).map(|saved| saved.stored().to_vec())
}

#[test]
fn endings_show_as_lf() {
    for (stored, view) in
        [("a\r\nb\r\r\nc\n", "a\nb\nc\n"), ("a\rb\r", "a\nb\n"), ("a\rb\nc\r", "a\rb\nc\r")]
    {
        assert_eq!(Document::new(Encoding::Ascii.into(), stored.into()).view(), view);
    }
}

#[test]
fn changed_lines_keep_their_ending_and_new_ones_take_their_neighbours() {
    for (stored, written, expected) in [
        ("one\ntwo\r\nthree\n", "one\ntwo!\nthree\n", "one\ntwo!\r\nthree\n"),
        ("one\ntwo\r\n", "one\nnew\ntwo!\nnew\n", "one\nnew\ntwo!\r\nnew\r\n"),
        ("one\r\ntwo\n", "top\none\ntwo\n", "top\r\none\r\ntwo\n"),
        ("one\r\ntwo", "one\r\ntwo\nthree", "one\r\ntwo\r\nthree"),
        ("one\r\ntwo\r\n", "one\ntwo", "one\r\ntwo"),
        ("one\rtwo\r", "one\nnew\ntwo\n", "one\rnew\rtwo\r"),
        ("one\ntwo\r\n", "two\none\n", "two\r\none\n"),
    ] {
        assert_eq!(
            edit(Encoding::GBK, stored.as_bytes(), written).unwrap(),
            expected.as_bytes(),
            "{written:?}"
        );
    }
}

#[test]
fn endings_can_be_taken_as_written() {
    let base = Document::new(Encoding::Utf8.into(), "é\nb\n".into());
    let saved = store(&base, "é\r\nb\n".as_bytes(), None).unwrap();
    assert_eq!((saved.stored(), saved.view()), ("é\r\nb\n".as_bytes(), "é\nb\n"));
}

#[test]
fn a_bom_stays_once() {
    let marked: Charset = "utf-8-sig".parse().unwrap();
    assert_eq!(edit(marked, b"\xEF\xBB\xBFa\r\n", "").unwrap(), b"\xEF\xBB\xBF");
    assert_eq!(edit(marked, b"\xEF\xBB\xBFa\r\n", "\u{FEFF}b\n").unwrap(), b"\xEF\xBB\xBFb\r\n");
    assert_eq!(edit(Encoding::GBK, b"a\r\n", "\u{FEFF}b\n").unwrap(), b"b\r\n");
}

#[test]
fn odd_bytes_outlive_changes_around_them() {
    let sjis = |stored, written| edit(Encoding::SHIFT_JIS, stored, written).unwrap();
    assert_eq!(sjis(b"a \x87\x90 \x81\xE0 a\r\n", "bb ≒ ≒ bb\n"), b"bb \x87\x90 \x81\xE0 bb\r\n");
    assert_eq!(sjis(b"long a; \x87\x90\r\n", "long a;\n≒\n"), b"long a;\r\n\x87\x90\r\n");
    assert_eq!(sjis(b"a \x81\r\nb \x82\r\n", "a \u{FFFD} b \u{FFFD}\n"), b"a \x81 b \x82\r\n");
    assert_eq!(
        edit(Encoding::BIG5, b"a\x88\x62\r\n", "b\u{CA}\u{304}\n").unwrap(),
        b"b\x88\x62\r\n"
    );
}

#[test]
fn odd_bytes_stay_with_their_own_line() {
    let sjis = |stored, written| edit(Encoding::SHIFT_JIS, stored, written).unwrap();
    let twins = b"first = 1; // \x87\x90\r\nsecond = 1; // \x81\xE0\r\n";
    assert_eq!(sjis(twins, "second = 22; // ≒\n"), b"second = 22; // \x81\xE0\r\n");
    let moved =
        sjis(b"one;\r\ntwo;\r\nname = 1; // \xFF\r\n", "name = 22; // \u{FFFD}\none;\ntwo;\n");
    assert_eq!(moved, b"name = 22; // \xFF\r\none;\r\ntwo;\r\n");
}

#[test]
fn bytes_that_can_never_be_valid_are_refused_before_their_line_ends() {
    let base = Document::new(Encoding::GBK.into(), gbk("// 温度\n"));
    let check = |written: &[u8]| {
        Screen::default().check(&base, written, 0).map_err(|refusal| refusal.cause)
    };
    assert_eq!(check(b"abc\n\xFF"), Err(Cause::InvalidBytes(0xFF)));
    assert_eq!((check(b"abc\n\xCE\xC2\xB6"), check(b"abc\n\xE6\xB8")), (Ok(()), Ok(())));
}

#[test]
fn a_mixed_file_keeps_the_encoding_of_each_line() {
    let mixed = Charset { encoding: Encoding::GBK, bom: false, mixed_with: Some(Encoding::Utf8) };
    let stored = [gbk("// 温度\r\n"), "// 湿度传感器\r\n".into()].concat();
    let expected =
        [gbk("// 温度\r\n"), "// 湿度传感器 ✅\r\n".into(), gbk("// 新的一行\r\n")].concat();
    assert_eq!(edit(mixed, &stored, "// 温度\n// 湿度传感器 ✅\n// 新的一行\n").unwrap(), expected);
}

#[test]
fn text_in_stored_form_is_not_converted_twice() {
    let stored = gbk("// 目录\r\n");
    assert_eq!(edit(Encoding::GBK, &stored, &stored).unwrap(), stored);
    let longer = gbk("// 状态\r\n// 温度\r\n");
    assert_eq!(edit(Encoding::GBK, &stored, &longer).unwrap(), longer);
    let appended = ["// 目录\n".into(), gbk("// 温度\n")].concat();
    assert_eq!(edit(Encoding::GBK, &stored, appended).unwrap(), gbk("// 目录\r\n// 温度\r\n"));
}

#[test]
fn what_cannot_be_stored_is_refused() {
    let cause = |encoding: Encoding, stored: &[u8], written: &[u8]| {
        let refusal = edit(encoding, stored, written).unwrap_err();
        (refusal.line, refusal.cause)
    };
    assert_eq!(cause(Encoding::GBK, b"a\r\n", "a\n✅\n".as_bytes()), (2, Cause::Unmappable('✅')));
    assert_eq!(cause(Encoding::GBK, b"a\r\n", "𠮷\n".as_bytes()), (1, Cause::Unmappable('𠮷')));
    assert_eq!(
        cause(Encoding::SHIFT_JIS, b"a\r\n", "a\n¥1\n".as_bytes()),
        (2, Cause::Unmappable('¥'))
    );
    assert_eq!(cause(Encoding::GBK, b"a\r\n", "\u{FFFD}\n".as_bytes()), (1, Cause::Undecoded));
    assert_eq!(
        cause(Encoding::GBK, b"a\r\n", b"a\n\xED\xA0\xBD\n"),
        (2, Cause::InvalidBytes(0xED))
    );
    // The cut byte would join the next character.
    assert_eq!(cause(Encoding::GBK, b"\xB8\r\n", "\u{FFFD}中\n".as_bytes()), (1, Cause::Undecoded));
    let stored = gbk("// 温度湿\r\n");
    assert_eq!(
        cause(Encoding::GBK, &stored, "// 娓╁害婀?\n".as_bytes()),
        (1, Cause::Mojibake('娓'))
    );
}

#[test]
fn mojibake_may_be_quoted_beside_its_original() {
    let text = "// 温度\n// 娓╁害\n";
    assert_eq!(edit(Encoding::GBK, &gbk("// 温度\n"), text).unwrap(), gbk(text));
}

#[test]
fn long_inputs_with_mixed_endings_stay_exact() {
    let line = |index: usize| {
        format!("{}{}", index % 7, if index.is_multiple_of(3) { "\n" } else { "\r\n" })
    };
    let stored: String = (0..100_000).map(line).collect();
    let written = format!("top\n{}end\n", stored.replace('\r', ""));
    let expected = format!("top\n{stored}end\n");
    assert!(edit(Encoding::GBK, stored.as_bytes(), written).unwrap() == expected.as_bytes());
}

#[test]
fn legacy_text_can_be_appended_to_a_last_line_with_no_ending() {
    for old in ["// 温度", "// 温度计"] {
        let written = [old.as_bytes(), &gbk("上限\n")].concat();
        let base = Document::new(Encoding::GBK.into(), gbk(old));
        assert_eq!(Screen::default().check(&base, &written, old.len()), Ok(()));
        assert_eq!(edit(Encoding::GBK, &gbk(old), written), Ok(gbk(&format!("{old}上限\r\n"))));
    }
}

#[test]
fn a_line_of_the_view_never_passes_for_legacy_text() {
    let old = "// 计算楼层净高\n";
    let cut = [&old.as_bytes()[..11], b"\n"].concat();
    let joined = [&gbk("上限"), "// 计算楼层\n".as_bytes()].concat();
    for written in [cut, joined] {
        let refusal = edit(Encoding::GBK, &gbk(old), written).unwrap_err();
        assert!(matches!(refusal.cause, Cause::Mojibake(_)), "{refusal}");
    }
}

#[test]
fn mojibake_is_refused_whatever_the_misreading_dropped() {
    for (encoding, line) in [
        (Encoding::GBK, "// 一个用于计算温度的函数\n"),
        (Encoding::GBK, "printf(\"错误: %d\", x);\n"),
        (Encoding::GBK, "// 从 flash 读取配置\n"),
        (Encoding::BIG5, "// 讀取溫度感測器的數值，並且顯示在畫面上\n"),
        (Encoding::EUC_KR, "// 온도 센서의 값을 읽어서 화면에 표시합니다\n"),
        (Encoding::EUC_JP, "// 温度センサーの値を読み込んで、画面に表示します\n"),
        (Encoding::WINDOWS_1252, "// café\n"),
    ] {
        let (mut stored, mut misread) = (Vec::new(), String::new());
        encoding.encode(line, &mut stored).unwrap();
        encoding.decode(line.as_bytes(), &mut misread);
        misread.retain(|character| encoding.holds(character));
        let refusal = edit(encoding, &stored, &misread).expect_err(&misread);
        assert!(matches!(refusal.cause, Cause::Mojibake(_)), "{refusal}");
    }
    let quoted = "// 温度 is misread as 娓╁害\n";
    assert_eq!(edit(Encoding::GBK, &gbk("// 温度\n"), quoted), Ok(gbk(quoted)));
}

#[test]
fn text_in_stored_form_does_not_widen_gbk() {
    let written = [&gbk("温度1")[..], b"\x94\x39\xFC\x36\n"].concat();
    let refusal = edit(Encoding::GBK, b"a\n", &written).unwrap_err();
    assert_eq!(refusal.cause, Cause::Unmappable('😀'));
    assert_eq!(edit(Encoding::GB18030, b"a\n", &written), Ok(written));
    assert_eq!(edit(Encoding::GBK, b"a\n", gbk("温度1\n")), Ok(gbk("温度1\n")));
}

#[test]
fn each_of_many_changed_lines_keeps_its_ending() {
    let lines = |start: &str, is_stored: bool| -> String {
        let ending = |n: usize| if is_stored && n % 3 != 1 { "\r\n" } else { "\n" };
        (0..2000).map(|n| format!("{start} = f({n}, {});{}", n * 7, ending(n))).collect()
    };
    for (start, inserted) in [("\t old", 1), ("\t old", 100), ("new", 1), ("new", 10)] {
        let written = "{\n".repeat(inserted) + &lines(start, false);
        let expected = "{\r\n".repeat(inserted) + &lines(start, true);
        let stored = edit(Encoding::GBK, lines("old", true).as_bytes(), written).unwrap();
        assert!(stored == expected.as_bytes(), "{start:?} after {inserted} lines");
    }
}

#[test]
fn splitting_or_joining_lines_keeps_the_bytes_around_the_edit() {
    let sjis = |stored, written| edit(Encoding::SHIFT_JIS, stored, written).unwrap();
    let split = sjis(b"a \xFD \xFE mid \xFF z\r\n", "a \u{FFFD} \n\u{FFFD} z\n");
    assert_eq!(split, b"a \xFD \r\n\xFF z\r\n");
    let joined = sjis(b"a \xFD \xFE\r\n\xFE mid \xFF z\r\n", "a \u{FFFD}+\u{FFFD} z\n");
    assert_eq!(joined, b"a \xFD+\xFF z\r\n");
}

#[test]
fn an_edit_of_ascii_is_never_taken_for_mojibake() {
    for (encoding, text) in [
        (Encoding::WINDOWS_1252, "int a; // 0°, 30°, 45°, 60°, 90°, 180°\n"),
        (Encoding::WINDOWS_1251, "int a; // «A», «B», «C»\n"),
        (Encoding::SHIFT_JIS, "int a; // ｱｸｾｽｷｰ\n"),
        (Encoding::GBK, "int a; // 旧注释 娓╁害\nint b; // 温度\n"),
        (Encoding::WINDOWS_1252, "int a; // déjà crÃ©Ã©\nint b; // créé\n"),
    ] {
        let encoded = |text: &str| {
            let mut bytes = Vec::new();
            encoding.encode(text, &mut bytes).map(|()| bytes).unwrap()
        };
        let edited = text.replace("int", "long");
        assert_eq!(edit(encoding, &encoded(text), &edited), Ok(encoded(&edited)), "{text}");
    }
}
