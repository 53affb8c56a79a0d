//! Sources that are shared, silent, flooded or gone.

use std::fs;
use std::time::Duration;

use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::client::{Client, EDIT, change};
use crate::mounted::{BINARY, Mounted, command, shell};
use crate::support::files::{Failure, Files, How};
use crate::support::samples::{EDITED, TEXT, crlf, gbk};
use crate::support::{Scratch, eventually, names};

#[test]
fn two_mounts_and_a_server_lose_no_change_that_they_report() {
    const ROUNDS: usize = 150;
    let first = &Mounted::new(Scratch::new());
    let second = &Mounted::guarding(Scratch::empty());
    first.outside(&format!("utf8fs mount . {}", second.mountpoint.display()));
    let mut server = command(&first.scratch, BINARY, &first.scratch.source);
    let mut server = Client::start(server.arg("mcp")).initialized(json!({}));

    let mut reported: Vec<String> = std::thread::scope(|scope| {
        let appenders = [(first, "甲"), (second, "乙")].map(|(mounted, mark)| {
            let is_saved = |line: &String| match mounted.append("a.cpp", format!("{line}\n")) {
                Err(Failure::Conflict) => false,
                outcome => outcome.map(|()| true).unwrap(),
            };
            let lines = (0..ROUNDS).map(move |round| format!("// {mark} {round}"));
            scope.spawn(move || {
                let pause = |_: &String| std::thread::sleep(Duration::from_millis(3));
                lines.inspect(pause).filter(is_saved).collect::<Vec<String>>()
            })
        });
        let is_edited = |line: &String| {
            let arguments = change("a.cpp", "int a = 1;", &format!("{line}\nint a = 1;"));
            let answer =
                server.request("tools/call", json!({"name": EDIT, "arguments": arguments}));
            answer["result"]["isError"] == false
        };
        let edits = (0..ROUNDS).map(|round| format!("// 丙 {round}")).filter(is_edited);
        edits.chain(appenders.into_iter().flat_map(|lines| lines.join().unwrap())).collect()
    });
    let text = first.view("a.cpp");
    assert!(first.stored("a.cpp") == gbk(&text) && second.view("a.cpp") == text);
    reported.extend(TEXT.lines().map(String::from));
    reported.sort();
    let mut found: Vec<&str> = text.lines().collect();
    found.sort_unstable();
    assert_eq!(found, reported);
}

/// Has the kernel cache a listing and a size, and then lets `change` grow the one and add a file.
fn change_what_is_cached(mounted: &Mounted, around: impl FnOnce(&dyn Fn())) {
    mounted.scratch.put("src/plain.txt", "short\n");
    eventually("it is cached", || is_shown(mounted, 6, 6));
    around(&|| {
        mounted.scratch.put("src/plain.txt", "much longer\n");
        mounted.scratch.put("src/new.txt", "");
    });
}

fn is_shown(mounted: &Mounted, size: u64, count: usize) -> bool {
    mounted.size("src/plain.txt") == Ok(size) && names(&mounted.path("src")).len() == count
}

#[test]
fn changes_are_seen_though_their_events_overflowed_the_queue() {
    let mounted = Mounted::new(Scratch::new());
    let limit = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    change_what_is_cached(&mounted, |change| {
        let files =
            ["x", "y"].map(|name| fs::File::create(mounted.scratch.source.join(name)).unwrap());
        // Long enough for the notices of earlier events to be sent.
        std::thread::sleep(Duration::from_millis(600));
        assert!(is_shown(&mounted, 6, 6));
        kill_process(mounted.daemon(), Signal::STOP).unwrap();
        // Equal events in a row would be merged.
        for file in files.iter().cycle().take(limit.trim().parse::<usize>().unwrap() + 5000) {
            file.set_len(0).unwrap();
        }
        change();
        kill_process(mounted.daemon(), Signal::CONT).unwrap();
    });
    eventually("the changes are seen", || is_shown(&mounted, 12, 7));
}

#[test]
fn changes_are_seen_in_a_source_that_sends_no_events() {
    let mounted = Mounted::guarding(Scratch::new());
    let silent = Mounted::guarding(Scratch::empty());
    let share = silent.mountpoint.display();
    mounted.outside(&format!(
        "mkdir {share}; bindfs -o attr_timeout=0,entry_timeout=0 . {share}; utf8fs mount {share} ../mount"
    ));
    change_what_is_cached(&mounted, |change| change());
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(mounted.size("src/plain.txt"), Ok(12));
    eventually("the listing follows", || is_shown(&mounted, 12, 7));
    mounted.save("a.cpp", EDITED).unwrap();
    mounted.append("a.cpp", TEXT).unwrap();
    assert_eq!(mounted.stored("a.cpp"), gbk(&format!("{EDITED}{TEXT}")));
}

#[test]
fn a_source_that_is_moved_stores_nothing_without_its_rules() {
    const BIG5: &str = "// 中文\n";
    let scratch = Scratch::new();
    scratch.put(".utf8fs.toml", "[[files]]\nglob = 'help/**'\nencoding = 'big5'\n");
    scratch.put("help/old.txt", crlf(BIG5, "big5"));
    scratch.put("help/ascii.txt", "ascii\r\n");
    let mounted = Mounted::new(scratch);
    let writer = mounted.open("help/ascii.txt", How::Replace).unwrap();
    let (source, away) = (&mounted.scratch.source, &mounted.scratch.top.join("away"));

    fs::rename(source, away).unwrap();
    assert!(mounted.read("help/old.txt").is_err());
    assert!(mounted.save("help/new.txt", BIG5).is_err());
    assert!(mounted.write(&writer, 0, BIG5.as_bytes()).is_err());
    drop(writer);
    assert_eq!(names(&away.join("help")), ["ascii.txt", "old.txt"]);
    assert!(mounted.scratch.state().refusals()[0].problem.contains("has been moved"));

    fs::rename(away, source).unwrap();
    assert_eq!(mounted.stored("help/ascii.txt"), b"ascii\r\n");
    assert_eq!(mounted.view("help/old.txt"), BIG5);
    mounted.save("help/ascii.txt", BIG5).unwrap();
    assert_eq!(mounted.stored("help/ascii.txt"), crlf(BIG5, "big5"));
}

#[test]
fn a_source_that_is_removed_refuses_saves_and_keeps_their_text() {
    let mounted = Mounted::new(Scratch::new());
    let writer = mounted.open("a.cpp", How::Replace).unwrap();
    fs::remove_dir_all(&mounted.scratch.source).unwrap();
    assert!(mounted.write(&writer, 0, EDITED.as_bytes()).and(mounted.close(writer)).is_err());
    let kept = mounted.scratch.state().refusals().remove(0).kept;
    assert_eq!(fs::read(kept).unwrap(), EDITED.as_bytes());
    assert!(mounted.read("a.cpp").is_err() && mounted.save("b.cpp", TEXT).is_err());
    shell(&mounted.scratch, &mounted.scratch.top, "utf8fs unmount mount");
}
