//! What the driver's request says, beyond what WinFsp passes to an operation.

use std::os::windows::io::{BorrowedHandle, RawHandle};
use std::ptr::NonNull;
use std::slice;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_DELETE_ON_CLOSE, FILE_OPEN, FILE_OPEN_REPARSE_POINT, FILE_OVERWRITE, FILE_OVERWRITE_IF,
    FILE_SUPERSEDE,
};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_APPEND_DATA, FILE_EXECUTE, FILE_GENERIC_EXECUTE, FILE_GENERIC_READ,
    FILE_READ_DATA, FILE_WRITE_DATA,
};
use windows_sys::Win32::System::SystemServices::MAXIMUM_ALLOWED;
use winfsp_sys::{FSP_FSCTL_TRANSACT_REQ, FspFileSystemGetOperationContext};

use crate::disk::{Access, Descriptor};

const CREATE: u32 = 1;
const SET_INFORMATION: u32 = 8;

/// The request that this thread is serving. It must not be kept beyond the operation.
#[derive(Clone, Copy)]
pub(super) struct Request(NonNull<FSP_FSCTL_TRANSACT_REQ>);

/// A request to open or create a file.
#[derive(Clone, Copy)]
pub(super) struct Create {
    pub request: Request,
    pub process: u32,
    /// The disposition is in the top byte.
    pub options: u32,
    pub rights: u32,
    /// Otherwise it comes from a driver, such as a virus scanner's.
    pub is_from_program: bool,
    /// The directory is wanted, as the destination of a rename.
    pub is_for_parent: bool,
    /// Where in the buffer the descriptor that the caller gave is; zero if it gave none.
    descriptor_offset: usize,
}

impl Request {
    pub fn current() -> Option<Self> {
        // SAFETY: the context is this thread's own, and null outside an operation.
        NonNull::new(unsafe { FspFileSystemGetOperationContext().as_ref() }?.Request).map(Self)
    }

    fn header(&self) -> &FSP_FSCTL_TRANSACT_REQ {
        // SAFETY: the request lives until the operation returns, and no other thread has it.
        unsafe { self.0.as_ref() }
    }

    fn buffer(self) -> *mut u8 {
        // SAFETY: as for `header`. The buffer starts where the structure ends.
        unsafe { (&raw mut (*self.0.as_ptr()).Buffer).cast() }
    }

    /// The caller's access token, while a name is opened or replaced.
    pub fn token(&self) -> Option<BorrowedHandle<'_>> {
        let header = self.header();
        // SAFETY: the kind says which member is in use. Of the requests that set information,
        // only a rename asks about security.
        let token_and_process = unsafe {
            match header.Kind {
                CREATE => header.Req.Create.AccessToken,
                SET_INFORMATION => header.Req.SetInformation.Info.Rename.AccessToken,
                _ => 0,
            }
        };
        let token = token_and_process as u32 as usize as RawHandle;
        // SAFETY: the driver keeps the token open until the request is answered.
        (!token.is_null()).then(|| unsafe { BorrowedHandle::borrow_raw(token) })
    }
}

impl Create {
    pub fn current() -> Option<Self> {
        let request = Request::current().filter(|request| request.header().Kind == CREATE)?;
        // SAFETY: the kind says that this member is in use.
        let create = unsafe { &request.header().Req.Create };
        Some(Self {
            request,
            process: (create.AccessToken >> 32) as u32,
            options: create.CreateOptions,
            rights: create.DesiredAccess | create.GrantedAccess,
            is_from_program: create.UserMode() != 0,
            is_for_parent: create.OpenTargetDirectory() != 0,
            descriptor_offset: create.SecurityDescriptor.Offset.into(),
        })
    }

    /// The whole name, even while WinFsp has cut it short with a NUL to check a directory.
    pub fn name(self) -> Vec<u16> {
        let len = usize::from(self.request.header().FileName.Size / 2).saturating_sub(1);
        // SAFETY: the name is at the start of the buffer, which is aligned.
        let units = unsafe { slice::from_raw_parts(self.request.buffer().cast::<u16>(), len) };
        units.iter().map(|&unit| if unit == 0 { b'\\'.into() } else { unit }).collect()
    }

    pub fn descriptor(self) -> Option<Descriptor> {
        // SAFETY: the driver has validated the descriptor, and put it there in self-relative form.
        (self.descriptor_offset != 0).then(|| unsafe {
            Descriptor::copy_of(self.request.buffer().add(self.descriptor_offset).cast())
        })
    }

    pub fn may_create(self) -> bool {
        ![FILE_OPEN, FILE_OVERWRITE].contains(&(self.options >> 24))
    }

    /// Whether the handle could be used to change the file in any way.
    pub fn may_change(self) -> bool {
        self.rights & !(FILE_GENERIC_READ | FILE_GENERIC_EXECUTE) != 0
            || self.options >> 24 != FILE_OPEN
    }

    /// Whether the handle could be used to rename or delete the file.
    pub fn may_take_name(self) -> bool {
        self.rights & (DELETE | MAXIMUM_ALLOWED) != 0 || self.options & FILE_DELETE_ON_CLOSE != 0
    }

    /// What the caller means to do with the content; None if it only wants the metadata.
    pub fn access(self) -> Option<Access> {
        let empties = [FILE_SUPERSEDE, FILE_OVERWRITE, FILE_OVERWRITE_IF];
        let writes = self.rights & (FILE_WRITE_DATA | FILE_APPEND_DATA) != 0
            || empties.contains(&(self.options >> 24));
        match (self.rights & (FILE_READ_DATA | FILE_EXECUTE | MAXIMUM_ALLOWED) != 0, writes) {
            (true, true) => Some(Access::ReadWrite),
            (true, false) => Some(Access::Read),
            (false, true) => Some(Access::Write),
            (false, false) => None,
        }
    }

    /// Has WinFsp follow a link in the last part of the name, even if the caller asked it not to.
    pub fn follow_last_link(self) {
        // SAFETY: this is WinFsp's own copy of the request, and nothing refers to it now.
        unsafe { (*self.request.0.as_ptr()).Req.Create.CreateOptions &= !FILE_OPEN_REPARSE_POINT };
    }
}
