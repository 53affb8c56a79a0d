//! A new file takes the format that a colleague would give it.

use utf8fs::project::Error;

use crate::sample::{Sample, TEXT, TRADITIONAL, crlf, encode};
use crate::with_bom;

#[test]
fn it_follows_files_of_its_kind() {
    let sample = Sample::gbk();
    for name in ["src/new.c", "src/NEW.HPP", "src/deeper/new.cpp", "elsewhere/new.h"] {
        assert_eq!(sample.save(name, TEXT).unwrap(), crlf(TEXT, "gbk"), "{name}");
    }
    assert_eq!(sample.save("src/new.lua", TEXT).unwrap(), TEXT.as_bytes());
}

#[test]
fn the_nearest_directory_outvotes_the_project() {
    let sample = Sample::gbk();
    sample.write("lib/a.c", with_bom(TEXT.as_bytes()));
    assert_eq!(sample.save("lib/sub/new.c", TEXT).unwrap(), with_bom(TEXT.as_bytes()));
}

#[test]
fn ascii_files_vote_on_line_endings_only() {
    let sample = Sample::gbk();
    sample.write("lib/a.c", "int a;\n").write("lib/b.c", "int b;\n");
    assert_eq!(sample.save("lib/new.c", TEXT).unwrap(), encode(TEXT, "gbk"));
}

#[test]
fn a_tie_goes_to_the_directory_above_and_in_the_end_to_as_written() {
    let tied = |sample: Sample| {
        sample.write("src/tie/a.c", crlf(TRADITIONAL, "big5"));
        sample.write("src/tie/b.c", with_bom(TEXT.as_bytes()));
        sample.save("src/tie/new.c", TEXT).unwrap()
    };
    assert_eq!(tied(Sample::gbk()), crlf(TEXT, "gbk"));
    assert_eq!(tied(Sample::empty()), TEXT.as_bytes());
}

#[test]
fn what_should_be_utf8_is_stored_as_written() {
    let sample = Sample::gbk();
    sample.write(".gitignore", "build/\n");
    let extensions = ["md", "json", "toml", "yaml", "yml", "rs", "go", "log", "patch", "MD"];
    for extension in extensions {
        sample.write(format!("src/old.{extension}"), crlf(TEXT, "gbk"));
    }
    sample.write("src/README", crlf(TEXT, "gbk")).write("src/old.sh", crlf(TEXT, "gbk"));
    let others = ["src/.hidden.c", "src/Makefile", "src/build/new.cpp", "node_modules/new.cpp"];
    let names = extensions.map(|extension| format!("src/new.{extension}"));
    for name in names.iter().map(String::as_str).chain(others) {
        assert_eq!(sample.save(name, TEXT).unwrap(), TEXT.as_bytes(), "{name}");
    }
    let script = "#!/bin/sh\n# 构建 ✅\n";
    assert_eq!(sample.save("src/new.sh", script).unwrap(), script.as_bytes());
}

#[test]
fn its_own_declaration_comes_before_its_neighbours() {
    let sample = Sample::gbk();
    sample.write("src/old.xml", crlf(TEXT, "gbk"));
    for (name, head, label) in [
        ("src/a.xml", "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", "utf-8"),
        ("src/b.xml", "<?xml version=\"1.0\" encoding=\"Big5\"?>\n", "big5"),
    ] {
        let text = format!("{head}<a>樓層</a>\n");
        assert_eq!(sample.save(name, &text).unwrap(), crlf(&text, label), "{name}");
    }
    let script = "#!/usr/bin/python\n# coding: gbk\nprint('楼层')\n";
    assert_eq!(sample.save("tool.py", script).unwrap(), encode(script, "gbk"));
}

#[test]
fn a_batch_file_takes_crlf_and_the_legacy_encoding() {
    let text = "echo 开始构建\n";
    assert_eq!(Sample::gbk().save("build.bat", text).unwrap(), crlf(text, "gbk"));
    assert_eq!(Sample::empty().save("build.CMD", text).unwrap(), crlf(text, "utf-8"));
}

#[test]
fn an_ascii_file_takes_an_encoding_and_keeps_its_line_endings() {
    let sample = Sample::gbk();
    sample.write("src/plain.c", "int a = 1;\n");
    assert_eq!(sample.save("src/plain.c", TEXT).unwrap(), encode(TEXT, "gbk"));
}

#[test]
fn a_refused_new_file_is_not_left_behind_and_its_text_is_kept() {
    let sample = Sample::gbk();
    let text = "int a;\n// 完成 ✅\n";
    let Err(Error::NotSaved { kept, .. }) = sample.save("src/sub/new.c", text) else {
        panic!("GBK holds no emoji");
    };
    assert!(!sample.root.join("src/sub").exists());
    assert_eq!(std::fs::read_to_string(kept.unwrap()).unwrap(), text);
    assert_eq!(sample.state().refusals()[0].line, Some(2));
}

#[test]
fn an_xml_prolog_with_no_encoding_means_utf8() {
    let sample = Sample::empty();
    sample.write("old.xml", crlf(&format!("<?xml version='1.0' encoding='gbk'?>\n{TEXT}"), "gbk"));
    let text = "<?xml version='1.0'?>\n<a>温度</a>\n";
    assert_eq!(sample.save("new.xml", text).unwrap(), crlf(text, "utf-8"));
}
