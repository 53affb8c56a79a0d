//! Bad input gets a clear error, changes nothing, and leaves the server running.

use serde_json::{Value, json};

use crate::client::{EDIT, READ, WRITE, assert_mentions, change, tool_call, with};
use crate::sample::{Sample, TEXT};
use crate::sandbox::legacy;

#[test]
fn broken_messages() {
    let sample = Sample::small();
    let mut client = sample.serve();
    let deep = "[".repeat(100_000);
    for (line, code, id) in [
        (r#"{"jsonrpc": "2.0", "id": 7, "met"#, -32700, Value::Null),
        (&deep, -32700, Value::Null),
        ("[]", -32600, Value::Null),
        ("42", -32600, Value::Null),
        (r#"{"jsonrpc": "2.0", "id": 7}"#, -32600, json!(7)),
        (r#"{"jsonrpc": "2.0", "id": {}, "method": "ping"}"#, -32600, Value::Null),
        (r#"{"jsonrpc": "2.0", "id": "x", "method": "dance"}"#, -32601, json!("x")),
        (&tool_call(7, "dance", json!({})).to_string(), -32602, json!(7)),
        (&tool_call(7, READ, json!("a.cpp")).to_string(), -32602, json!(7)),
    ] {
        client.send_line(line);
        let answer = client.receive();
        assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &id), "{answer}");
    }
    client.send_line("");
    client.ok("get_status", Value::Null);
}

#[test]
fn wrong_arguments() {
    let sample = Sample::small();
    let mut client = sample.serve();
    let edit = || change("a.cpp", "int a", "int c");
    for (tool, arguments, expected) in [
        (READ, json!({}), "missing field `path`"),
        (READ, json!({"path": 5}), "path: invalid type"),
        (READ, json!({"path": "a.cpp", "offset": -1}), "offset"),
        (READ, json!({"path": "a.cpp", "limit": "温".repeat(100_000)}), "expected"),
        (READ, json!({"path": "a\0.cpp"}), "NUL"),
        (READ, json!({"path": "absent.cpp"}), "check the path"),
        (EDIT, with(edit(), "replace_all", "yes"), "replace_all: invalid type"),
        (EDIT, with(edit(), "dry_run", true), "unknown field `dry_run`"),
        (EDIT, with(edit(), "encoding", "klingon"), "unknown encoding"),
        (EDIT, with(edit(), "new_string", "\0"), "NUL"),
        (EDIT, with(edit(), "path", "absent.cpp"), "check the path"),
        (WRITE, json!({"path": "a.cpp", "content": "", "encoding": "klingon"}), "unknown encoding"),
        (WRITE, json!({"path": "new/", "content": ""}), "not a directory"),
        ("search_files", json!({"pattern": "f("}), "unclosed group"),
        ("search_files", json!({"pattern": "f", "glob": "{a"}), "use a glob"),
        ("search_files", json!({"pattern": "f", "path": "absent"}), "check the path"),
    ] {
        assert_mentions(client.error(tool, arguments), expected);
    }
    assert_eq!(sample.stored("a.cpp"), legacy(TEXT));
    assert_eq!(sample.root.read_dir().unwrap().count(), 3);
}

#[test]
fn files_that_are_not_text() {
    let sample = Sample::small();
    let image = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89";
    sample.write("logo.png", image);
    sample.write("node_modules/logo.png", image);
    let mut cases = vec![("src", "directory"), ("", "directory"), ("logo.png", "binary")];
    cases.push(("node_modules/logo.png", "binary"));
    if cfg!(unix) {
        assert!(sample.command("mkfifo").arg("pipe").status().unwrap().success());
        cases.push(("pipe", "not a regular file"));
    }
    let mut client = sample.serve();
    for (path, expected) in cases {
        assert_mentions(client.error(READ, json!({"path": path})), expected);
        assert_mentions(client.error(EDIT, change(path, "PNG", "GIF")), expected);
        assert_mentions(client.error(WRITE, json!({"path": path, "content": "x"})), expected);
    }
    assert_eq!(sample.stored("logo.png"), image);
    assert_eq!(client.ok("get_file_encoding", json!({"path": "logo.png"}))["encoding"], "binary");
    assert_eq!(client.ok("search_files", json!({"pattern": "PNG"}))["matches"], json!([]));
}

#[test]
fn an_oversized_request_is_answered_by_its_id() {
    let sample = Sample::small();
    let mut client = sample.serve();
    let content = "x".repeat(65 << 20);
    let params = format!(
        r#""params":{{"name":"{WRITE}","arguments":{{"id":1,"path":"a.cpp","content":"{content}"}}}}"#
    );
    client.send_line(format!(r#"{{"jsonrpc":"2.0","id":"first","method":"tools/call",{params}}}"#));
    client.send_line(format!(r#"{{"method":"tools/call",{params},"jsonrpc":"2.0","id":9}}"#));
    for id in [json!("first"), json!(9)] {
        let answer = client.receive();
        assert_eq!(answer["id"], id);
        assert_mentions(&answer["error"]["message"], "64 MiB");
    }
    assert_eq!(client.ok(READ, json!({"path": "a.cpp"}))["content"], TEXT);
}

#[test]
fn broken_characters_are_never_written() {
    let sample = Sample::small();
    sample.write("notes.md", "one\n");
    let mut client = sample.serve();
    let mut answer_to = |tool, arguments, broken: &[u8]| {
        let line = tool_call(7, tool, arguments).to_string();
        let (before, after) = line.split_once('§').unwrap();
        client.send_line([before.as_bytes(), broken, after.as_bytes()].concat());
        client.receive()["result"]["structuredContent"].take()
    };
    let flaws: [(&[u8], &str); 4] = [
        (br"\ud83d", "surrogate"),
        (br"\uDE00", "surrogate"),
        (b"\xFF", "UTF-8"),
        (b"\xED\xA0\xBD", "UTF-8"),
    ];
    for (broken, expected) in flaws {
        for (tool, arguments) in [
            (EDIT, change("notes.md", "one", "§")),
            (WRITE, json!({"path": "notes.md", "content": "§"})),
            (WRITE, json!({"path": "§.md", "content": "x"})),
        ] {
            assert_mentions(&answer_to(tool, arguments, broken)["error"], expected);
        }
    }
    assert_eq!(answer_to("search_files", json!({"pattern": "§"}), br"\ud83d")["success"], true);
    assert_eq!(sample.stored("notes.md"), b"one\n");
    assert_eq!(sample.root.read_dir().unwrap().count(), 4);

    answer_to(EDIT, change("notes.md", "one", "§"), br"\ud83d\ude00 \ufffd \\ud83d");
    assert_eq!(sample.stored("notes.md"), "😀 \u{FFFD} \\ud83d\n".as_bytes());
}
