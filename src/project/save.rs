//! The atomic save: after any crash or failure, a file is the old one or the new one.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;

use super::names::TEMPORARY_PREFIX;
use super::{Project, SaveError};
use crate::disk::{self, IfTaken, Stamp};
use crate::state::{Intent, Journal, RefusedSave};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Rename a new file over the old one, if it can be replaced.
    Replace,
    /// Keep the file itself, because something holds a lock or a descriptor on it.
    InPlace,
    /// Keep the file itself, which its writer has only just made. Needs no state directory.
    InPlaceIfNew,
}

#[derive(Clone, Copy, Debug)]
pub struct Save<'a> {
    pub path: &'a Path,
    /// The stored file, open for reading and writing.
    pub file: &'a File,
    /// The stamp that the file must still have.
    pub expected: Option<Stamp>,
    pub bytes: &'a [u8],
    pub method: Method,
    /// Wait until the new bytes are on the medium.
    pub durable: bool,
}

impl Project {
    /// Gives a file new bytes. Returns the file that has taken its place, if one has.
    pub fn save(&self, save: Save<'_>) -> Result<Option<File>, SaveError> {
        let stat = disk::stat(save.file)?;
        let is_shared = save.method != Method::InPlaceIfNew;
        let _lock = is_shared.then(|| self.state.lock_for_save(stat.stamp.id));
        let is_replaceable =
            save.method == Method::Replace && stat.links <= 1 && !disk::is_locked(save.file);
        let replacement = match is_replaceable.then(|| self.replace(save)) {
            Some(Err(SaveError::Io(error))) if disk::forbids_replacing(&error) => None,
            outcome => outcome.transpose()?,
        };
        if replacement.is_none() {
            self.rewrite(save)?;
        }
        self.notice_change(save.path);
        Ok(replacement)
    }

    fn replace(&self, save: Save<'_>) -> Result<File, SaveError> {
        self.with_temporary(save.path, true, |file, temporary| {
            disk::write_at(file, save.bytes, 0)?;
            disk::copy_metadata(save.file, file)?;
            if save.durable || !disk::orders_replacement(file) {
                file.sync_all()?;
            }
            self.check_unchanged(save)?;
            self.root.rename(temporary, save.path, IfTaken::Replace)?;
            #[cfg(unix)]
            if let Ok(replaced) = save.file.try_clone() {
                disk::close_later(replaced);
            }
            if save.durable {
                // The file is saved; not every file system can sync a directory.
                _ = self.root.sync_name(save.path);
            }
            Ok(())
        })
    }

    /// Makes a file appear whole, where there is none.
    pub fn create(&self, path: &Path, bytes: &[u8], private: bool) -> Result<File, SaveError> {
        let file = self.with_temporary(path, private, |file, temporary| {
            disk::write_at(file, bytes, 0)?;
            let Err(error) = self.root.rename(temporary, path, IfTaken::Fail) else {
                return Ok(());
            };
            if self.root.stat(path).is_ok() {
                Err(SaveError::Conflict)
            } else if error.kind() == io::ErrorKind::InvalidInput {
                // Network file systems cannot refuse to replace.
                Ok(self.root.rename(temporary, path, IfTaken::Replace)?)
            } else {
                Err(error.into())
            }
        })?;
        self.notice_change(path);
        Ok(file)
    }

    /// Makes a file beside `path` for `finish` to fill and rename, and removes it if that fails.
    fn with_temporary(
        &self,
        path: &Path,
        private: bool,
        finish: impl FnOnce(&File, &Path) -> Result<(), SaveError>,
    ) -> Result<File, SaveError> {
        let random = RandomState::new().hash_one(std::process::id());
        let temporary = path.with_file_name(format!("{TEMPORARY_PREFIX}{random:016x}"));
        // Without a journal a crash can leave a stray file, but cannot cost one.
        let journal = self.note(&temporary, Intent::Temporary).ok();
        let outcome =
            self.root.create_file(&temporary, private).map_err(SaveError::from).and_then(|file| {
                finish(&file, &temporary)?;
                Ok(file)
            });
        let is_stray = outcome.is_err()
            && self.root.remove_file(&temporary).is_err()
            && !self.root.stat(&temporary).is_err_and(|error| disk::is_gone(&error));
        self.close_journal(journal, !is_stray);
        outcome
    }

    pub(super) fn check_unchanged(&self, save: Save<'_>) -> Result<(), SaveError> {
        let Some(expected) = save.expected else { return Ok(()) };
        match self.root.stat(save.path) {
            Ok(now) if now.stamp.has_content_of(&expected) => Ok(()),
            Err(error) if !disk::is_gone(&error) => Err(error.into()),
            _ => Err(SaveError::Conflict),
        }
    }

    pub(super) fn note(&self, path: &Path, intent: Intent<'_>) -> io::Result<Journal> {
        let idle = self.idle_journals.lock().pop();
        let mut journal = idle.map_or_else(|| self.state.new_journal(), Ok)?;
        journal.note(self.root.path(), path, intent)?;
        Ok(journal)
    }

    pub(super) fn close_journal(&self, journal: Option<Journal>, is_settled: bool) {
        let Some(mut journal) = journal else { return };
        if !is_settled {
            journal.abandon();
        } else if journal.clear().is_ok() {
            self.idle_journals.lock().push(journal);
        }
    }

    /// Keeps the text of a failed save, for `status` to report. None if that failed too.
    pub fn keep_refused(&self, path: &Path, cause: &SaveError, text: &[u8]) -> Option<RefusedSave> {
        let refusal = if let SaveError::Refused(refusal) = cause { Some(refusal) } else { None };
        let refused = RefusedSave {
            path: self.absolute(path),
            line: refusal.map(|refusal| refusal.line),
            character: refusal.map(|refusal| refusal.character()),
            encoding: refusal.map(|refusal| refusal.encoding.to_string()),
            problem: cause.problem(),
            advice: cause.advice().into(),
            ..RefusedSave::default()
        };
        self.state.keep_refused(refused, text).ok()
    }
}
