use std::path::Path;

use insta::assert_snapshot;

use crate::sample::{Sample, TEXT, crlf};

/// The name and the text of every file outside `src`.
fn settings(sample: &Sample) -> String {
    let (files, _) = sample.open().files(Path::new(""), false);
    let names = files.iter().map(|path| path.to_str().unwrap().replace('\\', "/"));
    (names.filter(|name| !name.starts_with("src/")))
        .map(|name| format!("==> {name}\n{}\n", String::from_utf8_lossy(&sample.stored(&name))))
        .collect()
}

#[test]
fn what_each_tool_gets_and_that_a_second_run_changes_nothing() {
    for tool in ["claude", "codex", "gemini", "cursor"] {
        let sample = Sample::gbk();
        let report = sample.transcript(&["init", tool]);
        let written = settings(&sample);
        let instructions = include_str!("../../src/cli/init/instructions.md").replace('\r', "");
        assert_snapshot!(
            tool,
            format!("{report}\n{}", written.replace(&instructions, "[instructions]\n"))
        );
        assert_eq!(
            sample.stdout(&["init", tool]).matches("already set up").count(),
            written.matches("==> ").count()
        );
        assert_eq!(settings(&sample), written);
    }
}

#[test]
fn json_keeps_its_comments_bom_line_endings_and_entries() {
    let sample = Sample::gbk();
    let old = "\u{FEFF}{\n\t// 主题\n\t\"theme\": 1.50,\n\t\"context\": { \"fileName\": [\"RULES.md\"] },\n\
               \t\"hooks\": {\n\t\t\"BeforeTool\": [\n\t\t\t{ \"hooks\": [{ \"command\": \"lint\" }] }\n\t\t],\n\
               \t\t\"AfterTool\": [{ \"hooks\": [{ \"command\": \"/opt/utf8fs hook\" }] }]\n\t}\n}\n";
    sample.write(".gemini/settings.json", crlf(old, "utf-8")).stdout(&["init", "gemini"]);
    let new = String::from_utf8(sample.stored(".gemini/settings.json")).unwrap();
    assert_eq!(new.matches('\n').count(), new.matches("\r\n").count());
    assert_snapshot!(new.strip_prefix('\u{FEFF}').unwrap().replace('\r', ""));
    assert!(sample.root.join("RULES.md").exists() && !sample.root.join("GEMINI.md").exists());
}

#[test]
fn toml_keeps_what_it_holds_in_any_style() {
    for old in [
        "# 模型\nmodel = 'a' # why\n\n[mcp_servers.other]\ncommand = 'x'\n\n[tui]\nb = 1\n",
        "mcp_servers = { other = { command = 'x' } }\n",
        "mcp_servers.other.command = 'x'",
    ] {
        let sample = Sample::empty();
        sample.write(".codex/config.toml", old).stdout(&["init", "codex"]);
        let new = String::from_utf8(sample.stored(".codex/config.toml")).unwrap();
        let mut table: toml::Table = new.parse().unwrap();
        let server = table["mcp_servers"].as_table_mut().unwrap().remove("utf8fs").unwrap();
        assert_eq!(server["command"].as_str(), Some("utf8fs"));
        assert_eq!(table, old.parse().unwrap());
        assert_eq!(new.matches('#').count(), old.matches('#').count());
    }
}

#[test]
fn instructions_in_gbk_keep_their_bytes() {
    let sample = Sample::gbk();
    let old = crlf(TEXT.trim_end(), "gbk");
    sample.write("CLAUDE.md", &old).stdout(&["init", "claude"]);
    let added = sample.stored("CLAUDE.md").strip_prefix(&old[..]).unwrap().to_vec();
    assert!(added.starts_with(b"\r\n\r\n## File encodings (utf8fs)\r\n") && added.is_ascii());
}

#[test]
fn new_files_have_no_bom_whatever_the_rules_and_hide_no_instructions() {
    let sample = Sample::empty();
    sample.write(".editorconfig", "[*]\ncharset = utf-8-bom\n").write("AGENTS.md", "Be brief.\n");
    sample.stdout(&["init", "claude"]);
    assert!(sample.stored(".mcp.json").starts_with(b"{"));
    assert!(sample.stored("CLAUDE.md").starts_with(b"@AGENTS.md\n"));
}

#[test]
fn a_file_that_makes_no_sense_stops_everything() {
    for (tool, name, text) in [
        ("claude", ".claude/settings.json", "{\"a\": 1 \"b\": 2}"),
        ("claude", ".claude/settings.json", "{\"hooks\": {\"PreToolUse\": {}}}"),
        ("cursor", ".cursor/hooks.json", "[]"),
        ("gemini", ".gemini/settings.json", "{\"mcpServers\": null}"),
        ("codex", ".codex/config.toml", "[unfinished"),
        ("codex", "AGENTS.md", "\0\u{1}\0\0\u{2}"),
    ] {
        let sample = Sample::empty();
        let before = settings(sample.write(name, text));
        let report = sample.transcript(&["init", tool]);
        assert!(report.starts_with(&format!("error: /project/{name}: ")), "{report}");
        assert!(report.ends_with("nothing was changed\n[exit 1]\n"), "{report}");
        assert_eq!(settings(&sample), before);
    }
}

#[test]
fn with_no_tool_named_it_takes_those_in_use_or_asks() {
    let sample = Sample::empty();
    sample.command(&["init"]).env("PATH", "").assert().code(1);
    let before = settings(sample.write("GEMINI.md", "").write(".cursorrules", ""));
    assert_snapshot!(sample.transcript(&["init", "--dry-run"]));
    assert_eq!(settings(&sample), before);
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_not_out_of_the_project() {
    use std::os::unix::fs::symlink;

    let sample = Sample::empty();
    symlink("AGENTS.md", sample.write("AGENTS.md", "Be brief.\n").root.join("CLAUDE.md")).unwrap();
    sample.stdout(&["init"]);
    assert!(sample.root.join("CLAUDE.md").is_symlink());
    assert_eq!(settings(&sample).matches("## File encodings").count(), 1);

    symlink(&sample.top, sample.root.join(".cursor")).unwrap();
    assert!(sample.transcript(&["init", "cursor"]).contains("leads out of the project"));
}

#[cfg(not(feature = "cross-build"))]
#[test]
fn readable_diffs_are_offered_and_change_nothing_outside_a_mount() {
    let sample = Sample::gbk();
    sample.write(".gitattributes", "*.h diff=cpp\n");
    sample.write("src/a.dat", crlf(TEXT, "gbk")).write("src/b.dat", [0, 1, 0, 0, 2]);
    sample.write("-x.cpp", crlf(TEXT, "gbk"));
    sample.git(&["init"]);
    assert!(sample.stdout(&["init", "codex"]).contains("--git-diff"));
    sample.git(&["add", "."]);
    sample.write("src/a.cpp", crlf(&TEXT.replace('1', "9"), "gbk"));
    sample.write("-x.cpp", crlf(&TEXT.replace('2', "8"), "gbk"));
    let plain_diff = sample.git(&["diff"]);

    for _ in 0..2 {
        assert!(!sample.stdout(&["init", "codex", "--git-diff"]).contains("--git-diff"));
        assert_eq!(sample.stored(".git/info/attributes"), b"*.cpp diff=utf8fs\n");
    }
    assert!(sample.git(&["config", "diff.utf8fs.textconv"]).starts_with(b"utf8fs cat"));
    assert_eq!(sample.git(&["diff"]), plain_diff);
}
