use std::fs;

use serde_json::{Value, json};

use crate::sample::{Sample, TEXT, crlf};

fn answer_to(sample: &Sample, input: impl Into<Vec<u8>>) -> Value {
    let outcome = sample.command(&["hook"]).write_stdin(input).assert().success().stderr("");
    serde_json::from_slice(&outcome.get_output().stdout).unwrap()
}

fn answer(sample: &Sample, event: &str, tool: &str, input: Value) -> Value {
    let event = json!({ "hook_event_name": event, "cwd": sample.root, "tool_name": tool, "tool_input": input });
    answer_to(sample, event.to_string())
}

#[test]
fn each_tool_is_stopped_from_editing_a_legacy_file() {
    let sample = Sample::gbk();
    let file = json!({ "file_path": sample.root.join("src/a.cpp") });
    let patch = json!({ "command": "*** Begin Patch\n*** Add File: new.c\n+a\n*** Update File: src/a.cpp\n" });
    let claude =
        ["/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"];
    for (event, tool, input, [decision, reason]) in [
        ("PreToolUse", "Edit", &file, claude),
        ("PreToolUse", "apply_patch", &patch, claude),
        ("BeforeTool", "replace", &file, ["/decision", "/reason"]),
        ("preToolUse", "Write", &file, ["/permission", "/user_message"]),
    ] {
        let answer = answer(&sample, event, tool, input.clone());
        assert_eq!(answer.pointer(decision), Some(&json!("deny")), "{answer}");
        let reason = answer.pointer(reason).unwrap().as_str().unwrap();
        let parts = ["a.cpp is stored as gbk", "utf8fs run", "edit_file_with_encoding"];
        assert!(parts.iter().all(|part| reason.contains(part)), "{reason}");
    }
}

#[test]
fn the_stop_names_the_file_in_a_live_mount() {
    let sample = Sample::gbk();
    let view = sample.top.join("view");
    let _mount = sample.state().register_mount(&sample.root, &view, Default::default()).unwrap();
    let answer = answer(&sample, "BeforeTool", "write_file", json!({ "file_path": "src/a.cpp" }));
    assert!(answer["reason"].as_str().unwrap().contains(view.to_str().unwrap()), "{answer}");
}

#[test]
fn a_bom_or_a_lone_surrogate_in_the_event_does_not_let_an_edit_through() {
    let event = r#"{"hook_event_name":"BeforeTool","tool_name":"write_file",
        "tool_input":{"file_path":"src/a.cpp","content":"\ud83d"}}"#;
    assert_eq!(answer_to(&Sample::gbk(), format!("\u{FEFF}{event}"))["decision"], "deny");
}

#[test]
fn other_calls_go_ahead() {
    let sample = Sample::gbk();
    sample
        .write("utf8.c", crlf(TEXT, "utf-8"))
        .write("ascii.c", "a\r\n")
        .write("a.bin", [0, 1, 0, 0, 2]);
    sample.write("bad/.utf8fs.toml", "typo = 1").write("bad/a.c", crlf(TEXT, "gbk"));
    for file in ["utf8.c", "ascii.c", "a.bin", "missing.c", "src", "bad/a.c", "", "\0"] {
        assert_eq!(answer(&sample, "PreToolUse", "Write", json!({ "file_path": file })), json!({}));
    }
    let read = answer(&sample, "PreToolUse", "Read", json!({ "file_path": "src/a.cpp" }));
    assert_eq!(read, json!({}));
}

#[test]
fn garbage_blocks_nothing() {
    let wrong_types =
        br#"{"hook_event_name":"PreToolUse","tool_name":"Edit","tool_input":7,"cwd":[]}"#;
    for input in [&b""[..], b"\xFF\0", b"[1]", b"{", b"{\"hook_event_name\":\"Stop\"}", wrong_types]
    {
        assert_eq!(answer_to(&Sample::gbk(), input), json!({}));
    }
}

#[test]
fn a_refusal_is_explained_once() {
    let sample = Sample::gbk();
    for (event, field) in [
        ("PostToolUse", "/hookSpecificOutput/additionalContext"),
        ("PostToolUseFailure", "/hookSpecificOutput/additionalContext"),
        ("AfterTool", "/hookSpecificOutput/additionalContext"),
        ("postToolUseFailure", "/additional_context"),
    ] {
        sample.save("src/a.cpp", "int a;\n// ✅\n").unwrap_err();
        let first = answer(&sample, event, "Bash", json!({}));
        let message = first.pointer(field).unwrap().as_str().unwrap();
        assert_eq!(
            message.matches("a.cpp at line 2: gbk cannot hold U+2705").count(),
            1,
            "{message}"
        );
        assert_eq!(answer(&sample, event, "Bash", json!({})), json!({}));
    }
}

#[test]
fn another_project_s_refusal_and_an_old_one_are_not_told() {
    let sample = Sample::gbk();
    sample.save("src/a.cpp", "✅").unwrap_err();
    sample.write("../other/.utf8fs.toml", "");
    let elsewhere =
        json!({ "hook_event_name": "postToolUse", "workspace_roots": [sample.top.join("other")] });
    assert_eq!(answer_to(&sample, elsewhere.to_string()), json!({}));

    let refused = sample.state().refusals().remove(0);
    let record = refused.kept.with_extension("json");
    let aged = fs::read_to_string(&record).unwrap().replace(&refused.time, "2020-01-01T00:00:00Z");
    fs::write(record, aged).unwrap();
    assert_eq!(answer(&sample, "PostToolUse", "Bash", json!({})), json!({}));
}

#[test]
fn a_damaged_file_is_told_first_and_not_called_unchanged() {
    let sample = Sample::gbk();
    sample.state().keep_original(sample.root.join("src/a.cpp"), "cut short", b"old").unwrap();
    sample.save("src/b.cpp", "✅").unwrap_err();
    let answer = answer(&sample, "postToolUse", "Bash", json!({}));
    let first = answer["additional_context"].as_str().unwrap().lines().next().unwrap();
    assert!(first.contains("a.cpp may be damaged: cut short. Its original bytes"), "{first}");
    assert!(!first.contains("unchanged"), "{first}");
}
