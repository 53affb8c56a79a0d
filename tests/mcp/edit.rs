use serde_json::json;

use crate::client::{EDIT, READ, assert_mentions, change, tool_call, with};
use crate::sample::{Sample, TEXT, encode};
use crate::sandbox::legacy;

#[test]
fn line_endings_never_cause_a_miss_and_never_change() {
    let sample = Sample::small();
    let mut client = sample.serve();
    for path in ["f.txt", "node_modules/f.txt"] {
        for stored in ["\n", "\r\n", "\r", "\r\r\n"] {
            for given in ["\n", "\r\n", "\r"] {
                sample.write(path, ["a", "b", "c", ""].join(stored));
                client
                    .ok(EDIT, change(path, &["a", "b"].join(given), &["a", "x", "y"].join(given)));
                let expected = ["a", "x", "y", "c", ""].join(stored);
                assert_eq!(sample.stored(path), expected.as_bytes(), "{path} {stored:?} {given:?}");
            }
        }
    }
}

#[test]
fn exactly_one_match_is_needed() {
    let sample = Sample::small();
    sample.write("f.txt", "aaa\n");
    let mut client = sample.serve();
    assert_mentions(
        client.error(EDIT, change("a.cpp", "int ", "long ")),
        "2 matches, at lines 2, 3",
    );
    assert_mentions(client.error(EDIT, change("f.txt", "aa", "b")), "2 matches");
    assert_mentions(client.error(EDIT, change("a.cpp", "", "b")), "empty");
    let all = with(change("a.cpp", "int ", "long "), "replace_all", true);
    assert_eq!(client.ok(EDIT, all)["replacements"], 2);
    assert_eq!(sample.stored("a.cpp"), legacy(&TEXT.replace("int ", "long ")));
}

#[test]
fn a_miss_names_the_nearest_text() {
    let sample = Sample::small();
    let mut client = sample.serve();
    for (old, expected) in [
        ("  int a = 1;\n  int b", "line 2 differs in its indentation"),
        ("int a=1;", "line 2 differs in spaces"),
        ("int a = 1;\nint b = 3;", "starts at line 2, and line 3 has '2' (U+0032) where"),
        ("净高,返回以", "line 1 has '，' (U+FF0C) where old_string has ',' (U+002C)"),
        ("zzz", "nothing in the file is like it"),
    ] {
        assert_mentions(client.error(EDIT, change("a.cpp", old, "x")), expected);
    }
    assert_mentions(client.error(EDIT, change("a.cpp", "int a = 0;", "int a = 1;")), "already");
    sample.write("b.c", "int first;\n\nint second;\nint third;\n");
    let without_blank = change("b.c", "int first;\nint second;\nint third;", "x");
    assert_mentions(client.error(EDIT, without_blank), "line 2 is blank");
}

#[test]
fn match_indent_writes_in_the_files_own_indentation() {
    let sample = Sample::small();
    let mut client = sample.serve();
    for [stored, old, new, expected] in [
        // Two spaces for four, and a deeper level.
        [
            "f\n  if\n    b\n",
            "    if\n        b",
            "    if\n        do\n            b",
            "f\n  if\n    do\n      b\n",
        ],
        // Spaces for tabs.
        ["f\n    a\n", "\ta\n", "\tif\n\t\ta\n", "f\n    if\n        a\n"],
        // One line that also matches exactly, in the middle of the file's.
        ["f\n\t\ta\n", "a", "if\n    a\n\nb", "f\n\t\tif\n\t\t\ta\n\n\t\tb\n"],
        // A shallower level.
        ["f\n\tg\n\t\ta\n", "        a", "        a\n    h", "f\n\tg\n\t\ta\n\th\n"],
        // No indentation given at all.
        ["\tif\n\t\ta\n\tend\n", "if\na\nend", "if\nb\nc\nend", "\tif\n\t\tb\n\t\tc\n\tend\n"],
        // Unchanged lines keep odd indentation, blank ones too.
        ["\ta\n \t\n    b\n\tc", "  a\n\n  b\n  c", "  a\n\n  b\n  d", "\ta\n \t\n    b\n\td"],
        // Alignment.
        ["f\n\ta\n", "    a", "    /*\n     */\n    a", "f\n\t/*\n\t */\n\ta\n"],
        ["f\n    a\n", "a", "x(1,\n  2)\nif\n    z", "f\n    x(1,\n      2)\n    if\n        z\n"],
        ["f\n\ta\n\tb\n", "  a\n", "", "f\n\tb\n"],
        // Part of a line can only match exactly.
        ["\tone two\n", "two", "2", "\tone 2\n"],
    ] {
        sample.write("f.txt", stored);
        client.ok(EDIT, with(change("f.txt", old, new), "match_indent", true));
        assert_eq!(String::from_utf8(sample.stored("f.txt")).unwrap(), expected);
    }

    sample.write("f.txt", "\ta\n\t\ta\n");
    let twice = with(change("f.txt", "    a", "    a\n    b"), "match_indent", true);
    assert_mentions(client.error(EDIT, twice.clone()), "2 matches");
    client.ok(EDIT, with(twice, "replace_all", true));
    assert_eq!(sample.stored("f.txt"), b"\ta\n\tb\n\t\ta\n\t\tb\n");
}

#[test]
fn a_replacement_character_keeps_the_bytes_that_it_stands_for() {
    let sample = Sample::small();
    let stored = |end: &[u8]| [&legacy(TEXT), &b"// \xB2 "[..], end].concat();
    sample.write("a.cpp", stored(b"old\r\n"));
    let mut client = sample.serve();
    assert_mentions(&client.ok(READ, json!({"path": "a.cpp"}))["warnings"], "U+FFFD");
    client.ok(EDIT, change("a.cpp", "\u{FFFD} old", "\u{FFFD} new"));
    assert_eq!(sample.stored("a.cpp"), stored(b"new\r\n"));
}

#[test]
fn encoding_says_how_to_read_and_must_fit() {
    let sample = Sample::small();
    sample.write("box.txt", encode("╔══╗\r\nold\r\n", "cp437"));
    let mut client = sample.serve();
    client.ok(EDIT, with(change("box.txt", "old", "╚══╝"), "encoding", "cp437"));
    assert_eq!(sample.stored("box.txt"), encode("╔══╗\r\n╚══╝\r\n", "cp437"));
    assert_eq!(client.ok(READ, json!({"path": "box.txt"}))["content"], "╔══╗\n╚══╝\n");

    let wrong = with(change("a.cpp", "int a", "温度"), "encoding", "utf-8");
    assert_mentions(client.error(EDIT, wrong), "edit it as gbk");
    assert_eq!(sample.stored("a.cpp"), legacy(TEXT));
}

#[test]
fn concurrent_edits_by_several_servers_lose_nothing() {
    let sample = Sample::small();
    let lines = |mark: &str| (0..60).map(|n| format!("<{n}>{mark}\n")).collect::<String>();
    sample.write("a.cpp", legacy(&(TEXT.to_owned() + &lines(""))));
    let mut clients = [sample.serve(), sample.serve(), sample.serve()];
    for n in 0..60 {
        let edit = change("a.cpp", &format!("<{n}>"), &format!("<{n}>完成"));
        clients[n % 3].send(&tool_call(n as u64, EDIT, edit));
    }
    assert_eq!(clients.map(|client| client.finish().len()), [20; 3]);
    assert_eq!(sample.stored("a.cpp"), legacy(&(TEXT.to_owned() + &lines("完成"))));
}
