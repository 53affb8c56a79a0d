//! Changes a file without replacing it, from a kept copy, and recovers from a crash meanwhile.

use std::fs::File;
use std::io;
use std::path::Path;

use super::{Method, Project, Save, SaveError};
use crate::disk::{self, Access, FileId, Root, Stat};
use crate::state::Intent;

impl Project {
    pub(super) fn rewrite(&self, save: Save<'_>) -> Result<(), SaveError> {
        let old = disk::read_whole(save.file)?;
        let intent = Intent::Rewrite { offset: 0, old: &old, new: save.bytes };
        let noted = self.note(save.path, intent);
        let journal = match save.method {
            Method::InPlaceIfNew => noted.ok(),
            _ if old.is_empty() => noted.ok(),
            _ => Some(noted.and_then(|journal| journal.sync().map(|()| journal))?),
        };
        // Only now, since keeping the copy takes long enough for a change to come between.
        if let Err(error) = self.check_unchanged(save) {
            self.close_journal(journal, true);
            return Err(error);
        }
        // The kept copy may only go once the new bytes are safe.
        let durable = save.durable || (save.method != Method::InPlaceIfNew && !old.is_empty());
        let outcome = overwrite(save.file, 0, save.bytes, durable);
        let is_whole = outcome.is_ok() || overwrite(save.file, 0, &old, false).is_ok();
        self.close_journal(journal, is_whole);
        Ok(outcome?)
    }

    /// Adds `bytes` to a file, all or none, at a cost that its size has no part in. Describes the
    /// file as that left it.
    pub fn append(&self, path: &Path, file: &File, id: FileId, bytes: &[u8]) -> io::Result<Stat> {
        let _lock = self.state.lock_for_save(id);
        let size = file.metadata()?.len();
        let journal = self.note(path, Intent::Rewrite { offset: size, old: &[], new: bytes }).ok();
        let outcome = disk::append(file, bytes);
        // `undo` declines if another program has written meanwhile. That settles it too: cutting
        // the file would lose that program's bytes, and an append has overwritten none to keep.
        let is_settled = outcome.is_ok() || undo(file, size, &[], bytes).is_ok();
        self.close_journal(journal, is_settled);
        self.notice_change(path);
        outcome.and_then(|()| disk::stat(file))
    }

    /// Cleans up after every save that a dead process left half done.
    pub fn recover(&self) {
        self.state.recover_saves(|root, path, intent| {
            let Intent::Rewrite { offset, old, new } = intent else {
                let removed = Root::open(root).and_then(|root| root.remove_file(path));
                return removed.or_else(|e| if disk::is_gone(&e) { Ok(()) } else { Err(e) });
            };
            // A source that is away, as on a removable disk, is recovered when it is back.
            let is_undone = match Root::open(root)?.open_file(path, Access::ReadWrite) {
                Ok(file) => undo(&file, offset, old, new)?,
                // It may live on, half written, under another name.
                Err(error) if disk::is_gone(&error) => false,
                Err(error) => return Err(error),
            };
            if is_undone || old.is_empty() {
                return Ok(());
            }
            let problem = "a save was cut short, and the file has been changed or moved since";
            self.state.keep_original(root.join(path), problem, old)
        });
    }
}

fn overwrite(file: &File, offset: u64, bytes: &[u8], durable: bool) -> io::Result<()> {
    disk::write_at(file, bytes, offset)?;
    file.set_len(offset + bytes.len() as u64)?;
    if durable { file.sync_all() } else { Ok(()) }
}

/// Puts `old` back if the file is part way from it to `new`. Returns false, and does nothing, if
/// the file holds something that the save cannot have left.
fn undo(file: &File, offset: u64, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let longest = old.len().max(new.len());
    let now = disk::read_range(file, offset, longest + 1)?;
    if now == old || now == new {
        return Ok(true);
    }
    let is_old_or_new =
        |(at, byte): (usize, &u8)| old.get(at) == Some(byte) || new.get(at) == Some(byte);
    let is_torn =
        now.len() >= old.len().min(new.len()) && now.iter().enumerate().all(is_old_or_new);
    if is_torn {
        overwrite(file, offset, old, true)?;
    }
    Ok(is_torn)
}
