//! The programs that people run in a mount.

use std::{fs, ptr};

use utf8fs::disk::win32::{check, wide};
use windows_sys::Win32::Storage::FileSystem::ReplaceFileW;

use super::{Mounted, output};
use crate::BINARY;
use crate::support::files::Files;
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, names};

#[test]
fn real_paths_stay_in_the_mount_for_rust_and_node() {
    let in_directory = |scratch: Scratch| {
        let mountpoint = scratch.top.join("view");
        Mounted::at(scratch, mountpoint)
    };
    for mount in [Mounted::new(Scratch::new()), in_directory(Scratch::new())] {
        let real = utf8fs::disk::canonicalize(&mount.path(r"SRC\PART0.CPP")).unwrap();
        assert_eq!(real, mount.path(r"src\part0.cpp"));
        assert_eq!(fs::read_to_string(mount.path("A.CPP").canonicalize().unwrap()).unwrap(), TEXT);
        let script = "process.stdout.write(fs.readFileSync(fs.realpathSync.native('a.cpp')))";
        assert_eq!(output(mount.inside("node").args(["-e", script])), TEXT);
    }
}

#[test]
fn node_saves_and_is_told_of_a_refusal() {
    let mount = Mounted::new(Scratch::new());
    let script = "fs.writeFileSync('a.cpp.tmp.1', process.argv[1]); fs.renameSync('a.cpp.tmp.1', 'a.cpp');\
                  try { fs.writeFileSync('a.cpp', '\\u2705') } catch (error) { console.log(error.code) }";
    assert_eq!(output(mount.inside("node").args(["-e", script, EDITED])), "ECHARSET\n");
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
}

#[test]
fn replace_file_and_copy_file_keep_the_format() {
    let mount = Mounted::new(Scratch::new());
    mount.save("a.tmp", EDITED).unwrap();
    let (old, new, none) = (wide(mount.path("a.cpp")), wide(mount.path("a.tmp")), ptr::null());
    // SAFETY: the paths end in a NUL, and the rest may be null.
    check(unsafe { ReplaceFileW(old.as_ptr(), new.as_ptr(), none, 0, none.cast(), none.cast()) })
        .unwrap();
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);

    fs::copy(mount.path("a.cpp"), mount.path("copy.md")).unwrap();
    assert_eq!(mount.scratch.stored("copy.md"), gbk(EDITED));
}

#[test]
fn git_sees_the_stored_bytes() {
    let mount = Mounted::new(Scratch::new());
    let git = |arguments: &[&str]| {
        let settings = ["user.name=Test", "user.email=test@example.com", "core.autocrlf=false"];
        output(mount.inside("git").args(settings.iter().flat_map(|s| ["-c", s])).args(arguments))
    };
    git(&["init", "-q"]);
    git(&["add", "."]);
    git(&["commit", "-qm", "first"]);
    assert_eq!(git(&["status", "--porcelain"]), "");
    assert_eq!(git(&["cat-file", "-s", "HEAD:a.cpp"]).trim(), gbk(TEXT).len().to_string());
    assert_eq!(
        std::path::Path::new(git(&["rev-parse", "--show-toplevel"]).trim()),
        mount.mountpoint
    );

    mount.save("a.cpp", EDITED).unwrap();
    assert_eq!(git(&["diff", "--numstat"]), "2\t1\ta.cpp\n");
    assert!(git(&["grep", "-h", "int a = 9"]).contains("新的默认值"));
    git(&["mv", "a.cpp", "b.cpp"]);
    git(&["reset", "-q", "--hard"]);
    assert_eq!((mount.scratch.stored("a.cpp"), mount.view("a.cpp")), (gbk(TEXT), TEXT.into()));
}

#[test]
fn a_program_that_is_rebuilt_in_the_source_runs_as_the_new_one() {
    let mount = Mounted::new(Scratch::new());
    for code in [3, 4] {
        mount.scratch.put("app.c", format!("int main(void) {{ return {code}; }}\n"));
        output(mount.scratch.command("cl", &mount.scratch.source).args(["/nologo", "app.c"]));
        assert_eq!(mount.inside(mount.path("app.exe")).status().unwrap().code(), Some(code));
    }
}

#[test]
fn the_hook_lets_an_edit_in_the_mount_through_and_stops_one_in_the_source() {
    let mount = Mounted::new(Scratch::new());
    for (dir, is_stopped) in [(&mount.mountpoint, false), (&mount.scratch.source, true)] {
        let event = serde_json::json!({
            "hook_event_name": "PreToolUse",
            "tool_name": "Edit",
            "tool_input": { "file_path": dir.join("a.cpp") },
        });
        let mut hook = assert_cmd::Command::from_std(mount.inside(BINARY));
        let answer = hook.arg("hook").write_stdin(event.to_string()).output().unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&answer).contains("deny"), is_stopped);
    }
}

#[test]
fn cl_compiles_the_stored_bytes_and_its_program_runs_from_the_mount() {
    let mount = Mounted::new(Scratch::new());
    mount
        .scratch
        .put("size.c", gbk(&format!("{TEXT}int main(void) {{ return sizeof(\"温度\"); }}\n")));
    output(mount.inside("cl").args([
        "/nologo",
        "/source-charset:.936",
        "/execution-charset:.936",
        "size.c",
    ]));
    assert_eq!(mount.inside(mount.path("size.exe")).status().unwrap().code(), Some(5));
}

#[test]
fn cmd_reads_stored_bytes_and_lists_stored_sizes() {
    let mount = Mounted::new(Scratch::new());
    let cmd = |line: &str| mount.inside("cmd").args(["/c", line]).output().unwrap().stdout;
    assert_eq!(cmd("type a.cpp"), gbk(TEXT));
    assert_eq!(cmd("for %f in (a.*) do @echo %~zf"), format!("{}\r\n", gbk(TEXT).len()).as_bytes());
}
