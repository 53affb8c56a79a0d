//! Raw programs, and those that read by code page. Each is a real process with such a name.

use std::io::{BufRead, BufReader, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use utf8fs::disk;
use utf8fs::disk::win32::{check, from_wide};
use windows_sys::Wdk::Storage::FileSystem::{
    FILE_CREATE, FILE_DIRECTORY_FILE, FILE_OPEN, FILE_OPEN_REPARSE_POINT, FILE_OVERWRITE_IF,
};
use windows_sys::Win32::Foundation::{STATUS_MEDIA_WRITE_PROTECTED, STATUS_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};

use super::{NotOpened, READ, Simulated, WRITE};
use crate::support::Scratch;
use crate::support::files::Files;
use crate::support::samples::{EDITED, TEXT, gbk};

/// A process that does nothing until it is dropped.
struct Idle(Child);

impl Drop for Idle {
    fn drop(&mut self) {
        self.0.stdin.take().unwrap().write_all(b"exit\r\n").unwrap();
        self.0.wait().unwrap();
    }
}

/// A copy of the command interpreter, which waits for its input whatever its arguments.
fn program(dir: &Path, name: &str) -> PathBuf {
    let path = dir.join(name);
    if !path.exists() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::copy(std::env::var_os("ComSpec").unwrap(), &path).unwrap();
    }
    path
}

impl Simulated {
    /// From now on, requests come from `name`, which is relative to the directory above the source.
    fn become_program(&mut self, name: &str, arguments: &[&str]) -> Idle {
        let mut command = Command::new(program(&self.scratch.top, name));
        command.args(arguments).current_dir(&self.scratch.source);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        // Once it answers, it has set up what another process can read of it.
        child.stdin.as_mut().unwrap().write_all(b"echo ready\r\n").unwrap();
        let lines = BufReader::new(child.stdout.as_mut().unwrap()).split(b'\n');
        assert!(lines.map(Result::unwrap).any(|line| line.trim_ascii_end().ends_with(b"ready")));
        self.process = child.id();
        Idle(child)
    }

    fn sent_to_source(&self, name: &str) -> NotOpened {
        NotOpened::SentTo(disk::nt_path(&self.scratch.source.join(name)).into_string().unwrap())
    }

    fn gets_view(&self, name: &str) -> bool {
        self.read(name).is_ok_and(|bytes| bytes == TEXT.as_bytes())
    }
}

#[test]
fn a_raw_program_is_sent_to_the_source_for_text_and_for_nothing_else() {
    let mut mount = Simulated::new(Scratch::new());
    mount.scratch.put("logo.bin", b"\0\x01\x02\xFF".repeat(100));
    mount.scratch.put(".git/config", "[core]\r\n");
    let _git = mount.become_program("git.exe", &["status"]);
    for (asked, stored, disposition, rights, options) in [
        ("A.CPP", "a.cpp", FILE_OPEN, READ, 0),
        ("a.cpp", "a.cpp", FILE_OPEN, FILE_READ_ATTRIBUTES, FILE_OPEN_REPARSE_POINT),
        ("src/part0.cpp", r"src\part0.cpp", FILE_OVERWRITE_IF, WRITE, 0),
        ("SRC/New.cpp", r"src\New.cpp", FILE_CREATE, WRITE, FILE_OPEN_REPARSE_POINT),
        ("new.cpp", "new.cpp", FILE_CREATE, WRITE, 0),
    ] {
        let answer = mount.create_with(asked, disposition, rights, options).unwrap_err();
        assert_eq!(answer, mount.sent_to_source(stored));
    }
    for name in ["logo.bin", ".git/config"] {
        assert_eq!(mount.read(name).unwrap(), mount.scratch.stored(name));
    }
    mount.finish(mount.create_with("out", FILE_CREATE, READ, FILE_DIRECTORY_FILE).unwrap());
    mount.save(".git/index.lock", TEXT).unwrap();
    assert_eq!(mount.scratch.stored(".git/index.lock"), TEXT.as_bytes());
}

#[test]
fn a_reader_is_sent_to_the_source_while_the_driver_may_have_old_pages_of_a_binary_file() {
    let mount = Simulated::new(Scratch::new());
    let (old, new) = (b"\0\x01\x02\xFF".repeat(100), b"\0\x03\x04\xFF".repeat(200));
    let map = |name: &str| {
        let file = mount.create(name, FILE_OPEN, READ).unwrap();
        mount.clean_up(&file, false);
        file
    };
    for name in ["app.exe", r".git\index"] {
        mount.scratch.put(name, &old);
        let mapped = map(name);
        assert_eq!(mount.read(name).unwrap(), old);
        std::fs::remove_file(mount.scratch.source.join(name)).unwrap();
        assert!(mount.size(name).is_err());
        mount.scratch.put(name, &new);
        assert_eq!(mount.create(name, FILE_OPEN, READ).unwrap_err(), mount.sent_to_source(name));
        assert_eq!(mount.size(name), Ok(new.len() as u64));
        mount.close_only(mapped);
        assert_eq!(mount.read(name).unwrap(), new);

        let mapped = map(name);
        mount.save(name, &old).unwrap();
        assert_eq!(mount.read(name).unwrap(), old);
        mount.close_only(mapped);
    }
    let mapped = map("a.cpp");
    mount.scratch.put("a.cpp", gbk(EDITED));
    assert_eq!(mount.view("a.cpp"), EDITED);
    mount.close_only(mapped);
}

#[test]
fn a_read_only_mount_sends_on_no_open_that_could_change_the_source() {
    let mut mount = Simulated::with(Scratch::new(), |options| options.read_only = true);
    let _git = mount.become_program("git.exe", &[]);
    assert_eq!(mount.create("a.cpp", FILE_OPEN, READ).unwrap_err(), mount.sent_to_source("a.cpp"));
    for (name, disposition, rights) in [("a.cpp", FILE_OPEN, WRITE), ("new.cpp", FILE_CREATE, READ)]
    {
        let refused = mount.create(name, disposition, rights).unwrap_err();
        assert_eq!(refused, NotOpened::Failed(STATUS_MEDIA_WRITE_PROTECTED));
    }
    let set = mount.using("a.cpp", FILE_WRITE_ATTRIBUTES, |file| Ok(mount.set_modified(file, 1)));
    assert_eq!(set, Ok(Err(STATUS_MEDIA_WRITE_PROTECTED)));
}

#[test]
fn listings_at_the_same_moment_give_each_side_its_own_sizes() {
    let mut mount = Simulated::new(Scratch::new());
    let agents = mount.create("", FILE_OPEN, READ).unwrap();
    let _compiler = mount.become_program("CL.EXE", &[]);
    let compilers = mount.create("", FILE_OPEN, READ).unwrap();
    for only in [None, Some("a.cpp")] {
        assert_eq!(mount.list(&agents, only)[0], ("a.cpp".into(), TEXT.len() as u64));
        assert_eq!(mount.list(&compilers, only)[0], ("a.cpp".into(), gbk(TEXT).len() as u64));
    }
    [agents, compilers].into_iter().for_each(|dir| mount.finish(dir));
}

#[test]
fn a_raw_open_that_could_rename_stays_on_the_volume_and_never_meets_the_view() {
    let mut mount = Simulated::new(Scratch::new());
    let agents = mount.create("a.cpp", FILE_OPEN, READ).unwrap();
    let _build = mount.become_program("MSBuild.exe", &[]);
    let refused = mount.create("a.cpp", FILE_OPEN, READ | DELETE).unwrap_err();
    assert_eq!(refused, NotOpened::Failed(STATUS_SHARING_VIOLATION));
    mount.finish(agents);

    let stored = mount.using("a.cpp", READ | DELETE, |file| {
        Ok((file.info.FileSize as usize, mount.read_all(file)?))
    });
    assert_eq!(stored, Ok((gbk(TEXT).len(), gbk(TEXT))));
    let file = mount.create("a.cpp.tmp", FILE_CREATE, WRITE | DELETE).unwrap();
    mount.write_at(&file, 0, EDITED.as_bytes()).unwrap();
    mount.finish(file);
    mount.rename("a.cpp.tmp", "a.cpp").unwrap();
    assert_eq!(mount.scratch.stored("a.cpp"), EDITED.as_bytes());
}

#[test]
fn a_program_that_reads_by_code_page_reads_stored_bytes_and_its_writes_are_translated() {
    let mut mount = Simulated::new(Scratch::new());
    let _shell = mount.become_program("cmd.exe", &[]);
    assert_eq!(mount.create("a.cpp", FILE_OPEN, READ).unwrap_err(), mount.sent_to_source("a.cpp"));
    mount.save("a.cpp", EDITED).unwrap();
    assert_eq!(mount.scratch.stored("a.cpp"), gbk(EDITED));
}

#[test]
fn programs_are_known_by_name_place_command_line_and_patch() {
    let mut mount = Simulated::new(Scratch::new());
    mount.scratch.put(".utf8fs.toml", "raw-programs = [\"mkfont\"]\n");
    mount.scratch.put("of view.patch", format!("+{TEXT}"));
    mount.scratch.put("stored.patch", gbk(&format!("+{TEXT}")));
    for (name, arguments, gets_view) in [
        ("node.exe", &[][..], true),
        ("UV4.exe", &[], false),
        ("mkfont.exe", &[], false),
        (r"source\Debug\app.exe", &[], false),
        ("git.exe", &["grep", "a"], true),
        ("git.exe", &["apply", "of view.patch"], true),
        ("git.exe", &["apply", "stored.patch"], false),
        ("git.exe", &["apply", r"x:\STORED.patch"], false),
    ] {
        let _program = mount.become_program(name, arguments);
        assert_eq!(mount.gets_view("a.cpp"), gets_view, "{name} {arguments:?}");
    }
}

#[test]
fn a_raw_ancestor_decides_unless_it_is_older_than_the_mount() {
    let mut mount = Simulated::new(Scratch::new());
    let helper = program(&mount.scratch.top, "helper.exe");
    let make = mount.become_program("make.exe", &["/c", helper.to_str().unwrap()]);
    let child = child_of(make.0.id());
    mount.process = child;
    assert!(!mount.gets_view("a.cpp"));

    let mut later = Simulated::with(Scratch::new(), |options| options.requester = child);
    later.process = child;
    assert!(later.gets_view("a.cpp"));
}

fn child_of(parent: u32) -> u32 {
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the snapshot is owned, and the entry says its size.
    unsafe {
        let all = OwnedHandle::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
        check(Process32FirstW(all.as_raw_handle(), &mut entry)).unwrap();
        while entry.th32ParentProcessID != parent || from_wide(&entry.szExeFile) != "helper.exe" {
            check(Process32NextW(all.as_raw_handle(), &mut entry)).unwrap();
        }
    }
    entry.th32ProcessID
}
