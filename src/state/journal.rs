//! What a save is about to do, noted first so that another process can clean up after a crash.
//!
//! A journal is a line of JSON and then the bytes that it speaks of.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ExactPath, State};
use crate::disk;

const SECTION: &str = "saves";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent<'a> {
    /// To create a temporary file, which must not outlive the save.
    Temporary,
    /// To change a file in place, from `old` to `new`, which both run from `offset` to its end.
    Rewrite { offset: u64, old: &'a [u8], new: &'a [u8] },
}

#[derive(Serialize, Deserialize)]
struct Header {
    root: ExactPath,
    path: ExactPath,
    /// The offset, and the lengths of the old and the new bytes.
    rewrite: Option<(u64, usize, usize)>,
}

/// Holds one intent at a time, and is locked while its process lives.
#[derive(Debug)]
pub struct Journal {
    file: File,
    /// None once the journal is left for recovery.
    path: Option<PathBuf>,
    len: usize,
}

impl Journal {
    pub fn note(&mut self, root: &Path, path: &Path, intent: Intent<'_>) -> io::Result<()> {
        let (rewrite, old, new) = match intent {
            Intent::Temporary => (None, &[][..], &[][..]),
            Intent::Rewrite { offset, old, new } => {
                (Some((offset, old.len(), new.len())), old, new)
            }
        };
        let mut header =
            serde_json::to_vec(&Header { root: root.into(), path: path.into(), rewrite })?;
        header.push(b'\n');
        self.len = header.len() + old.len() + new.len();
        // The header goes last: until it is there, the journal says nothing.
        disk::write_at(&self.file, old, header.len() as u64)?;
        disk::write_at(&self.file, new, (header.len() + old.len()) as u64)?;
        disk::write_at(&self.file, &header, 0)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_data()
    }

    pub fn clear(&mut self) -> io::Result<()> {
        // Overwriting is quicker, but would leave a large copy lying about.
        if self.len > 1 << 20 { self.file.set_len(0) } else { disk::write_at(&self.file, b"\n", 0) }
    }

    /// Gives the journal up with its intent unfinished, for the next recovery to act on.
    pub fn abandon(mut self) {
        self.path = None;
        // A child between `fork` and `exec` would hold the lock past the close.
        _ = self.file.unlock();
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            _ = fs::remove_file(path);
        }
    }
}

impl State {
    pub fn new_journal(&self) -> io::Result<Journal> {
        let (file, path) = self.locked_file(SECTION, "journal")?;
        Ok(Journal { file, path: Some(path), len: 0 })
    }

    /// Hands `settle` the root, the path and the intent of each save whose process died.
    /// A journal stays until that succeeds.
    pub fn recover_saves(&self, settle: impl Fn(&Path, &Path, Intent<'_>) -> io::Result<()>) {
        let recover = |journal: &Path| -> io::Result<()> {
            let mut file = File::options().read(true).write(true).open(journal)?;
            file.try_lock()?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            if let Some((root, path, intent)) = parse(&bytes) {
                settle(&root, &path, intent)?;
            }
            fs::remove_file(journal)
        };
        for journal in self.records(SECTION, "journal") {
            _ = recover(&journal);
        }
    }
}

fn parse(journal: &[u8]) -> Option<(PathBuf, PathBuf, Intent<'_>)> {
    let (header, rest) = journal.split_at(memchr::memchr(b'\n', journal)? + 1);
    let header: Header = serde_json::from_slice(header).ok()?;
    let intent = match header.rewrite {
        None => Intent::Temporary,
        Some((offset, old_len, new_len)) => {
            let (old, rest) = rest.split_at_checked(old_len)?;
            Intent::Rewrite { offset, old, new: rest.get(..new_len)? }
        }
    };
    Some((header.root.into(), header.path.into(), intent))
}
