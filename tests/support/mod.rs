//! One table of samples and ways of saving, run against the bare overlay and against each adapter.

// Each test binary uses its own part.
#![allow(dead_code)]

pub mod chance;
pub mod files;
pub mod model;
pub mod patterns;
pub mod samples;
pub mod table;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use utf8fs::state::State;

/// A source directory and a state directory, side by side in a temporary one.
pub struct Scratch {
    _dir: TempDir,
    pub top: PathBuf,
    pub source: PathBuf,
}

impl Scratch {
    /// A small GBK project: `a.cpp`, and five more files under `src`.
    pub fn new() -> Self {
        let scratch = Self::empty();
        scratch.put("a.cpp", samples::gbk(samples::TEXT));
        for part in 0..5 {
            let text = format!("// 第{part}部分\n{}", samples::TEXT);
            scratch.put(&format!("src/part{part}.cpp"), samples::gbk(&text));
        }
        scratch
    }

    pub fn empty() -> Self {
        let dir = tempfile::Builder::new().prefix("utf8fs-test-").tempdir().unwrap();
        let top = utf8fs::disk::canonicalize(dir.path()).unwrap();
        let source = top.join("source");
        fs::create_dir(&source).unwrap();
        Self { _dir: dir, top, source }
    }

    /// What `XDG_STATE_HOME` or `LOCALAPPDATA` is to be.
    pub fn state_home(&self) -> PathBuf {
        self.top.join("state")
    }

    pub fn state(&self) -> State {
        State::at(self.state_home().join("utf8fs"))
    }

    /// Writes a file in the source, as an outside editor does.
    pub fn put(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.source.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn stored(&self, name: &str) -> Vec<u8> {
        fs::read(self.source.join(name)).unwrap()
    }
}

/// The sorted names in a directory.
pub fn names(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<String> = entries.map(|name| name.to_string_lossy().into()).collect();
    names.sort();
    names
}

/// Waits for what a system may do a moment later. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !condition() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
