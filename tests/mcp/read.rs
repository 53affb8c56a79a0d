use serde_json::json;

use crate::client::{READ, assert_mentions};
use crate::sample::{Sample, TEXT};
use crate::sandbox::legacy;

#[test]
fn pages_add_up_to_the_file_even_inside_a_huge_line() {
    let sample = Sample::small();
    let text =
        [TEXT.repeat(2000), "温度a".repeat(40_000), TEXT.into(), "no ending".into()].concat();
    sample.write("big.cpp", legacy(&text));
    let mut client = sample.serve();
    let (mut whole, mut arguments) = (String::new(), json!({"path": "big.cpp"}));
    loop {
        let page = client.ok(READ, arguments);
        assert_eq!(page["total_lines"], 6004);
        whole += page["content"].as_str().unwrap();
        if page["truncated"] == false {
            break;
        }
        assert_mentions(&page["warnings"], "call again with offset");
        arguments = json!({"path": "big.cpp", "offset": page["next_offset"], "column": page["next_column"]});
    }
    assert!(whole == text);
}

#[test]
fn offset_and_limit_count_lines() {
    let sample = Sample::small();
    sample.write("empty.txt", "");
    let mut client = sample.serve();
    let page = client.ok(READ, json!({"path": "a.cpp", "offset": 2, "limit": 1}));
    assert_eq!((&page["content"], &page["next_offset"]), (&json!("int a = 1;\n"), &json!(3)));
    let past = client.ok(READ, json!({"path": "a.cpp", "offset": u64::MAX, "column": u64::MAX}));
    assert_eq!(past["content"], "");
    assert_mentions(&past["warnings"], "past the last line, 3");
    let empty = client.ok(READ, json!({"path": "empty.txt"}));
    assert_eq!((&empty["content"], empty.get("warnings")), (&json!(""), None));
}

#[test]
fn the_listing_is_filtered_and_paged() {
    let sample = Sample::small();
    sample.write("notes.md", TEXT);
    let mut client = sample.serve();
    let first = client.ok("list_all_encodings", json!({"limit": 2}));
    assert_eq!(first["totals"], json!({"gbk": 2, "utf-8": 1}));
    assert_eq!(json!([first["count"], first["total"], first["next_offset"]]), json!([2, 3, 2]));
    let only_b = json!({sample.root.join("src").join("b.cpp").to_str().unwrap(): "gbk"});
    for arguments in [
        json!({"offset": 2}),
        json!({"path": "src"}),
        json!({"glob": "b.*"}),
        json!({"encoding": "cp936", "offset": 1}),
    ] {
        assert_eq!(client.ok("list_all_encodings", arguments)["encodings"], only_b);
    }
}
