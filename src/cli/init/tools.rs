//! Where each AI tool keeps a project's settings, and what goes there.

use std::path::{Path, PathBuf};

use super::additions::{Addition, Hook, HookLayout};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    /// Claude Code
    #[value(alias = "claude-code")]
    Claude,
    /// Codex
    Codex,
    /// Gemini CLI
    #[value(alias = "gemini-cli")]
    Gemini,
    /// Cursor
    #[value(alias = "cursor-agent")]
    Cursor,
}

const CLAUDE_WRITERS: &str = "Edit|MultiEdit|Write|Bash|PowerShell|mcp__.*_with_encoding";
const CLAUDE_HOOKS: &[Hook] = &[
    Hook { event: "PreToolUse", matcher: "Edit|MultiEdit|Write" },
    Hook { event: "PostToolUse", matcher: CLAUDE_WRITERS },
    Hook { event: "PostToolUseFailure", matcher: CLAUDE_WRITERS },
];

/// Codex has no event for a failed call, so the news goes with whichever call comes next.
const CODEX_HOOKS: &[Hook] = &[
    Hook { event: "PreToolUse", matcher: "apply_patch" },
    Hook { event: "PostToolUse", matcher: ".*" },
];

const GEMINI_HOOKS: &[Hook] = &[
    Hook { event: "BeforeTool", matcher: "^(replace|write_file)$" },
    Hook {
        event: "AfterTool",
        matcher: "^(replace|write_file|run_shell_command|.*_with_encoding)$",
    },
];

const CURSOR_WRITERS: &str = "Write|Shell|.*_with_encoding";
const CURSOR_HOOKS: &[Hook] = &[
    Hook { event: "preToolUse", matcher: "Write" },
    Hook { event: "postToolUse", matcher: CURSOR_WRITERS },
    Hook { event: "postToolUseFailure", matcher: CURSOR_WRITERS },
];

const GEMINI_SETTINGS: &str = ".gemini/settings.json";

impl Tool {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Cursor => "Cursor",
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Cursor => "cursor-agent",
        }
    }

    pub fn is_used_in(self, root: &Path) -> bool {
        let marks = match self {
            Self::Claude => [".claude", "CLAUDE.md"],
            Self::Codex => [".codex", "AGENTS.md"],
            Self::Gemini => [".gemini", "GEMINI.md"],
            Self::Cursor => [".cursor", ".cursorrules"],
        };
        marks.iter().any(|mark| root.join(mark).exists())
    }

    pub fn is_installed(self) -> bool {
        which::which(self.program()).is_ok()
            || (self == Self::Cursor && which::which("cursor").is_ok())
    }

    /// What the tool asks of the user before it uses the new settings.
    pub fn approval(self) -> &'static str {
        match self {
            Self::Claude => "approve the utf8fs server when it asks",
            Self::Codex => "approve the project and then its hooks, in /hooks",
            Self::Gemini => "trust the folder when it asks",
            Self::Cursor => "enable the utf8fs server in its MCP settings",
        }
    }

    /// Each addition, with its file relative to `root`.
    pub fn additions(self, root: &Path) -> [(PathBuf, Addition); 3] {
        let existing = |name: &'static str| root.join(name).exists().then_some(name);
        let (server, hooks, instructions) = match self {
            Self::Claude => (
                (".mcp.json", Addition::JsonServer),
                (".claude/settings.json", Addition::Hooks(HookLayout::Grouped, CLAUDE_HOOKS)),
                existing("CLAUDE.md")
                    .or(existing(".claude/CLAUDE.md"))
                    .unwrap_or("CLAUDE.md")
                    .into(),
            ),
            Self::Codex => (
                (".codex/config.toml", Addition::TomlServer),
                (".codex/hooks.json", Addition::Hooks(HookLayout::Grouped, CODEX_HOOKS)),
                existing("AGENTS.override.md").unwrap_or("AGENTS.md").into(),
            ),
            Self::Gemini => (
                (GEMINI_SETTINGS, Addition::JsonServer),
                (GEMINI_SETTINGS, Addition::Hooks(HookLayout::Grouped, GEMINI_HOOKS)),
                gemini_context_file(root).unwrap_or_else(|| "GEMINI.md".into()),
            ),
            Self::Cursor => (
                (".cursor/mcp.json", Addition::JsonServer),
                (".cursor/hooks.json", Addition::Hooks(HookLayout::Flat, CURSOR_HOOKS)),
                ".cursor/rules/utf8fs.mdc".into(),
            ),
        };
        let preamble = match self {
            Self::Cursor => "---\nalwaysApply: true\n---\n",
            // Claude Code reads AGENTS.md only while there is no CLAUDE.md.
            Self::Claude if existing("AGENTS.md").is_some() => "@AGENTS.md\n",
            _ => "",
        };
        [
            (server.0.into(), server.1),
            (hooks.0.into(), hooks.1),
            (instructions, Addition::Instructions { preamble }),
        ]
    }
}

/// A project can give Gemini CLI other names for its instructions.
fn gemini_context_file(root: &Path) -> Option<PathBuf> {
    let settings = std::fs::read(root.join(GEMINI_SETTINGS)).ok()?;
    let settings = String::from_utf8_lossy(&settings);
    let settings = super::additions::parse_json(settings.trim_start_matches('\u{FEFF}')).ok()?;
    let names = &settings.to_serde_value()?["context"]["fileName"];
    names.as_str().or(names[0].as_str()).map(PathBuf::from)
}
