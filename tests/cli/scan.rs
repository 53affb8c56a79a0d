use std::fs::File;
use std::io::Write;

use insta::assert_snapshot;
use serde_json::Value;

use crate::sample::{Sample, TEXT, TRADITIONAL, crlf, encode};

fn untidy() -> Sample {
    let sample = Sample::gbk();
    let gbk = crlf(TEXT, "gbk");
    sample
        .write(".utf8fs.toml", "[[files]]\nglob = 'testdata/**'\nraw = true\n")
        .write("README.md", TEXT)
        .write("help/cht.txt", encode(TRADITIONAL, "big5"))
        .write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
        .write("node_modules/left-out.js", &gbk)
        .write("res/app.rc", crlf(&format!("\u{FEFF}{TEXT}"), "utf-16le"))
        .write("src/cut.cpp", [&gbk[..], b"// \xCE\n"].concat())
        .write("src/mixed.cpp", [&gbk[..], &gbk, &crlf(TEXT, "utf-8")].concat())
        .write("testdata/input.txt", &gbk);
    sample
}

fn rows(sample: &Sample, arguments: &[&str]) -> Vec<Value> {
    let lines = sample.stdout(&[&["scan", "--json"], arguments].concat());
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn summary() {
    assert_snapshot!(untidy().transcript(&["scan"]));
}

#[test]
fn one_file() {
    assert_snapshot!(untidy().transcript(&["scan", "src/cut.cpp"]));
}

#[test]
fn json() {
    assert_snapshot!(untidy().transcript(&["scan", "--json"]));
}

#[test]
fn json_paths_are_relative_to_the_path_given() {
    for path in ["help", "help/cht.txt"] {
        assert_eq!(rows(&untidy(), &[path])[0]["path"], "cht.txt");
    }
}

#[test]
fn the_suggested_rule_settles_a_doubtful_file() {
    let sample = Sample::empty();
    sample.write("文档 [old]/it's.txt", b"\xA4\xA4\n");
    let report = sample.stdout(&["scan"]);
    assert!(report.contains("Doubtful (1)"), "{report}");
    sample.write(".utf8fs.toml", &report[report.find("[[files]]").unwrap()..]);
    assert!(!sample.stdout(&["scan"]).contains("Doubtful"));
    assert_eq!(rows(&sample, &["文档 [old]"])[0]["reason"], "a rule in .utf8fs.toml");
}

#[test]
fn the_encoding_option_settles_one_too() {
    let sample = Sample::empty();
    sample.write("a.txt", encode("中文\n", "big5"));
    assert_eq!(rows(&sample, &["--encoding", "cp950"])[0]["encoding"], "big5");
}

#[test]
fn lists_are_bounded() {
    let sample = Sample::empty();
    for index in 0..25 {
        sample.write(format!("{index}.c"), [&crlf(TEXT, "gbk")[..], b"\xCE"].concat());
    }
    let report = sample.stdout(&["scan"]);
    assert!(report.contains("Damaged (25)") && report.contains("and 15 more"), "{report}");
}

#[test]
fn oversized_legacy_text_is_named() {
    let sample = Sample::empty();
    let block = crlf(TEXT, "gbk").repeat(1 << 14);
    let mut file = File::create(sample.root.join("huge.sql")).unwrap();
    for _ in 0..=utf8fs::project::TEXT_LIMIT / block.len() as u64 {
        file.write_all(&block).unwrap();
    }
    let report = sample.stdout(&["scan"]);
    assert!(
        report.contains("Too large to translate (1)") && report.contains("huge.sql  gbk"),
        "{report}"
    );
}

#[test]
fn a_broken_configuration_is_named_once_and_the_rest_is_scanned() {
    let sample = Sample::gbk();
    sample.write("src/.utf8fs.toml", "encoding = 'gkb'\n").write("a.txt", "a\n");
    assert_snapshot!(sample.transcript(&["scan"]));
}

#[test]
fn colour_is_for_terminals() {
    let sample = Sample::gbk();
    let is_coloured = |variables: &[&str]| {
        let output =
            sample.command(&["scan"]).envs(variables.iter().map(|name| (name, "1"))).output();
        output.unwrap().stdout.contains(&0x1B)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[cfg(unix)]
#[test]
fn odd_names_reach_the_terminal_escaped_and_json_exactly() {
    use std::os::unix::ffi::OsStrExt;

    let sample = Sample::empty();
    let name = std::ffi::OsStr::from_bytes(b"\x1B[2J\n\xCE.c");
    sample.write(name, [&crlf(TEXT, "gbk")[..], b"\xCE"].concat());
    assert!(sample.stdout(&["scan"]).contains(r"\u{1b}[2J\n\xce.c"));
    assert_eq!(rows(&sample, &[])[0]["path_hex"], "1b5b324a0ace2e63");
}
