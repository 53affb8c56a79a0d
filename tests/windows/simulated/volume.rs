//! The volume as a whole: its end, its label, and its news of the source.

use utf8fs::platform::Order;
use windows_sys::Wdk::Storage::FileSystem::{FILE_OPEN, FILE_OVERWRITE};
use windows_sys::Win32::Foundation::STATUS_VOLUME_DISMOUNTED;

use super::handle::Kind;
use super::{NotOpened, READ, Simulated, WRITE};
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, eventually};

#[test]
fn unmounting_names_what_is_in_use_and_then_lets_nobody_in() {
    let mount = Simulated::new(Scratch::new());
    let [root, runs] = [(); 2].map(|()| mount.create("", FILE_OPEN, READ).unwrap());
    let unmount = || mount.control(&root, Order::Unmount as u32).unwrap();
    let file = mount.create("a.cpp", FILE_OPEN, READ).unwrap();
    let user = format!(".exe (process {}): X:\\a.cpp\n", std::process::id());
    assert!(unmount().ends_with(&user), "{}", unmount());
    mount.finish(file);

    mount.control(&runs, Order::Stay as u32).unwrap();
    assert!(unmount().ends_with("X:\\\n"));
    mount.finish(runs);

    assert_eq!(unmount(), "");
    assert_eq!(mount.control(&root, Order::Stay as u32), Err(STATUS_VOLUME_DISMOUNTED));
    let refused = mount.create("a.cpp", FILE_OPEN, WRITE).unwrap_err();
    assert_eq!(refused, NotOpened::Failed(STATUS_VOLUME_DISMOUNTED));
}

#[test]
fn stopping_keeps_an_unfinished_text_and_leaves_its_file_alone() {
    let mut mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OVERWRITE, WRITE).unwrap();
    let first_line = EDITED.split_inclusive('\n').next().unwrap();
    mount.write_at(&file, 0, first_line.as_bytes()).unwrap();
    mount.stop();
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(TEXT));
    let kept = std::fs::read_to_string(&mount.scratch.state().refusals()[0].kept).unwrap();
    assert_eq!(kept, first_line);
}

#[test]
fn stopping_saves_an_unclosed_text_that_looks_whole() {
    let mut mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OVERWRITE, WRITE).unwrap();
    mount.write_at(&file, 0, EDITED.as_bytes()).unwrap();
    mount.stop();
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
}

#[test]
fn the_volume_has_the_projects_name_and_room() {
    let mount = Simulated::new(Scratch::new());
    let (response, _) = mount.send(Kind::QueryVolume, &[], |_| ());
    // SAFETY: any bytes are valid for each member.
    let volume = unsafe { response.Rsp.QueryVolumeInformation.VolumeInfo };
    assert_eq!(utf8fs::disk::win32::from_wide(&volume.VolumeLabel), "source");
    assert!(volume.FreeSize > 0 && volume.TotalSize >= volume.FreeSize);
}

#[test]
fn the_driver_hears_of_a_change_in_the_source() {
    let mount = Simulated::new(Scratch::new());
    mount.volume.as_ref().unwrap().watch_source(true);
    eventually("the driver is told", || {
        mount.scratch.put("楼层.cpp", gbk(EDITED));
        mount.device.notices().contains(&r"\楼层.cpp".into())
    });
}
