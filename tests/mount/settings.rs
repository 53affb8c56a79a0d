//! utf8fs's own commands work on the source, but by the settings of the mount that they are in.

use std::path::Path;

use serde_json::json;

use crate::client::{Client, EDIT, READ, WRITE, assert_mentions, change};
use crate::mounted::{BINARY, Mounted, command, try_shell};
use crate::support::samples::{TEXT, gbk};
use crate::support::{Scratch, names};

fn serve(mount: &Mounted, roots: &[&Path]) -> Client {
    let mut server = command(&mount.scratch, BINARY, &mount.scratch.top);
    Client::start(server.arg("mcp").args(roots)).initialized(json!({}))
}

#[test]
fn no_command_writes_through_a_read_only_mount() {
    let mount = Mounted::with_options(Scratch::new(), "--read-only");
    let refusal = format!("{} is a read-only mount", mount.mountpoint.display());
    for script in [
        "utf8fs scrub --in-place a.cpp",
        "cd ../source; utf8fs scrub --in-place ../mount/a.cpp",
        "cd src; utf8fs init claude",
        "utf8fs mount . ../second && utf8fs unmount ../second",
    ] {
        let output = try_shell(&mount.scratch, &mount.mountpoint, script);
        assert_eq!(output.status.code(), Some(1), "{script}");
        assert_mentions(String::from_utf8_lossy(&output.stderr), &refusal);
    }
    assert_mentions(mount.inside("utf8fs init claude --dry-run"), "CLAUDE.md");

    let (old, new) = (mount.path("a.cpp"), mount.path("new/b.cpp"));
    for root in [&mount.mountpoint, &mount.scratch.source, &mount.scratch.top] {
        let mut client = serve(&mount, &[root]);
        for (tool, arguments) in [
            (WRITE, json!({"path": old, "content": "gone\n"})),
            (WRITE, json!({"path": new, "content": "new\n"})),
            (EDIT, change(old.to_str().unwrap(), "计算", "估算")),
        ] {
            assert_mentions(client.error(tool, arguments), &refusal);
        }
        assert_eq!(client.ok(READ, json!({"path": old}))["content"], TEXT);
    }
    assert_eq!(mount.stored("a.cpp"), gbk(TEXT));
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
}

#[test]
fn the_source_of_a_read_only_mount_stays_writable() {
    let mount = Mounted::with_options(Scratch::new(), "--read-only");
    let mut client = serve(&mount, &[&mount.mountpoint, &mount.scratch.source]);
    client.ok(WRITE, json!({"path": mount.scratch.source.join("a.cpp"), "content": "// 温度\n"}));
    assert_eq!(mount.stored("a.cpp"), gbk("// 温度\n"));
    mount.outside("utf8fs scrub --in-place a.cpp");
    assert_eq!(mount.stored("a.cpp"), "// 温度\r\n".as_bytes());
}
