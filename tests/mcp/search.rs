use std::path::Path;

use serde_json::{Value, json};

use crate::client::{Client, assert_mentions};
use crate::sample::{Sample, TEXT, encode};
use crate::sandbox::legacy;

const SEARCH: &str = "search_files";

/// Each match as `name:line`.
fn places(client: &mut Client, arguments: Value) -> String {
    let place = |found: &Value| {
        let name = Path::new(found["path"].as_str().unwrap()).file_name().unwrap();
        format!("{}:{}", name.display(), found["line"])
    };
    let result = client.ok(SEARCH, arguments);
    result["matches"].as_array().unwrap().iter().map(place).collect::<Vec<String>>().join(" ")
}

#[test]
fn it_crosses_encodings_and_matches_within_lines() {
    let sample = Sample::small();
    sample.write("big5.cpp", encode("// 計算樓層淨高，並且扣除樓板厚度\n", "big5"));
    sample.write("notes.md", TEXT);
    sample.write("wide.rc", encode(&format!("\u{FEFF}{TEXT}"), "utf-16le"));
    let mut client = sample.serve();
    for pattern in ["[厚高]度$", r"\p{Han}板[厚薄]", r"(?i)扣除|NOTHING", r"[度-座]$"] {
        let found = places(&mut client, json!({"pattern": pattern}));
        assert_eq!(found, "a.cpp:3 big5.cpp:1 notes.md:3 b.cpp:3 wide.rc:3", "{pattern}");
    }
    assert_eq!(places(&mut client, json!({"pattern": r"1;\s+int"})), "");
    assert_eq!(places(&mut client, json!({"pattern": "^$"})), "");
}

#[test]
fn path_glob_and_gitignore_narrow_it() {
    let sample = Sample::small();
    sample.write(".gitignore", "build/\n");
    for path in ["build/c.cpp", "node_modules/d.cpp", "src/e.h"] {
        sample.write(path, legacy(TEXT));
    }
    let mut client = sample.serve();
    for (path, glob, expected) in [
        (None, None, "a.cpp:2 b.cpp:2 e.h:2"),
        (None, Some("*.cpp"), "a.cpp:2 b.cpp:2"),
        (None, Some("!*.cpp"), "e.h:2"),
        (None, Some("src/**/*.{c,h}"), "e.h:2"),
        (Some("src"), None, "b.cpp:2 e.h:2"),
        (Some("build/c.cpp"), Some("*.cpp"), "c.cpp:2"),
    ] {
        let arguments = json!({"pattern": "int a", "path": path, "glob": glob});
        assert_eq!(places(&mut client, arguments), expected, "{path:?} {glob:?}");
    }
}

#[test]
fn a_glob_for_a_directory_covers_the_files_under_it() {
    let sample = Sample::small();
    for path in ["lib/src/c.cpp", "other/src", "src/deep/d.cpp"] {
        sample.write(path, legacy(TEXT));
    }
    let mut client = sample.serve();
    for (path, glob, expected) in [
        (None, "src/", "c.cpp:2 b.cpp:2 d.cpp:2"),
        (None, "src", "c.cpp:2 src:2 b.cpp:2 d.cpp:2"),
        (None, "/src", "b.cpp:2 d.cpp:2"),
        (None, "src/deep", "d.cpp:2"),
        (None, "!src/", "a.cpp:2 src:2"),
        (None, "!src", "a.cpp:2"),
        (Some("src"), "!deep/", "b.cpp:2"),
        (Some("src"), "src/", ""),
    ] {
        let listed = client.ok("list_all_encodings", json!({"path": path, "glob": glob}));
        assert_eq!(listed["total"], expected.split_whitespace().count(), "{path:?} {glob}");
        let arguments = json!({"pattern": "int a", "path": path, "glob": glob});
        assert_eq!(places(&mut client, arguments), expected, "{path:?} {glob}");
    }
}

#[test]
fn results_are_bounded_and_paged() {
    let sample = Sample::small();
    sample.write("long.md", format!("{0}needle{0}\n", "😀".repeat(200)).repeat(500));
    let mut client = sample.serve();
    let page = client.ok(SEARCH, json!({"pattern": "needle", "limit": u64::MAX}));
    assert_eq!(page["matches"][0]["column"], 201);
    assert_mentions(&page["matches"][0]["text"], "😀needle😀");
    let count = page["matches"].as_array().unwrap().len();
    assert_eq!(page["next_offset"], count);
    let next = places(&mut client, json!({"pattern": "needle", "offset": count, "limit": 1}));
    assert_eq!(next, format!("long.md:{}", count + 1));
}

#[test]
fn text_anchors_stand_for_the_ends_of_each_line() {
    let sample = Sample::small();
    let mut client = sample.serve();
    for pattern in [r"\Aint a", r"1;\z", r"(?-m)^int a = 1;$"] {
        assert_eq!(
            places(&mut client, json!({"pattern": pattern})),
            "a.cpp:2 b.cpp:2",
            "{pattern}"
        );
    }
}

#[test]
fn an_offset_counts_matches_across_files() {
    let sample = Sample::empty();
    for number in 0..300 {
        sample.write(format!("{number:03}.c"), "x\n-\nx\n");
    }
    let mut client = sample.serve();
    for (offset, expected, next_offset) in [
        (1, "000.c:3 001.c:1", Some(3)),
        (2, "001.c:1 001.c:3", Some(4)),
        (511, "255.c:3 256.c:1", Some(513)),
        (598, "299.c:1 299.c:3", None),
        (600, "", None),
        (usize::MAX, "", None),
    ] {
        let arguments = json!({"pattern": "x", "offset": offset, "limit": 2});
        assert_eq!(client.ok(SEARCH, arguments.clone())["next_offset"], json!(next_offset));
        assert_eq!(places(&mut client, arguments), expected);
    }
}
