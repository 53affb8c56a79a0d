//! What Windows tells of another process.

use std::ffi::{OsString, c_void};
use std::mem::offset_of;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::{ptr, slice};

use windows_sys::Wdk::System::Threading::{
    NtQueryInformationProcess, ProcessBasicInformation, ProcessCommandLineInformation,
};
use windows_sys::Win32::Foundation::{FILETIME, LocalFree, UNICODE_STRING};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, INFINITE, OpenProcess, PEB, PROCESS_BASIC_INFORMATION,
    PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, PROCESS_VM_READ,
    QueryFullProcessImageNameW, RTL_USER_PROCESS_PARAMETERS, WaitForSingleObject,
};
use windows_sys::Win32::UI::Shell::CommandLineToArgvW;
use winfsp::U16CStr;

use crate::disk::win32::{from_wide, from_wide_bytes, wide};

/// In UTF-16 units: the most that a path or a command line can have.
const LONGEST: usize = 32 * 1024;
/// Where a process's parameters have its current directory, which the headers leave unnamed.
const CURRENT_DIRECTORY: usize = 16 + 5 * size_of::<usize>();

/// While this is held, the id passes to no other process, even if this one has ended.
pub(super) struct Running(OwnedHandle);

impl Running {
    pub fn open(id: u32) -> Option<Self> {
        let least = PROCESS_QUERY_LIMITED_INFORMATION;
        let attempts =
            [least | PROCESS_SYNCHRONIZE | PROCESS_VM_READ, least | PROCESS_SYNCHRONIZE, least];
        attempts.into_iter().find_map(|rights| {
            // SAFETY: a handle that is not null is open, and has no other owner.
            unsafe {
                let handle = OpenProcess(rights, 0, id);
                (!handle.is_null()).then(|| Self(OwnedHandle::from_raw_handle(handle)))
            }
        })
    }

    pub fn wait(&self) {
        // SAFETY: the handle is open.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), INFINITE) };
    }

    /// When it started.
    pub fn birth(&self) -> u64 {
        let [mut birth, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
        let handle = self.0.as_raw_handle();
        // SAFETY: the handle is open, and the times are writable.
        unsafe { GetProcessTimes(handle, &mut birth, &mut end, &mut kernel, &mut user) };
        u64::from(birth.dwHighDateTime) << 32 | u64::from(birth.dwLowDateTime)
    }

    /// The id that its parent had, which may be another's by now.
    pub fn parent(&self) -> Option<u32> {
        Some(self.basics()?.InheritedFromUniqueProcessId as u32)
    }

    pub fn executable(&self) -> Option<PathBuf> {
        let (mut path, mut len) = (vec![0; LONGEST], LONGEST as u32);
        let handle = self.0.as_raw_handle();
        // SAFETY: the buffer has `len` units.
        let is_known =
            unsafe { QueryFullProcessImageNameW(handle, 0, path.as_mut_ptr(), &mut len) };
        (is_known != 0).then(|| from_wide(&path).into())
    }

    pub fn command_line(&self) -> Vec<OsString> {
        let offset = offset_of!(RTL_USER_PROCESS_PARAMETERS, CommandLine);
        let line = self.reported_command_line().or_else(|| self.parameter(offset));
        line.filter(|line| !line.is_empty()).map_or_else(Vec::new, |line| split(&wide(line)))
    }

    pub fn current_dir(&self) -> Option<PathBuf> {
        self.parameter(CURRENT_DIRECTORY).map(Into::into)
    }

    /// Works for an elevated process too, whose memory cannot be read.
    fn reported_command_line(&self) -> Option<OsString> {
        let mut answer = vec![0u64; LONGEST / 4 + 4];
        let (buffer, len) = (answer.as_mut_ptr().cast(), size_of_val(&answer[..]) as u32);
        let (handle, class) = (self.0.as_raw_handle(), ProcessCommandLineInformation);
        // SAFETY: the buffer has `len` bytes, and gets a string that points to the rest of it.
        unsafe {
            let status = NtQueryInformationProcess(handle, class, buffer, len, ptr::null_mut());
            let line = *buffer.cast::<UNICODE_STRING>();
            (status >= 0 && !line.Buffer.is_null())
                .then(|| from_wide(slice::from_raw_parts(line.Buffer, (line.Length / 2).into())))
        }
    }

    fn basics(&self) -> Option<PROCESS_BASIC_INFORMATION> {
        let mut basics = PROCESS_BASIC_INFORMATION::default();
        let (buffer, len) = ((&raw mut basics).cast(), size_of_val(&basics) as u32);
        let (handle, class) = (self.0.as_raw_handle(), ProcessBasicInformation);
        // SAFETY: the structure is the one for this class.
        let status =
            unsafe { NtQueryInformationProcess(handle, class, buffer, len, ptr::null_mut()) };
        (status >= 0).then_some(basics)
    }

    /// The string at `offset` in the process's parameters.
    fn parameter(&self, offset: usize) -> Option<OsString> {
        let block = self.basics()?.PebBaseAddress as usize;
        let word = |address: usize| {
            Some(usize::from_le_bytes(self.read(address, size_of::<usize>())?.try_into().ok()?))
        };
        let string = word(block + offset_of!(PEB, ProcessParameters))?.checked_add(offset)?;
        let (len, text) = (word(string)? & 0xFFFF, word(string + size_of::<usize>())?);
        Some(from_wide_bytes(&self.read(text, len)?))
    }

    fn read(&self, address: usize, len: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0u8; len];
        let (from, to) = (address as *const c_void, bytes.as_mut_ptr().cast());
        // SAFETY: the buffer has `len` bytes, and the system checks the other process's address.
        let is_read =
            unsafe { ReadProcessMemory(self.0.as_raw_handle(), from, to, len, ptr::null_mut()) };
        (is_read != 0).then_some(bytes)
    }
}

/// `line` ends in a NUL.
fn split(line: &[u16]) -> Vec<OsString> {
    let mut count = 0;
    // SAFETY: a result that is not null has `count` words, each ending in a NUL. They are copied
    // before it is freed.
    unsafe {
        let words = CommandLineToArgvW(line.as_ptr(), &mut count);
        if words.is_null() {
            return Vec::new();
        }
        let copy = |&word: &*mut u16| U16CStr::from_ptr_str(word).to_os_string();
        let copies = slice::from_raw_parts(words, count as usize).iter().map(copy).collect();
        LocalFree(words.cast());
        copies
    }
}
