//! What the mount must keep in, and whom it must keep out.

use std::fs::{self, File};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::mounted::{Mounted, try_shell};
use crate::support::files::{Files, How};
use crate::support::samples::EDITED;
use crate::support::{Scratch, names};

#[test]
fn another_user_can_neither_enter_the_mount_nor_read_the_state() {
    let mounted = Mounted::new(Scratch::new());
    mounted.outside("chmod -R a+rX . ; chmod a+rx .. ../state; ln a.cpp twin.cpp");
    mounted.save("a.cpp", EDITED).unwrap();
    mounted.save("a.cpp", "✅\n").unwrap_err();
    let as_other = |script: &str| {
        let script = format!("setpriv --reuid=65534 --regid=65534 --clear-groups {script}");
        try_shell(&mounted.scratch, &mounted.scratch.top, &script)
    };
    assert!(as_other("cat source/a.cpp").status.success());
    let records = mounted.outside("find ../state -type f -printf 'cat state/%P\\n'");
    assert!(records.contains("refused") && records.contains("journal"));
    let attempts = ["ls mount", "cat mount/a.cpp", "touch mount/new", "ls state/utf8fs"];
    for attempt in attempts.into_iter().chain(records.lines()) {
        let complaint = String::from_utf8(as_other(attempt).stderr).unwrap();
        assert!(complaint.contains("Permission denied"), "{attempt}: {complaint}");
    }
}

#[test]
fn a_directory_swapped_for_a_link_never_leads_out_of_the_source() {
    const SECRET: &str = "secret\n";
    let mounted = Mounted::guarding(Scratch::new());
    // From a mount point in another directory, the link leads nowhere: only the daemon could follow it.
    let deep = Mounted::guarding(Scratch::empty());
    mounted.outside(&format!(
        "mkdir ../elsewhere; echo secret | tee ../elsewhere/{{part0.cpp,part1.cpp,only.cpp}}
        ln -s ../elsewhere link; utf8fs mount . {}",
        deep.mountpoint.display()
    ));
    let (source, elsewhere) = (&mounted.scratch.source, mounted.scratch.top.join("elsewhere"));
    let swap = || {
        renameat_with(CWD, source.join("src"), CWD, source.join("link"), RenameFlags::EXCHANGE)
            .unwrap()
    };
    let dir = File::open(deep.path("src")).unwrap();
    let attempt = |dir: &std::path::Path| {
        assert_ne!(fs::read(dir.join("part0.cpp")).unwrap_or_default(), SECRET.as_bytes());
        assert!(fs::metadata(dir.join("only.cpp")).is_err());
        let listed = fs::read_dir(dir).into_iter().flatten().flatten();
        assert!(listed.map(|entry| entry.file_name()).all(|name| name != "only.cpp"));
        _ = fs::write(dir.join("part0.cpp"), EDITED);
        _ = fs::write(dir.join("new.tmp"), EDITED);
        _ = fs::rename(dir.join("new.tmp"), dir.join("part1.cpp"));
        _ = fs::create_dir(dir.join("made"));
        _ = fs::remove_file(dir.join("only.cpp"));
    };

    let open = deep.open("src/part1.cpp", How::Replace).unwrap();
    swap();
    assert!(deep.write(&open, 0, EDITED.as_bytes()).and(deep.close(open)).is_err());
    attempt(&utf8fs::disk::path_of(&dir));
    std::thread::scope(|scope| {
        let attempts = scope.spawn(|| (0..300).for_each(|_| attempt(&deep.path("src"))));
        while !attempts.is_finished() {
            swap();
            std::thread::sleep(std::time::Duration::from_micros(700));
        }
    });
    assert_eq!(names(&elsewhere), ["only.cpp", "part0.cpp", "part1.cpp"]);
    for name in names(&elsewhere) {
        assert_eq!(fs::read_to_string(elsewhere.join(name)).unwrap(), SECRET);
    }
}
