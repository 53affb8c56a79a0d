use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[test]
fn a_sentence_is_enough_even_in_a_gbk_project() {
    for (label, text) in [
        ("gbk", "打开串口，等待设备返回应答"),
        ("gbk", "開啟連線並且等待伺服器的回應"),
        ("big5", "開啟連線並且等待伺服器的回應"),
        ("shift_jis", "ポートを開いて応答を待ちます"),
        ("euc-jp", "ポートを開いて応答を待ちます"),
        ("euc-kr", "포트를 열고 응답을 기다린다"),
        ("windows-1251", "Открыть порт и дождаться ответа"),
        ("koi8-r", "Открыть порт и дождаться ответа"),
        ("ibm866", "Открыть порт и дождаться ответа"),
        ("windows-1252", "the port’s timeout"),
        ("windows-1252", "Configuração da conexão"),
        ("windows-1250", "Otwórz port i czekaj na odpowiedź urządzenia, aż się połączy"),
        ("windows-1253", "Άνοιγμα της θύρας και αναμονή για απάντηση"),
        ("windows-1254", "Bağlantıyı aç ve aygıtın yanıtını bekle"),
        ("windows-1255", "פתיחת החיבור והמתנה לתשובה מן ההתקן"),
        ("windows-1256", "فتح المنفذ وانتظار الرد من الجهاز"),
        ("windows-874", "เปิดพอร์ตและรอการตอบกลับ"),
    ] {
        let bytes = encoded(&format!("// {text}\r\nint port;\r\n"), label);
        assert_eq!(name(among("gbk", &bytes)), label, "{text}");
        assert_eq!(alone(&bytes), label, "{text}");
    }
}

#[test]
fn short_gbk_needs_no_hints() {
    for word in ["温度", "目录", "状态", "系统", "模式", "中", "测试", "楼层", "第1部分"]
    {
        assert_eq!(alone(&encoded(&format!("// {word}\nint a;\n"), "gbk")), "gbk", "{word}");
    }
}

#[test]
fn real_utf8_is_never_legacy() {
    for text in ["© 2020 Café", "°", "±", "α", "Ω", "на", "שלום", "Việt", "──", "😀", "中", "۱۲"]
    {
        for neighbours in ["gbk", "big5", "euc-kr", "windows-1251", "windows-1252"] {
            let found = among(neighbours, format!("// {text}\n").as_bytes());
            assert_eq!(name(found), "utf-8", "{text} among {neighbours}");
        }
    }
}

#[test]
fn the_whole_file_decides() {
    let padding = "// padding\n".repeat(20_000);
    assert_eq!(alone(padding.as_bytes()), "ascii");
    assert_eq!(alone(&encoded(&(padding + CHINESE), "gbk")), "gbk");

    let heading = encoded("// 版权所有，保留一切权利\n", "gbk");
    let lines = (0..500).map(|line| format!("s{line}=\"ファイル{line}を開けませんでした\"\n"));
    assert_eq!(
        alone(&[heading, encoded(&lines.collect::<String>(), "sjis")].concat()),
        "shift_jis"
    );
    assert_eq!(alone(&encoded(&CHINESE.replace('\n', " ").repeat(5000), "gbk")), "gbk");
}

#[test]
fn gb18030_needs_a_four_byte_code_or_its_bom() {
    assert_eq!(alone(&encoded(&format!("{}// 𠮷\n", CHINESE.repeat(900)), "gb18030")), "gb18030");
    assert_eq!(alone(&encoded(&format!("{CHINESE}// 們1個2\n"), "gbk")), "gbk");
    let marked = [Encoding::GB18030_BOM, b"a\n"].concat();
    let charset = detect(&marked, &Hints::default()).charset.unwrap();
    assert_eq!(charset.view(&marked).0, "a\n");
}

#[test]
fn a_few_broken_bytes_change_nothing() {
    for label in ["utf-8", "gbk"] {
        for damage in [&b"// \xB8\n"[..], b"// \xFF\n", b"// caf\xE9\n", b"// \xE6\xB8"] {
            let bytes = [&encoded(CHINESE, label), damage].concat();
            assert_eq!(among("gbk", &bytes).charset, Some(encoding(label).into()), "{damage:?}");
        }
    }
    assert_eq!(alone(&"// 打开串口".as_bytes()[..14]), "utf-8");
}

#[test]
fn mixed_files_are_named_after_most_lines() {
    let (gbk, utf8) = (Encoding::GBK, Encoding::Utf8);
    for (most, other) in [(gbk, utf8), (utf8, gbk)] {
        let parts = [encoded(CHINESE, &most.to_string()), encoded("// 温度\n", &other.to_string())];
        let charset = among("gbk", &parts.concat()).charset.unwrap();
        assert_eq!((charset.encoding, charset.mixed_with), (most, Some(other)));
        assert_eq!(charset.view(&parts.concat()).0, format!("{CHINESE}// 温度\n"));
    }
}

#[test]
fn lines_that_are_utf8_by_chance_do_not_make_a_mix() {
    for word in ["目录", "谢谢", "位", "楼", "漏", "路", "小"] {
        let bytes = encoded(&format!("{CHINESE}// {word}\n"), "gbk");
        assert_eq!(among("gbk", &bytes).charset, Some(Encoding::GBK.into()), "{word}");
    }
}

#[test]
fn a_utf8_bom_does_not_vouch_for_the_body() {
    let after_bom = |body: &[u8]| among("gbk", &[Encoding::Utf8.bom(), body].concat()).charset;
    let marked = |encoding| Some(Charset { encoding, bom: true, mixed_with: None });
    assert_eq!(after_bom(b""), marked(Encoding::Utf8));
    assert_eq!(after_bom(b"a \xFF\n"), marked(Encoding::Utf8));
    assert_eq!(after_bom(&encoded(CHINESE, "gbk")), marked(Encoding::GBK));
}

fn untidy_bytes() -> impl Strategy<Value = Vec<u8>> {
    let pieces: &[&[u8]] = &[
        b"\r",
        b"\n",
        b" ",
        b"a",
        b"0",
        b"\0",
        b"\x81",
        b"\xFF\xFE",
        b"\xEF\xBB\xBF",
        b"\xC2\xA5",
        b"\xE6\xA5\xBC",
        b"\xB2\xE3",
        b"\x81\x30\x81\x30",
        b"<meta charset=",
        b"# coding: ",
        b"gbk",
    ];
    let piece = prop_oneof![
        9 => prop::sample::select(pieces).prop_map(<[u8]>::to_vec),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    let times = prop_oneof![9 => Just(1), 1 => 1..400usize];
    (prop::collection::vec(piece, 0..24), times).prop_map(|(all, times)| all.concat().repeat(times))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_get_a_consistent_answer(bytes in untidy_bytes()) {
        let found = detect(&bytes, &Hints::default());
        prop_assert!((0.0..=1.0).contains(&found.confidence));
        prop_assert!(!starts_binary(&bytes) || found.charset.is_none());
        prop_assert!(!(found.sure && found.doubtful));
        prop_assert!(is_binary(&bytes) || !bytes.contains(&0));
        if found.sure {
            let (earlier, project_encoding) = (Some(Encoding::BIG5), Some(Encoding::EUC_KR));
            let census = || panic!("a sure file needs no census");
            let hints = Hints { earlier, project_encoding, census: Some(&census), ..Hints::default() };
            prop_assert_eq!(detect(&bytes, &hints), found);
        }
    }
}
