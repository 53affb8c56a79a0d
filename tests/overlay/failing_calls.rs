//! Each system call of a save fails in turn, by strace on the test's own thread.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::bare::Bare;
use crate::support::chance::setting;
use crate::support::files::{Failure, Files, How, Outcome};
use crate::support::patterns::Pattern;
use crate::support::samples::{CODE, EDITED, TEXT, gbk};
use crate::support::{Scratch, eventually, names};

const NAME: &str = "src/part0.cpp";
const ERRORS: [&str; 4] = ["ENOSPC", "EIO", "EACCES", "EROFS"];
const CALLS: &str = "openat2 pread64 pwrite64 pwritev2 ftruncate fsync fdatasync renameat2 unlinkat fchmod flistxattr flock utimensat";
/// These mostly look for rule files, dozens of times a save.
const FREQUENT_CALLS: &str = "statx openat write mkdir";

/// Runs `work` with strace's `inject` in force. None if no call was hit.
fn injecting<T>(scratch: &Scratch, inject: &str, work: impl FnOnce() -> T) -> Option<T> {
    let (log, thread) = (scratch.top.join("trace"), rustix::thread::gettid().as_raw_pid());
    let mut strace = Command::new("strace");
    strace.arg("-o").arg(&log).args([format!("-p{thread}"), format!("--inject={inject}")]);
    let mut strace = strace.stderr(Stdio::piped()).spawn().unwrap();
    let (mut messages, mut first) = (BufReader::new(strace.stderr.take().unwrap()), String::new());
    messages.read_line(&mut first).unwrap();
    assert!(first.contains("attached"), "{first}");
    let outcome = work();
    kill_process(Pid::from_child(&strace), Signal::TERM).unwrap();
    strace.wait().unwrap();
    let log = fs::read_to_string(log).unwrap();
    (log.contains("(INJECTED)") || log.contains("(DELAYED)")).then_some(outcome)
}

/// `save` is to turn `old` into `new`. Returns false if it makes too few calls for `inject`.
fn survives(
    inject: &str,
    is_linked: bool,
    [old, new]: [&str; 2],
    save: impl Fn(&Bare) -> Outcome<()>,
) -> bool {
    let files = Bare::new(Scratch::new());
    let scratch = files.scratch();
    scratch.put(NAME, gbk(old));
    if is_linked {
        fs::hard_link(scratch.source.join(NAME), scratch.source.join("link.cpp")).unwrap();
    }
    let Some(outcome) = injecting(scratch, inject, || save(&files)) else { return false };
    files.overlay.project().recover();
    let text = if outcome.is_ok() || scratch.stored(NAME) != gbk(old) { new } else { old };
    assert!(scratch.stored(NAME) == gbk(text), "{inject}: {outcome:?}");
    assert!(files.view(NAME) == text, "{inject}: {outcome:?}");
    let is_stray = |name: &String| name.starts_with(".utf8fs");
    assert!(!names(&scratch.source.join("src")).iter().any(is_stray), "{inject}");
    assert_eq!(files.save(NAME, old), Ok(()), "{inject}");
    assert!(scratch.stored(NAME) == gbk(old), "{inject}");
    true
}

/// Each call fails once, and then from there on. `UTF8FS_EVERY_FAULT=1` tries every error at each.
fn fail_each_call(is_linked: bool, texts: [&str; 2], save: impl Fn(&Bare) -> Outcome<()>) {
    let is_thorough = setting("UTF8FS_EVERY_FAULT", 0) == 1;
    let mut faults = 0;
    for call in CALLS.split(' ').chain(FREQUENT_CALLS.split(' ').filter(|_| is_thorough)) {
        'counts: for count in 1.. {
            for turn in 0..if is_thorough { 8 } else { 2 } {
                let (error, onwards) = (ERRORS[(count + turn / 2) % 4], ["", "+"][turn % 2]);
                let inject = format!("{call}:error={error}:when={count}{onwards}");
                if !survives(&inject, is_linked, texts, &save) {
                    break 'counts;
                }
                faults += 1;
            }
        }
    }
    println!("{faults} faults cost no file");
    assert!(faults > 10);
}

fn fail_pattern(pattern: Pattern, is_linked: bool) {
    fail_each_call(is_linked, [TEXT, EDITED], |files| pattern.save(files, NAME, EDITED.as_bytes()));
}

#[test]
fn in_a_save_that_empties_the_file_first() {
    fail_pattern(Pattern::InPlace, false);
}

#[test]
fn in_a_save_of_a_hard_linked_file() {
    fail_pattern(Pattern::InPlace, true);
}

#[test]
fn in_a_save_that_truncates_even_after_a_failed_write() {
    let save = |files: &Bare| Pattern::OverwriteThenTruncate.save(files, NAME, CODE.as_bytes());
    fail_each_call(false, [&CODE.repeat(3), CODE], save);
}

#[test]
fn in_a_save_by_rename() {
    fail_pattern(Pattern::ByNamedTemporary, false);
}

#[test]
fn in_an_append() {
    let old = TEXT.repeat(200);
    fail_each_call(false, [&old, &format!("{old}{EDITED}")], |files| files.append(NAME, EDITED));
}

#[test]
fn an_outside_change_while_the_copy_is_being_kept_is_not_overwritten() {
    let files = Bare::new(Scratch::new());
    let scratch = files.scratch();
    fs::hard_link(scratch.source.join("a.cpp"), scratch.source.join("link.cpp")).unwrap();
    let journals = scratch.state().section("saves").unwrap();
    let is_kept = || names(&journals).iter().any(|name| name.ends_with(".journal"));
    let save = || files.with("a.cpp", How::Update, |file| files.write(file, 0, b"##"));
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            eventually("the copy is kept", is_kept);
            scratch.put("a.cpp", gbk(EDITED));
        });
        injecting(scratch, "fdatasync:delay_exit=2s", save)
    });
    // On a loaded machine, the change may come only after the save.
    assert!(matches!(outcome, Some(Ok(()) | Err(Failure::Conflict))));
    assert_eq!(scratch.stored("a.cpp"), gbk(EDITED));
}
