use super::*;

#[test]
fn a_rule_wins_except_over_ascii_and_binaries() {
    let hints = Hints { rule: Some(Encoding::BIG5), ..Hints::default() };
    assert_eq!(name(detect(&encoded(CHINESE, "gbk"), &hints)), "big5");
    assert_eq!(name(detect(b"plain\n", &hints)), "ascii");
    assert_eq!(name(detect(b"\x7FELF\0\0\0\0\0\x01", &hints)), "binary");

    let hints = Hints { rule: Some(Encoding::Utf16Le), ..Hints::default() };
    assert_eq!(name(detect(&encoded("中文", "utf-16le"), &hints)), "utf-16le");
    assert_eq!(name(detect(b"plain text\n", &hints)), "ascii");
}

#[test]
fn a_declaration_wins_only_if_the_bytes_bear_it_out() {
    for (declared, text, stored, expected) in [
        ("big5", "// 中\n", "big5", "big5"),
        ("cp850", "// Größe ändern\n", "cp850", "cp850"),
        ("cp437", "// ╔══╗ 45°\n", "cp437", "cp437"),
        ("iso-8859-15", "// 5 € für Öl\n", "iso-8859-15", "iso-8859-15"),
        ("gb18030", CHINESE, "gbk", "gb18030"),
        ("utf-8", CHINESE, "gbk", "gbk"),
        ("utf-8", "// 目录\n", "gbk", "gbk"),
        ("latin1", "// 温度\n", "gbk", "gbk"),
        ("latin1", "// Café\n", "utf-8", "utf-8"),
        ("gbk", CHINESE, "utf-8", "utf-8"),
        ("gbk", "// © 2020 Café\n", "utf-8", "utf-8"),
        ("utf-16", CHINESE, "gbk", "gbk"),
    ] {
        let hints = Hints { declared: &[encoding(declared)], ..Hints::default() };
        assert_eq!(name(detect(&encoded(text, stored), &hints)), expected, "{declared} {text}");
        let xml = format!("<?xml version=\"1.0\" encoding=\"{declared}\"?>\n{text}");
        assert_eq!(alone(&encoded(&xml, stored)), expected, "{xml}");
    }
}

#[test]
fn declarations_are_found() {
    for (text, label) in [
        ("<?xml version='1.0' encoding='GB2312' ?>", "gbk"),
        ("<html>\n<head><META CharSet=Shift_JIS>", "shift_jis"),
        ("<meta http-equiv=\"Content-Type\" content=\"text/html; charset=big5\">", "big5"),
        ("#!/usr/bin/python\n# -*- coding: cp936 -*-\n", "gbk"),
        (";; -*- coding: euc-jp-unix -*-\n", "euc-jp"),
        ("/* vim: set fileencoding=koi8-r : */\n", "koi8-r"),
        ("#ifdef _WIN32\r\n#pragma code_page(949)\r\n", "euc-kr"),
        ("<%@ page contentType=\"text/html; charset=UTF-8\" pageEncoding=\"GBK\"%>", "gbk"),
        ("@charset \"windows-1251\";", "windows-1251"),
    ] {
        assert_eq!(declaration(text.as_bytes()), Some(encoding(label)), "{text}");
    }
}

#[test]
fn mentions_are_not_declarations() {
    for text in [
        "puts(\"<meta charset=gbk>\");",
        "open(path, encoding=\"gbk\")",
        "\n\n# coding: gbk\n",
        "<?xml version=\"1.0\"?><a encoding=\"gbk\"/>",
        "// code_page(936)",
        "# coding: klingon",
    ] {
        assert_eq!(declaration(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn neighbours_settle_short_files() {
    for (label, word) in
        [("big5", "中文"), ("euc-kr", "값"), ("euc-jp", "表"), ("windows-1250", "čas")]
    {
        let found = among(label, &encoded(&format!("// {word}\n"), label));
        assert!(!found.sure, "{word}");
        assert_eq!(name(found), label);
    }
}

#[test]
fn the_directory_outweighs_the_project() {
    let (big5, gbk) = (Encoding::BIG5, Encoding::GBK);
    let census = || Census { directory: vec![(big5, 8)], project: vec![(gbk, 93), (big5, 8)] };
    let hints = Hints { census: Some(&census), ..Hints::default() };
    assert_eq!(name(detect(&encoded("// 頁\n", "big5"), &hints)), "big5");
}

#[test]
fn the_project_encoding_settles_only_doubtful_files() {
    let hints = |label| Hints { project_encoding: Some(encoding(label)), ..Hints::default() };
    assert_eq!(name(detect(&encoded("// 값\n", "euc-kr"), &hints("euc-kr"))), "euc-kr");
    for label in ["gbk", "shift_jis"] {
        assert_eq!(name(detect(&encoded("// it’s\n", "cp1252"), &hints(label))), "windows-1252");
        assert_eq!(name(detect("// ©\n".as_bytes(), &hints(label))), "utf-8");
    }
}

#[test]
fn an_earlier_save_settles_only_doubtful_files() {
    let hints = Hints { earlier: Some(Encoding::GBK), ..Hints::default() };
    assert_eq!(name(detect(&encoded("// 漏\n", "gbk"), &hints)), "gbk");
    assert_eq!(name(detect(CHINESE.as_bytes(), &hints)), "utf-8");
}

#[test]
fn a_toss_up_is_doubtful() {
    assert!(detect(b"// \xE0\xE1\n", &Hints::default()).doubtful);
    assert!(!among("gbk", &encoded("// 温度\n", "gbk")).doubtful);
}

#[test]
fn one_han_character_is_no_stray_letter() {
    for character in "小没女注圆木效未".chars() {
        let stored = encoded(&format!("int a; // {character}\n"), "gbk");
        assert!(str::from_utf8(&stored).is_ok());
        assert_eq!(name(among("gbk", &stored)), "gbk", "{character}");
    }
    for text in ["é", "à la", "2π", "°", "Müller", "в начале"] {
        assert_eq!(name(among("gbk", format!("// {text}\n").as_bytes())), "utf-8", "{text}");
    }
}

#[test]
fn a_declaration_settles_a_character_that_is_valid_utf8() {
    for text in ["# coding: gbk\ns = '毛'\n", "<?xml version='1.0' encoding='gbk'?><a>漏</a>\n"] {
        assert_eq!(alone(&encoded(text, "gbk")), "gbk", "{text}");
    }
}

#[test]
fn neighbours_settle_a_word_in_half_width_kana() {
    for word in ["ﾓｰﾄﾞ", "ﾌﾗｸﾞ", "ﾀｲﾏ", "ｴﾗｰ", "ﾃﾞｰﾀ"] {
        let stored = encoded(&format!("// {word}\n"), "shift_jis");
        assert_eq!(name(among("shift_jis", &stored)), "shift_jis", "{word}");
    }
}
