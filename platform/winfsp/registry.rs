//! Strings in the registry.

use std::ffi::{OsStr, OsString};
use std::{io, ptr};

use windows_sys::Win32::System::Registry::{
    HKEY, REG_SZ, RRF_RT_REG_SZ, RegDeleteKeyValueW, RegGetValueW, RegSetKeyValueW,
};

use crate::disk::win32::{error, from_wide, wide};

pub(super) fn read(hive: HKEY, key: &str, name: impl AsRef<OsStr>) -> Option<OsString> {
    let (key, name, mut text) = (wide(key), wide(name), [0u16; 1024]);
    let (buffer, mut len) = (text.as_mut_ptr().cast(), size_of_val(&text) as u32);
    // SAFETY: the names end in a NUL, and the buffer has `len` bytes.
    let code = unsafe {
        let (key, name) = (key.as_ptr(), name.as_ptr());
        RegGetValueW(hive, key, name, RRF_RT_REG_SZ, ptr::null_mut(), buffer, &mut len)
    };
    (code == 0).then(|| from_wide(&text))
}

pub(super) fn write(hive: HKEY, key: &str, name: &OsStr, text: &OsStr) -> io::Result<()> {
    let (key, name, text) = (wide(key), wide(name), wide(text));
    let (data, len) = (text.as_ptr().cast(), size_of_val(&text[..]) as u32);
    // SAFETY: the names end in a NUL, and the text has `len` bytes.
    outcome(unsafe { RegSetKeyValueW(hive, key.as_ptr(), name.as_ptr(), REG_SZ, data, len) })
}

pub(super) fn remove(hive: HKEY, key: &str, name: &OsStr) -> io::Result<()> {
    // SAFETY: the names end in a NUL.
    outcome(unsafe { RegDeleteKeyValueW(hive, wide(key).as_ptr(), wide(name).as_ptr()) })
}

fn outcome(code: u32) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(error(code)) }
}
