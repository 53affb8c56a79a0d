//! `mount`, `unmount`, `run` and `doctor`, for root and for a normal user.

use std::process::Output;

use crate::mounted::{BINARY, Mounted, shell, try_shell};
use crate::support::files::{Failure, Files};
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, eventually};

/// What a failed script printed, with the scratch directory as `TOP`.
fn complaint(scratch: &Scratch, output: &Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let printed =
        String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    printed.replace(scratch.top.to_str().unwrap(), "TOP")
}

/// Runs `script` in the source as `nobody`, after `setup` as root. Both are in a mount namespace
/// of their own, where /dev/fuse has the mode that distributions give it.
fn as_user(scratch: &Scratch, setup: &str, script: &str) -> Output {
    scratch.put("../user.sh", script);
    scratch.put("../setup.sh", format!(
        "mkdir -p ../bin ../dev; cp {BINARY} ../bin; chown -R nobody: ..; chmod 755 ..
         mount -t tmpfs none ../dev; mknod -m 666 ../dev/fuse c 10 229; mount --bind ../dev/fuse /dev/fuse
         {setup}
         PATH=$HOME/bin:/usr/bin:/bin exec $wrapper setpriv --reuid=nobody --regid=nogroup --clear-groups bash -e ../user.sh"
    ));
    try_shell(scratch, &scratch.source, "unshare --mount bash -e ../setup.sh")
}

fn printed(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn mistakes_are_named_with_their_fix() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("../broken/.utf8fs.toml", "encodng = 'gbk'\n");
    let scripts = [
        "utf8fs mount absent new",
        "utf8fs mount source/a.cpp new",
        "utf8fs mount broken new",
        "utf8fs mount source source/view",
        "utf8fs mount source broken",
        "utf8fs mount source source/../broken/.utf8fs.toml",
        "utf8fs mount source mount",
        "utf8fs mount source new -o colour=red",
        "utf8fs unmount source",
        "cd source; utf8fs run -- no-such-program",
    ];
    let transcript = |script| {
        format!(
            "$ {script}\n{}",
            complaint(&mount.scratch, &try_shell(&mount.scratch, &mount.scratch.top, script))
        )
    };
    insta::assert_snapshot!(scripts.map(transcript).join("\n"));
    assert!(!mount.scratch.top.join("new").exists());
}

#[test]
fn unmount_says_what_keeps_the_mount_busy() {
    let mount = Mounted::new(Scratch::new());
    let file = std::fs::File::open(mount.path("a.cpp")).unwrap();
    let said = complaint(
        &mount.scratch,
        &try_shell(&mount.scratch, &mount.scratch.top, "utf8fs unmount mount"),
    );
    assert!(said.contains(&format!("(process {}): TOP/mount/a.cpp", std::process::id())), "{said}");
    drop(file);
    mount.outside("until (: > ../mount/a.cpp; utf8fs unmount ../mount); do sleep 0.1; done");
    assert_eq!((mount.stored("a.cpp"), mount.scratch.state().mounts()), (vec![], vec![]));
}

#[test]
fn a_read_only_mount_takes_no_change() {
    let mount = Mounted::with_options(Scratch::new(), "--read-only");
    assert_eq!(
        mount.save("a.cpp", EDITED),
        Err(Failure::from(std::io::Error::from_raw_os_error(libc::EROFS)))
    );
    assert_eq!(mount.view("a.cpp"), TEXT);
}

#[test]
fn a_dead_mount_is_reported_and_cleared() {
    let mount = Mounted::new(Scratch::new());
    rustix::process::kill_process(mount.daemon(), rustix::process::Signal::KILL).unwrap();
    eventually("the daemon is dead", || mount.scratch.state().mounts().is_empty());
    assert!(
        mount
            .outside("utf8fs doctor")
            .contains(&format!("utf8fs unmount {}", mount.mountpoint.display()))
    );
    mount.outside("utf8fs mount . ../mount");
    assert_eq!(mount.view("a.cpp"), TEXT);
}

#[test]
fn mount_8_and_fstab_work() {
    let scratch = Scratch::new();
    let top = scratch.top.display();
    scratch.put(
        "../fstab",
        format!(
            "{top}/source {top}/mount fuse.utf8fs ro,noexec,nofail,x-systemd.automount,encoding=gbk 0 0\n"
        ),
    );
    // mount.fuse3 looks for the program on the system's own path.
    let script = format!(
        "mkdir mount; mount -t tmpfs none /usr/local/sbin; cp {BINARY} /usr/local/sbin
         mount -t fuse.utf8fs $PWD/source mount; cat mount/a.cpp; umount mount
         mount --fstab fstab $PWD/mount; cat mount/a.cpp; grep -q \"$PWD/mount fuse.utf8fs ro,.*noexec\" /proc/mounts; umount mount"
    );
    scratch.put("../script.sh", script);
    assert_eq!(shell(&scratch, &scratch.top, "unshare --mount bash -e script.sh"), TEXT.repeat(2));
}

#[test]
fn a_normal_user_mounts_saves_and_unmounts() {
    let scratch = Scratch::new();
    scratch.put("../new", EDITED);
    let script = "utf8fs mount . ../mount; trap 'utf8fs unmount ../mount' EXIT
                  cat ../mount/a.cpp; cp ../new ../mount/a.cpp; cp ../new ../mount/theirs/a.cpp
                  install -m 444 ../new ../mount/x.tmp; mv ../mount/x.tmp ../mount/src/read-only.cpp; utf8fs doctor >&2";
    // Neither the file nor its directory is the user's, so it cannot be replaced.
    let setup = "mkdir theirs; install -m 666 a.cpp theirs";
    assert_eq!(printed(as_user(&scratch, setup, script)), TEXT);
    for name in ["a.cpp", "theirs/a.cpp", "src/read-only.cpp"] {
        assert_eq!(scratch.stored(name), gbk(EDITED), "{name}");
    }
}

#[test]
fn missing_prerequisites_are_named_with_their_fix() {
    let scratch = Scratch::new();
    let no_helper = "for helper in /usr/bin/fusermount*; do mount --bind /dev/null $helper; done";
    for (setup, fix) in
        [("chmod 600 /dev/fuse", "sudo chmod 666 /dev/fuse"), (no_helper, "sudo apt install fuse3")]
    {
        for script in ["utf8fs mount . ../mount", "utf8fs doctor"] {
            let said = complaint(&scratch, &as_user(&scratch, setup, script));
            assert!(said.contains(fix), "{script}: {said}");
        }
    }
    let few_watches =
        "echo 100 > ../limit; mount --bind ../limit /proc/sys/fs/inotify/max_user_watches";
    assert!(
        printed(as_user(&scratch, few_watches, "utf8fs doctor"))
            .contains("sysctl fs.inotify.max_user_watches=")
    );
}

#[test]
fn run_lays_the_view_over_the_project_for_a_normal_user() {
    let scratch = Scratch::new();
    scratch.put("../new", EDITED);
    scratch.put(".utf8fs.toml", "");
    let script = "cd src; utf8fs run -- sh -c 'pwd -P; id -un; cat ../a.cpp; cp ../../new ../a.cpp; exit 3' || echo $?
                  utf8fs run -- bwrap --unshare-all --ro-bind / / --bind .. $HOME/source sed -i s/第1/第一/ part1.cpp
                  utf8fs run -- utf8fs run -- head -n 1 part1.cpp";
    let expected = format!("{}/src\nnobody\n{TEXT}3\n// 第一部分\n", scratch.source.display());
    assert_eq!(printed(as_user(&scratch, "chgrp daemon a.cpp", script)), expected);
    assert_eq!(
        (scratch.stored("a.cpp"), scratch.stored("src/part1.cpp")),
        (gbk(EDITED), gbk(&format!("// 第一部分\n{TEXT}")))
    );
    eventually("the daemons have gone", || scratch.state().mounts().is_empty());
}

#[test]
fn run_uses_a_temporary_path_where_namespaces_are_forbidden() {
    let scratch = Scratch::new();
    // The kernel lets nobody make a user namespace inside a chroot.
    let forbid = "mkdir -p ../jail ../tmp; chmod 1777 ../tmp; mount --rbind / ../jail; wrapper=\"/usr/sbin/chroot $HOME/jail env -C $PWD\"";
    let script = "export TMPDIR=$HOME/tmp; utf8fs doctor | grep -c 'namespaces are forbidden'
                  utf8fs run -- sh -c 'case $PWD in $TMPDIR/*) cat a.cpp; echo // 追加 >> a.cpp;; esac'; ls $TMPDIR";
    assert_eq!(printed(as_user(&scratch, forbid, script)), format!("1\n{TEXT}"));
    assert_eq!(scratch.stored("a.cpp"), gbk(&format!("{TEXT}// 追加\n")));
}

#[test]
fn run_loses_no_save_of_a_child_that_outlives_the_command() {
    let scratch = Scratch::new();
    let script = "mkfifo ../go; utf8fs run -- sh -c '(read go < ../go; echo // 追加 >> a.cpp) >/dev/null 2>&1 &'; echo > ../go";
    shell(&scratch, &scratch.source, script);
    eventually("the child saves", || scratch.stored("a.cpp") == gbk(&format!("{TEXT}// 追加\n")));
    eventually("the daemon has gone", || scratch.state().mounts().is_empty());
}

#[test]
fn run_keeps_the_terminal_job_control_and_signals() {
    let scratch = Scratch::new();
    let check = "import os, signal, sys; assert os.tcgetpgrp(0) == os.getpgrp(); os.kill(0, signal.SIGTSTP); print('resumed')";
    scratch.put("../check.py", check);
    scratch.put("../job.sh", "set -m; utf8fs run -- python3 ../check.py; echo stopped $?; fg >/dev/null\n\
                              for how in run raw; do utf8fs $how -- sh -c 'kill $$'; echo $how $?; done 2>/dev/null");
    let said = shell(
        &scratch,
        &scratch.source,
        "script -qec 'bash ../job.sh' /dev/null | tr -d '\\r' | grep -E '^(stopped|resumed|run|raw)'",
    );
    assert_eq!(said, "stopped 148\nresumed\nrun 143\nraw 143\n");
}
