//! The operations on an open file.

use std::fs::File;
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsRawHandle;
use std::time::SystemTime;

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DELETE_PENDING, ERROR_DIRECTORY, ERROR_FILE_NOT_FOUND,
    ERROR_FILENAME_EXCED_RANGE, ERROR_INVALID_FUNCTION, ERROR_INVALID_OWNER,
    ERROR_INVALID_PARAMETER, ERROR_INVALID_PRIMARY_GROUP, ERROR_LOCK_VIOLATION,
    ERROR_NOT_SAME_DEVICE, ERROR_NOT_SUPPORTED, ERROR_PATH_NOT_FOUND, ERROR_PRIVILEGE_NOT_HELD,
    ERROR_REPARSE_POINT_ENCOUNTERED, ERROR_SHARING_VIOLATION, ERROR_USER_MAPPED_FILE,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, DELETE, FILE_ID_INFO, FILE_STANDARD_INFO, FILE_WRITE_ATTRIBUTES,
    FileIdInfo, FileStandardInfo, GetFileInformationByHandle,
};

use super::metadata::query;
use super::win32::{check, is_among, time_of};
use super::{Opening, basic_info};
use crate::disk::{Access, FileId, Stamp, Stat};

/// The offset that means "at the end".
const END: u64 = u64::MAX;

/// Opens an open file once more, even if it has been renamed.
pub fn reopen(file: &File, access: Access) -> io::Result<File> {
    Opening::content(access).again(file)
}

pub fn stat(file: &File) -> io::Result<Stat> {
    let metadata = file.metadata()?;
    let modified = metadata.modified()?;
    // FAT keeps no such time.
    let changed = time_of(basic_info(file)?.ChangeTime).unwrap_or(modified);
    // SAFETY: the structure is the one for this class.
    let standard: FILE_STANDARD_INFO = unsafe { query(file, FileStandardInfo) }?;
    let links = if standard.DeletePending { 0 } else { standard.NumberOfLinks.into() };
    let stamp = Stamp { id: file_id(file)?, size: metadata.len(), modified, changed };
    Ok(Stat { metadata, stamp, links })
}

fn file_id(file: &File) -> io::Result<FileId> {
    // SAFETY: the structure is the one for this class.
    if let Ok(long) = unsafe { query::<FILE_ID_INFO>(file, FileIdInfo) } {
        // ReFS counts directories in one half and their files in the other.
        let id = u128::from_le_bytes(long.FileId.Identifier);
        let index = id as u64 ^ ((id >> 64) as u64).rotate_left(32);
        return Ok(FileId { device: long.VolumeSerialNumber, index });
    }
    let mut short = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the structure is writable.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut short) })?;
    let index = u64::from(short.nFileIndexHigh) << 32 | u64::from(short.nFileIndexLow);
    Ok(FileId { device: short.dwVolumeSerialNumber.into(), index })
}

pub(in crate::disk) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(buffer, offset)
}

pub fn write_at(file: &File, mut bytes: &[u8], mut offset: u64) -> io::Result<()> {
    while !bytes.is_empty() {
        let written = file.seek_write(bytes, offset)?;
        if written == 0 {
            return Err(io::ErrorKind::WriteZero.into());
        }
        // `END` stays what it is.
        (bytes, offset) = (&bytes[written..], offset.saturating_add(written as u64));
    }
    Ok(())
}

/// Writes at the end, wherever another appender has just moved it.
pub fn append(file: &File, bytes: &[u8]) -> io::Result<()> {
    write_at(file, bytes, END)
}

/// Sets the time of modification to now.
pub fn touch(file: &File) -> io::Result<()> {
    // Writes through a handle that has set the time would no longer change it.
    Opening::itself(FILE_WRITE_ATTRIBUTES).again(file)?.set_modified(SystemTime::now())
}

/// Whether another program, such as an IDE or a virus scanner, forbids taking the file's name.
pub fn is_locked(file: &File) -> bool {
    Opening::itself(DELETE).again(file).is_err()
}

/// Whether `error` says that a file cannot be replaced, though it might be rewritten.
pub fn forbids_replacing(error: &io::Error) -> bool {
    let codes = [
        ERROR_ACCESS_DENIED,
        ERROR_SHARING_VIOLATION,
        ERROR_LOCK_VIOLATION,
        ERROR_USER_MAPPED_FILE,
        ERROR_INVALID_OWNER,
        ERROR_INVALID_PRIMARY_GROUP,
        ERROR_PRIVILEGE_NOT_HELD,
        ERROR_NOT_SAME_DEVICE,
        ERROR_NOT_SUPPORTED,
        ERROR_INVALID_FUNCTION,
        ERROR_INVALID_PARAMETER,
        ERROR_FILENAME_EXCED_RANGE,
    ];
    is_among(error, &codes)
}

/// Whether `error` says that a path leads to no file any more.
pub fn is_gone(error: &io::Error) -> bool {
    let codes = [
        ERROR_FILE_NOT_FOUND,
        ERROR_PATH_NOT_FOUND,
        ERROR_DIRECTORY,
        ERROR_DELETE_PENDING,
        ERROR_REPARSE_POINT_ENCOUNTERED,
    ];
    is_among(error, &codes)
}

/// Whether the file system writes a file's data before its rename over another, unasked.
pub fn orders_replacement(_: &File) -> bool {
    false
}
