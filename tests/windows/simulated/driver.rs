//! Stands in for WinFsp's kernel driver, under its real DLL.
//!
//! Three of the DLL's imports are pointed at the functions here, in this process only.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::sync::{Arc, Condvar, Mutex, Once};
use std::time::Duration;
use std::{ptr, slice};

use utf8fs::disk::win32::{from_wide_bytes, wide};
use windows_sys::Win32::Foundation::{
    ERROR_FILE_NOT_FOUND, ERROR_OPERATION_ABORTED, HANDLE, INVALID_HANDLE_VALUE, SetLastError,
};
use windows_sys::Win32::System::LibraryLoader::LoadLibraryW;
use windows_sys::Win32::System::Memory::{PAGE_READWRITE, VirtualProtect};
use windows_sys::Win32::System::Threading::CreateEventW;
use winfsp::U16CStr;

/// Only keeps a failure from hanging.
const HANG: Duration = Duration::from_secs(120);

/// One volume's side of the driver.
#[derive(Default)]
pub struct Device {
    queues: Mutex<Queues>,
    changed: Condvar,
}

#[derive(Default)]
struct Queues {
    request: Option<Vec<u8>>,
    response: Option<Vec<u8>>,
    notices: Vec<String>,
    is_stopped: bool,
}

static BY_HANDLE: Mutex<BTreeMap<usize, Arc<Device>>> = Mutex::new(BTreeMap::new());

thread_local! {
    static NEXT: RefCell<Arc<Device>> = RefCell::default();
}

impl Device {
    /// That of the next volume that this thread starts.
    pub fn next() -> Arc<Self> {
        static INSTALLED: Once = Once::new();
        INSTALLED.call_once(install);
        NEXT.set(Arc::default());
        NEXT.with_borrow(Arc::clone)
    }

    pub fn exchange(&self, request: Vec<u8>) -> Vec<u8> {
        let mut queues = self.queues.lock().unwrap();
        queues.request = Some(request);
        self.changed.notify_all();
        let waited = self.changed.wait_timeout_while(queues, HANG, |q| q.response.is_none());
        waited.unwrap().0.response.take().expect("the request was not answered")
    }

    /// The names that the file system has said were changed.
    pub fn notices(&self) -> Vec<String> {
        self.queues.lock().unwrap().notices.clone()
    }

    /// Takes a response if there is one, and then waits for a request if there is room for one.
    fn transact(&self, response: &[u8], room: &mut [u8]) -> Option<usize> {
        let mut queues = self.queues.lock().unwrap();
        if !response.is_empty() {
            queues.response = Some(response.into());
            self.changed.notify_all();
        }
        if room.is_empty() {
            return Some(0);
        }
        let waited = self.changed.wait_while(queues, |q| q.request.is_none() && !q.is_stopped);
        let request = waited.unwrap().request.take()?;
        room[..request.len()].copy_from_slice(&request);
        Some(request.len())
    }
}

fn install() {
    let path = std::env::var_os("UTF8FS_TEST_WINFSP_DLL")
        .expect("set UTF8FS_TEST_WINFSP_DLL to the path of winfsp-x64.dll");
    // SAFETY: the path ends in a NUL, and each function has the signature of what it replaces.
    unsafe {
        let module = LoadLibraryW(wide(&path).as_ptr()).cast::<u8>();
        assert!(!module.is_null(), "cannot load {path:?}");
        replace_import(module, c"RegGetValueW", read_registry as *const ());
        replace_import(module, c"CreateFileW", open_device as *const ());
        replace_import(module, c"DeviceIoControl", control as *const ());
    }
}

/// # Safety
///
/// `module` must be a loaded 64-bit DLL, and `function` must be fit to be called as `name`.
unsafe fn replace_import(module: *mut u8, name: &CStr, function: *const ()) {
    // SAFETY: the offsets are those of the PE32+ format, and lead to tables inside the image.
    unsafe {
        let at = |offset: usize| module.add(offset).cast::<u32>().read_unaligned() as usize;
        let libraries = (at(at(0x3C) + 0x90)..).step_by(20).take_while(|&entry| at(entry) != 0);
        let slots = libraries.flat_map(|library| {
            let names = (at(library)..).step_by(8).take_while(|&entry| at(entry) != 0);
            names.zip((at(library + 16)..).step_by(8))
        });
        let is_named = |&(entry, _): &(usize, usize)| {
            at(entry + 4) == 0 && CStr::from_ptr(module.add(at(entry) + 2).cast()) == name
        };
        let (_, slot) = slots.into_iter().find(is_named).expect("the DLL has no such import");
        let (slot, mut protection) = (module.add(slot).cast::<*const ()>(), 0);
        VirtualProtect(slot.cast(), 8, PAGE_READWRITE, &mut protection);
        slot.write(function);
        VirtualProtect(slot.cast(), 8, protection, &mut protection);
    }
}

/// # Safety
///
/// `text` must be null or end in a NUL.
unsafe fn string(text: *const u16) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: the caller vouches for it.
    unsafe { U16CStr::from_ptr_str(text) }.to_string_lossy()
}

/// In a container, the DLL does not try to start the driver's service.
unsafe extern "system" fn read_registry(
    _key: isize,
    _subkey: *const u16,
    value: *const u16,
    _flags: u32,
    _kind: *mut u32,
    _data: *mut c_void,
    _len: *mut u32,
) -> u32 {
    // SAFETY: the DLL passes a string.
    if unsafe { string(value) } == "ContainerType" { 0 } else { ERROR_FILE_NOT_FOUND }
}

unsafe extern "system" fn open_device(
    name: *const u16,
    _rights: u32,
    _sharing: u32,
    _security: *const c_void,
    _disposition: u32,
    _flags: u32,
    _template: HANDLE,
) -> HANDLE {
    // SAFETY: the DLL passes a string. An event is as good as any handle that it can close.
    unsafe {
        if !string(name).contains(r"\Device\WinFsp.") {
            SetLastError(ERROR_FILE_NOT_FOUND);
            return INVALID_HANDLE_VALUE;
        }
        let handle = CreateEventW(ptr::null(), 0, 0, ptr::null());
        BY_HANDLE.lock().unwrap().insert(handle as usize, NEXT.with_borrow(Arc::clone));
        handle
    }
}

unsafe extern "system" fn control(
    handle: HANDLE,
    code: u32,
    input: *const u8,
    input_len: u32,
    output: *mut u8,
    output_len: u32,
    done: *mut u32,
    _overlapped: *mut c_void,
) -> i32 {
    let device = Arc::clone(&BY_HANDLE.lock().unwrap()[&(handle as usize)]);
    // SAFETY: the DLL passes buffers of these lengths, or null.
    let (input, output) = unsafe {
        (
            if input.is_null() { &[] } else { slice::from_raw_parts(input, input_len as usize) },
            if output.is_null() {
                &mut []
            } else {
                slice::from_raw_parts_mut(output, output_len as usize)
            },
        )
    };
    let mut len = Some(0);
    match (code >> 2) as u8 {
        b'T' => len = device.transact(input, output),
        b'S' | b's' => {
            device.queues.lock().unwrap().is_stopped = true;
            device.changed.notify_all();
        }
        b'n' => {
            let name = input.get(12..).map(|name| from_wide_bytes(name).into_string().unwrap());
            device.queues.lock().unwrap().notices.extend(name);
        }
        // The volume's name, which only a mount point needs.
        b'N' => {}
        other => panic!("unexpected control code {other}"),
    }
    // SAFETY: the DLL passes a place for the count.
    unsafe {
        done.write(len.unwrap_or(0) as u32);
        SetLastError(ERROR_OPERATION_ABORTED);
    }
    len.is_some().into()
}
