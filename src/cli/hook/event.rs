//! A hook event as each AI tool sends it, and the answer that the tool expects.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::text::{self, Encoding, ScrubOptions};

const EDITING_TOOLS: [&str; 6] =
    ["Edit", "MultiEdit", "Write", "apply_patch", "replace", "write_file"];

/// The lines of a Codex patch that name a file whose content is replaced.
const PATCH_HEADERS: [&str; 3] = ["*** Update File: ", "*** Add File: ", "*** Move to: "];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    BeforeTool,
    AfterTool,
}

#[derive(Clone, Copy)]
enum Dialect {
    /// Codex speaks it too.
    Claude,
    Gemini,
    Cursor,
}

pub struct Event {
    pub moment: Moment,
    dialect: Dialect,
    fields: Value,
}

impl Event {
    /// None for anything but a known event around a tool call.
    pub fn parse(input: &[u8]) -> Option<Self> {
        // PowerShell puts a BOM before what it pipes, and a model's text can hold a lone surrogate.
        let input = input.strip_prefix(Encoding::Utf8.bom()).unwrap_or(input);
        let options = ScrubOptions { json: true, ..ScrubOptions::default() };
        let (json, _) = text::scrub(input, &options, || None);
        let fields: Value = serde_json::from_slice(&json).ok()?;
        let (dialect, moment) = match fields["hook_event_name"].as_str()? {
            "PreToolUse" => (Dialect::Claude, Moment::BeforeTool),
            "PostToolUse" | "PostToolUseFailure" => (Dialect::Claude, Moment::AfterTool),
            "BeforeTool" => (Dialect::Gemini, Moment::BeforeTool),
            "AfterTool" => (Dialect::Gemini, Moment::AfterTool),
            "preToolUse" => (Dialect::Cursor, Moment::BeforeTool),
            "postToolUse" | "postToolUseFailure" => (Dialect::Cursor, Moment::AfterTool),
            _ => return None,
        };
        Some(Self { moment, dialect, fields })
    }

    pub fn working_dir(&self) -> PathBuf {
        let named = [&self.fields["cwd"], &self.fields["workspace_roots"][0]];
        let mut dirs = named.into_iter().filter_map(Value::as_str).map(PathBuf::from);
        dirs.find(|dir| dir.is_dir()).unwrap_or_else(|| ".".into())
    }

    /// The files that the call writes, if it is to one of the tool's own editors.
    pub fn edited_files(&self) -> Vec<PathBuf> {
        let is_edit = self.fields["tool_name"].as_str().is_some_and(|n| EDITING_TOOLS.contains(&n));
        if !is_edit {
            return Vec::new();
        }
        let input = &self.fields["tool_input"];
        let patched = input["command"].as_str().unwrap_or_default().lines().filter_map(|line| {
            PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)).map(str::trim)
        });
        let dir = self.working_dir();
        input["file_path"].as_str().into_iter().chain(patched).map(|path| dir.join(path)).collect()
    }

    /// Before a call, stops it with `message`. After one, adds `message` to its result.
    pub fn answer(&self, message: &str) -> Value {
        let name = &self.fields["hook_event_name"];
        match (self.moment, self.dialect) {
            (Moment::BeforeTool, Dialect::Claude) => json!({ "hookSpecificOutput": {
                "hookEventName": name,
                "permissionDecision": "deny",
                "permissionDecisionReason": message,
            }}),
            (Moment::BeforeTool, Dialect::Gemini) => {
                json!({ "decision": "deny", "reason": message })
            }
            // Versions of Cursor differ in which of the two messages the model gets.
            (Moment::BeforeTool, Dialect::Cursor) => {
                json!({ "permission": "deny", "user_message": message, "agent_message": message })
            }
            (Moment::AfterTool, Dialect::Claude | Dialect::Gemini) => json!({
                "hookSpecificOutput": { "hookEventName": name, "additionalContext": message },
            }),
            (Moment::AfterTool, Dialect::Cursor) => json!({ "additional_context": message }),
        }
    }
}
