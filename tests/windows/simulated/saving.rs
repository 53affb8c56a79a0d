//! The ways of saving that only Windows has, and stored files that other programs hold.

use std::os::windows::fs::{MetadataExt, OpenOptionsExt};

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_CREATE, FILE_OPEN, FILE_OVERWRITE, FILE_OVERWRITE_IF, FILE_SUPERSEDE,
};
use windows_sys::Win32::Foundation::{
    STATUS_FILE_INVALID, STATUS_SHARING_VIOLATION, STATUS_UNMAPPABLE_CHARACTER,
};
use windows_sys::Win32::Storage::FileSystem::{DELETE, FILE_SHARE_WRITE};
use windows_sys::Win32::System::SystemServices::MAXIMUM_ALLOWED;

use super::{NotOpened, READ, Simulated, WRITE};
use crate::support::files::Files;
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, names};

/// The first of January 2020.
const LONG_AGO: u64 = 132_223_104_000_000_000;

#[test]
fn emptying_never_touches_the_stored_file_before_the_save() {
    let mount = Simulated::new(Scratch::new());
    for disposition in [FILE_OVERWRITE, FILE_OVERWRITE_IF, FILE_SUPERSEDE, FILE_OPEN] {
        mount.scratch.put("a.cpp", gbk(TEXT));
        let file = mount.create("a.cpp", disposition, WRITE).unwrap();
        // Rust's standard library empties a file in this way.
        mount.set_allocation(&file, 0).unwrap();
        assert_eq!(mount.info(&file).FileSize, 0);
        mount.write_at(&file, 0, EDITED.as_bytes()).unwrap();
        mount.set_allocation(&file, 1 << 20).unwrap();
        assert_eq!(mount.scratch.stored("a.cpp"), gbk(TEXT), "{disposition}");
        mount.clean_up(&file, false);
        assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED), "{disposition}");
        mount.close_only(file);
    }
}

#[test]
fn copy_file_sets_the_size_and_the_time_before_it_writes() {
    let mount = Simulated::new(Scratch::new());
    let text = EDITED.repeat(1000);
    for name in ["a.cpp", "src/new.cpp"] {
        let file = mount.create(name, FILE_OVERWRITE_IF, READ | WRITE | DELETE).unwrap();
        mount.set_len(&file, text.len() as u64).unwrap();
        mount.set_modified(&file, LONG_AGO).unwrap();
        for (index, piece) in text.as_bytes().chunks(65536).enumerate() {
            mount.write_at(&file, index as u64 * 65536, piece).unwrap();
        }
        mount.clean_up(&file, false);
        assert!(mount.scratch.stored(name) == gbk(&text), "{name}");
        assert_eq!(mount.scratch.source.join(name).metadata().unwrap().last_write_time(), LONG_AGO);
        mount.close_only(file);
    }
}

#[test]
fn a_temporary_file_is_renamed_while_its_writer_has_it_open() {
    let mount = Simulated::new(Scratch::new());
    for (text, outcome, stored) in
        [("// ✅\n", Err(STATUS_UNMAPPABLE_CHARACTER), TEXT), (EDITED, Ok(()), EDITED)]
    {
        let file = mount.create("a.cpp.tmp", FILE_CREATE, WRITE | DELETE).unwrap();
        mount.write_at(&file, 0, text.as_bytes()).unwrap();
        assert_eq!(mount.set_name(&file, "A.CPP", true), outcome);
        mount.clean_up(&file, outcome.is_err());
        mount.close_only(file);
        assert_eq!(mount.scratch.stored("a.cpp"), gbk(stored));
        assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
    }
}

#[test]
fn a_character_that_comes_in_two_writes_is_refused_by_the_second() {
    let mount = Simulated::new(Scratch::new());
    let (file, emoji) = (mount.create("a.cpp", FILE_OVERWRITE, WRITE).unwrap(), "😀".as_bytes());
    mount.write_at(&file, 0, &emoji[..2]).unwrap();
    assert_eq!(mount.write_at(&file, 2, &emoji[2..]), Err(STATUS_UNMAPPABLE_CHARACTER));
    assert_eq!(mount.flush(&file), Err(STATUS_UNMAPPABLE_CHARACTER));
    mount.finish(file);
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(TEXT));
}

#[test]
fn what_only_cleanup_can_refuse_is_kept() {
    let mount = Simulated::new(Scratch::new());
    let cut = [EDITED.as_bytes(), &"温".as_bytes()[..2]].concat();
    mount.save("a.cpp", &cut).unwrap();
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(TEXT));
    assert_eq!(std::fs::read(&mount.scratch.state().refusals()[0].kept).unwrap(), cut);
}

#[test]
fn pages_are_read_and_written_after_cleanup_and_never_grow_the_file() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OPEN, READ | WRITE).unwrap();
    mount.clean_up(&file, false);
    assert_eq!(mount.read_all(&file).unwrap(), TEXT.as_bytes());
    let mut alone = std::fs::File::options();
    alone.write(true).share_mode(0).open(mount.scratch.source.join("a.cpp")).unwrap();

    let edited = TEXT.replace("楼层", "房间");
    assert_eq!(mount.write_page(&file, edited.as_bytes()), Ok(edited.len()));
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(&edited));
    mount.close_only(file);
}

#[test]
fn a_file_is_sized_closed_and_then_filled_through_its_mapping() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OVERWRITE, READ | WRITE).unwrap();
    mount.set_len(&file, EDITED.len() as u64).unwrap();
    mount.clean_up(&file, false);
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(TEXT));
    mount.write_page(&file, EDITED.as_bytes()).unwrap();
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
    mount.close_only(file);
}

#[test]
fn a_late_page_does_not_overwrite_an_outside_edit() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OPEN, READ | WRITE).unwrap();
    mount.clean_up(&file, false);
    let outside = gbk(&TEXT.replace("a = 1", "a = 7"));
    mount.scratch.put("a.cpp", &outside);
    assert_eq!(mount.write_page(&file, TEXT.as_bytes()), Err(STATUS_FILE_INVALID));
    mount.close_only(file);
    assert_eq!(mount.scratch.stored("a.cpp"), outside);
    assert_eq!(mount.scratch.state().refusals().len(), 1);
}

#[test]
fn a_stored_file_that_forbids_writing_fails_the_open_and_the_delete() {
    let mount = Simulated::new(Scratch::new());
    let _ide = mount.scratch.hold("a.cpp", 0);
    let refused = mount.create("a.cpp", FILE_OVERWRITE_IF, WRITE).unwrap_err();
    assert_eq!(refused, NotOpened::Failed(STATUS_SHARING_VIOLATION));
    let promised = mount.using("a.cpp", DELETE, |file| Ok(mount.set_delete(file)));
    assert_eq!(promised, Ok(Err(STATUS_SHARING_VIOLATION)));

    mount.save("a.cpp.tmp", EDITED).unwrap();
    assert!(mount.rename("a.cpp.tmp", "a.cpp").is_err());
    assert_eq!((mount.view("a.cpp"), mount.view("a.cpp.tmp")), (TEXT.into(), EDITED.into()));
}

#[test]
fn a_scanner_that_comes_during_a_save_does_not_make_it_vanish() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OVERWRITE, WRITE).unwrap();
    mount.write_at(&file, 0, EDITED.as_bytes()).unwrap();
    let _scanner = mount.scratch.hold("a.cpp", FILE_SHARE_WRITE);
    mount.finish(file);
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
}

#[test]
fn asking_for_whatever_is_allowed_keeps_nobody_out_until_it_writes() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create("a.cpp", FILE_OPEN, MAXIMUM_ALLOWED).unwrap();
    drop(mount.scratch.hold("a.cpp", 0));
    mount.write_at(&file, 0, EDITED.as_bytes()).unwrap();
    mount.finish(file);
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
}
