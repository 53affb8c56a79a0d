//! File locks, which must hold across saves.

use std::fs::File;

use crate::mounted::{Mounted, try_shell};
use crate::support::Scratch;
use crate::support::files::Files;
use crate::support::samples::EDITED;

#[test]
fn locks_are_shared_by_both_sides_and_the_source() {
    let mount = Mounted::new(Scratch::new());
    let holder = File::options().write(true).open(mount.path("a.cpp")).unwrap();
    holder.lock().unwrap();
    rustix::fs::fcntl_lock(&holder, rustix::fs::FlockOperation::LockExclusive).unwrap();
    let record = "python3 -c \"import fcntl; fcntl.lockf(open('a.cpp', 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)\"";
    let attempts = [
        "flock -n a.cpp true",
        "utf8fs raw -- flock -n a.cpp true",
        "cd ../source; flock -n a.cpp true",
        record,
    ];
    let succeeds =
        |attempt: &str| try_shell(&mount.scratch, &mount.mountpoint, attempt).status.success();
    // A save must not leave the lock behind on a replaced file.
    mount.inside("echo '// 新的内容' > a.cpp");
    assert_eq!(attempts.map(succeeds), [false; 4]);
    assert!(!succeeds("timeout 0.2 flock a.cpp true"));
    drop(holder);
    mount.inside("flock a.cpp true");
    assert_eq!(attempts.map(succeeds), [true; 4]);
}

#[test]
fn a_lock_that_is_taken_again_after_a_save_is_on_the_new_file() {
    let mount = Mounted::new(Scratch::new());
    let holder = File::open(mount.path("a.cpp")).unwrap();
    holder.lock().and_then(|()| holder.unlock()).unwrap();
    mount.save("a.cpp", EDITED).unwrap();
    holder.lock().unwrap();
    mount.inside("! flock -n a.cpp true");
}

#[test]
fn a_waiter_gets_a_lock_on_the_file_that_others_see() {
    let mount = Mounted::new(Scratch::new());
    let worker = "import fcntl, sys
for _ in range(40):
    with open('count.cpp', 'r+') as file:
        getattr(fcntl, sys.argv[1])(file, fcntl.LOCK_EX)
        count = int(file.read())
        file.seek(0); file.write(f'{count + 1}\\n'); file.flush()
        getattr(fcntl, sys.argv[1])(file, fcntl.LOCK_UN)";
    mount.scratch.put("../worker.py", worker);
    for kind in ["flock", "lockf"] {
        mount.scratch.put("count.cpp", "0\r\n");
        mount.inside(&format!("for n in 1 2 3; do python3 ../worker.py {kind} & done; wait"));
        assert_eq!(mount.stored("count.cpp"), b"120\r\n", "{kind}");
    }
}
