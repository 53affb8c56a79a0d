//! File access beneath a directory, and saves with no mount.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use utf8fs::disk::{self, Access, IfTaken, Root};
use utf8fs::project::Project;
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_WRITE;

use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, names};

pub fn save(scratch: &Scratch, name: &str) -> Result<(), utf8fs::project::Error> {
    let project = Project::open(&scratch.source, scratch.state())?;
    project.edit(name.as_ref(), None)?.save(EDITED, None).map(drop)
}

#[test]
fn nothing_but_a_path_downwards_is_opened() {
    let scratch = Scratch::new();
    let root = Root::open(&scratch.source.join("src")).unwrap();
    let absolute = scratch.source.join("a.cpp");
    for path in [r"..\a.cpp", "../a.cpp", r"\a.cpp", "C:a.cpp", "part0.cpp:stream"] {
        for path in [Path::new(path), &absolute] {
            let error = root.open_file(path, Access::Read).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidFilename, "{path:?}");
            assert!(root.rename("part1.cpp".as_ref(), path, IfTaken::Replace).is_err(), "{path:?}");
        }
    }
    assert_eq!((names(root.path()).len(), scratch.stored("a.cpp")), (5, gbk(TEXT)));
}

#[test]
fn keys_ignore_case_and_the_kind_of_slash() {
    let key = |path: &str| disk::path_key(path.as_ref()).into_owned();
    assert_eq!(key(r"Src\工程\Été.c"), "SRC/工程/ÉTÉ.C".as_bytes());
    assert_ne!(key("straße"), key("STRASSE"));
}

#[test]
fn paths_convert_between_the_users_spelling_and_the_kernels() {
    for (ordinary, native) in [
        (r"D:\工程\a.c", r"\??\D:\工程\a.c"),
        (r"D:\", r"\??\D:\"),
        (r"\\server\share\a.c", r"\??\UNC\server\share\a.c"),
    ] {
        assert_eq!(disk::nt_path(ordinary.as_ref()), native);
        assert_eq!(disk::path_of_nt(native.as_ref()).unwrap().as_os_str(), ordinary);
    }
    let scratch = Scratch::new();
    let real = disk::canonicalize(&scratch.source.join("src/../a.cpp")).unwrap();
    assert!(real == scratch.source.join("a.cpp") && !real.to_str().unwrap().contains('?'));
}

#[test]
fn a_long_chinese_path_is_saved() {
    let scratch = Scratch::new();
    let dir: PathBuf = ["很长的目录名称".repeat(8).as_str(); 6].iter().collect();
    let name = dir.join("楼层.cpp").into_os_string().into_string().unwrap();
    scratch.put(&name, gbk(TEXT));
    save(&scratch, &name).unwrap();
    assert_eq!(scratch.stored(&name), gbk(EDITED));
    assert_eq!(names(&scratch.source.join(dir)), ["楼层.cpp"]);
}

#[test]
fn a_stamp_follows_its_file_and_tells_it_from_its_successor() {
    let scratch = Scratch::new();
    let root = Root::open(&scratch.source).unwrap();
    let id = |name: &str| root.stat(name.as_ref()).unwrap().stamp.id;
    let first = id("a.cpp");
    root.rename("A.CPP".as_ref(), "src/b.cpp".as_ref(), IfTaken::Fail).unwrap();
    scratch.put("a.cpp", "");
    assert!(id("SRC/B.cpp") == first && id("a.cpp") != first);
    let error = root.rename("a.cpp".as_ref(), "src/b.cpp".as_ref(), IfTaken::Fail).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AlreadyExists);
}

#[test]
fn a_held_file_is_rewritten_in_place_or_refused_untouched() {
    let scratch = Scratch::new();
    let held = scratch.hold("a.cpp", 0);
    assert!(save(&scratch, "a.cpp").is_err());
    assert_eq!(scratch.stored("a.cpp"), gbk(TEXT));
    drop(held);

    let held = scratch.hold("a.cpp", FILE_SHARE_WRITE);
    save(&scratch, "a.cpp").unwrap();
    assert_eq!(disk::read_range(&held, 0, 1000).unwrap(), gbk(EDITED));
    assert_eq!(names(&scratch.source), ["a.cpp", "src"]);
}

#[test]
fn a_private_replacement_takes_over_the_metadata() {
    let scratch = Scratch::new();
    let root = Root::open(&scratch.source).unwrap();
    let old = File::options().read(true).write(true).open(scratch.source.join("a.cpp")).unwrap();
    let mut permissions = old.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    old.set_permissions(permissions).unwrap();

    let new = root.create_file("new".as_ref(), true).unwrap();
    disk::copy_metadata(&old, &new).unwrap();
    drop(new);
    let attributes = |name: &str| fs::metadata(scratch.source.join(name)).unwrap().permissions();
    assert_eq!(attributes("new").readonly(), attributes("a.cpp").readonly());
    root.remove_file("new".as_ref()).unwrap();
    assert_eq!(names(&scratch.source), ["a.cpp", "src"]);
}
