//! What the rest of the project and earlier saves add to detection.

use std::fs;

use crate::read;
use crate::sample::{Sample, TEXT, TRADITIONAL, crlf, encode};

const SHORT_WORDS: [&str; 6] = ["目录", "状态", "系统", "模式", "温度", "中"];

#[test]
fn short_files_follow_the_project_in_whatever_order_they_are_read() {
    let sample = Sample::gbk();
    let mut files = vec![("help/cht.txt".to_owned(), TRADITIONAL.to_owned())];
    sample.write("help/cht.txt", encode(TRADITIONAL, "big5"));
    for (index, word) in SHORT_WORDS.iter().enumerate() {
        let (name, text) = (format!("short/{index}.c"), format!("// {word}\n"));
        sample.write(&name, crlf(&text, "gbk"));
        files.push((name, text));
    }
    for _ in 0..files.len() {
        files.rotate_left(1);
        let project = sample.open();
        for (name, text) in &files {
            assert_eq!(&read(&project, name).1, text);
        }
    }
}

#[test]
fn the_configured_encoding_settles_a_short_file_and_leaves_a_sure_one() {
    let sample = Sample::gbk();
    sample.write(".utf8fs.toml", "encoding = 'big5'\n").write("a.txt", encode("中文", "big5"));
    assert_eq!(read(&sample.open(), "a.txt").1, "中文");
    assert_eq!(read(&sample.open(), "src/a.cpp").1, TEXT);
}

#[test]
fn a_save_that_detection_would_misread_is_remembered_across_a_rename() {
    let sample = Sample::gbk();
    let text = "// 漏 2020\n";
    assert_eq!(sample.save("src/a.cpp", text).unwrap(), "// © 2020\r\n".as_bytes());
    assert_eq!(read(&sample.open(), "src/a.cpp").1, text);
    fs::rename(sample.root.join("src/a.cpp"), sample.root.join("moved.cpp")).unwrap();
    assert_eq!(read(&sample.open(), "moved.cpp").1, text);
}

#[test]
fn an_outside_conversion_overrules_what_was_remembered() {
    let sample = Sample::gbk();
    sample.save("src/a.cpp", "// 漏\n").unwrap();
    sample.write("src/a.cpp", TEXT);
    assert_eq!(read(&sample.open(), "src/a.cpp"), ("utf-8".into(), TEXT.into()));
}

#[test]
fn an_edit_of_ascii_under_a_wrong_encoding_leaves_the_file_its_own() {
    let (sample, path) = (Sample::empty(), std::path::Path::new("a.c"));
    sample.write(path, crlf("// 温度超过上限就报警\nint limit = 80;\n", "gbk"));
    let project = sample.open();
    let edit = project.edit(path, Some("latin1".parse().unwrap())).unwrap();
    let text = edit.document().unwrap().view().replace("80", "81");
    edit.save(&text, None).unwrap();
    let again = project.edit(path, None).unwrap();
    assert_eq!(again.document().unwrap().view(), "// 温度超过上限就报警\nint limit = 81;\n");
}
