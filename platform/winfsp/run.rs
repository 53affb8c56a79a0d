//! Runs a command on a drive that shows its project, and is gone when the last such command ends.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use super::control::Order;
use super::mountpoint::{drive_root, is_drive_taken, mount_at};
use super::process::Running;
use super::serve::serve_with;
use super::unmount::await_end;
use super::{announce_ready, exit_like, library, start_daemon, supervise};
use crate::disk;
use crate::platform::{MountOptions, Problem};
use crate::state::State;

/// In the state directory: a file for each letter, which names the project that last had it.
const SECTION: &str = "drives";

/// `daemon` gives the command that calls [`serve_run`] for a mount point.
pub fn run(
    source: &Path,
    inside: &Path,
    mut command: Command,
    daemon: impl FnOnce(&Path) -> Command,
) -> Result<ExitCode, Problem> {
    library::load()?;
    let (drive, _kept_mounted) = join_or_mount(source, daemon)?;
    let dir: PathBuf = drive.components().chain(inside.components()).collect();
    // Shells from Unix believe `PWD` over the system.
    Ok(exit_like(supervise(command.current_dir(dir).env_remove("PWD"))?))
}

fn join_or_mount(
    source: &Path,
    daemon: impl FnOnce(&Path) -> Command,
) -> Result<(PathBuf, File), Problem> {
    let state = State::of_user()?;
    let records = state.section(SECTION)?;
    // Two commands that start at once must not both mount.
    let turn =
        File::options().write(true).create(true).truncate(false).open(records.join("lock"))?;
    turn.lock()?;
    let own_mount = |letter| mount_at(&drive_root(letter), &state).filter(|m| m.source == source);
    let is_usable = |letter| !is_drive_taken(letter) || own_mount(letter).is_some();
    let letter = choose_letter(&records, source, is_usable)?.ok_or_else(|| {
        Problem::new("every drive letter is in use", "disconnect a drive, or use `utf8fs mcp`")
    })?;
    let drive = drive_root(letter);
    if let Some(mount) = own_mount(letter) {
        match Order::Stay.give(&drive) {
            Ok((root, _)) => return Ok((drive, root)),
            // It is just ending.
            Err(_) => _ = await_end(&mount, &state),
        }
    }
    start_daemon(daemon(&drive))?;
    let (root, _) = Order::Stay.give(&drive)?;
    Ok((drive, root))
}

/// Agents key their history and their trust by path, so a project keeps its letter, and is given
/// another project's only when there is no other: that of the one unused for longest.
fn choose_letter(
    records: &Path,
    source: &Path,
    is_usable: impl Fn(char) -> bool,
) -> io::Result<Option<char>> {
    let (record, key) = (|letter: char| records.join(letter.to_string()), disk::path_key(source));
    let preference = |&letter: &char| {
        let is_own = fs::read(record(letter)).is_ok_and(|owner| owner == *key);
        (!is_own, fs::metadata(record(letter)).and_then(|record| record.modified()).ok())
    };
    let chosen = ('D'..='Z').rev().filter(|&letter| is_usable(letter)).min_by_key(preference);
    chosen.map(|letter| fs::write(record(letter), &key).map(|()| letter)).transpose()
}

/// Serves until the requester has ended and nothing uses the drive any more.
pub fn serve_run(options: &MountOptions) -> Result<(), Problem> {
    let requester = Running::open(options.requester).ok_or(Problem::Reported)?;
    serve_with(options, |adapter| {
        let adapter = Arc::clone(adapter);
        thread::spawn(move || {
            requester.wait();
            while adapter.end_if_unused().is_err() {
                thread::sleep(Duration::from_millis(250));
            }
        });
        announce_ready()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_keeps_its_letter_and_leaves_those_of_others() {
        let records = tempfile::tempdir().unwrap();
        let choose = |source: &str, usable: &str| {
            choose_letter(records.path(), source.as_ref(), |letter| usable.contains(letter))
                .unwrap()
        };
        assert_eq!(choose(r"D:\a", "WXY"), Some('Y'));
        assert_eq!(choose(r"D:\b", "WXY"), Some('X'));
        assert_eq!(choose(r"d:\A", "WXYZ"), Some('Y'));
        assert_eq!(choose(r"D:\b", "WY"), Some('W'));
        assert_eq!(choose(r"D:\c", "Y"), Some('Y'));
        assert_eq!(choose(r"D:\c", ""), None);
    }
}
