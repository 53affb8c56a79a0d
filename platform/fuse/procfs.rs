//! What `/proc` says of a process.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::programs::Process;

/// Orders processes by age: the tick of the start, and within one tick the id.
pub(super) type Birth = (u64, u32);

pub(super) fn path(id: u32, entry: &str) -> PathBuf {
    format!("/proc/{id}/{entry}").into()
}

pub(super) fn link(id: u32, entry: &str) -> Option<PathBuf> {
    fs::read_link(path(id, entry)).ok()
}

pub(super) fn process(id: u32) -> Process {
    let command_line = fs::read(path(id, "cmdline")).unwrap_or_default();
    let words = command_line.strip_suffix(b"\0").unwrap_or(&command_line).split(|&byte| byte == 0);
    // A hardened process hides `exe`, and one that is starting or ending has no command line.
    let executable = link(id, "exe")
        .or_else(|| Some(fs::read_to_string(path(id, "comm")).ok()?.trim_end().into()));
    Process::new(id, executable, words.map(|word| OsStr::from_bytes(word).into()).collect())
}

/// The process that a thread belongs to, and its parent.
pub(super) fn process_and_parent(thread: u32) -> Option<(u32, u32)> {
    let status = fs::read(path(thread, "status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let field =
        |name: &str| status.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok());
    Some((field("Tgid:")?, field("PPid:")?))
}

pub(super) fn birth_and_parent(id: u32) -> Option<(Birth, u32)> {
    let stat = fs::read(path(id, "stat")).ok()?;
    // The name before these fields can hold anything, parentheses too.
    let fields = std::str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
    let mut fields = fields.split_whitespace();
    let parent = fields.nth(1)?.parse().ok()?;
    Some(((fields.nth(17)?.parse().ok()?, id), parent))
}

pub(super) fn variable(id: u32, name: &str) -> Option<OsString> {
    let environment = fs::read(path(id, "environ")).ok()?;
    let value = |entry: &'_ [u8]| {
        Some(OsStr::from_bytes(entry.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?).into())
    };
    environment.split(|&byte| byte == 0).find_map(value)
}

/// The paths of the files that a process has open; None if it will not say.
pub(super) fn descriptors(id: u32) -> Option<impl Iterator<Item = PathBuf>> {
    let entries = fs::read_dir(path(id, "fd")).ok()?;
    Some(entries.flatten().filter_map(|entry| fs::read_link(entry.path()).ok()))
}

/// Whether a process has, or may have, `file` open.
pub(super) fn has_descriptor(id: u32, file: &Path) -> bool {
    let is_file = |target: PathBuf| {
        let rest = target.as_os_str().as_bytes().strip_prefix(file.as_os_str().as_bytes());
        matches!(rest, Some(b"" | b" (deleted)"))
    };
    descriptors(id).is_none_or(|mut targets| targets.any(is_file))
}

pub(super) fn process_ids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub(super) fn runnable_threads() -> Option<usize> {
    let mut load = [0; 64];
    fs::File::open("/proc/loadavg").ok()?.read_at(&mut load, 0).ok()?;
    std::str::from_utf8(&load).ok()?.split([' ', '/']).nth(3)?.parse().ok()
}

pub(super) fn watch_limit() -> Option<usize> {
    // The first is that of the user namespace, where there is one.
    let limits = ["/proc/sys/user/max_inotify_watches", "/proc/sys/fs/inotify/max_user_watches"];
    limits.iter().filter_map(|limit| fs::read_to_string(limit).ok()?.trim().parse().ok()).min()
}
