use crate::sample::{Sample, TEXT, crlf, encode};

const BINARY_FILE: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

#[test]
fn text_is_printed_as_its_view_and_a_binary_as_stored() {
    let sample = Sample::gbk();
    sample.write("short.c", crlf("// 目录\n", "gbk")).write("logo.png", BINARY_FILE);
    let expected = [TEXT.as_bytes(), "// 目录\n".as_bytes(), BINARY_FILE].concat();
    sample
        .command(&["cat", "src/a.cpp", "short.c", "logo.png"])
        .assert()
        .success()
        .stdout(expected);
}

#[test]
fn it_goes_on_after_a_bad_file() {
    let sample = Sample::gbk();
    sample.write("bad/.utf8fs.toml", "typo = 1").write("bad/a", "").write("bad/b", "");
    let mut cat = sample.command(&["cat", "missing.c", "src", "bad/a", "bad/b", "src/a.cpp"]);
    let outcome = cat.assert().code(1).stdout(TEXT);
    let errors = String::from_utf8_lossy(&outcome.get_output().stderr);
    assert_eq!(errors.matches("error: ").count(), 3, "{errors}");
    assert_eq!(errors.matches("hint: ").count(), 3, "{errors}");
}

#[test]
fn the_encoding_option_settles_a_short_file() {
    let sample = Sample::empty();
    sample.write("a.txt", encode("中文", "big5"));
    assert_eq!(sample.stdout(&["cat", "--encoding", "big5", "a.txt"]), "中文");
}

#[test]
fn a_file_from_elsewhere_is_read_as_the_project_would_even_with_a_broken_configuration() {
    let sample = Sample::gbk();
    sample.write(".utf8fs.toml", "typo = 1").write("../copy.c", crlf("// 状态\n", "gbk"));
    sample.write("../logo.png", BINARY_FILE);
    let hash = xxhash_rust::xxh3::xxh3_64(BINARY_FILE);
    let expected = format!("// 状态\nBinary file of 16 bytes, XXH3 {hash:016x}\n");
    let mut cat = sample.command(&["cat", "--project", ".", "../copy.c", "../logo.png"]);
    cat.assert().success().stdout(expected);
}

#[cfg(not(feature = "cross-build"))]
#[test]
fn as_a_textconv_it_reads_both_sides_of_a_diff_by_the_same_rule() {
    let sample = Sample::gbk();
    sample.write(".utf8fs.toml", "[[files]]\nglob = 'help/kr/**'\nencoding = 'euc-kr'\n");
    sample.write("help/kr/a.txt", crlf("온도\n가\n", "euc-kr"));
    sample.git(&["init"]);
    sample.git(&["add", "."]);
    sample.write("help/kr/a.txt", crlf("온도\n나\n", "euc-kr"));
    let diff = sample.git(&["-c", "diff.default.textconv=utf8fs cat --project .", "diff"]);
    let diff = String::from_utf8(diff).unwrap();
    assert!(diff.ends_with("\n 온도\n-가\n+나\n"), "{diff}");
}
