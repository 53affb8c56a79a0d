//! Ends a mount, or says what keeps it busy.

use std::io;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::mount::UnmountFlags;

use super::{mount_table, procfs};
use crate::platform::Problem;
use crate::state::State;

/// Returns once the daemon has finished its saves.
pub fn unmount(given: &Path, state: &State) -> Result<(), Problem> {
    let mountpoint = mount_table::resolve(given)?;
    if !mount_table::is_mountpoint(&mountpoint) {
        let cause = format!("{} is not a utf8fs mount point", mountpoint.display());
        return Err(Problem::new(cause, "`utf8fs status` lists the mounts"));
    } else if mount_table::is_dead(&mountpoint) {
        return detach(&mountpoint);
    }
    // Standing in the mount would keep it busy.
    std::env::set_current_dir("/")?;
    let daemon = state.mounts().into_iter().find(|mount| mount.mountpoint == mountpoint);
    if let Err(error) = try_unmount(&mountpoint, false) {
        let users = users(&mountpoint);
        return Err(match users.is_empty() {
            true => Problem::new(
                format!("cannot unmount {}: {error}", mountpoint.display()),
                "only the user who mounted it, or root, can; programs of other users may have it open",
            ),
            false => Problem::new(
                format!("{} is in use by:\n{}", mountpoint.display(), users.join("\n")),
                "end those programs, or move them out of it, and unmount again",
            ),
        });
    }
    let deadline = Instant::now() + Duration::from_secs(30);
    while let Some(daemon) = daemon.as_ref().filter(|daemon| state.mounts().contains(daemon)) {
        if Instant::now() > deadline {
            let cause =
                format!("the mount has gone, but process {} is still serving it", daemon.pid);
            return Err(Problem::new(
                cause,
                "a sandbox or a container may have a copy of the mount; it ends with them",
            ));
        }
        thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// Takes a mount off its mount point, even while it is in use.
pub(super) fn detach(mountpoint: &Path) -> Result<(), Problem> {
    try_unmount(mountpoint, true).map_err(|error| {
        Problem::new(
            format!("cannot clear the mount at {}: {error}", mountpoint.display()),
            "have root run `umount -l` on it",
        )
    })
}

pub(super) fn try_unmount(mountpoint: &Path, is_lazy: bool) -> io::Result<()> {
    let flags = if is_lazy { UnmountFlags::DETACH } else { UnmountFlags::empty() };
    match rustix::mount::unmount(mountpoint, flags | UnmountFlags::NOFOLLOW) {
        Err(Errno::PERM) => {}
        outcome => return Ok(outcome?),
    }
    let helper = Command::new("fusermount3")
        .args([if is_lazy { "-uz" } else { "-u" }, "--"])
        .arg(mountpoint)
        .output()?;
    let complaint = || io::Error::other(String::from_utf8_lossy(&helper.stderr).trim().to_owned());
    helper.status.success().then_some(()).ok_or_else(complaint)
}

/// A line for each process that has a file or its working directory in the mount.
fn users(mountpoint: &Path) -> Vec<String> {
    let describe = |id: u32| {
        let own = ["cwd", "exe"].into_iter().filter_map(|entry| procfs::link(id, entry));
        let used = own.chain(procfs::descriptors(id)?).find(|path| path.starts_with(mountpoint))?;
        let name = std::fs::read(procfs::path(id, "comm")).ok()?;
        Some(format!(
            "  {} (process {id}): {}",
            String::from_utf8_lossy(&name).trim_end(),
            used.display()
        ))
    };
    procfs::process_ids().filter_map(describe).take(20).collect()
}
