//! Every tool, through the official SDK's client, in every version that the server announces.

use std::path::Path;

use serde_json::json;

use crate::client::Client;
use crate::protocol::metadata;
use crate::sample::{Sample, TEXT};
use crate::sandbox::legacy;

#[test]
fn the_official_client_drives_every_tool_in_every_version() {
    let node_dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/node");
    assert!(
        node_dir.join("node_modules/@modelcontextprotocol/sdk").is_dir(),
        "the MCP SDK is missing: run `npm ci --prefix tests/node`"
    );
    let sample = Sample::small();
    let mut client = Client::start(&mut sample.utf8fs("mcp"));
    let found = client.request("server/discover", json!({"_meta": metadata(json!({}))}));
    let versions = found["result"]["supportedVersions"].as_array().unwrap();
    assert!(versions.contains(&json!("2025-06-18")), "{found}");

    for version in versions.iter().map(|version| version.as_str().unwrap()) {
        let sample = Sample::small();
        let mut node = sample.command("node");
        node.arg(node_dir.join("drive-mcp.js")).args([env!("CARGO_BIN_EXE_utf8fs"), version]);
        let output = node.output().expect("Node.js is missing: install version 20 or later");
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && complaints.is_empty(), "{version}: {complaints}");
        assert_eq!(sample.stored("a.cpp"), legacy(&TEXT.replace("a = 1;", "a = 9; // 温度")));
        assert_eq!(sample.stored("new.cpp"), legacy("// 新的文件\n"));
    }
}
