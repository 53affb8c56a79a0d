//! Renames and deletions.

use std::path::Path;

use windows_sys::Win32::Foundation::{STATUS_CANNOT_DELETE, STATUS_DIRECTORY_NOT_EMPTY};
use windows_sys::Win32::Storage::FileSystem::DELETE;

use super::adapter::{Adapter, Opened};
use super::status::{Result, Status};
use crate::disk::{self, IfTaken, Opening};
use crate::overlay::Kind;

impl Adapter {
    pub fn rename(&self, opened: &Opened, from: &Path, to: &Path, replaces: bool) -> Result<()> {
        self.check_writable()?;
        let root = self.overlay.project().root();
        let from = root.spelling(from)?;
        // A file that is replaced keeps its spelling. A file renamed to itself gets the new one.
        let is_other = |taken: &_| disk::path_key(taken) != disk::path_key(&from);
        let taken = root.spelling(to).ok().filter(|taken| is_other(taken.as_path()));
        let (from, to) =
            (self.locate_parent(&from)?, self.locate_parent(taken.as_deref().unwrap_or(to))?);
        let if_taken = if replaces { IfTaken::Replace } else { IfTaken::Fail };
        Ok(self.overlay.rename((&from.0, &from.1), (&to.0, &to.1), if_taken, &opened.caller)?)
    }

    /// Fails now if the deletion, which Cleanup makes, would.
    pub fn promise_deletion(&self, opened: &mut Opened) -> Result<()> {
        self.check_writable()?;
        if opened.node.path().as_os_str().is_empty() {
            return Err(Status(STATUS_CANNOT_DELETE));
        }
        let (file, has_entries) = self.on_current(&mut opened.node, |node| {
            self.overlay.with_path(node, |root, path| {
                let is_dir = node.kind() == Kind::Directory;
                let has_entries = is_dir && root.verbatim(path).read_dir()?.next().is_some();
                Ok((root.open_with(path, Opening::itself(DELETE))?, has_entries))
            })
        })?;
        if has_entries {
            return Err(Status(STATUS_DIRECTORY_NOT_EMPTY));
        }
        opened.deletion = Some(file);
        Ok(())
    }

    pub fn remove(&self, path: &Path, process: u32) -> Result<()> {
        self.check_writable()?;
        let node = self.locate(path)?;
        let (dir, name) = self.locate_parent(&node.path())?;
        Ok(match node.kind() {
            Kind::Directory => self.overlay.remove_dir(&dir, &name),
            _ => self.overlay.remove_file(&dir, &name, process),
        }?)
    }
}
