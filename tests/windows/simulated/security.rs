//! Who may enter, and security descriptors.

use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::ptr;

use utf8fs::disk::Descriptor;
use windows_sys::Wdk::Storage::FileSystem::{FILE_CREATE, FILE_OPEN, FILE_OVERWRITE_IF};
use windows_sys::Win32::Foundation::{STATUS_ACCESS_DENIED, STATUS_MEDIA_WRITE_PROTECTED};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{DELETE, WRITE_DAC};
use windows_sys::Win32::System::SystemServices::MAXIMUM_ALLOWED;
use windows_sys::Win32::System::Threading::CreateEventW;

use super::{NotOpened, READ, Simulated, WRITE};
use crate::support::files::Files;
use crate::support::samples::{TEXT, gbk};
use crate::support::{Scratch, names};

const PARTS: u32 =
    OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;

#[test]
fn a_caller_who_is_not_shown_to_be_the_owner_cannot_enter() {
    let mut mount = Simulated::new(Scratch::new());
    // SAFETY: the event is owned. As a token, it names no user.
    mount.token =
        unsafe { OwnedHandle::from_raw_handle(CreateEventW(ptr::null(), 0, 0, ptr::null())) };
    for (name, disposition) in [("", FILE_OPEN), ("a.cpp", FILE_OPEN), ("new", FILE_CREATE)] {
        let refused = mount.create(name, disposition, 0).unwrap_err();
        assert_eq!(refused, NotOpened::Failed(STATUS_ACCESS_DENIED), "{name}");
    }
}

#[test]
fn a_descriptor_is_the_stored_files_and_is_set_on_it() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OPEN, READ | WRITE_DAC).unwrap();
    let stored =
        || Descriptor::of(&std::fs::File::open(mount.scratch.source.join("a.cpp"))?, PARTS);
    let before = stored().unwrap();
    assert_eq!(mount.descriptor(&file), before);

    mount
        .set_descriptor(&file, DACL_SECURITY_INFORMATION, &Descriptor::private().unwrap())
        .unwrap();
    assert_ne!(stored().unwrap(), before);
    assert_eq!(mount.descriptor(&file), stored().unwrap());
    mount.finish(file);
}

/// Wine keeps no more of a descriptor than a Unix mode can hold.
#[cfg(not(feature = "cross-build"))]
#[test]
fn a_descriptor_too_long_for_winfsp_still_decides() {
    let mount = Simulated::new(Scratch::new());
    let strangers: String = (0..60).map(|id| format!("(A;;FA;;;S-1-5-21-1-2-3-{id})")).collect();
    let list = format!("D:P{strangers}(A;;FR;;;{})", utf8fs::disk::own_user().unwrap());
    let file = mount.create("a.cpp", FILE_OPEN, READ | WRITE_DAC).unwrap();
    mount
        .set_descriptor(&file, DACL_SECURITY_INFORMATION, &Descriptor::parse(&list).unwrap())
        .unwrap();
    assert!(mount.descriptor(&file).size() > 1024);
    assert_eq!(mount.view("a.cpp"), TEXT);
    let refused = mount.create("a.cpp", FILE_OPEN, WRITE).unwrap_err();
    assert_eq!(refused, NotOpened::Failed(STATUS_ACCESS_DENIED));
    mount.finish(file);
}

#[test]
fn a_read_only_mount_refuses_every_change() {
    let mount = Simulated::with(Scratch::new(), |options| options.read_only = true);
    for (name, disposition) in
        [("a.cpp", FILE_OVERWRITE_IF), ("a.cpp", FILE_OPEN), ("b", FILE_CREATE)]
    {
        let refused = mount.create(name, disposition, WRITE).unwrap_err();
        assert_eq!(refused, NotOpened::Failed(STATUS_MEDIA_WRITE_PROTECTED));
    }
    let file = mount.create("a.cpp", FILE_OPEN, MAXIMUM_ALLOWED | DELETE).unwrap();
    for outcome in [
        mount.write_at(&file, 0, b"x"),
        mount.set_len(&file, 0),
        mount.set_modified(&file, 1),
        mount.set_name(&file, "b.cpp", true),
        mount.set_delete(&file),
        mount.set_descriptor(&file, DACL_SECURITY_INFORMATION, &Descriptor::private().unwrap()),
    ] {
        assert_eq!(outcome, Err(STATUS_MEDIA_WRITE_PROTECTED));
    }
    mount.clean_up(&file, true);
    mount.close_only(file);
    assert_eq!((mount.view("a.cpp"), mount.scratch.stored("a.cpp")), (TEXT.into(), gbk(TEXT)));
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
}
