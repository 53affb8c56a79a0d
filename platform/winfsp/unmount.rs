//! Ends a mount, or says what keeps it busy.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::control::Order;
use super::mountpoint::{mount_at, resolve};
use crate::platform::Problem;
use crate::state::{MountRecord, State};

/// Returns once the daemon has finished its saves. If it has died, WinFsp has cleared up already.
pub fn unmount(given: &Path, state: &State) -> Result<(), Problem> {
    let mountpoint = resolve(given)?;
    let shown = mountpoint.display();
    let mount = mount_at(&mountpoint, state).ok_or_else(|| {
        let cause = format!("{shown} is not a utf8fs mount point");
        Problem::new(cause, "`utf8fs status` lists the mounts")
    })?;
    // An error may only mean that the volume went before its answer came.
    let answer = Order::Unmount.give(&mountpoint).map(|(_, users)| users);
    if let Some(users) = answer.as_ref().ok().filter(|users| !users.is_empty()) {
        let cause = format!("{shown} is in use by:\n{}", users.trim_end());
        return Err(Problem::new(
            cause,
            "end those programs, or close the files, and unmount again",
        ));
    } else if await_end(&mount, state) {
        return Ok(());
    }
    let reason = answer.err().map_or("it does not end".into(), |error| error.to_string());
    let fix = format!(
        "unmount from a prompt like the one that mounted it, elevated or not; or end process {}",
        mount.pid
    );
    Err(Problem::new(format!("cannot unmount {shown}: {reason}"), fix))
}

/// Returns whether the mount has ended.
pub(super) fn await_end(mount: &MountRecord, state: &State) -> bool {
    let deadline = Instant::now() + Duration::from_secs(15);
    while state.mounts().contains(mount) {
        if Instant::now() > deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(5));
    }
    true
}
