//! The conventions of Windows calls: wide strings, times and error codes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::time::{Duration, SystemTime};

use windows_sys::Win32::Foundation::{
    ERROR_DELETE_PENDING, ERROR_DIRECTORY_NOT_SUPPORTED, NTSTATUS, RtlNtStatusToDosError,
    STATUS_DELETE_PENDING, STATUS_FILE_IS_A_DIRECTORY,
};

/// 1970, in the 100-nanosecond ticks since 1601 that Windows counts.
const UNIX_EPOCH_TICKS: i64 = 116_444_736_000_000_000;

/// Ends in a NUL.
pub fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// Up to the first NUL, if there is one.
pub fn from_wide(units: &[u16]) -> OsString {
    OsString::from_wide(units.split(|&unit| unit == 0).next().unwrap_or_default())
}

/// UTF-16 as it lies in a structure, with no NUL.
pub fn wide_bytes(text: impl AsRef<OsStr>) -> Vec<u8> {
    text.as_ref().encode_wide().flat_map(u16::to_le_bytes).collect()
}

pub fn from_wide_bytes(bytes: &[u8]) -> OsString {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
    from_wide(&units)
}

pub fn ticks(time: SystemTime) -> i64 {
    let count = |span: Duration| (span.as_nanos() / 100) as i64;
    let since_epoch = time.duration_since(SystemTime::UNIX_EPOCH);
    UNIX_EPOCH_TICKS
        .saturating_add(since_epoch.map_or_else(|early| -count(early.duration()), count))
}

/// None for a time before 1970.
pub fn time_of(ticks: i64) -> Option<SystemTime> {
    let ticks = u64::try_from(ticks.checked_sub(UNIX_EPOCH_TICKS)?).ok()?;
    let since_epoch = Duration::new(ticks / 10_000_000, (ticks % 10_000_000) as u32 * 100);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

pub fn error(code: u32) -> io::Error {
    io::Error::from_raw_os_error(code as i32)
}

pub fn is_among(error: &io::Error, codes: &[u32]) -> bool {
    error.raw_os_error().is_some_and(|code| codes.contains(&(code as u32)))
}

/// For a call that returns zero when it fails.
pub fn check(outcome: i32) -> io::Result<()> {
    if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub fn check_status(status: NTSTATUS) -> io::Result<()> {
    Err(error(match status {
        0.. => return Ok(()),
        // The system's table makes "access denied" of both.
        STATUS_DELETE_PENDING => ERROR_DELETE_PENDING,
        STATUS_FILE_IS_A_DIRECTORY => ERROR_DIRECTORY_NOT_SUPPORTED,
        // SAFETY: it only looks a number up.
        _ => unsafe { RtlNtStatusToDosError(status) },
    }))
}
