//! The reference model, against a real mount.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::mounted::{Mounted, command};
use crate::support::Scratch;
use crate::support::files::Outcome;
use crate::support::model::{self, MoreFiles};

thread_local! {
    /// A shell under a raw program's name. Whoever opens a file decides for that descriptor.
    static RAW_SHELL: RefCell<Option<Child>> = const { RefCell::new(None) };
}

fn mount_with_raw_shell(scratch: Scratch) -> Mounted {
    let mounted = Mounted::new(scratch);
    mounted.outside("cp /bin/sh ../make");
    let (scratch, top) = (&mounted.scratch, &mounted.scratch.top);
    let mut shell = command(scratch, top.join("make").to_str().unwrap(), top);
    let shell = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    end(RAW_SHELL.replace(Some(shell)));
    mounted
}

fn end(shell: Option<Child>) {
    shell.into_iter().for_each(|mut shell| assert!(shell.wait().unwrap().success()));
}

fn run_in(shell: &mut Child, script: &str) {
    writeln!(shell.stdin.as_mut().unwrap(), "{script}; echo").unwrap();
    let read = BufReader::new(shell.stdout.as_mut().unwrap()).read_line(&mut String::new());
    assert_eq!(read.unwrap(), 1, "{script}");
}

impl MoreFiles for Mounted {
    fn open_to_read(&self, name: &str) -> Outcome<File> {
        Ok(File::open(self.path(name))?)
    }

    fn open_raw(&self, name: &str, writes: bool) -> Outcome<File> {
        RAW_SHELL.with_borrow_mut(|shell| {
            let shell = shell.as_mut().unwrap();
            run_in(shell, &format!("exec 3{}mount/{name}", if writes { "<>" } else { "<" }));
            let process = pidfd_open(Pid::from_child(shell), PidfdFlags::empty()).unwrap();
            let file = pidfd_getfd(process, 3, PidfdGetfdFlags::empty()).unwrap();
            run_in(shell, "exec 3<&-");
            Ok(file.into())
        })
    }

    fn read_all(&self, file: &File) -> Outcome<Vec<u8>> {
        let (mut bytes, mut block) = (Vec::new(), [0; 8192]);
        while let count @ 1.. = file.read_at(&mut block, bytes.len() as u64)? {
            bytes.extend(&block[..count]);
        }
        Ok(bytes)
    }

    fn sync(&self, file: &File) -> Outcome<()> {
        Ok(file.sync_all()?)
    }

    fn link(&self, from: &str, to: &str) -> Outcome<()> {
        Ok(fs::hard_link(self.path(from), self.path(to))?)
    }
}

#[test]
fn random_operations_agree_with_the_model() {
    // In a process of its own: the children of other tests would close its descriptors.
    const ALONE: &str = "UTF8FS_TEST_IS_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut alone = Command::new(std::env::current_exe().unwrap());
        alone.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
        let output = alone.env(ALONE, "1").output().unwrap();
        print!("{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        return assert!(output.status.success());
    }
    model::run(5_000, mount_with_raw_shell);
    end(RAW_SHELL.take());
}
