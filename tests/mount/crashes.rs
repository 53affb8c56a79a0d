//! The daemon ends while saves are under way.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rustix::mount::{UnmountFlags, unmount};
use rustix::process::{Signal, kill_process};

use crate::mounted::Mounted;
use crate::support::chance::{Chance, setting};
use crate::support::files::{Files, Outcome};
use crate::support::patterns::Pattern;
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, eventually, names};

const FILES: [&str; 4] = ["appended.cpp", "linked.cpp", "renamed.cpp", "rewritten.cpp"];
const TEMPORARY: &str = "renamed.cpp.tmp";

/// Each differs from the one before all through, and in length.
fn version(number: usize) -> String {
    format!("// {number}\n{}", [TEXT, EDITED][number % 2]).repeat(100)
}

fn text_after(name: &str, saves: usize) -> String {
    if name == "appended.cpp" { (0..=saves).map(version).collect() } else { version(saves) }
}

fn save(mounted: &Mounted, dir: &Path, name: &str, number: usize) -> Outcome<()> {
    let (appends, renames) = (name == "appended.cpp", name == "renamed.cpp");
    let path = dir.join(if renames { TEMPORARY } else { name });
    let mut file =
        File::options().write(true).create(true).append(appends).truncate(!appends).open(&path)?;
    // In one piece, since any child of the test process may close the descriptor between two.
    file.write_all(version(number).as_bytes())?;
    mounted.close(file)?;
    if renames {
        fs::rename(path, dir.join(name))?;
    }
    Ok(())
}

/// Saves each file again and again until `end` stops that. Gives the counts of reported saves.
fn saves_until(mounted: &Mounted, chance: &mut Chance, end: impl FnOnce()) -> [usize; 4] {
    FILES.into_iter().for_each(|name| mounted.scratch.put(name, gbk(&version(0))));
    // By its path, a writer would go on in the empty mount point.
    let top = File::open(&mounted.mountpoint).unwrap();
    let (dir, counts) = (&utf8fs::disk::path_of(&top), FILES.map(|_| AtomicUsize::new(0)));
    std::thread::scope(|scope| {
        for (name, count) in FILES.into_iter().zip(&counts) {
            scope.spawn(move || {
                while save(mounted, dir, name, count.load(Ordering::SeqCst) + 1).is_ok() {
                    count.fetch_add(1, Ordering::SeqCst);
                }
            });
        }
        let watched = &counts[chance.below(FILES.len())];
        eventually("saves are under way", || watched.load(Ordering::SeqCst) > 0);
        std::thread::sleep(Duration::from_micros(chance.below(20_000) as u64));
        end();
    });
    counts.map(AtomicUsize::into_inner)
}

fn assert_whole(mounted: &Mounted, counts: [usize; 4]) {
    for (name, saves) in FILES.into_iter().zip(counts) {
        let stored = mounted.stored(name);
        let is_whole = (saves..=saves + 1).any(|saves| stored == gbk(&text_after(name, saves)));
        assert!(is_whole, "{name} has {} bytes after {saves} saves", stored.len());
    }
    assert!(mounted.stored("twin.cpp") == mounted.stored("linked.cpp"));
    let mut found = names(&mounted.scratch.source);
    found.retain(|name| name != TEMPORARY && name != "twin.cpp");
    assert_eq!(found, FILES);
}

fn mounted_with_link() -> Mounted {
    let mounted = Mounted::new(Scratch::empty());
    mounted.outside("touch linked.cpp; ln linked.cpp twin.cpp");
    mounted
}

#[test]
fn a_kill_leaves_the_old_file_or_the_new() {
    let (mounted, mut chance) = (mounted_with_link(), Chance(setting("UTF8FS_SEED", 0)));
    let (kills, mut saves, mut strays) = (setting("UTF8FS_KILLS", 15), 0, 0);
    for _ in 0..kills {
        let daemon = mounted.daemon();
        let counts =
            saves_until(&mounted, &mut chance, || kill_process(daemon, Signal::KILL).unwrap());
        strays +=
            names(&mounted.scratch.source).iter().filter(|name| name.starts_with('.')).count();
        mounted.outside("utf8fs mount . ../mount");
        assert_whole(&mounted, counts);
        saves += counts.iter().sum::<usize>();
    }
    println!("{kills} kills among {saves} saves; the next mount removed {strays} temporary files");
}

#[test]
fn a_signal_or_a_forced_unmount_leaves_nothing_to_recover() {
    let (mounted, mut chance) = (mounted_with_link(), Chance(setting("UTF8FS_SEED", 0)));
    let ends = [Some(Signal::TERM), Some(Signal::INT), None].into_iter().cycle();
    for signal in ends.take(setting("UTF8FS_SIGNALS", 3) as usize) {
        let daemon = mounted.daemon();
        let counts = saves_until(&mounted, &mut chance, || match signal {
            Some(signal) => kill_process(daemon, signal).unwrap(),
            None => {
                unmount(&mounted.mountpoint, UnmountFlags::FORCE | UnmountFlags::DETACH).unwrap()
            }
        });
        eventually("the daemon has gone", || mounted.scratch.state().mounts().is_empty());
        assert_whole(&mounted, counts);
        mounted.outside("utf8fs mount . ../mount");
    }
}

#[test]
fn a_failing_state_directory_costs_no_file() {
    let scratch = Scratch::new();
    fs::write(scratch.state_home(), "not a directory").unwrap();
    let mounted = Mounted::new(scratch);
    for pattern in Pattern::ALL {
        let name = format!("src/{pattern:?}.cpp");
        mounted.scratch.put(&name, gbk(TEXT));
        assert!(pattern.save(&mounted, &name, format!("{EDITED}✅\n").as_bytes()).is_err());
        assert_eq!(mounted.stored(&name), gbk(TEXT), "{name}");
        assert_eq!(pattern.save(&mounted, &name, EDITED.as_bytes()), Ok(()), "{name}");
        assert_eq!(mounted.stored(&name), gbk(EDITED), "{name}");
    }
    // With nowhere to keep a copy, a file that cannot be replaced is not touched.
    mounted.outside("ln a.cpp twin.cpp");
    assert!(mounted.save("a.cpp", EDITED).is_err());
    assert_eq!(mounted.stored("a.cpp"), gbk(TEXT));
}
