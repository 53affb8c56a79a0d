//! utf8fs's own commands work on the source, but by the settings of the mount that they are in.

use std::path::Path;

use serde_json::{Value, json};

use crate::client::{Client, EDIT, READ, WRITE, assert_mentions, change};
use crate::mounted::{BINARY, Mounted, command, shell, try_shell};
use crate::support::samples::{TEXT, gbk};
use crate::support::{Scratch, names};

/// `// 日本` in EUC-JP, which a GBK project reads as `// 泣塑`.
const DOUBTFUL: &[u8] = b"// \xC6\xFC\xCB\xDC\n";
/// Prints `j.c` in each way, and then its encoding.
const READINGS: &str = "cat j.c; utf8fs cat j.c; utf8fs raw -- cat j.c; utf8fs scrub < ../j.c
    utf8fs cat --project . --if-mounted -- j.c; utf8fs run -- git blame -s --contents j.c j.c | cut -d')' -f2- | cut -c2-
    utf8fs scan --json j.c | cut -d'\"' -f8";

fn with_doubtful_file() -> Scratch {
    let scratch = Scratch::new();
    scratch.put("j.c", DOUBTFUL);
    scratch.put("../j.c", DOUBTFUL);
    scratch.put("../readings.sh", READINGS);
    scratch.put(".utf8fs.toml", "encoding = 'gbk'\n");
    shell(&scratch, &scratch.source, "git init -q; git add j.c; git commit -qm one");
    scratch
}

fn readings(text: &str, encoding: &str) -> String {
    format!("// {text}\n").repeat(6) + encoding + "\n"
}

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

#[test]
fn commands_read_by_the_encoding_of_their_mount() {
    let mount = Mounted::with_options(with_doubtful_file(), "--encoding euc-jp");
    assert_eq!(mount.inside("bash -e ../readings.sh"), readings("日本", "euc-jp"));
    assert_eq!(mount.outside("utf8fs cat j.c ../mount/j.c"), "// 泣塑\n// 日本\n");
    assert_eq!(mount.inside("utf8fs cat --encoding gbk j.c"), "// 泣塑\n");
    for root in [&mount.mountpoint, &mount.scratch.source, &mount.scratch.top] {
        let read = serve(&mount, &[root]).ok(READ, json!({"path": mount.path("j.c")}));
        assert_eq!(read["content"], "// 日本\n");
    }
    let status: Value = serde_json::from_str(&mount.inside("utf8fs status --json")).unwrap();
    let fields: Vec<&String> = status["mounts"][0].as_object().unwrap().keys().collect();
    assert_eq!(fields, ["source", "mountpoint", "pid"]);
}

#[test]
fn the_encoding_of_a_run_holds_for_that_run_alone() {
    let scratch = with_doubtful_file();
    let mut server = command(&scratch, BINARY, &scratch.source);
    server.args(["run", "--encoding", "euc-jp", "--", BINARY, "mcp"]);
    let mut client = Client::start(&mut server).initialized(json!({}));
    assert_eq!(client.ok(READ, json!({"path": "j.c"}))["content"], "// 日本\n");
    for (script, expected) in [
        ("utf8fs run --encoding euc-jp -- bash -e ../readings.sh", readings("日本", "euc-jp")),
        ("utf8fs run -- bash -e ../readings.sh", readings("泣塑", "gbk")),
        ("utf8fs cat j.c", "// 泣塑\n".into()),
    ] {
        assert_eq!(shell(&scratch, &scratch.source, script), expected, "{script}");
    }
}
