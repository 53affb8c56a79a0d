//! Loads WinFsp's DLL, which only mounting needs.

use std::path::PathBuf;

use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, LoadLibraryW};
use windows_sys::Win32::System::Registry::HKEY_LOCAL_MACHINE;

use super::registry;
use crate::disk::win32::wide;
use crate::platform::Problem;

/// With the notice that WinFsp asks of the programs that use it.
pub const VERSION_WITH_CREDIT: &str = concat!(
    env!("CARGO_PKG_VERSION"),
    "\nMounts with WinFsp - Windows File System Proxy, Copyright (C) Bill Zissimopoulos",
    "\nhttps://github.com/winfsp/winfsp"
);

const NAME: &str = env!("WINFSP_LIBRARY");

/// From where WinFsp is installed, and never from a project that happens to have such a file.
pub(super) fn load() -> Result<(), Problem> {
    // SAFETY: the name ends in a NUL.
    if !unsafe { GetModuleHandleW(wide(NAME).as_ptr()) }.is_null() {
        return Ok(());
    }
    let dir = [r"SOFTWARE\WOW6432Node\WinFsp", r"SOFTWARE\WinFsp"]
        .iter()
        .find_map(|key| registry::read(HKEY_LOCAL_MACHINE, key, "InstallDir"))
        .ok_or_else(|| missing("WinFsp is not installed, and mounting needs it"))?;
    let path = PathBuf::from(dir).join("bin").join(NAME);
    // SAFETY: the path ends in a NUL, and leads to where only an administrator can write.
    if unsafe { LoadLibraryW(wide(&path).as_ptr()) }.is_null() {
        let error = std::io::Error::last_os_error();
        return Err(missing(&format!("cannot load {}: {error}", path.display())));
    }
    Ok(())
}

pub(super) fn missing(cause: &str) -> Problem {
    let fix = "run `winget install WinFsp.WinFsp`, or get it from https://winfsp.dev; \
               `utf8fs mcp` works without it";
    Problem::new(cause, fix)
}

/// Before 2.2, a notification that meets a rename can deadlock the driver.
pub(super) fn can_notify() -> bool {
    let mut version = 0;
    // SAFETY: the DLL has been loaded, and the number is writable.
    load().is_ok() && unsafe { winfsp_sys::FspVersion(&mut version) } >= 0 && version >= 0x2_0002
}
