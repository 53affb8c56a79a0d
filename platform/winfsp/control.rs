//! What another utf8fs process can ask of a mount, through a handle on its root.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use windows_sys::Win32::Foundation::{STATUS_ACCESS_DENIED, STATUS_INVALID_DEVICE_REQUEST};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES};
use windows_sys::Win32::System::IO::DeviceIoControl;

use super::adapter::{Adapter, Opened};
use super::process::Running;
use super::status::{Result, Status};
use super::users::User;
use crate::disk::win32::check;

/// WinFsp passes on only buffered codes whose device and function are both in the custom range.
const fn custom_code(function: u32) -> u32 {
    (0x8000 | b'8' as u32) << 16 | (0x800 | function) << 2
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Order {
    /// End, or answer with a line for each file that is in use.
    Unmount = custom_code(1),
    /// Count as in use for as long as this handle is open.
    Stay = custom_code(2),
}

impl Order {
    /// Returns the handle that the order went through, and the answer.
    pub(super) fn give(self, mountpoint: &Path) -> io::Result<(File, String)> {
        let root = File::options()
            .access_mode(FILE_READ_ATTRIBUTES)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
            .open(mountpoint)?;
        // The crate makes a slice of the input, so there must be some.
        let answer = send(&root, self as u32, &[0], 4096)?;
        Ok((root, String::from_utf8_lossy(&answer).into()))
    }
}

/// Sends a control code to a file's driver, and returns an answer of up to `room` bytes.
pub(super) fn send(file: &File, code: u32, input: &[u8], room: u32) -> io::Result<Vec<u8>> {
    let (mut answer, mut len) = (vec![0u8; room as usize], 0);
    let from = if input.is_empty() { ptr::null() } else { input.as_ptr().cast() };
    let to = if room == 0 { ptr::null_mut() } else { answer.as_mut_ptr().cast() };
    let (handle, sent) = (file.as_raw_handle(), input.len() as u32);
    // SAFETY: each buffer has the length given, and the handle is synchronous.
    check(unsafe {
        DeviceIoControl(handle, code, from, sent, to, room, &mut len, ptr::null_mut())
    })?;
    answer.truncate(len as usize);
    Ok(answer)
}

/// Tells the thread that serves a mount to end it.
#[derive(Default)]
pub(super) struct Ending {
    has_begun: Mutex<bool>,
    begun: Condvar,
}

impl Ending {
    pub fn begin(&self) {
        *self.has_begun.lock() = true;
        self.begun.notify_all();
    }

    pub fn wait(&self) {
        self.begun.wait_while(&mut self.has_begun.lock(), |has_begun| !*has_begun);
    }
}

impl Adapter {
    pub fn obey(&self, opened: &mut Opened, code: u32) -> Result<String> {
        if code != Order::Stay as u32 && code != Order::Unmount as u32 {
            return Err(Status(STATUS_INVALID_DEVICE_REQUEST));
        } else if !opened.is_owners {
            return Err(Status(STATUS_ACCESS_DENIED));
        } else if code == Order::Unmount as u32 {
            let users = self.end_if_unused().err().unwrap_or_default();
            return Ok(users.iter().take(20).map(|user| self.describe_user(user)).collect());
        } else if opened.ticket.is_none() {
            let (node, process) = (Arc::clone(&opened.node), opened.caller.process);
            opened.ticket = Some(self.users.enter(User { node, process, maps: None }, || false)?);
        }
        Ok(String::new())
    }

    pub fn end_if_unused(&self) -> std::result::Result<(), Vec<User>> {
        self.users.close().map(|()| self.ending.begin())
    }

    fn describe_user(&self, user: &User) -> String {
        let executable = Running::open(user.process).and_then(|process| process.executable());
        let name = executable.as_deref().and_then(Path::file_name).unwrap_or("a program".as_ref());
        let path = self.places[0].join(user.node.path());
        format!("  {} (process {}): {}\n", name.display(), user.process, path.display())
    }
}
