//! Adds utf8fs to the text of a settings file, leaving all that is there as it is.

use jsonc_parser::cst::{CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, value};

const INSTRUCTIONS: &str = include_str!("instructions.md");
const SERVER_NAME: &str = "utf8fs";
const HOOK_COMMAND: &str = "utf8fs hook";

#[derive(Clone, Copy)]
pub enum Addition {
    JsonServer,
    TomlServer,
    Hooks(HookLayout, &'static [Hook]),
    /// `preamble` starts the file, if that is new.
    Instructions {
        preamble: &'static str,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookLayout {
    /// Each matcher has a list of commands.
    Grouped,
    /// Each command has a matcher, and the file has a version.
    Flat,
}

pub struct Hook {
    pub event: &'static str,
    /// A regular expression for the names of tools.
    pub matcher: &'static str,
}

impl Addition {
    pub fn title(self) -> &'static str {
        match self {
            Self::JsonServer | Self::TomlServer => "MCP server",
            Self::Hooks(..) => "hooks",
            Self::Instructions { .. } => "instructions",
        }
    }

    /// `text` with the addition, or what is wrong with `text`. One that is already there stays as
    /// it is, since the user may have adapted it.
    pub fn apply(self, text: &str) -> Result<String, String> {
        match self {
            Self::JsonServer => edit_json(text, add_json_server),
            Self::TomlServer => add_toml_server(text),
            Self::Hooks(layout, hooks) => edit_json(text, |top| add_hooks(top, layout, hooks)),
            Self::Instructions { preamble } => Ok(add_instructions(text, preamble)),
        }
    }
}

/// Takes comments and trailing commas, but no other liberties: those are mistakes to the tools.
pub fn parse_json(text: &str) -> Result<CstRootNode, String> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|error| error.to_string())
}

fn edit_json(
    text: &str,
    edit: impl FnOnce(&CstObject) -> Result<(), String>,
) -> Result<String, String> {
    let root = parse_json(text)?;
    edit(&root.object_value_or_create().ok_or("it does not hold a JSON object")?)?;
    Ok(root.to_string())
}

fn object(parent: &CstObject, key: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(key).ok_or_else(|| format!("{key:?} is not an object"))
}

fn add_json_server(top: &CstObject) -> Result<(), String> {
    let servers = object(top, "mcpServers")?;
    if servers.get(SERVER_NAME).is_none() {
        servers.append(SERVER_NAME, json!({ "command": "utf8fs", "args": ["mcp"] }));
    }
    Ok(())
}

fn add_hooks(top: &CstObject, layout: HookLayout, hooks: &[Hook]) -> Result<(), String> {
    if layout == HookLayout::Flat && top.get("version").is_none() {
        top.insert(0, "version", json!(1));
    }
    let events = object(top, "hooks")?;
    for &Hook { event, matcher } in hooks {
        let entries = events.array_value_or_create(event);
        let entries = entries.ok_or_else(|| format!("{event:?} is not an array"))?;
        if entries.to_serde_value().is_some_and(|entries| runs_hook(&entries)) {
            continue;
        }
        entries.ensure_multiline();
        entries.append(match layout {
            HookLayout::Grouped => json!({
                "matcher": matcher,
                "hooks": [{ "type": "command", "command": HOOK_COMMAND }]
            }),
            HookLayout::Flat => json!({ "matcher": matcher, "command": HOOK_COMMAND }),
        });
    }
    Ok(())
}

/// Whether any of the entries runs `utf8fs hook`, by whatever path.
fn runs_hook(entries: &Value) -> bool {
    let is_ours = |command: &str| command.contains("utf8fs") && command.ends_with(" hook");
    let mut entries = entries.as_array().into_iter().flatten();
    entries
        .any(|entry| entry["command"].as_str().is_some_and(is_ours) || runs_hook(&entry["hooks"]))
}

fn add_toml_server(text: &str) -> Result<String, String> {
    let mut document = text.parse::<DocumentMut>().map_err(|error| error.to_string())?;
    let servers = document.entry("mcp_servers").or_insert_with(|| {
        let mut servers = Table::new();
        servers.set_implicit(true);
        Item::Table(servers)
    });
    let servers = servers.as_table_like_mut().ok_or("mcp_servers is not a table")?;
    if servers.contains_key(SERVER_NAME) {
        return Ok(text.into());
    }
    let mut server = Table::new();
    server["command"] = value("utf8fs");
    server["args"] = value(Array::from_iter(["mcp"]));
    // Codex passes on few variables unless asked, and these lead to the state directory.
    server["env_vars"] = value(Array::from_iter(["XDG_STATE_HOME", "LOCALAPPDATA"]));
    servers.insert(SERVER_NAME, Item::Table(server));
    Ok(document.to_string())
}

fn add_instructions(text: &str, preamble: &str) -> String {
    if INSTRUCTIONS.lines().next().is_some_and(|heading| text.contains(heading)) {
        return text.into();
    }
    let text = if text.is_empty() { preamble } else { text };
    let gap = match text {
        _ if text.is_empty() || text.ends_with("\n\n") => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    // A checkout on Windows may have given the included file CRLF.
    format!("{text}{gap}{}", INSTRUCTIONS.replace('\r', ""))
}
