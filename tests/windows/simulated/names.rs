//! Opening, listing, renaming and deleting.

use std::os::windows::fs::OpenOptionsExt;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_CREATE, FILE_DELETE_ON_CLOSE, FILE_DIRECTORY_FILE, FILE_NON_DIRECTORY_FILE, FILE_OPEN,
    FILE_OPEN_IF, FILE_OVERWRITE, FILE_OVERWRITE_IF,
};
use windows_sys::Win32::Foundation::{
    STATUS_ACCESS_DENIED, STATUS_DIRECTORY_NOT_EMPTY, STATUS_FILE_IS_A_DIRECTORY,
    STATUS_NOT_A_DIRECTORY, STATUS_OBJECT_NAME_COLLISION, STATUS_OBJECT_NAME_NOT_FOUND,
    STATUS_OBJECT_PATH_NOT_FOUND,
};
use windows_sys::Win32::Storage::FileSystem::DELETE;

use super::{NotOpened, READ, Simulated, WRITE};
use crate::support::files::Files;
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, names};

#[test]
fn each_disposition_fails_as_on_ntfs() {
    let mount = Simulated::new(Scratch::new());
    for (name, disposition, options, status) in [
        ("none", FILE_OPEN, 0, STATUS_OBJECT_NAME_NOT_FOUND),
        ("none", FILE_OVERWRITE, 0, STATUS_OBJECT_NAME_NOT_FOUND),
        ("none/x", FILE_OPEN, 0, STATUS_OBJECT_PATH_NOT_FOUND),
        ("none/x", FILE_OVERWRITE_IF, 0, STATUS_OBJECT_PATH_NOT_FOUND),
        ("a.cpp/x", FILE_OPEN_IF, 0, STATUS_OBJECT_PATH_NOT_FOUND),
        ("A.cpp", FILE_CREATE, 0, STATUS_OBJECT_NAME_COLLISION),
        ("SRC", FILE_CREATE, FILE_DIRECTORY_FILE, STATUS_OBJECT_NAME_COLLISION),
        ("src", FILE_OPEN, FILE_NON_DIRECTORY_FILE, STATUS_FILE_IS_A_DIRECTORY),
        ("a.cpp", FILE_OPEN, FILE_DIRECTORY_FILE, STATUS_NOT_A_DIRECTORY),
    ] {
        let refused = mount.create_with(name, disposition, READ, options).unwrap_err();
        assert_eq!(refused, NotOpened::Failed(status), "{name}, {disposition}");
    }
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
}

#[test]
fn windows_cannot_put_the_directories_of_a_drive_into_the_project() {
    let mount = Simulated::new(Scratch::new());
    for name in ["$Recycle.Bin", "System Volume Information"] {
        let refused = mount.create_with(name, FILE_CREATE, READ, FILE_DIRECTORY_FILE).unwrap_err();
        assert_eq!(refused, NotOpened::Failed(STATUS_ACCESS_DENIED));
    }
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
}

#[test]
fn a_name_in_any_case_is_one_file_and_keeps_its_spelling() {
    let mount = Simulated::new(Scratch::new());
    let dir = vec!["很长的目录名称Dir".repeat(6); 6].join("\\");
    let name = format!(r"{dir}\Été.cpp");
    mount.scratch.put(&name, gbk(TEXT));
    let writer = mount.create(&name.to_uppercase(), FILE_OVERWRITE, WRITE).unwrap();
    assert_eq!(writer.name, format!(r"\{name}"));
    mount.write_at(&writer, 0, EDITED.as_bytes()).unwrap();
    assert_eq!(mount.view(&name.to_lowercase()), EDITED);
    mount.finish(writer);
    assert_eq!(names(&mount.scratch.source.join(dir)), ["Été.cpp"]);
    assert_eq!(mount.scratch.stored(&name), gbk(EDITED));
}

#[test]
fn a_name_follows_a_change_of_case_in_the_source() {
    let mount = Simulated::new(Scratch::new());
    assert_eq!(mount.view("a.cpp"), TEXT);
    std::fs::remove_file(mount.scratch.source.join("a.cpp")).unwrap();
    mount.scratch.put("A.cpp", gbk(TEXT));
    assert_eq!(mount.using("a.cpp", READ, |file| Ok(file.name.clone())).unwrap(), r"\A.cpp");
}

#[test]
fn a_listing_has_the_sizes_of_the_view_over_many_requests() {
    let mount = Simulated::new(Scratch::empty());
    let mut expected = vec![(".".to_owned(), 0), ("..".to_owned(), 0)];
    for index in 0..20 {
        let name = format!("{}{index:02}楼层.cpp", ["!", "a", "B", "_"][index / 5]);
        mount.scratch.put(&format!("dir/{name}"), gbk(&TEXT.repeat(index)));
        expected.push((name, (TEXT.len() * index) as u64));
    }
    mount.scratch.put("dir/.utf8fs-save-0123456789abcdef", "");
    let dir = mount.create("DIR", FILE_OPEN, READ).unwrap();
    assert_eq!(mount.list(&dir, None), expected);
    assert_eq!(mount.list(&dir, Some("b10楼层.CPP")), expected[12..13]);
    assert_eq!(mount.list(&dir, Some("none")), []);

    // A file that another program lets nobody read is still there, and a new one is seen at once.
    mount.scratch.put("dir/~new", "1\r\n");
    let path = mount.scratch.source.join("dir/~new");
    let _ide = std::fs::File::options().read(true).share_mode(0).open(path).unwrap();
    assert_eq!(mount.list(&dir, None).last(), Some(&("~new".into(), 3)));
    mount.finish(dir);
    assert_eq!(
        mount.using("", READ, |root| Ok(mount.list(root, None))),
        Ok(vec![("dir".into(), 0)])
    );
}

#[test]
fn a_rename_keeps_the_bytes_and_the_index_and_replaces_only_if_asked() {
    let mount = Simulated::new(Scratch::new());
    let index = |name| mount.using(name, READ, |file| Ok(file.info.IndexNumber)).unwrap();
    let before = index("a.cpp");
    let taken =
        mount.using("a.cpp", DELETE, |file| Ok(mount.set_name(file, "src/PART0.cpp", false)));
    assert_eq!(taken, Ok(Err(STATUS_OBJECT_NAME_COLLISION)));

    mount.rename("a.cpp", "SRC/b.md").unwrap();
    mount.rename("src", "源码").unwrap();
    assert_eq!((index("源码/b.md"), mount.scratch.stored("源码/b.md")), (before, gbk(TEXT)));
    assert_eq!(names(&mount.scratch.source), ["源码"]);
}

#[test]
fn only_an_empty_directory_is_deleted() {
    let mount = Simulated::new(Scratch::empty());
    mount.finish(mount.create_with("Dir", FILE_CREATE, READ, FILE_DIRECTORY_FILE).unwrap());
    mount.save("dir/a.txt", "a").unwrap();
    let promised = mount.using("dir", DELETE, |dir| Ok(mount.set_delete(dir)));
    assert_eq!(promised, Ok(Err(STATUS_DIRECTORY_NOT_EMPTY)));
    mount.remove("DIR/A.TXT").unwrap();
    mount.remove("dir").unwrap();
    assert!(names(&mount.scratch.source).is_empty());
}

#[test]
fn a_file_that_is_deleted_on_close_leaves_nothing() {
    let mount = Simulated::new(Scratch::new());
    let file = mount.create_with("b.cpp", FILE_CREATE, READ | WRITE, FILE_DELETE_ON_CLOSE).unwrap();
    mount.write_at(&file, 0, EDITED.as_bytes()).unwrap();
    assert_eq!(mount.read_all(&file).unwrap(), EDITED.as_bytes());
    mount.clean_up(&file, true);
    assert_eq!(names(&mount.scratch.source), ["a.cpp", "src"]);
    mount.close_only(file);
}

#[test]
fn a_reader_outlives_a_posix_delete() {
    let mount = Simulated::new(Scratch::new());
    let reader = mount.create("a.cpp", FILE_OPEN, READ).unwrap();
    mount.remove("a.cpp").unwrap();
    assert_eq!(mount.read_all(&reader).unwrap(), TEXT.as_bytes());
    assert_eq!(mount.info(&reader).FileSize, TEXT.len() as u64);
    mount.finish(reader);
    assert_eq!(names(&mount.scratch.source), ["src"]);
}
