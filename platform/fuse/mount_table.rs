//! The utf8fs mounts that this process can see.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use super::procfs;

pub(super) const SUBTYPE: &str = "utf8fs";

/// Each mount point, and whether it is one of utf8fs. Later ones lie over earlier ones.
fn mounts() -> Vec<(PathBuf, bool)> {
    let table = std::fs::read("/proc/self/mounts").unwrap_or_default();
    let parse = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ').skip(1);
        let mountpoint = OsString::from_vec(unescape(fields.next()?)).into();
        Some((mountpoint, fields.next()?.strip_prefix(b"fuse.") == Some(SUBTYPE.as_bytes())))
    };
    table.split(|&byte| byte == b'\n').filter_map(parse).collect()
}

/// The device number of the mount that `process` sees at `mountpoint`, without touching it.
pub(super) fn device_at(process: u32, mountpoint: &Path) -> Option<u64> {
    let table = std::fs::read(procfs::path(process, "mountinfo")).ok()?;
    table.rsplit(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.split(|&byte| byte == b' ');
        let (major, minor) = std::str::from_utf8(fields.nth(2)?).ok()?.split_once(':')?;
        let device = rustix::fs::makedev(major.parse().ok()?, minor.parse().ok()?);
        (OsString::from_vec(unescape(fields.nth(1)?)) == mountpoint).then_some(device)
    })
}

/// The kernel writes a space, a tab, a newline or a backslash as `\` and three octal digits.
fn unescape(field: &[u8]) -> Vec<u8> {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |code: u8, digit| code << 3 | (digit & 7)));
        bytes.extend_from_slice(rest);
    }
    bytes
}

pub(super) fn mountpoints() -> impl Iterator<Item = PathBuf> {
    mounts().into_iter().filter(|(_, is_ours)| *is_ours).map(|(mountpoint, _)| mountpoint)
}

pub(super) fn is_mountpoint(path: &Path) -> bool {
    mounts().iter().rfind(|(mountpoint, _)| mountpoint == path).is_some_and(|(_, is_ours)| *is_ours)
}

/// Whether the process that served the mount at `mountpoint` has gone.
pub(super) fn is_dead(mountpoint: &Path) -> bool {
    use rustix::io::Errno;
    // Unlike `stat`, this is never answered from the cache.
    matches!(rustix::fs::statvfs(mountpoint), Err(Errno::NOTCONN | Errno::CONNABORTED))
}

/// `path` with no link in it, even if it is a dead mount, or does not exist yet.
pub(super) fn resolve(path: &Path) -> std::io::Result<PathBuf> {
    let mut path: PathBuf = std::path::absolute(path)?.components().collect();
    // A link to a dead mount cannot be followed to its end.
    for _ in 0..8 {
        let Ok(target) = path.read_link() else { break };
        path = path.with_file_name("").join(target).components().collect();
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(parent)?.join(name)),
        _ => path.canonicalize(),
    }
}

/// Whether programs that open `path` go through utf8fs.
pub fn is_inside_mount(path: &Path) -> bool {
    let Ok(path) = resolve(path) else { return false };
    mounts()
        .iter()
        .rfind(|(mountpoint, _)| path.starts_with(mountpoint))
        .is_some_and(|(_, is_ours)| *is_ours)
}
