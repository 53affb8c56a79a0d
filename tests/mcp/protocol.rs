use serde_json::{Value, json};

use crate::client::{Client, EDIT, READ, change, tool_call, with};
use crate::sample::{Sample, TEXT};
use crate::sandbox::legacy;

/// The metadata that replaces the handshake, from this version on.
pub fn metadata(capabilities: Value) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "0"},
    })
}

#[test]
fn calls_keep_their_order_and_are_answered_after_the_input_ends() {
    let sample = Sample::small();
    let mut client = sample.serve();
    for n in 1..=100 {
        let edit = change("a.cpp", &format!("a = {n};"), &format!("a = {};", n + 1));
        client.send(&tool_call(2 * n, EDIT, edit));
        client.send(&tool_call(2 * n + 1, READ, json!({"path": "a.cpp", "offset": 2, "limit": 1})));
    }
    let answers = client.finish();
    for n in 1..=100 {
        let read = answers.iter().find(|answer| answer["id"] == 2 * n + 1).unwrap();
        assert_eq!(read["result"]["structuredContent"]["content"], format!("int a = {};\n", n + 1));
    }
    assert_eq!(answers.len(), 200);
    assert_eq!(sample.stored("a.cpp"), legacy(&TEXT.replace("a = 1;", "a = 101;")));
}

#[test]
fn a_cancelled_call_does_not_keep_the_server_alive() {
    let sample = Sample::small();
    let mut client = sample.serve();
    client.send(&tool_call(7, READ, json!({"path": "a.cpp"})));
    let params = json!({"requestId": 7});
    client.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
    client.send(&tool_call(8, READ, json!({"path": "a.cpp"})));
    assert!(client.finish().iter().any(|answer| answer["id"] == 8));
}

#[test]
fn a_batch_gets_one_answer() {
    let sample = Sample::small();
    let mut client = sample.serve();
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    client.send(&json!([tool_call(7, READ, json!({"path": "a.cpp"})), notice, 5]));
    let mut answers: Vec<Value> = serde_json::from_value(client.receive()).unwrap();
    // JSON-RPC lets the answers come in any order.
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert_eq!(answers.len(), 2);
    assert_eq!(answers[0]["error"]["code"], -32600);
    assert_eq!(answers[1]["id"], 7);
    assert_eq!(answers[1]["result"]["structuredContent"]["content"], TEXT);
}

#[test]
fn nothing_before_the_handshake_ends_the_server() {
    let sample = Sample::small();
    assert!(Client::start(&mut sample.utf8fs("mcp")).finish().is_empty());
    let mut client = Client::start(&mut sample.utf8fs("mcp"));
    client.send(&json!({"jsonrpc": "2.0", "id": 1, "result": {}}));
    assert!(client.request("tools/list", json!({}))["error"].is_object());
    assert!(client.request("initialize", json!({"protocolVersion": 5}))["error"].is_object());
    assert_eq!(client.initialized(json!({})).ok(READ, json!({"path": "a.cpp"}))["content"], TEXT);
}

#[test]
fn with_no_handshake_roots_are_asked_for_in_the_result() {
    let sample = Sample::small();
    let mut client = Client::start(&mut sample.utf8fs("mcp"));
    let meta = metadata(json!({"roots": {}}));
    let call = json!({"name": READ, "arguments": {"path": "b.cpp"}, "_meta": meta});
    let asked = client.request("tools/call", call.clone());
    assert_eq!(asked["result"]["inputRequests"]["roots"]["method"], "roots/list", "{asked}");
    let roots = json!({"roots": {"roots": [{"uri": sample.uri("project/src")}]}});
    let answer = client.request("tools/call", with(call, "inputResponses", roots));
    assert_eq!(answer["result"]["structuredContent"]["content"], TEXT, "{answer}");
}
