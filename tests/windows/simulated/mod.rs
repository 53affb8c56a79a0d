//! The adapter under WinFsp's real DLL, with a simulated driver.
//!
//! This shows what the adapter answers to the driver's requests. It shows nothing of what the
//! driver itself does: share modes, mapped pages, following a link, or the mount point.

mod callers;
mod driver;
mod files;
mod handle;
mod names;
mod saving;
mod security;
mod volume;

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::sync::Arc;
use std::{process, ptr};

use utf8fs::disk::win32::{check, from_wide_bytes, wide_bytes};
use utf8fs::overlay::DEFAULT_CACHE_BYTES;
use utf8fs::platform::{MountOptions, Volume};
use utf8fs::project::Project;
use windows_sys::Wdk::Storage::FileSystem::FILE_OVERWRITE_IF;
use windows_sys::Win32::Foundation::{NTSTATUS, STATUS_REPARSE};
use windows_sys::Win32::Security::{
    DuplicateToken, SecurityIdentification, TOKEN_DUPLICATE, TOKEN_QUERY,
};
use windows_sys::Win32::Storage::FileSystem::{FILE_GENERIC_READ, FILE_GENERIC_WRITE};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};
use windows_sys::Win32::System::WindowsProgramming::{FILE_OVERWRITTEN, FILE_SUPERSEDED};
use winfsp_sys::{FSP_FSCTL_TRANSACT_REQ as Request, FSP_FSCTL_TRANSACT_RSP as Response};

use self::driver::Device;
use self::handle::{Handle, Kind};
use crate::support::Scratch;

const READ: u32 = FILE_GENERIC_READ;
const WRITE: u32 = FILE_GENERIC_WRITE;

mod table {
    crate::save_table!(super::Simulated::new);
}

#[derive(Debug, PartialEq, Eq)]
pub enum NotOpened {
    Failed(NTSTATUS),
    /// The driver is told to open this path of the kernel's instead.
    SentTo(String),
}

pub struct Simulated {
    volume: Option<Volume>,
    device: Arc<Device>,
    /// Who sends the requests.
    pub process: u32,
    pub token: OwnedHandle,
    pub scratch: Scratch,
}

impl Simulated {
    pub fn new(scratch: Scratch) -> Self {
        Self::with(scratch, |_| ())
    }

    pub fn with(scratch: Scratch, adjust: impl FnOnce(&mut MountOptions)) -> Self {
        let mut options = MountOptions {
            source: scratch.source.clone(),
            mountpoint: r"X:\".into(),
            read_only: false,
            allow_other: false,
            no_exec: false,
            encoding: None,
            cache_bytes: DEFAULT_CACHE_BYTES,
            requester: process::id(),
        };
        adjust(&mut options);
        let (device, project) = (Device::next(), Project::open(&scratch.source, scratch.state()));
        let volume = Some(Volume::start(project.unwrap(), &options, None).unwrap());
        Self { volume, device, process: process::id(), token: own_token(), scratch }
    }

    /// Sends a request with `tail` after it. Returns the response, and what follows that.
    fn send(
        &self,
        kind: Kind,
        tail: &[u8],
        fill: impl FnOnce(&mut Request),
    ) -> (Response, Vec<u8>) {
        let size = (size_of::<Request>() + tail.len()) as u16;
        let mut request = Request { Kind: kind as u32, Size: size, ..Request::default() };
        fill(&mut request);
        // SAFETY: both structures are plain data that started as zeros, and WinFsp sends a whole one.
        unsafe {
            let head =
                std::slice::from_raw_parts((&raw const request).cast(), size_of::<Request>());
            let bytes = self.device.exchange([head, tail].concat());
            let rest = bytes[size_of::<Response>()..].to_vec();
            (bytes.as_ptr().cast::<Response>().read_unaligned(), rest)
        }
    }

    fn token_and_process(&self) -> u64 {
        u64::from(self.process) << 32 | self.token.as_raw_handle() as u64
    }

    pub fn create(&self, name: &str, disposition: u32, rights: u32) -> Result<Handle, NotOpened> {
        self.create_with(name, disposition, rights, 0)
    }

    /// As `NtCreateFile` does it, with the Overwrite request that follows some dispositions.
    pub fn create_with(
        &self,
        name: &str,
        disposition: u32,
        rights: u32,
        options: u32,
    ) -> Result<Handle, NotOpened> {
        let name = driver_name(name);
        let (response, tail) = self.send(Kind::Create, &name, |request| {
            request.FileName.Size = name.len() as u16;
            // SAFETY: any bytes are valid for each member.
            let create = unsafe { &mut request.Req.Create };
            (create.CreateOptions, create.DesiredAccess) = (disposition << 24 | options, rights);
            create.AccessToken = self.token_and_process();
            create.set_UserMode(1);
            // Without the privilege to skip it, WinFsp checks each directory on the way.
            create.set_HasTraversePrivilege((disposition == FILE_OVERWRITE_IF).into());
        });
        match response.IoStatus.Status as NTSTATUS {
            0 => {}
            // The path follows the 20 bytes that start a symbolic link.
            STATUS_REPARSE => return Err(NotOpened::SentTo(text(&tail[20..]))),
            status => return Err(NotOpened::Failed(status)),
        }
        // SAFETY: any bytes are valid for each member.
        let opened = unsafe { response.Rsp.Create.Opened };
        let name = text(&tail[..opened.FileName.Size.into()]);
        let handle = Handle { context: opened.UserContext2, name, info: opened.FileInfo };
        if [FILE_OVERWRITTEN, FILE_SUPERSEDED].contains(&response.IoStatus.Information) {
            self.on(&handle, Kind::Overwrite, &[], |_| ()).map_err(NotOpened::Failed)?;
        }
        Ok(handle)
    }

    /// Ends the volume, whatever is open.
    pub fn stop(&mut self) {
        self.volume = None;
    }
}

/// With its NUL.
fn driver_name(name: &str) -> Vec<u8> {
    wide_bytes(format!("\\{}\0", name.trim_start_matches('\\').replace('/', "\\")))
}

fn text(bytes: &[u8]) -> String {
    from_wide_bytes(bytes).into_string().unwrap()
}

fn own_token() -> OwnedHandle {
    let (mut primary, mut token) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: each handle is owned once the call that makes it has succeeded.
    unsafe {
        let rights = TOKEN_DUPLICATE | TOKEN_QUERY;
        check(OpenProcessToken(GetCurrentProcess(), rights, &mut primary)).unwrap();
        let primary = OwnedHandle::from_raw_handle(primary);
        check(DuplicateToken(primary.as_raw_handle(), SecurityIdentification, &mut token)).unwrap();
        OwnedHandle::from_raw_handle(token)
    }
}
