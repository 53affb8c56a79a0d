//! The several ways of writing one path.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Wdk::System::SystemServices::RtlUpcaseUnicodeChar;
use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_UNRECOGNIZED_VOLUME};
use windows_sys::Win32::Storage::FileSystem::QueryDosDeviceW;

use super::win32::{from_wide, is_among, wide};

/// With no link in it, and as a user writes it: no `\\?\`, and a drive for a share that has one.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Ok(real) => Ok(with_drive_letter(ordinary(&real))),
        // The file is there, on a RAM disk or a virtual drive that the Mount Manager cannot name.
        Err(error) if is_among(&error, &[ERROR_UNRECOGNIZED_VOLUME, ERROR_INVALID_FUNCTION]) => {
            let path = ordinary(&std::path::absolute(path)?);
            let is_link = |above: &Path| above.is_symlink() && !is_volume_link(above);
            if path.ancestors().any(is_link) { Err(error) } else { Ok(path) }
        }
        Err(error) => Err(error),
    }
}

/// Whether `path` is where such a volume is mounted.
fn is_volume_link(path: &Path) -> bool {
    let is_device = |target: PathBuf| target.to_string_lossy().contains(r"\Device\Volume{");
    path.read_link().is_ok_and(is_device)
}

/// Bytes that are equal for paths that name the same file, with `/` between the parts.
pub fn path_key(path: &Path) -> Cow<'_, [u8]> {
    let fold = |unit: u16| match u8::try_from(unit) {
        Ok(b'\\') => u16::from(b'/'),
        Ok(ascii @ ..0x80) => ascii.to_ascii_uppercase().into(),
        // SAFETY: it only looks a number up, in the table that NTFS volumes are formatted with.
        _ => unsafe { RtlUpcaseUnicodeChar(unit) },
    };
    let folded: Vec<u16> = path.as_os_str().encode_wide().map(fold).collect();
    OsString::from_wide(&folded).into_encoded_bytes().into()
}

/// An absolute path as the kernel and the targets of links spell it.
pub fn nt_path(path: &Path) -> OsString {
    replace_start(verbatim(path).as_os_str(), r"\??\")
}

/// The reverse of [`nt_path`]. None for a path that starts with no drive or share.
pub fn path_of_nt(path: &OsStr) -> Option<PathBuf> {
    let is_dos = path.as_encoded_bytes().starts_with(br"\??\");
    is_dos.then(|| ordinary(replace_start(path, r"\\?\").as_ref()))
}

fn replace_start(path: &OsStr, start: &str) -> OsString {
    let units: Vec<u16> =
        start.encode_utf16().chain(path.encode_wide().skip(start.len())).collect();
    OsString::from_wide(&units)
}

pub(super) fn verbatim(path: &Path) -> PathBuf {
    with_prefix(path, |prefix| match prefix {
        Prefix::Disk(letter) => Some(format!(r"\\?\{}:", char::from(letter)).into()),
        Prefix::UNC(server, share) => Some(share_path(r"\\?\UNC\", server, share)),
        _ => None,
    })
}

fn ordinary(path: &Path) -> PathBuf {
    with_prefix(path, |prefix| match prefix {
        Prefix::VerbatimDisk(letter) => Some(format!("{}:", char::from(letter)).into()),
        Prefix::VerbatimUNC(server, share) => Some(share_path(r"\\", server, share)),
        _ => None,
    })
}

fn with_drive_letter(path: PathBuf) -> PathBuf {
    with_prefix(&path, |prefix| {
        let Prefix::UNC(server, share) = prefix else { return None };
        let share = share_path(r"\", server, share);
        let leads_to_share = |drive: &String| {
            let mut device = [0; 1024];
            // SAFETY: the name ends in a NUL, and the buffer has the length given.
            unsafe { QueryDosDeviceW(wide(drive).as_ptr(), device.as_mut_ptr(), 1024) };
            path_key(from_wide(&device).as_ref()).ends_with(&path_key(share.as_ref()))
        };
        ('A'..='Z').map(|letter| format!("{letter}:")).find(leads_to_share).map(Into::into)
    })
}

fn share_path(start: &str, server: &OsStr, share: &OsStr) -> OsString {
    [start.as_ref(), server, r"\".as_ref(), share].into_iter().collect()
}

/// An absolute path with the prefix that `replace` gives, if it gives one.
fn with_prefix(path: &Path, replace: impl FnOnce(Prefix<'_>) -> Option<OsString>) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return path.into() };
    let Some(mut start) = replace(prefix.kind()) else { return path.into() };
    start.push(r"\");
    let mut replaced = PathBuf::from(start);
    replaced.extend(parts.filter(|part| *part != Component::RootDir));
    replaced
}
