//! Opens a name relative to a handle, which only the native call can do.

use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::{Component, Path};
use std::ptr;

use windows_sys::Wdk::Foundation::OBJECT_ATTRIBUTES;
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_CREATE, FILE_DIRECTORY_FILE, FILE_NON_DIRECTORY_FILE, FILE_OPEN, FILE_OPEN_REPARSE_POINT,
    FILE_SYNCHRONOUS_IO_NONALERT, NtCreateFile,
};
use windows_sys::Win32::Foundation::{
    ERROR_FILENAME_EXCED_RANGE, ERROR_INVALID_NAME, OBJ_CASE_INSENSITIVE, OBJ_DONT_REPARSE,
    UNICODE_STRING,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_READ_ATTRIBUTES, FILE_SHARE_DELETE,
    FILE_SHARE_READ, FILE_SHARE_WRITE, SYNCHRONIZE,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::Descriptor;
use super::win32::{check_status, error};
use crate::disk::Access;

/// How to open or create a file.
#[derive(Clone, Copy)]
pub struct Opening<'a> {
    rights: u32,
    disposition: u32,
    options: u32,
    attributes: u32,
    security: Option<&'a Descriptor>,
}

impl<'a> Opening<'a> {
    /// Fails on a link. Other reparse points, such as a cloud drive's placeholders, give content.
    pub fn content(access: Access) -> Self {
        let rights = match access {
            Access::Read => FILE_GENERIC_READ,
            Access::Write => FILE_GENERIC_WRITE,
            Access::ReadWrite => FILE_GENERIC_READ | FILE_GENERIC_WRITE,
        };
        Self { rights, disposition: FILE_OPEN, options: 0, attributes: 0, security: None }
    }

    /// Whatever has the name, a link too, with `rights` and the right to read its attributes.
    pub fn itself(rights: u32) -> Self {
        Self { rights, options: FILE_OPEN_REPARSE_POINT, ..Self::content(Access::Read) }
    }

    /// With no `security`, it inherits from its directory.
    pub fn new_file(attributes: u32, security: Option<&'a Descriptor>) -> Self {
        Self {
            disposition: FILE_CREATE,
            options: FILE_NON_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT,
            attributes,
            security,
            ..Self::content(Access::ReadWrite)
        }
    }

    pub fn new_dir(attributes: u32, security: Option<&'a Descriptor>) -> Self {
        let options = FILE_DIRECTORY_FILE | FILE_OPEN_REPARSE_POINT;
        Self { rights: 0, options, ..Self::new_file(attributes, security) }
    }

    /// Opens once more the file that `file` has open.
    pub fn again(self, file: &File) -> io::Result<File> {
        self.beneath(file, Path::new(""))
    }

    pub(super) fn beneath(self, dir: &File, path: &Path) -> io::Result<File> {
        let mut units = relative_name(path)?;
        let len = u16::try_from(2 * units.len()).map_err(|_| error(ERROR_FILENAME_EXCED_RANGE))?;
        let name = UNICODE_STRING { Length: len, MaximumLength: len, Buffer: units.as_mut_ptr() };
        let object = OBJECT_ATTRIBUTES {
            Length: size_of::<OBJECT_ATTRIBUTES>() as u32,
            RootDirectory: dir.as_raw_handle(),
            ObjectName: &name,
            Attributes: OBJ_CASE_INSENSITIVE | OBJ_DONT_REPARSE,
            SecurityDescriptor: self.security.map_or(ptr::null(), |given| given.as_ptr().cast()),
            SecurityQualityOfService: ptr::null(),
        };
        let mut handle = ptr::null_mut();
        // SAFETY: every pointer is null or to a value that outlives the call.
        check_status(unsafe {
            NtCreateFile(
                &mut handle,
                self.rights | FILE_READ_ATTRIBUTES | SYNCHRONIZE,
                &object,
                &mut IO_STATUS_BLOCK::default(),
                ptr::null(),
                self.attributes,
                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                self.disposition,
                self.options | FILE_SYNCHRONOUS_IO_NONALERT,
                ptr::null(),
                0,
            )
        })?;
        // SAFETY: the call succeeded, so the handle is open and has no other owner.
        Ok(unsafe { File::from_raw_handle(handle) })
    }
}

/// Refuses what could lead anywhere but down: `..`, a drive, or a named stream.
pub(super) fn relative_name(path: &Path) -> io::Result<Vec<u16>> {
    let mut units = Vec::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) if !name.as_encoded_bytes().contains(&b':') => {
                units.extend((!units.is_empty()).then_some(u16::from(b'\\')));
                units.extend(name.encode_wide());
            }
            _ => return Err(error(ERROR_INVALID_NAME)),
        }
    }
    Ok(units)
}
