//! What the commands do differently on Windows.

use assert_cmd::assert::OutputAssertExt;

use crate::BINARY;
use crate::support::Scratch;
use crate::support::samples::TEXT;

/// The exit code, and all that was printed.
fn utf8fs(scratch: &Scratch, arguments: &[&str]) -> (i32, String) {
    let output = scratch.command(BINARY, &scratch.source).args(arguments).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

#[test]
fn the_version_credits_winfsp() {
    let (_, printed) = utf8fs(&Scratch::empty(), &["--version"]);
    assert!(printed.contains("Copyright (C) Bill Zissimopoulos"), "{printed}");
}

/// The cross build runs under wine, where there is no WinFsp.
#[cfg(feature = "cross-build")]
#[test]
fn with_no_winfsp_whatever_mounts_says_how_to_get_it() {
    let scratch = Scratch::new();
    for arguments in [
        &["mount", ".", "Q:"][..],
        &["mount", "--foreground", ".", "Q:"],
        &["mount", "--at-logon", ".", "Q:"],
        &["run", "--", "cmd"],
        &["doctor"],
    ] {
        let (code, printed) = utf8fs(&scratch, arguments);
        assert!(code == 1 && printed.contains("winget install"), "{arguments:?}: {printed}");
    }
    let (code, printed) = utf8fs(&scratch, &["unmount", "--forget", "q:"]);
    assert!(code == 1 && printed.contains(r"Q:\ is not a utf8fs mount point"), "{printed}");
}

#[test]
fn the_hook_knows_a_file_in_a_mount_by_its_directory() {
    let scratch = Scratch::new();
    let view = scratch.source.join("src");
    let _mount =
        scratch.state().register_mount(&scratch.source, &view, Default::default()).unwrap();
    scratch.put("src/a.cpp", scratch.stored("a.cpp"));
    for (name, is_stopped) in [(r"SRC\a.cpp", false), ("a.cpp", true)] {
        let event = serde_json::json!({
            "hook_event_name": "PreToolUse",
            "tool_name": "Edit",
            "tool_input": { "file_path": name },
        });
        let mut hook = assert_cmd::Command::from_std(scratch.command(BINARY, &scratch.source));
        let answer = hook.arg("hook").write_stdin(event.to_string()).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&answer).contains("deny"), is_stopped, "{name}");
    }
}

#[test]
fn raw_finds_a_script_decodes_its_output_and_passes_on_a_wide_exit_code() {
    let scratch = Scratch::new();
    scratch.put("show.cmd", "@type a.cpp\r\n@exit 3010\r\n");
    let mut command = scratch.command(BINARY, &scratch.source);
    command.args(["raw", "--", r".\show"]).assert().code(3010).stdout(TEXT.replace('\n', "\r\n"));
}

#[test]
fn a_name_in_any_case_gets_the_same_rules() {
    let scratch = Scratch::new();
    scratch.put(".utf8fs.toml", "[[files]]\nglob = \"SRC/PART1.*\"\nraw = true\n");
    for name in ["src/part1.cpp", r"Src\Part1.CPP"] {
        let mut command = scratch.command(BINARY, &scratch.source);
        command.args(["cat", name]).assert().success().stdout(scratch.stored("src/part1.cpp"));
    }
    assert_eq!(utf8fs(&scratch, &["cat", "A.CPP"]), (0, TEXT.into()));
}
