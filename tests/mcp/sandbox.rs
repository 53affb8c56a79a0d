//! Runs utf8fs in a sample project.

use std::process::Command;

use crate::client::Client;
use crate::sample::{Sample, TEXT, crlf};

/// As the project's files are stored: GBK with CRLF.
pub fn legacy(text: &str) -> Vec<u8> {
    crlf(text, "gbk")
}

impl Sample {
    /// With the legacy files `a.cpp` and `src/b.cpp`.
    pub fn small() -> Self {
        let sample = Self::empty();
        sample.write("a.cpp", legacy(TEXT)).write("src/b.cpp", legacy(TEXT));
        sample
    }

    /// The `file:` URI of a path in `top`.
    pub fn uri(&self, escaped_path: &str) -> String {
        let top = self.top.to_str().unwrap().replace('\\', "/");
        format!("file:///{}/{escaped_path}", top.trim_start_matches('/'))
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let homes = ["HOME", "XDG_STATE_HOME", "LOCALAPPDATA"];
        command.current_dir(&self.root).envs(homes.map(|name| (name, self.top.join("state"))));
        command
    }

    pub fn utf8fs(&self, subcommand: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_utf8fs"));
        command.arg(subcommand);
        command
    }

    pub fn serve(&self) -> Client {
        Client::start(self.utf8fs("mcp").arg(&self.root)).initialized(serde_json::json!({}))
    }
}
