//! Mount points: drives and directories.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Storage::FileSystem::GetLogicalDrives;

use crate::disk;
use crate::platform::Problem;
use crate::state::{MountRecord, State};

const MOST_LINKS: usize = 64;

/// The letter of a path that is no more than a drive.
pub(super) fn drive_letter(path: &Path) -> Option<char> {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return None };
    let (Prefix::Disk(letter) | Prefix::VerbatimDisk(letter)) = prefix.kind() else { return None };
    parts.all(|part| part == Component::RootDir).then_some(letter.to_ascii_uppercase().into())
}

pub(super) fn drive_root(letter: char) -> PathBuf {
    format!(r"{letter}:\").into()
}

pub(super) fn is_drive_taken(letter: char) -> bool {
    // SAFETY: it takes no arguments.
    unsafe { GetLogicalDrives() >> (letter as u8 - b'A') & 1 != 0 }
}

/// The absolute path of a mount point that need not exist, without looking into it.
pub(super) fn resolve(given: &Path) -> io::Result<PathBuf> {
    if let Some(letter) = drive_letter(given) {
        return Ok(drive_root(letter));
    }
    let path = std::path::absolute(given)?;
    let real =
        |above: &Path| Some(disk::canonicalize(above).ok()?.join(path_within(&path, above)?));
    path.ancestors().skip(1).find_map(real).ok_or_else(|| io::ErrorKind::NotFound.into())
}

/// The rest of `path`, if it starts with `dir` in any case.
pub(super) fn path_within(path: &Path, dir: &Path) -> Option<PathBuf> {
    let key = |part: Component<'_>| disk::path_key(part.as_ref()).into_owned();
    let mut parts = path.components();
    let is_inside = dir.components().all(|part| parts.next().map(key) == Some(key(part)));
    is_inside.then(|| parts.collect())
}

pub(super) fn mount_at(mountpoint: &Path, state: &State) -> Option<MountRecord> {
    let key = disk::path_key(mountpoint);
    state.mounts().into_iter().find(|mount| disk::path_key(&mount.mountpoint) == key)
}

pub fn is_inside_mount(path: &Path) -> bool {
    let (Some(dir), Ok(state)) = (real_directory(path), State::of_user()) else { return false };
    state.mounts().iter().any(|mount| path_within(&dir, &mount.mountpoint).is_some())
}

/// The directory that `path` is, or is in. The real path of a text file would not do: utf8fs is a
/// raw program, so a mount sends it on to the source.
fn real_directory(path: &Path) -> Option<PathBuf> {
    let link_or_parent = |path: &PathBuf| {
        let parent = path.parent()?;
        Some(path.read_link().map_or_else(|_| parent.into(), |target| parent.join(target)))
    };
    let steps = std::iter::successors(std::path::absolute(path).ok(), link_or_parent);
    disk::canonicalize(&steps.take(MOST_LINKS).find(|step| step.is_dir())?).ok()
}

/// Checks that `given` is free. WinFsp makes a directory itself, so an empty one is removed.
pub(super) fn prepare(source: &Path, given: &Path, state: &State) -> Result<PathBuf, Problem> {
    let unusable = |error: io::Error| {
        let cause = format!("cannot mount at {}: {error}", given.display());
        Problem::new(cause, "give a free drive, such as X:, or an empty or new directory")
    };
    let mountpoint = resolve(given).map_err(unusable)?;
    let shown = mountpoint.display();
    if mount_at(&mountpoint, state).is_some() {
        let fix = "use it as it is, or run `utf8fs unmount` on it first";
        return Err(Problem::new(format!("{shown} is already mounted"), fix));
    } else if drive_letter(&mountpoint).is_some_and(is_drive_taken) {
        let fix = "the project comes first, and then a letter that no drive has";
        return Err(Problem::new(format!("the drive {shown} is in use"), fix));
    } else if path_within(&mountpoint, source).is_some() {
        let fix = "mount it on a drive such as X:, or use `utf8fs run`, which chooses one";
        return Err(Problem::new(format!("the mount point {shown} is inside the source"), fix));
    }
    let Some(parent) = mountpoint.parent() else { return Ok(mountpoint) };
    std::fs::create_dir_all(parent).map_err(unusable)?;
    // A link that leads nowhere is what a power cut leaves of a mount. Any other is the user's.
    if mountpoint.is_symlink() && mountpoint.exists() {
        return Err(unusable(io::Error::other("it is a link")));
    }
    match std::fs::remove_dir(&mountpoint) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(unusable(error)),
        _ => Ok(mountpoint),
    }
}
