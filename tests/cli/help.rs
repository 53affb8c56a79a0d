//! Help, completions and the manual page.

use crate::sample::Sample;

const COMMANDS: [&str; 14] = [
    "run",
    "mount",
    "unmount",
    "raw",
    "doctor",
    "scan",
    "cat",
    "scrub",
    "status",
    "mcp",
    "init",
    "hook",
    "completions",
    "manual",
];

/// Windows has two more options.
#[cfg(unix)]
#[test]
fn help_of_each_command() {
    let sample = Sample::empty();
    let pages = COMMANDS
        .map(|name| format!("$ utf8fs {name} --help\n{}", sample.transcript(&[name, "--help"])));
    insta::assert_snapshot!(pages.join("\n"));
}

#[test]
fn a_mistake_in_the_command_line_exits_with_2() {
    for arguments in [&["cat"][..], &["scan", "--encoding", "klingon"], &["init", "vim"], &[]] {
        Sample::empty().command(arguments).assert().code(2).stdout("");
    }
}

#[test]
fn completions_know_commands_and_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Sample::empty().stdout(&["completions", shell]);
        assert!(script.contains("scan") && script.contains("dry-run"), "{shell}");
    }
}

#[test]
fn the_manual_covers_each_command_and_its_options() {
    let page = Sample::empty().stdout(&["manual"]);
    for name in COMMANDS {
        assert!(page.contains(&format!("\n.SS {name}\n")), "{name}");
    }
    assert!(page.contains(r"\-\-dry\-run") && page.contains(".SH EXIT STATUS"));
    assert_eq!(page.matches(".SH SYNOPSIS").count(), 1);
}
