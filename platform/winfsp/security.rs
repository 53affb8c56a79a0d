//! Who may do what: a mount is its owner's alone, and each file has its stored descriptor.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::path::Path;

use windows_sys::Win32::Foundation::{STATUS_ACCESS_DENIED, STATUS_INVALID_SECURITY_DESCR};
use windows_sys::Win32::Security::{
    AccessCheck, DACL_SECURITY_INFORMATION, GENERIC_MAPPING, GROUP_SECURITY_INFORMATION,
    LABEL_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION, PRIVILEGE_SET,
    SACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ALL_ACCESS, FILE_GENERIC_EXECUTE, FILE_GENERIC_READ, FILE_GENERIC_WRITE, READ_CONTROL,
    WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::SystemServices::{ACCESS_SYSTEM_SECURITY, MAXIMUM_ALLOWED};

use super::adapter::{Adapter, Opened};
use super::metadata::attributes_of;
use super::request::Request;
use super::status::{Result, Status};
use crate::disk::win32::check;
use crate::disk::{self, Descriptor, Opening};

/// Virus scanners and the Mount Manager, which could read the source anyway.
const SYSTEM: &str = "S-1-5-18";

impl Adapter {
    pub fn check_entry(&self) -> Result<()> {
        let may_enter = self.is_shared
            || Request::current()
                .and_then(user)
                .is_some_and(|user| user == self.owner || user == SYSTEM);
        if may_enter { Ok(()) } else { Err(Status(STATUS_ACCESS_DENIED)) }
    }

    pub fn is_from_owner(&self, request: Request) -> bool {
        user(request).is_some_and(|user| user == self.owner)
    }

    /// Gives WinFsp a descriptor to check the caller against, and returns the file's attributes.
    pub fn security_by_name(&self, path: &Path, buffer: Option<&mut [c_void]>) -> Result<u32> {
        let file = self.overlay.project().root().open_with(path, Opening::itself(READ_CONTROL))?;
        if let Some(buffer) = buffer {
            let mut descriptor = self.descriptor_of(&file)?;
            // The crate has no way to ask WinFsp for a larger buffer.
            if descriptor.size() > buffer.len() {
                let request = Request::current();
                let token = request.as_ref().and_then(Request::token);
                descriptor = condensed(&descriptor, token.ok_or(Status(STATUS_ACCESS_DENIED))?)?;
            }
            put(&descriptor, buffer)?;
        }
        Ok(attributes_of(&file.metadata()?))
    }

    /// Returns the size of the descriptor.
    pub fn security(&self, opened: &mut Opened, buffer: Option<&mut [c_void]>) -> Result<u64> {
        let file = self.on_current(&mut opened.node, |node| {
            let opening = Opening::itself(READ_CONTROL);
            self.overlay.with_path(node, |root, path| root.open_with(path, opening))
        })?;
        let descriptor = self.descriptor_of(&file)?;
        buffer.map_or(Ok(()), |buffer| put(&descriptor, buffer))?;
        Ok(descriptor.size() as u64)
    }

    pub fn set_security(&self, opened: &mut Opened, parts: u32, new: &Descriptor) -> Result<()> {
        self.check_writable()?;
        let owners =
            OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION | LABEL_SECURITY_INFORMATION;
        let needs = [
            (owners, WRITE_OWNER),
            (DACL_SECURITY_INFORMATION, WRITE_DAC),
            (SACL_SECURITY_INFORMATION, ACCESS_SYSTEM_SECURITY),
        ];
        let needed = needs.iter().filter(|(part, _)| parts & part != 0);
        let opening = Opening::itself(needed.fold(READ_CONTROL, |all, (_, right)| all | right));
        Ok(self.on_current(&mut opened.node, |node| {
            self.overlay.change_metadata(
                node,
                false,
                |root, path| root.open_with(path, opening),
                |file| new.clone().apply(file, parts),
            )
        })?)
    }

    /// Never empty, which WinFsp would take to allow everyone everything.
    fn descriptor_of(&self, file: &File) -> io::Result<Descriptor> {
        let parts =
            OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        Descriptor::of(file, parts).or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => Err(error),
            // The source's file system has no such thing.
            _ => Descriptor::parse(&format!("O:{0}G:{0}D:P(A;;FA;;;{0})", self.owner)),
        })
    }
}

/// The rights that `descriptor` gives to the bearer of `token`.
fn rights(descriptor: &Descriptor, token: BorrowedHandle<'_>) -> io::Result<u32> {
    let mapping = GENERIC_MAPPING {
        GenericRead: FILE_GENERIC_READ,
        GenericWrite: FILE_GENERIC_WRITE,
        GenericExecute: FILE_GENERIC_EXECUTE,
        GenericAll: FILE_ALL_ACCESS,
    };
    let mut privileges = [PRIVILEGE_SET::default(); 8];
    let (mut len, mut granted) = (size_of_val(&privileges) as u32, 0);
    // SAFETY: the token is open, and the rest outlives the call.
    check(unsafe {
        AccessCheck(
            descriptor.as_ptr(),
            token.as_raw_handle(),
            MAXIMUM_ALLOWED,
            &mapping,
            privileges.as_mut_ptr(),
            &mut len,
            &mut granted,
            &mut 0,
        )
    })?;
    Ok(granted)
}

/// A short descriptor that gives the bearer of `token` just what `long` does.
fn condensed(long: &Descriptor, token: BorrowedHandle<'_>) -> io::Result<Descriptor> {
    let rights = rights(long, token)?;
    // For everyone, and for restricted code. The owner is nobody, since an owner has rights too.
    let list = format!("(A;;{rights:#x};;;WD)(A;;{rights:#x};;;RC)");
    Descriptor::parse(&format!("O:S-1-0-0G:S-1-0-0D:P{list}"))
}

fn user(request: Request) -> Option<String> {
    disk::user_of(request.token()?).ok()
}

fn put(descriptor: &Descriptor, buffer: &mut [c_void]) -> Result<()> {
    let room = buffer.get_mut(..descriptor.size()).ok_or(Status(STATUS_INVALID_SECURITY_DESCR))?;
    // SAFETY: both have this many bytes.
    unsafe { room.as_mut_ptr().copy_from(descriptor.as_ptr(), room.len()) };
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::windows::io::{AsHandle, FromRawHandle, OwnedHandle};

    use windows_sys::Win32::Security::{ImpersonateSelf, SecurityImpersonation, TOKEN_QUERY};
    use windows_sys::Win32::System::Threading::{GetCurrentThread, OpenThreadToken};

    use super::*;

    #[test]
    fn a_condensed_descriptor_is_short_and_gives_the_same_rights() {
        let mut token = std::ptr::null_mut();
        // SAFETY: the thread is this test's own, and the token is owned once it is open.
        let token = unsafe {
            check(ImpersonateSelf(SecurityImpersonation)).unwrap();
            check(OpenThreadToken(GetCurrentThread(), TOKEN_QUERY, 1, &mut token)).unwrap();
            OwnedHandle::from_raw_handle(token)
        };
        let others: String = (0..60).map(|id| format!("(A;;FA;;;S-1-5-21-1-2-3-{id})")).collect();
        let own = format!("(A;;FR;;;{})", disk::own_user().unwrap());
        let long = Descriptor::parse(&format!("O:SYG:SYD:P{others}{own}")).unwrap();
        let short = condensed(&long, token.as_handle()).unwrap();
        assert!(long.size() > 1024 && short.size() < 1024);
        assert_eq!(rights(&short, token.as_handle()).unwrap(), FILE_GENERIC_READ);
    }
}
