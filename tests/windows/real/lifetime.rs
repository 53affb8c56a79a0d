//! Mounts begin and end.

use std::fs::File;
use std::path::Path;

use assert_cmd::assert::OutputAssertExt;

use super::{Mounted, output};
use crate::BINARY;
use crate::support::samples::TEXT;
use crate::support::{Scratch, eventually};

#[test]
fn doctor_is_content() {
    let scratch = Scratch::new();
    let printed = output(scratch.command(BINARY, &scratch.source).arg("doctor"));
    assert!(printed.contains("ok    a trial mount"), "{printed}");
}

#[test]
fn unmount_says_what_is_open_and_then_ends_the_mount() {
    let mount = Mounted::new(Scratch::new());
    let file = File::open(mount.path("a.cpp")).unwrap();
    let refused = mount.unmount().assert().code(1);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("a.cpp"));
    drop(file);
    mount.unmount().assert().success();
    assert!(mount.scratch.state().mounts().is_empty());
}

#[test]
fn a_drive_that_is_taken_and_a_place_inside_the_source_are_refused() {
    let scratch = Scratch::new();
    for (mountpoint, cause) in [("C:", "is in use"), (r"SRC\view", "inside the source")] {
        let mut mount = scratch.command(BINARY, &scratch.source);
        let refused = mount.args(["mount", ".", mountpoint]).assert().code(1);
        assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains(cause));
    }
}

#[test]
fn run_uses_the_same_drive_each_time_and_leaves_none() {
    let scratch = Scratch::new();
    scratch.put(".utf8fs.toml", "");
    let script = "console.log(process.cwd()); process.stdout.write(fs.readFileSync('../a.cpp'))";
    let run = || {
        let mut run = scratch.command(BINARY, &scratch.source.join("src"));
        output(run.args(["run", "--", "node", "-e", script]))
    };
    let first = run();
    let (dir, view) = first.split_once('\n').unwrap();
    assert_eq!((&dir[1..], view), (r":\src", TEXT));
    assert_eq!(run(), first);
    eventually("the drive is gone", || !Path::new(dir).exists());
    assert_eq!(run(), first);
    eventually("the mount has ended", || scratch.state().mounts().is_empty());
}
