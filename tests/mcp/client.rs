//! A client that can also send what no well-made one would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub const READ: &str = "read_file_with_encoding";
pub const WRITE: &str = "write_file_with_encoding";
pub const EDIT: &str = "edit_file_with_encoding";

pub struct Client {
    server: Child,
    output: BufReader<ChildStdout>,
    last_id: u64,
    /// The URIs that `roots/list` is answered with.
    pub roots: Vec<String>,
}

pub fn tool_call(id: u64, tool: &str, arguments: Value) -> Value {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
}

pub fn change(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "old_string": old, "new_string": new})
}

pub fn with(mut arguments: Value, name: &str, value: impl Into<Value>) -> Value {
    arguments[name] = value.into();
    arguments
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

impl Client {
    pub fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        Self { server, output, last_id: 0, roots: Vec::new() }
    }

    pub fn initialized(mut self, capabilities: Value) -> Self {
        let info = json!({"name": "test", "version": "0"});
        let params = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info});
        assert_eq!(self.request("initialize", params)["result"]["serverInfo"]["name"], "utf8fs");
        self.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    pub fn send(&mut self, message: &Value) {
        self.send_line(message.to_string());
    }

    /// The next answer. Parsing it proves that it holds no lone surrogate and no cut character.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        assert_ne!(self.output.read_line(&mut line).unwrap(), 0, "the server has ended");
        let message: Value = serde_json::from_str(&line).unwrap();
        if message["method"] != "roots/list" {
            return message;
        }
        let roots: Vec<Value> = self.roots.iter().map(|uri| json!({"uri": uri})).collect();
        self.send(&json!({"jsonrpc": "2.0", "id": message["id"], "result": {"roots": roots}}));
        self.receive()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        let answer = self.receive();
        assert_eq!(answer["id"], self.last_id, "{answer}");
        answer
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, succeeds: bool) -> Value {
        let answer = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let (result, output) = (&answer["result"], &answer["result"]["structuredContent"]);
        assert_eq!(output["success"], succeeds, "{answer}");
        assert_eq!(result["isError"], !succeeds);
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), *output);
        assert!(text.len() < 100_000, "a result of {} bytes", text.len());
        output.clone()
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        self.call(tool, arguments, true)
    }

    #[track_caller]
    pub fn error(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments, false)["error"].as_str().unwrap().into()
    }

    /// Ends the input, and gives the answers that still came.
    pub fn finish(mut self) -> Vec<Value> {
        drop(self.server.stdin.take());
        let lines = (&mut self.output).lines();
        let answers = lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert!(self.server.wait().unwrap().success());
        answers
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().unwrap_or_default();
        self.server.wait().map(drop).unwrap_or_default();
    }
}
