use serde_json::json;

use crate::client::{EDIT, READ, WRITE, assert_mentions, change};
use crate::sample::{Sample, TEXT, encode};
use crate::sandbox::legacy;

#[test]
fn a_new_file_follows_its_neighbours() {
    let sample = Sample::small();
    let mut client = sample.serve();
    let written = client.ok(WRITE, json!({"path": "src/new/c.h", "content": "// 温度\n"}));
    assert_eq!(sample.stored("src/new/c.h"), legacy("// 温度\n"));
    assert_eq!(
        json!([written["encoding"], written["size"], written["bytes"]]),
        json!(["gbk", 6, 9])
    );
    client.ok(WRITE, json!({"path": "notes.md", "content": "温度 ✅\n"}));
    assert_eq!(sample.stored("notes.md"), "温度 ✅\n".as_bytes());
}

#[test]
fn encoding_converts_and_keeps_line_endings() {
    let sample = Sample::small();
    let mut client = sample.serve();
    let crlf = TEXT.replace('\n', "\r\n");
    let marked = format!("\u{FEFF}{crlf}");
    for (label, expected) in [
        ("utf-8", crlf.clone().into_bytes()),
        ("utf-8-sig", marked.clone().into_bytes()),
        ("utf-8", marked.clone().into_bytes()),
        ("utf-16be", encode(&marked, "utf-16be")),
        ("utf-32", encode(&marked, "utf-32le")),
        ("CP936", legacy(TEXT)),
    ] {
        client.ok(WRITE, json!({"path": "a.cpp", "content": TEXT, "encoding": label}));
        assert_eq!(sample.stored("a.cpp"), expected, "{label}");
        assert_eq!(client.ok(READ, json!({"path": "a.cpp"}))["content"], TEXT, "{label}");
    }
}

#[test]
fn a_refused_text_is_kept_and_reported() {
    let sample = Sample::small();
    let mut client = sample.serve();
    for path in ["a.cpp", "new/c.cpp"] {
        let error = client.error(WRITE, json!({"path": path, "content": "温度\n✅\n"}));
        assert_mentions(error, "line 2: gbk cannot hold U+2705");
        let status = client.ok("get_status", json!({}));
        let kept = status["refused"][0]["kept"].as_str().unwrap();
        assert_eq!(std::fs::read_to_string(kept).unwrap(), "温度\n✅\n");
    }
    assert_eq!(sample.stored("a.cpp"), legacy(TEXT));
    assert!(!sample.root.join("new").exists());
}

#[test]
fn untranslated_files_are_shown_and_stored_as_they_are() {
    let sample = Sample::small();
    sample.write(".utf8fs.toml", "[[files]]\nglob = \"data/**\"\nraw = true\n");
    let mut client = sample.serve();
    for dir in ["data", "node_modules"] {
        let path = &format!("{dir}/f.cpp");
        client.ok(WRITE, json!({"path": path, "content": "\u{FEFF}温度\r\nb\n"}));
        client.ok(EDIT, change(path, "温度", "✅"));
        assert_eq!(sample.stored(path), "\u{FEFF}✅\r\nb\n".as_bytes());
        assert_eq!(client.ok(READ, json!({"path": path}))["content"], "\u{FEFF}✅\r\nb\n");

        sample.write(path, legacy(TEXT));
        assert_mentions(client.error(READ, json!({"path": path})), "pass `encoding`");
        assert_eq!(client.ok(READ, json!({"path": path, "encoding": "gbk"}))["content"], TEXT);
        assert_mentions(client.error(EDIT, change(path, "int a", "int c")), "does not translate");
        assert_eq!(sample.stored(path), legacy(TEXT));
    }
}
