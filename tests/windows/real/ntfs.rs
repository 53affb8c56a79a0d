//! What wine cannot show: junctions, streams, access lists, and replacing a file that is open.

use std::fs::{self, File};
use std::os::windows::fs::MetadataExt;
use std::path::Path;

use utf8fs::disk::{self, Access, IfTaken, Root};

use super::{Mounted, output};
use crate::disk::save;
use crate::support::files::Files;
use crate::support::samples::{EDITED, TEXT, gbk};
use crate::support::{Scratch, names};

fn make_junction(scratch: &Scratch, link: &Path, target: &Path) {
    output(scratch.command("cmd", &scratch.top).args(["/c", "mklink", "/J"]).args([link, target]));
}

#[test]
fn no_path_leads_through_a_junction() {
    let scratch = Scratch::new();
    let root = Root::open(&scratch.source.join("src")).unwrap();
    make_junction(&scratch, &root.path().join("up"), &scratch.source);
    let error = root.open_file("up/a.cpp".as_ref(), Access::Read).unwrap_err();
    assert!(disk::is_gone(&error), "{error}");
    assert!(root.create_file("up/new".as_ref(), false).is_err());
    assert!(root.rename("part0.cpp".as_ref(), "up/new".as_ref(), IfTaken::Fail).is_err());
    root.remove_file("up".as_ref()).unwrap();
    assert_eq!(names(&scratch.source), ["a.cpp", "src"]);
}

#[test]
fn a_junction_into_the_source_leads_into_the_mount_and_the_reverse() {
    let mount = Mounted::new(Scratch::new());
    let src = mount.scratch.source.join("src");
    mount.scratch.put("src/b.cpp", gbk(TEXT));
    make_junction(&mount.scratch, &mount.scratch.source.join("old"), &src);
    make_junction(&mount.scratch, &mount.path("new"), &mount.path("src"));
    for link in ["old", "new"] {
        assert_eq!(mount.view(&format!("{link}/b.cpp")), TEXT);
        assert_eq!(disk::canonicalize(&mount.scratch.source.join(link)).unwrap(), src);
        fs::remove_dir(mount.path(link)).unwrap();
    }
    assert_eq!(names(&src).len(), 6);
}

#[test]
fn a_save_replaces_the_file_and_keeps_its_access_list_attributes_and_creation_time() {
    let scratch = Scratch::new();
    let run = |program, arguments: &[&str]| {
        output(scratch.command(program, &scratch.source).args(arguments))
    };
    run("icacls", &["a.cpp", "/grant", "*S-1-5-32-546:R"]);
    run("attrib", &["+h", "a.cpp"]);
    let path = scratch.source.join("a.cpp");
    let facts = || {
        let metadata = path.metadata().unwrap();
        (run("icacls", &["a.cpp"]), metadata.file_attributes(), metadata.creation_time())
    };
    let (before, reader) = (facts(), File::open(&path).unwrap());
    save(&scratch, "a.cpp").unwrap();
    assert_eq!((facts(), scratch.stored("a.cpp")), (before, gbk(EDITED)));
    assert_eq!(disk::read_range(&reader, 0, 1000).unwrap(), gbk(TEXT));
}

#[test]
fn a_save_keeps_named_streams_and_hard_links() {
    let scratch = Scratch::new();
    scratch.put("a.cpp:Zone.Identifier", "[ZoneTransfer]");
    save(&scratch, "a.cpp").unwrap();
    assert_eq!(scratch.stored("a.cpp:Zone.Identifier"), b"[ZoneTransfer]");

    fs::hard_link(scratch.source.join("src/part0.cpp"), scratch.source.join("twin.cpp")).unwrap();
    save(&scratch, "twin.cpp").unwrap();
    assert_eq!(scratch.stored("src/part0.cpp"), gbk(EDITED));
}

#[test]
fn a_name_changes_its_case_and_is_free_at_once_after_a_delete() {
    let mount = Mounted::new(Scratch::new());
    mount.rename("a.cpp", "A.cpp").unwrap();
    assert_eq!(names(&mount.mountpoint), ["A.cpp", "src"]);

    let reader = File::open(mount.path("a.cpp")).unwrap();
    mount.remove("a.cpp").unwrap();
    mount.save("a.cpp", EDITED).unwrap();
    assert_eq!(std::io::read_to_string(reader).unwrap(), TEXT);
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
}
