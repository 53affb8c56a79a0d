//! What the mount does beside translating: freshness, links, mappings and metadata.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, symlink};

use crate::mounted::Mounted;
use crate::support::files::{Failure, Files};
use crate::support::samples::{self, CODE, EDITED, TEXT, gbk};
use crate::support::{Scratch, eventually, names};

#[test]
fn reading_changes_nothing() {
    let mount = Mounted::new(Scratch::new());
    samples::all().iter().for_each(|sample| mount.scratch.put(sample.name, &sample.stored));
    let snapshot = "find . -printf '%p %i %T@ %C@\\n' | sort";
    let before = mount.outside(snapshot);
    mount.inside("find . -type f -exec cat {} + >/dev/null; ls -lR");
    assert_eq!(mount.outside(snapshot), before);
}

#[test]
fn the_next_open_sees_what_was_done_outside() {
    let mount = Mounted::new(Scratch::new());
    for round in 0..200 {
        let (name, text) =
            (format!("n{}.cpp", round % 3), format!("{}// {round:04}\n", TEXT.repeat(round % 4)));
        assert_eq!(mount.read(&name), Err(Failure::NotFound));
        mount.scratch.put(&name, CODE);
        assert_eq!(mount.view(&name), CODE);
        mount.scratch.put("incoming", gbk(&text));
        fs::rename(mount.scratch.source.join("incoming"), mount.scratch.source.join(&name))
            .unwrap();
        assert_eq!(mount.view(&name), text);
        fs::remove_file(mount.scratch.source.join(&name)).unwrap();
    }
}

#[test]
fn listings_and_sizes_follow_outside_changes() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("src/deep/plain.txt", "one\n");
    mount.inside("find . -ls");
    mount.outside("echo two >> src/deep/plain.txt; touch src/added; rm src/part0.cpp");
    eventually("the size follows", || mount.size("src/deep/plain.txt") == Ok(8));
    eventually("the listing follows", || {
        names(&mount.path("src")) == names(&mount.scratch.source.join("src"))
    });
    mount.outside("mv src old; mkdir -p src/deep; echo 1 > src/deep/plain.txt");
    eventually("the new directory shows", || {
        mount.size("src/deep/plain.txt") == Ok(2) && names(&mount.path("src")) == ["deep"]
    });
    mount.outside("echo 2 >> src/deep/plain.txt");
    eventually("it is watched too", || mount.size("src/deep/plain.txt") == Ok(4));
}

#[test]
fn a_reader_keeps_the_file_that_it_opened() {
    let mount = Mounted::new(Scratch::new());
    let mut reader = File::open(mount.path("a.cpp")).unwrap();
    mount.scratch.put("incoming", gbk(EDITED));
    mount.outside("mv incoming a.cpp");
    assert_eq!(mount.view("a.cpp"), EDITED);
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    assert_eq!((text.as_str(), reader.metadata().unwrap().len()), (TEXT, TEXT.len() as u64));
}

#[test]
fn a_copy_in_the_kernel_gets_the_whole_of_a_file_that_grew_outside() {
    let mount = Mounted::new(Scratch::new());
    mount.view("a.cpp");
    mount.scratch.put("a.cpp", gbk(&TEXT.repeat(3)));
    let (from, to) = (File::open(mount.path("a.cpp")).unwrap(), tempfile::tempfile().unwrap());
    assert_eq!(rustix::fs::sendfile(&to, &from, None, 1 << 20), Ok(TEXT.len() * 3));
}

#[test]
fn an_open_file_outlives_its_name() {
    let mount = Mounted::new(Scratch::new());
    let file = File::options().read(true).write(true).open(mount.path("src/part0.cpp")).unwrap();
    fs::rename(mount.path("src"), mount.path("lib")).unwrap();
    file.write_all_at(b"##", 0).unwrap();
    file.sync_all().unwrap();
    assert!(mount.stored("lib/part0.cpp").starts_with(&gbk("## 第0部分\n")));
    fs::remove_file(mount.path("lib/part0.cpp")).unwrap();
    file.write_all_at("✅".as_bytes(), 0).unwrap();
    let mut start = [0; 6];
    file.read_exact_at(&mut start, 0).unwrap();
    assert_eq!((&start[..], file.metadata().unwrap().nlink()), ("✅第".as_bytes(), 0));
    drop(file);
    assert!(!mount.scratch.source.join("lib/part0.cpp").exists());
}

#[test]
fn metadata_survives_a_save() {
    let mount = Mounted::new(Scratch::new());
    mount.inside("chown 1234:5678 a.cpp; chmod 750 a.cpp; setfattr -n user.note -v kept a.cpp");
    mount.save("a.cpp", EDITED).unwrap();
    let describe = "stat -c '%u %g %a' a.cpp; getfattr -d a.cpp | grep user";
    for described in [mount.inside(describe), mount.outside(describe)] {
        assert_eq!(described, "1234 5678 750\nuser.note=\"kept\"\n");
    }
    mount.inside("touch -d @1000000000 src/part0.cpp; cp -p src/part0.cpp a.cpp");
    assert_eq!(mount.outside("stat -c %Y a.cpp"), "1000000000\n");
}

#[test]
fn a_file_keeps_its_inode_number_across_a_rename() {
    let mount = Mounted::new(Scratch::new());
    mount.save("draft.tmp", EDITED).unwrap();
    for (from, to) in [("draft.tmp", "a.cpp"), ("a.cpp", "src/moved.cpp")] {
        let number = fs::metadata(mount.path(from)).unwrap().ino();
        mount.rename(from, to).unwrap();
        assert_eq!(
            (fs::metadata(mount.path(to)).unwrap().ino(), mount.stored(to)),
            (number, gbk(EDITED))
        );
    }
}

#[test]
fn links_lead_into_the_mount() {
    let mount = Mounted::new(Scratch::new());
    symlink(mount.scratch.source.join("a.cpp"), mount.scratch.source.join("absolute")).unwrap();
    assert_eq!(fs::read_link(mount.path("absolute")).unwrap(), mount.path("a.cpp"));
    mount.inside("ln -s $PWD/a.cpp made; ln a.cpp twin.cpp; git init -q; git add made absolute");
    mount.save("absolute", EDITED).unwrap();
    assert_eq!((mount.view("made"), mount.view("twin.cpp")), (EDITED.into(), EDITED.into()));
    assert_eq!(mount.stored("twin.cpp"), gbk(EDITED));
    assert_eq!(
        mount.outside("git diff --name-only; readlink made"),
        format!("{}/a.cpp\n", mount.scratch.source.display())
    );
}

#[test]
fn names_need_not_be_utf8() {
    let mount = Mounted::new(Scratch::new());
    let name = OsStr::from_bytes(b"\xCE\xC2\xB6\xC8.cpp");
    fs::write(mount.mountpoint.join(name), EDITED).unwrap();
    assert_eq!(fs::read(mount.scratch.source.join(name)).unwrap(), gbk(EDITED));
    assert!(
        fs::read_dir(&mount.mountpoint).unwrap().any(|entry| entry.unwrap().file_name() == name)
    );
}

#[test]
fn a_mapping_reads_and_writes_the_view() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("long.cpp", gbk(&TEXT.repeat(500)));
    let script = "import mmap\nf = open('long.cpp', 'r+b'); m = mmap.mmap(f.fileno(), 0); f.close()\n\
                  at = m.rfind('楼板'.encode()); m[at:at + 6] = '地面'.encode(); m.close()";
    mount.scratch.put("../map.py", script);
    mount.inside("python3 ../map.py");
    let expected = gbk(&(TEXT.repeat(499) + &TEXT.replace("楼板", "地面")));
    eventually("the mapped write is saved", || mount.stored("long.cpp") == expected);
}

#[test]
fn a_database_is_one_file_for_raw_programs_and_others() {
    let mount = Mounted::new(Scratch::new());
    let child = "import sqlite3; db = sqlite3.connect('a.db'); db.execute('insert into t values (2)'); db.commit()";
    let parent = "import sqlite3, subprocess\ndb = sqlite3.connect('a.db')\n\
                  db.executescript('pragma journal_mode=wal; create table t(x); insert into t values (1);')\n\
                  subprocess.run('utf8fs raw -- python3 ../child.py', shell=True, check=True)\n\
                  print(db.execute('select sum(x) from t').fetchone()[0])";
    mount.scratch.put("../child.py", child);
    mount.scratch.put("../parent.py", parent);
    assert_eq!(mount.inside("python3 ../parent.py"), "3\n");
}

#[test]
fn files_stored_as_written_go_straight_to_the_disk() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("old.log", "earlier\n");
    for name in ["new.log", "old.log", "notes.md", "node_modules/a.js"] {
        fs::create_dir_all(mount.path(name).parent().unwrap()).unwrap();
        let file = File::create(mount.path(name)).unwrap();
        file.write_all_at(b"\xFF done\r\n", 0).unwrap();
        assert_eq!(mount.stored(name), b"\xFF done\r\n", "{name}");
    }
}

#[test]
fn a_script_runs_from_its_view() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("hello.sh", gbk("#!/bin/sh\necho 计算楼层净高\n"));
    fs::set_permissions(mount.path("hello.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(mount.inside("./hello.sh"), "计算楼层净高\n");
}

#[test]
fn a_change_of_rules_takes_effect() {
    let mount = Mounted::new(Scratch::new());
    assert_eq!(mount.view("a.cpp"), TEXT);
    mount.save(".utf8fs.toml", "[[files]]\nglob = 'a.*'\nraw = true\n").unwrap();
    eventually("the rule applies", || mount.read("a.cpp") == Ok(gbk(TEXT)));
    mount.outside("rm .utf8fs.toml");
    eventually("the rule has gone", || mount.read("a.cpp") == Ok(TEXT.into()));
}

#[test]
fn legacy_text_past_the_limit_is_shown_as_stored_and_closed_to_edits() {
    let mount = Mounted::new(Scratch::new());
    let block = gbk(&TEXT.repeat(12_000));
    let file = File::create(mount.scratch.source.join("huge.cpp")).unwrap();
    for index in 0..=(256 << 20) / block.len() {
        file.write_all_at(&block, (index * block.len()) as u64).unwrap();
    }
    let len = file.metadata().unwrap().len();
    assert_eq!(mount.size("huge.cpp"), Ok(len));
    for outcome in [mount.append("huge.cpp", "中\n"), mount.save("huge.cpp", "中\n")] {
        assert_eq!(outcome, Err(std::io::Error::from_raw_os_error(libc::EFBIG).into()));
    }
    assert_eq!(mount.outside("stat -c %s huge.cpp"), format!("{len}\n"));
}

#[test]
fn a_hole_can_be_punched_in_a_binary_but_not_in_text() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("blob.bin", [1, 0].repeat(4096));
    mount.inside(
        "cat blob.bin >/dev/null; fallocate -p -l 4096 blob.bin; ! fallocate -p -l 9 a.cpp",
    );
    assert!(mount.read("blob.bin") == Ok([vec![0; 4096], [1, 0].repeat(2048)].concat()));
    assert_eq!(mount.stored("a.cpp"), gbk(TEXT));
}

#[test]
fn a_large_binary_can_be_read_and_written_at_once() {
    let mount = Mounted::new(Scratch::new());
    mount.scratch.put("big.bin", vec![0; 17 << 20]);
    let mut byte = [9];
    let reader = File::open(mount.path("big.bin")).unwrap();
    let writer = File::options().read(true).write(true).open(mount.path("big.bin")).unwrap();
    reader.read_exact_at(&mut byte, 5000).unwrap();
    writer.write_all_at(&[7], 5000).unwrap();
    reader.read_exact_at(&mut byte, 5000).unwrap();
    assert_eq!(byte, [7]);
    mount.inside("cmp big.bin ../source/big.bin; utf8fs raw -- cmp big.bin ../source/big.bin");
    drop((reader, writer));
    mount.save("big.bin", "text\r\n").unwrap();
    assert_eq!(mount.view("big.bin"), "text\n");
}

#[test]
fn a_refusal_gives_a_removed_file_its_owner_mode_and_attributes_back() {
    let mount = Mounted::new(Scratch::new());
    mount.outside("chown 12:34 a.cpp; chmod 640 a.cpp; setfattr -n user.note -v kept a.cpp");
    mount.remove("a.cpp").unwrap();
    assert_eq!(mount.save("a.cpp", "// ✅\n"), Err(Failure::Refused));
    assert_eq!(mount.stored("a.cpp"), gbk(TEXT));
    let found =
        mount.outside("stat -c '%u:%g %a' a.cpp; getfattr --only-values -n user.note a.cpp");
    assert_eq!(found, "12:34 640\nkept");
}

#[test]
fn a_name_can_pass_between_a_file_and_a_directory_outside() {
    let mount = Mounted::new(Scratch::new());
    mount.inside("cat a.cpp src/part0.cpp");
    mount.outside("rm -r src a.cpp; echo file > src; mkdir a.cpp; echo inner > a.cpp/inner");
    for (name, text) in [("src", "file\n"), ("a.cpp/inner", "inner\n")] {
        // With no `stat`, which would set the kernel right by itself.
        let read = || {
            let mut bytes = [0; 16];
            let len = File::open(mount.path(name))?.read(&mut bytes)?;
            std::io::Result::Ok(bytes[..len].to_vec())
        };
        eventually(name, || read().is_ok_and(|bytes| bytes == text.as_bytes()));
    }
}
