use serde_json::json;

use crate::client::{Client, READ, WRITE, assert_mentions};
use crate::sample::{Sample, TEXT};

#[test]
fn the_clients_roots_are_used_and_followed() {
    let sample = Sample::small();
    sample.write("../我的 100%/a.cpp", "other\n");
    let mut client = Client::start(&mut sample.utf8fs("mcp")).initialized(json!({"roots": {}}));
    let changed = json!({"jsonrpc": "2.0", "method": "notifications/roots/list_changed"});
    client.roots = vec![sample.uri("absent"), sample.uri("%E6%88%91%E7%9A%84%20100%25")];
    assert_eq!(client.ok(READ, json!({"path": "a.cpp"}))["content"], "other\n");
    assert_mentions(client.error(READ, json!({"path": "../project/a.cpp"})), "outside the roots");

    client.roots.pop();
    client.send(&changed);
    assert_mentions(client.error(READ, json!({"path": "a.cpp"})), "none of the client's roots");

    client.roots.clear();
    client.send(&changed);
    assert_eq!(client.ok(READ, json!({"path": "a.cpp"}))["content"], TEXT);
}

#[test]
fn arguments_come_before_the_clients_roots() {
    let sample = Sample::small();
    sample.write("../second/c.txt", "int a\n");
    let mut command = sample.utf8fs("mcp");
    let mut client =
        Client::start(command.args(["src", "../second", "."])).initialized(json!({"roots": {}}));
    client.roots = vec![sample.uri("")];
    assert_eq!(client.ok(READ, json!({"path": "b.cpp"}))["content"], TEXT);
    assert_eq!(client.ok(READ, json!({"path": "../../second/c.txt"}))["content"], "int a\n");
    assert_eq!(client.ok("list_all_encodings", json!({}))["total"], 3);
    assert_mentions(client.error(WRITE, json!({"path": "../../x", "content": ""})), "outside");
}

#[test]
fn a_missing_root_stops_the_server_from_starting() {
    let output = Sample::small().utf8fs("mcp").arg("absent").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(String::from_utf8_lossy(&output.stderr), "absent");
}

#[cfg(unix)]
#[test]
fn links_work_inside_a_root_and_never_lead_out() {
    let sample = Sample::small();
    sample.write("../project-private/secret.txt", "secret");
    for (name, target) in [
        ("inside", "src"),
        ("inside.cpp", "src/../a.cpp"),
        ("dangling-inside.txt", "src/made.txt"),
        ("out", "../project-private"),
        ("out.txt", "../project-private/secret.txt"),
        ("dangling-out", "../project-private/new"),
        ("loop", "loop"),
    ] {
        std::os::unix::fs::symlink(target, sample.root.join(name)).unwrap();
    }
    let mut client = sample.serve();
    assert_eq!(client.ok(READ, json!({"path": "inside/b.cpp"}))["content"], TEXT);
    client.ok(WRITE, json!({"path": "inside.cpp", "content": "new\n"}));
    client.ok(WRITE, json!({"path": "dangling-inside.txt", "content": "made"}));
    assert_eq!(sample.stored("a.cpp"), b"new\r\n");
    assert_eq!(sample.stored("src/made.txt"), b"made");
    assert!(sample.root.join("inside.cpp").is_symlink());

    for path in [
        "out.txt",
        "out/secret.txt",
        "out/new/deep.txt",
        "dangling-out",
        "dangling-out/deep.txt",
        "absent/../../project-private/secret.txt",
        "../project-private/secret.txt",
        "loop",
    ] {
        client.error(READ, json!({"path": path}));
        client.error(WRITE, json!({"path": path, "content": "x"}));
        client.error("search_files", json!({"path": path, "pattern": "secret"}));
    }
    assert_eq!(client.ok("search_files", json!({"pattern": "secret"}))["matches"], json!([]));
    assert_eq!(sample.stored("../project-private/secret.txt"), b"secret");
    assert_eq!(sample.top.join("project-private").read_dir().unwrap().count(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_directory_swapped_for_a_link_during_a_call_never_leads_out() {
    use std::path::Path;

    use utf8fs::disk::{IfTaken, Root};

    let sample = Sample::small();
    sample.write("dir/a.txt", "inside").write("../private/a.txt", "secret");
    std::os::unix::fs::symlink("../private", sample.root.join("link")).unwrap();
    let root = Root::open(&sample.root).unwrap();
    std::thread::scope(|scope| {
        let calls = scope.spawn(|| {
            let mut client = sample.serve();
            for round in 0..100 {
                for (tool, arguments) in [
                    (READ, json!({"path": "dir/a.txt"})),
                    ("search_files", json!({"path": "dir", "pattern": "s.cret"})),
                    (WRITE, json!({"path": "dir/a.txt", "content": round.to_string()})),
                    (WRITE, json!({"path": format!("dir/{round}/new.txt"), "content": "x"})),
                ] {
                    let call = json!({"name": tool, "arguments": arguments});
                    let answer = client.request("tools/call", call).to_string();
                    assert!(!answer.contains("secret"), "{answer}");
                }
            }
        });
        while !calls.is_finished() {
            root.rename(Path::new("dir"), Path::new("link"), IfTaken::Exchange).unwrap();
        }
    });
    assert_eq!(sample.stored("../private/a.txt"), b"secret");
    assert_eq!(sample.top.join("private").read_dir().unwrap().count(), 1);
}

#[test]
fn a_path_in_a_mount_stands_for_its_source() {
    let sample = Sample::small();
    let mountpoint = sample.top.join("mount");
    std::fs::create_dir(&mountpoint).unwrap();

    let _listed =
        sample.state().register_mount(&sample.root, &mountpoint, Default::default()).unwrap();
    let path = mountpoint.join("a.cpp");
    assert_eq!(sample.serve().ok(READ, json!({"path": path}))["encoding"], "gbk");

    let mut client = Client::start(sample.utf8fs("mcp").arg(&mountpoint)).initialized(json!({}));
    assert_eq!(client.ok(READ, json!({"path": "a.cpp"}))["path"], json!(path));
    assert_eq!(client.ok("get_status", json!({}))["mounts"][0]["mountpoint"], json!(mountpoint));
}
