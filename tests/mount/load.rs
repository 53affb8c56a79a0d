//! Many programs at once, inside the mount and outside it.

use std::fs;
use std::io::Read;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crate::mounted::Mounted;
use crate::support::chance::{Chance, setting};
use crate::support::files::Files;
use crate::support::patterns::Pattern;
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, eventually, names};

const WORKERS: usize = 16;
const SHARED: &str = "src/shared.cpp";
const JOURNAL: &str = "src/journal.cpp";

fn version(number: usize) -> String {
    format!("// {number}\n{}", [TEXT, EDITED][number % 2].repeat(1 + number % 7))
}

/// The number of a text that must be a whole version.
#[track_caller]
fn number_of(text: &str) -> usize {
    let number = text.lines().next().and_then(|line| line.get(3..)?.parse().ok()).expect(text);
    assert_eq!(text, version(number));
    number
}

fn own_file(worker: usize) -> String {
    format!("work/{worker}/own.cpp")
}

fn entry(worker: usize, round: usize) -> String {
    format!("// 记录 {worker} {round}")
}

/// Returns how many rounds it made.
fn work(mounted: &Mounted, worker: usize, saved_outside: &AtomicUsize, end: Instant) -> usize {
    let (mut chance, name, mut round) = (Chance(worker as u64), own_file(worker), 0);
    while round == 0 || Instant::now() < end {
        round += 1;
        let (text, pattern) = (version(round), chance.pick(&Pattern::ALL));
        assert_eq!(pattern.save(mounted, &name, text.as_bytes()), Ok(()), "{pattern:?}");
        assert!(mounted.stored(&name) == gbk(&text), "{pattern:?}");
        assert_eq!(mounted.view(&name), text, "{pattern:?}");
        assert_eq!(mounted.size(&name), Ok(text.len() as u64), "{pattern:?}");
        assert_eq!(mounted.append(JOURNAL, entry(worker, round) + "\n"), Ok(()));

        let at_least = saved_outside.load(Ordering::SeqCst);
        assert!(number_of(&mounted.view(SHARED)) >= at_least);
        assert_eq!(names(&mounted.path(&format!("work/{worker}"))), ["own.cpp"], "{pattern:?}");
        if chance.one_in(20) {
            assert_eq!(
                mounted.inside("grep -l 楼层净高 src/part*.cpp src/shared.cpp | wc -l"),
                "6\n"
            );
        }
    }
    round
}

fn edit_outside(scratch: &Scratch, saved: &AtomicUsize, end: Instant) {
    while Instant::now() < end {
        let (number, new) = (saved.load(Ordering::SeqCst) + 1, scratch.top.join("new"));
        fs::write(&new, gbk(&version(number))).unwrap();
        fs::rename(new, scratch.source.join(SHARED)).unwrap();
        saved.store(number, Ordering::SeqCst);
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn run_git(mounted: &Mounted, end: Instant) -> usize {
    let script = "git status --short -uno src/part*.cpp; git status --short > /dev/null";
    let mut runs = 0;
    while runs == 0 || Instant::now() < end {
        assert_eq!(mounted.inside(script), "");
        let stored = mounted.inside(&format!("iconv -f gbk -t utf-8 {SHARED}"));
        number_of(&stored.replace("\r\n", "\n"));
        runs += 1;
    }
    runs
}

/// The daemon's open descriptors, and its resident memory in KiB.
fn usage(mounted: &Mounted) -> (usize, usize) {
    let process = std::path::PathBuf::from(format!("/proc/{}", mounted.daemon().as_raw_pid()));
    let status = fs::read_to_string(process.join("status")).unwrap();
    let resident = status.split("VmRSS:").nth(1).unwrap().split_whitespace().next().unwrap();
    (fs::read_dir(process.join("fd")).unwrap().count(), resident.parse().unwrap())
}

#[test]
fn sixteen_workers_an_outside_editor_and_git_lose_nothing() {
    let (scratch, length) =
        (Scratch::new(), Duration::from_secs(setting("UTF8FS_LOAD_SECONDS", 4)));
    (0..WORKERS).for_each(|worker| scratch.put(&own_file(worker), gbk(&version(0))));
    scratch.put(SHARED, gbk(&version(0)));
    scratch.put(JOURNAL, gbk(TEXT));
    let mounted = &Mounted::new(scratch);
    mounted.outside("git init -q; git add .; git commit -qm first");

    let (end, saved) = (Instant::now() + length, &AtomicUsize::new(0));
    let (rounds, git_runs, usages) = std::thread::scope(|scope| {
        let spawn = |worker| scope.spawn(move || work(mounted, worker, saved, end));
        let workers: Vec<_> = (0..WORKERS).map(spawn).collect();
        scope.spawn(|| edit_outside(&mounted.scratch, saved, end));
        let git = scope.spawn(|| run_git(mounted, end));
        let usages = [(); 5].map(|()| {
            std::thread::sleep(length / 5);
            usage(mounted)
        });
        let rounds: Vec<usize> = workers.into_iter().map(|worker| worker.join().unwrap()).collect();
        (rounds, git.join().unwrap(), usages)
    });
    let total: usize = rounds.iter().sum();
    println!(
        "{total} rounds, {saved:?} outside saves, {git_runs} runs of git; (descriptors, KiB): {usages:?}"
    );

    let journal = mounted.view(JOURNAL);
    assert!(mounted.stored(JOURNAL) == gbk(&journal));
    for (worker, &count) in rounds.iter().enumerate() {
        let start = format!("// 记录 {worker} ");
        let own = journal.lines().filter(|line| line.starts_with(&start));
        assert!(own.eq((1..=count).map(|round| entry(worker, round))), "worker {worker}");
    }

    assert_eq!(mounted.scratch.state().refusals(), []);
    // It keeps one descriptor for each of its last 128 callers.
    eventually("the descriptors are closed", || usage(mounted).0 < 160);
    assert!(usages[4].1 < usages[2].1 + (32 << 10), "{usages:?}");
}

#[test]
fn a_file_that_is_replaced_during_an_open_has_the_size_of_its_text() {
    let mounted = &Mounted::new(Scratch::new());
    let replace = |number: usize| {
        let new = mounted.scratch.top.join("new");
        fs::write(&new, gbk(&version(number))).unwrap();
        fs::rename(new, mounted.scratch.source.join(SHARED)).unwrap();
    };
    let read = || {
        for _ in 0..300 {
            let (mut file, mut text) =
                (fs::File::open(mounted.path(SHARED)).unwrap(), String::new());
            let size = file.metadata().unwrap().len();
            file.read_to_string(&mut text).unwrap();
            assert_eq!(size, version(number_of(&text)).len() as u64);
        }
    };
    replace(0);
    std::thread::scope(|scope| {
        let readers = [(); 4].map(|()| scope.spawn(read));
        for number in (1..).take_while(|_| !readers.iter().all(|reader| reader.is_finished())) {
            replace(number);
            std::thread::sleep(Duration::from_micros(500));
        }
    });
}
