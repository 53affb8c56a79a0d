//! Unmodified AI tools edit GBK files exactly, with an empty home and no network.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::mounted::{Mounted, command};
use crate::support::Scratch;
use crate::support::samples::{EDITED, TEXT, gbk};

const MODULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/node/node_modules");

fn offline(mount: &Mounted) -> Command {
    assert!(
        std::path::Path::new(MODULES).exists(),
        "run `npm ci --prefix tests/node`, as scripts/test does"
    );
    let home = mount.scratch.top.join("empty home");
    std::fs::create_dir_all(&home).unwrap();
    let mut offline = command(&mount.scratch, "unshare", &mount.mountpoint);
    offline.arg("--net").env("HOME", home);
    offline
}

#[test]
fn the_mcp_filesystem_server() {
    let mount = Mounted::new(Scratch::new());
    let mut server = offline(&mount);
    server
        .args(["node", &format!("{MODULES}/@modelcontextprotocol/server-filesystem/dist/index.js")])
        .arg(&mount.mountpoint);
    let mut server =
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut output) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        )
        .unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    ask(
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}),
    );
    let mut edit = |old: &str, new: &str| {
        let arguments =
            json!({"path": mount.path("a.cpp"), "edits": [{"oldText": old, "newText": new}]});
        ask("tools/call", json!({"name": "edit_file", "arguments": arguments}))
    };

    let result = edit("int a = 1;", "int a = 9; // 新的默认值\nint c = 3;");
    assert_eq!(
        (result["isError"].as_bool().unwrap_or(false), mount.stored("a.cpp")),
        (false, gbk(EDITED))
    );
    let result = edit("新的默认值", "✅");
    assert!(result["content"][0]["text"].as_str().unwrap().contains("EILSEQ"), "{result}");
    assert_eq!(mount.stored("a.cpp"), gbk(EDITED));
    drop(input);
    server.wait().unwrap();
}

#[test]
fn codex() {
    let mount = Mounted::new(Scratch::new());
    let binary = mount.outside(&format!(
        "find {MODULES}/@openai -type f -name codex -path '*linux*' | head -n 1"
    ));
    let apply = |body: &str| {
        let patch = format!("*** Begin Patch\n{body}*** End Patch\n");
        offline(&mount)
            .args([binary.trim(), "--codex-run-as-apply-patch", &patch])
            .output()
            .unwrap()
            .status
            .success()
    };

    assert!(apply(
        "*** Update File: a.cpp\n@@\n // 计算楼层净高，返回以毫米为单位的数值\n-int a = 1;\n+int a = 9; // 新的默认值\n+int c = 3;\n"
    ));
    assert_eq!(mount.stored("a.cpp"), gbk(EDITED));
    assert!(!apply("*** Update File: a.cpp\n@@\n-int c = 3;\n+int c = 3; // ✅\n"));
    assert_eq!(mount.stored("a.cpp"), gbk(EDITED));
    assert!(apply(
        "*** Add File: src/new.h\n+// 新文件\n*** Update File: src/part1.cpp\n*** Move to: src/moved.cpp\n@@\n-// 第1部分\n+// 搬家\n"
    ));
    assert_eq!(
        (mount.stored("src/new.h"), mount.stored("src/moved.cpp")),
        (gbk("// 新文件\n"), gbk(&format!("// 搬家\n{TEXT}")))
    );
}

#[test]
fn the_hook_stops_an_edit_only_outside_a_mount() {
    let mount = Mounted::new(Scratch::new());
    let event = r#"{\"hook_event_name\": \"PreToolUse\", \"tool_name\": \"Edit\", \"cwd\": \"$PWD\", \"tool_input\": {\"file_path\": \"$PWD/a.cpp\"}}"#;
    let hook = |prefix: &str| format!("echo \"{event}\" | {prefix} utf8fs hook 2>&1 || true");
    assert!(mount.outside(&hook("")).contains(mount.mountpoint.to_str().unwrap()));
    assert_eq!(
        (mount.outside(&hook("utf8fs run --")), mount.inside(&hook(""))),
        ("{}\n".into(), "{}\n".into())
    );
}
