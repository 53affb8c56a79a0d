//! Mounts that come back each time the user logs on.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::Path;

use windows_sys::Win32::System::Registry::HKEY_CURRENT_USER;

use super::{mountpoint, registry};
use crate::disk;
use crate::platform::Problem;

const KEY: &str = r"Software\Microsoft\Windows\CurrentVersion\Run";
/// Windows ignores a longer command there.
const LONGEST_COMMAND: usize = 260;

/// Has Windows run `utf8fs mount` with `options` at each logon of this user.
pub fn mount_at_logon(source: &Path, given: &Path, options: &[String]) -> Result<(), Problem> {
    let (source, mountpoint) = (disk::canonicalize(source)?, mountpoint::resolve(given)?);
    let mut command = quoted(&std::env::current_exe()?);
    command.push(" mount");
    let paths = [quoted(&source), quoted(&mountpoint)];
    for word in options.iter().map(OsStr::new).chain(paths.iter().map(OsString::as_os_str)) {
        command.extend([OsStr::new(" "), word]);
    }
    if command.encode_wide().count() > LONGEST_COMMAND {
        let cause =
            format!("it is mounted, but this is too long to run at logon: {}", command.display());
        return Err(Problem::new(
            cause,
            "put that command in a script in the `shell:startup` folder",
        ));
    }
    registry::write(HKEY_CURRENT_USER, KEY, &entry(&mountpoint), &command).map_err(unchangeable)
}

/// Returns whether it was to be mounted.
pub fn forget_at_logon(given: &Path) -> Result<bool, Problem> {
    match registry::remove(HKEY_CURRENT_USER, KEY, &entry(&mountpoint::resolve(given)?)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        outcome => outcome.map(|()| true).map_err(unchangeable),
    }
}

fn entry(mountpoint: &Path) -> OsString {
    [OsStr::new("utf8fs "), mountpoint.as_os_str()].into_iter().collect()
}

/// No path has a quotation mark in it, but a backslash at its end would escape the closing one.
fn quoted(path: &Path) -> OsString {
    let end = if path.as_os_str().as_encoded_bytes().ends_with(br"\") { r#"\""# } else { "\"" };
    ["\"".as_ref(), path.as_os_str(), end.as_ref()].into_iter().collect()
}

fn unchangeable(error: io::Error) -> Problem {
    let cause = format!(r"cannot change HKEY_CURRENT_USER\{KEY}: {error}");
    Problem::new(cause, "allow it in your security software, or use the `shell:startup` folder")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_is_entered_in_the_run_key_and_can_be_forgotten() {
        let dir = tempfile::tempdir().unwrap();
        let source = disk::canonicalize(dir.path()).unwrap();
        let view = source.join("工程 view");
        mount_at_logon(&source, &view, &["--read-only".into()]).unwrap();
        let command = registry::read(HKEY_CURRENT_USER, KEY, entry(&view));
        assert_eq!([(); 2].map(|()| forget_at_logon(&view).unwrap()), [true, false]);

        let end = format!(r#"" mount --read-only "{}" "{}""#, source.display(), view.display());
        assert!(command.unwrap().to_str().unwrap().ends_with(&end));
        assert_eq!(quoted(r"X:\".as_ref()), r#""X:\\""#);
    }
}
