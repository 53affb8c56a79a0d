use super::*;

fn encoded(text: &str, encoding: Encoding) -> Vec<u8> {
    let mut bytes = Vec::new();
    encoding.encode(text, &mut bytes).unwrap();
    bytes
}

#[test]
fn gbk_words_that_are_valid_utf8_are_not_utf8() {
    for word in ["目录", "状态", "系统", "模式", "图片", "小时", "失效", "一", "值", "为"]
    {
        for line in [word.to_owned(), format!("// {word}"), format!("s = \"{word}\";")] {
            let bytes = encoded(&line, Encoding::GBK);
            assert!(std::str::from_utf8(&bytes).is_ok(), "{line}");
            assert!(!reads_as_utf8(&bytes, Encoding::GBK), "{line}");
        }
    }
}

#[test]
fn real_utf8_is_utf8_beside_any_legacy_encoding() {
    let lines = [
        "é",
        "©",
        "°",
        "¥100",
        "25°C",
        "10 µs",
        "a · b",
        "// ✅ 😀",
        "// 温度",
        "中",
        "// Café",
        "// да",
        "λ = 2π",
        "// שלום",
        "// Việt",
        "┌──┐",
        "// 한글",
        "naïve",
        "Łódź",
    ];
    for legacy in [
        Encoding::GBK,
        Encoding::BIG5,
        Encoding::SHIFT_JIS,
        Encoding::EUC_KR,
        Encoding::WINDOWS_1251,
        Encoding::WINDOWS_1252,
    ] {
        for line in lines {
            assert!(reads_as_utf8(line.as_bytes(), legacy), "{line} beside {legacy}");
        }
    }
}

#[test]
fn a_cut_character_does_not_change_a_line() {
    let utf8 = "// 读取配置文件".as_bytes();
    let gbk = encoded("// 读取目录状态", Encoding::GBK);
    assert!(reads_as_utf8(&utf8[..utf8.len() - 1], Encoding::GBK));
    assert!(reads_as_utf8(&utf8[..utf8.len() - 2], Encoding::GBK));
    assert!(!reads_as_utf8(&gbk, Encoding::GBK));
    assert!(!reads_as_utf8(&gbk[..gbk.len() - 1], Encoding::GBK));
}

#[test]
fn another_script_inside_a_latin_word_is_dear() {
    for word in ["it’s", "função", "Größe"] {
        let bytes = encoded(word, Encoding::WINDOWS_1252);
        for other in [Encoding::GBK, Encoding::SHIFT_JIS, Encoding::BIG5] {
            assert!(cost(&bytes, Encoding::WINDOWS_1252) + 8.0 < cost(&bytes, other), "{word}");
        }
    }
}

#[test]
fn a_limit_only_cuts_the_work_short() {
    let bytes = encoded("// 打开串口", Encoding::GBK);
    let full = cost(&bytes, Encoding::GBK);
    assert_eq!(cost_up_to(&bytes, Encoding::GBK, full), Some(full));
    assert_eq!(cost_up_to(&bytes, Encoding::GBK, full - 1.0), None);
}
