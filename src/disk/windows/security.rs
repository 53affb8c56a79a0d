//! Security descriptors, and the user whom they name.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, RawHandle};
use std::path::Path;
use std::{ptr, slice};

use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetKernelObjectSecurity, GetSecurityDescriptorLength, GetTokenInformation,
    SE_DACL_AUTO_INHERIT_REQ, SE_DACL_AUTO_INHERITED, SECURITY_ATTRIBUTES, SetKernelObjectSecurity,
    TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;

use super::paths::verbatim;
use super::win32::{check, is_among, wide};

/// What `GetCurrentProcessToken`, an inline function, returns.
const OWN_TOKEN: isize = -4;

/// A self-relative security descriptor, in words so that it is aligned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor(Vec<u32>);

impl Descriptor {
    /// Reads the `parts` that a `SECURITY_INFORMATION` names.
    pub fn of(file: &File, parts: u32) -> io::Result<Self> {
        let mut len = 512u32;
        loop {
            let mut words = vec![0u32; len.div_ceil(4) as usize];
            let (handle, buffer) = (file.as_raw_handle(), words.as_mut_ptr().cast());
            // SAFETY: the buffer has `len` bytes.
            match check(unsafe { GetKernelObjectSecurity(handle, parts, buffer, len, &mut len) }) {
                Err(error) if is_among(&error, &[ERROR_INSUFFICIENT_BUFFER]) => {}
                // SAFETY: the call has put a descriptor there.
                outcome => return outcome.map(|()| unsafe { Self::copy_of(buffer) }),
            }
        }
    }

    /// # Safety
    ///
    /// `descriptor` must point to a valid self-relative descriptor.
    pub unsafe fn copy_of(descriptor: *mut c_void) -> Self {
        // SAFETY: the caller vouches for it, and such a descriptor is one block of this length.
        unsafe {
            let len = GetSecurityDescriptorLength(descriptor) as usize;
            let mut words = vec![0u32; len.div_ceil(4)];
            words.as_mut_ptr().cast::<u8>().copy_from(descriptor.cast(), len);
            Self(words)
        }
    }

    /// From the Security Descriptor Definition Language.
    pub fn parse(text: &str) -> io::Result<Self> {
        let (text, mut parsed) = (wide(text), ptr::null_mut());
        // SAFETY: the text ends in a NUL. The result is copied before it is freed.
        unsafe {
            check(ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut parsed,
                ptr::null_mut(),
            ))?;
            let descriptor = Self::copy_of(parsed);
            LocalFree(parsed);
            Ok(descriptor)
        }
    }

    /// For this user and the system alone, as is everything made under it.
    pub fn private() -> io::Result<Self> {
        Self::parse(&format!("D:P(A;OICI;FA;;;{})(A;OICI;FA;;;SY)", own_user()?))
    }

    /// Sets `parts` of a file's descriptor to exactly these.
    pub fn apply(mut self, file: &File, parts: u32) -> io::Result<()> {
        // Unless it is asked for again, the mark of a list that follows its directory's is lost.
        if self.0[0] >> 16 & u32::from(SE_DACL_AUTO_INHERITED) != 0 {
            self.0[0] |= u32::from(SE_DACL_AUTO_INHERIT_REQ) << 16;
        }
        // SAFETY: the descriptor is valid, and is only read.
        check(unsafe { SetKernelObjectSecurity(file.as_raw_handle(), parts, self.as_ptr()) })
    }

    /// For reading only.
    pub fn as_ptr(&self) -> *mut c_void {
        self.0.as_ptr().cast_mut().cast()
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

/// The user of an access token, as in `S-1-5-18`.
pub fn user_of(token: BorrowedHandle<'_>) -> io::Result<String> {
    // Room for the structure, and for the longest SID after it.
    let mut answer = [0usize; 32];
    let (buffer, len) = (answer.as_mut_ptr().cast(), size_of_val(&answer) as u32);
    let mut text = ptr::null_mut();
    // SAFETY: the buffer has `len` bytes and gets a `TOKEN_USER`. The text ends in a NUL, and is
    // copied before it is freed.
    unsafe {
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, buffer, len, &mut 0))?;
        check(ConvertSidToStringSidW((*buffer.cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let len = (0..).take_while(|&index| *text.add(index) != 0).count();
        let user = String::from_utf16_lossy(slice::from_raw_parts(text, len));
        LocalFree(text.cast());
        Ok(user)
    }
}

pub fn own_user() -> io::Result<String> {
    // SAFETY: this pseudo-handle is always open.
    user_of(unsafe { BorrowedHandle::borrow_raw(OWN_TOKEN as RawHandle) })
}

/// Creates a directory, and those above it, for its owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let path = std::path::absolute(path)?;
    path.parent().map_or(Ok(()), create_private_dir)?;
    let descriptor = Descriptor::private()?;
    let security = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.as_ptr(),
        bInheritHandle: 0,
    };
    // SAFETY: the path ends in a NUL, and the descriptor outlives the call.
    let created = check(unsafe { CreateDirectoryW(wide(verbatim(&path)).as_ptr(), &security) });
    // Another process may have been quicker.
    created.or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}
