//! What a mount needs of the system, and the fix for each thing that is missing.

use std::fs::File;
use std::io;
use std::process::Command;

use super::{mount_table, namespace, procfs};
use crate::platform::{Check, Problem};

/// Half of them are for utf8fs, and a large project has this many directories.
const ENOUGH_WATCHES: usize = 32 * 1024;

pub fn checks() -> Vec<Check> {
    let check = |subject: &str, is_required, outcome| Check {
        subject: subject.into(),
        is_required,
        outcome,
    };
    vec![
        check("/dev/fuse can be opened", true, device()),
        check("fusermount3 is installed, or not needed", true, helper()),
        check("`run` can mount over the project's own path", false, namespaces()),
        check("there are enough inotify watches", false, watches()),
        check("no mount is dead", false, dead_mounts()),
    ]
}

/// The likeliest cause of a failure to mount.
pub(super) fn explain(error: &io::Error) -> Problem {
    let message = error.to_string();
    let fix = if message.contains("user_allow_other") {
        "have root add the line `user_allow_other` to /etc/fuse.conf"
    } else {
        "run `utf8fs doctor`; in a container, pass `--device /dev/fuse --cap-add SYS_ADMIN`"
    };
    device()
        .and_then(|()| helper())
        .err()
        .unwrap_or_else(|| Problem::new(format!("cannot mount: {}", message.trim()), fix))
}

fn device() -> Result<(), Problem> {
    let Err(error) = File::options().read(true).write(true).open("/dev/fuse") else {
        return Ok(());
    };
    let fix = match error.kind() {
        io::ErrorKind::PermissionDenied => {
            "run `sudo chmod 666 /dev/fuse`, the mode that distributions give it"
        }
        _ => "run `sudo modprobe fuse`; in a container, pass `--device /dev/fuse`",
    };
    Err(Problem::new(format!("cannot open /dev/fuse: {error}"), fix))
}

fn helper() -> Result<(), Problem> {
    if rustix::process::geteuid().is_root()
        || Command::new("fusermount3").arg("-V").output().is_ok()
    {
        return Ok(());
    }
    let fix = "install the fuse3 package: `sudo apt install fuse3` or `sudo dnf install fuse3`";
    Err(Problem::new("fusermount3 is missing, and only root can mount without it", fix))
}

fn namespaces() -> Result<(), Problem> {
    if namespace::can_have_namespace() {
        return Ok(());
    }
    let has = |setting: &str, value: &str| {
        let path = format!("/proc/sys/{}", setting.replace('.', "/"));
        std::fs::read_to_string(path).is_ok_and(|now| now.trim() == value)
    };
    let switches = [
        ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
        ("kernel.unprivileged_userns_clone", "0", "1"),
        ("user.max_user_namespaces", "0", "16384"),
    ];
    let fix = match switches.iter().find(|(setting, forbidding, _)| has(setting, forbidding)) {
        Some((setting, _, allowing)) => {
            format!("to allow them, run `sudo sysctl {setting}={allowing}`")
        }
        None => "to allow them, let the container or the sandbox call unshare(2)".into(),
    };
    Err(Problem::new("user namespaces are forbidden, so `run` uses a temporary path", fix))
}

fn watches() -> Result<(), Problem> {
    match procfs::watch_limit().unwrap_or(0) {
        ENOUGH_WATCHES.. => Ok(()),
        limit => Err(Problem::new(
            format!("the limit is {limit} watches, so large projects are slower"),
            "run `sudo sysctl fs.inotify.max_user_watches=524288`",
        )),
    }
}

fn dead_mounts() -> Result<(), Problem> {
    let Some(dead) = mount_table::mountpoints().find(|mountpoint| mount_table::is_dead(mountpoint))
    else {
        return Ok(());
    };
    let quoted = crate::platform::shell_word(dead.as_os_str());
    Err(Problem::new(
        format!("the process that served {} has gone", dead.display()),
        format!("run `utf8fs unmount {}`, or mount there again", quoted.display()),
    ))
}
