//! What a file has besides its content, and must still have after a save.

use std::fs::{File, Permissions};
use std::io;
use std::os::windows::io::AsRawHandle;

use windows_sys::Wdk::Storage::FileSystem::{FileEaInformation, NtQueryInformationFile};
use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, ERROR_NOT_SUPPORTED};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION, LABEL_SECURITY_INFORMATION,
    OWNER_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_ARCHIVE, FILE_ATTRIBUTE_COMPRESSED, FILE_ATTRIBUTE_ENCRYPTED,
    FILE_ATTRIBUTE_INTEGRITY_STREAM, FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_REPARSE_POINT,
    FILE_ATTRIBUTE_SPARSE_FILE, FILE_BASIC_INFO, FILE_INFO_BY_HANDLE_CLASS, FILE_WRITE_ATTRIBUTES,
    FileBasicInfo, FileStreamInfo, GetFileInformationByHandleEx, READ_CONTROL,
    SetFileInformationByHandle, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::win32::{check, error, is_among};
use super::{Descriptor, Opening};

/// Attributes that tell how a file is stored, and cannot simply be set.
const STORAGE: u32 = FILE_ATTRIBUTE_COMPRESSED
    | FILE_ATTRIBUTE_ENCRYPTED
    | FILE_ATTRIBUTE_INTEGRITY_STREAM
    | FILE_ATTRIBUTE_REPARSE_POINT
    | FILE_ATTRIBUTE_SPARSE_FILE;

/// # Safety
///
/// Whatever the system writes for `class` must be a valid `T`.
pub(super) unsafe fn query<T: Default>(
    file: &File,
    class: FILE_INFO_BY_HANDLE_CLASS,
) -> io::Result<T> {
    let mut answer = T::default();
    let (buffer, len) = ((&raw mut answer).cast(), size_of::<T>() as u32);
    // SAFETY: the buffer has `len` bytes.
    check(unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), class, buffer, len) })?;
    Ok(answer)
}

pub fn basic_info(file: &File) -> io::Result<FILE_BASIC_INFO> {
    // SAFETY: the structure is the one for this class.
    unsafe { query(file, FileBasicInfo) }
}

/// Fields that are zero stay as they are.
pub fn set_basic_info(file: &File, info: &FILE_BASIC_INFO) -> io::Result<()> {
    let (buffer, len) = (std::ptr::from_ref(info).cast(), size_of_val(info) as u32);
    // SAFETY: the structure is the one for this class.
    check(unsafe { SetFileInformationByHandle(file.as_raw_handle(), FileBasicInfo, buffer, len) })
}

/// What a removed file gets back if its name is restored: whether it was read-only.
#[derive(Clone, Debug)]
pub struct Properties(Permissions);

impl Properties {
    pub fn of(file: &File) -> io::Result<Self> {
        Ok(Self(file.metadata()?.permissions()))
    }

    pub fn give_to(&self, file: &File) -> io::Result<()> {
        file.set_permissions(self.0.clone())
    }

    /// The bytes that it holds on the heap.
    pub fn memory(&self) -> usize {
        0
    }
}

/// Gives `to` the owner, access list, attributes and creation time of `from`.
///
/// A file that has more than these is not to be replaced: rewriting it in place keeps everything.
pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    let (old, new) = (basic_info(from)?, basic_info(to)?);
    if (old.FileAttributes ^ new.FileAttributes) & STORAGE != 0
        || has_named_streams(from)
        || has_extended_attributes(from)
    {
        return Err(error(ERROR_NOT_SUPPORTED));
    }
    let rights = FILE_WRITE_ATTRIBUTES | READ_CONTROL | WRITE_DAC | WRITE_OWNER;
    let to = Opening::itself(rights).again(to)?;
    // The access list comes last, since it may take away the right to set the others.
    for part in [
        OWNER_SECURITY_INFORMATION,
        GROUP_SECURITY_INFORMATION,
        LABEL_SECURITY_INFORMATION,
        DACL_SECURITY_INFORMATION,
    ] {
        let wanted = Descriptor::of(from, part)?;
        if wanted != Descriptor::of(&to, part)? {
            wanted.apply(&to, part)?;
        }
    }
    let attributes = old.FileAttributes & !(STORAGE | FILE_ATTRIBUTE_NORMAL);
    let kept = FILE_BASIC_INFO {
        CreationTime: old.CreationTime,
        FileAttributes: attributes | FILE_ATTRIBUTE_ARCHIVE,
        ..FILE_BASIC_INFO::default()
    };
    set_basic_info(&to, &kept)
}

fn has_named_streams(file: &File) -> bool {
    // SAFETY: any bytes are valid numbers.
    match unsafe { query::<[u64; 16]>(file, FileStreamInfo) } {
        // The list starts with the offset of its second entry.
        Ok(list) => list[0] as u32 != 0,
        Err(error) => is_among(&error, &[ERROR_MORE_DATA]),
    }
}

fn has_extended_attributes(file: &File) -> bool {
    let (mut size, mut status) = (0u32, IO_STATUS_BLOCK::default());
    let buffer = (&raw mut size).cast();
    // SAFETY: this class is one `u32`, and the handle is synchronous.
    unsafe {
        NtQueryInformationFile(file.as_raw_handle(), &mut status, buffer, 4, FileEaInformation)
    };
    size != 0
}
