//! Links and junctions. One that leads into the source leads into the mount, and the reverse.

use std::io;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{
    STATUS_BUFFER_TOO_SMALL, STATUS_IO_REPARSE_DATA_INVALID, STATUS_NOT_A_REPARSE_POINT,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_WRITE_ATTRIBUTES, FILE_WRITE_DATA, MAXIMUM_REPARSE_DATA_BUFFER_SIZE,
};
use windows_sys::Win32::System::Ioctl::{
    FSCTL_DELETE_REPARSE_POINT, FSCTL_GET_REPARSE_POINT, FSCTL_SET_REPARSE_POINT,
};

use super::adapter::{Adapter, Opened};
use super::control::send;
use super::mountpoint::path_within;
use super::reparse::{Form, Link};
use super::status::{Result, Status};
use crate::disk::{self, Opening};

impl Adapter {
    pub fn stored_link(&self, path: &Path) -> Result<Vec<u8>> {
        let file = self.overlay.project().root().open_with(path, Opening::itself(0))?;
        if !file.metadata()?.is_symlink() {
            return Err(Status(STATUS_NOT_A_REPARSE_POINT));
        }
        Ok(send(&file, FSCTL_GET_REPARSE_POINT, &[], MAXIMUM_REPARSE_DATA_BUFFER_SIZE)?)
    }

    /// The link as a program reads it.
    pub fn shown_link(&self, path: &Path) -> Result<Vec<u8>> {
        let source = self.overlay.project().root().path();
        retarget(&self.stored_link(path)?, &[source], &self.places[0])
    }

    /// The link for WinFsp to follow. Junctions become symbolic links: those it resolves itself,
    /// and on a network drive too.
    pub fn followed_link(&self, path: &Path, has_more_parts: bool) -> Result<Vec<u8>> {
        let stored = self.stored_link(path)?;
        let Some(link) = Link::parse(&stored) else { return Ok(stored) };
        let (form, mut target) = match inside(&link, &[self.overlay.project().root().path()]) {
            Some(path) => (Form::Relative, Path::new(r"\").join(path).into_os_string()),
            None if link.form == Form::Junction => (Form::Absolute, link.target),
            None => (link.form, link.target),
        };
        // WinFsp adds the rest of the path, with a backslash of its own.
        if let Some(text) = target.to_str().filter(|_| has_more_parts) {
            target = if text == r"\" { r"\." } else { text.trim_end_matches('\\') }.into();
        }
        encode(&Link { form, target })
    }

    /// What is stored names the source, so that it still works without the mount.
    pub fn set_link(&self, opened: &mut Opened, link: &[u8]) -> Result<()> {
        let link = retarget(link, &self.places, self.overlay.project().root().path())?;
        self.change_kind(opened, FSCTL_SET_REPARSE_POINT, &link)
    }

    pub fn unset_link(&self, opened: &mut Opened, request: &[u8]) -> Result<()> {
        self.change_kind(opened, FSCTL_DELETE_REPARSE_POINT, request)
    }

    fn change_kind(&self, opened: &mut Opened, code: u32, request: &[u8]) -> Result<()> {
        self.check_writable()?;
        // A link has no content to keep open.
        opened.handle.take().iter().for_each(|handle| self.overlay.release(handle));
        self.overlay.with_path(&opened.node, |root, path| -> io::Result<_> {
            let opening = Opening::itself(FILE_WRITE_DATA | FILE_WRITE_ATTRIBUTES);
            send(&root.open_with(path, opening)?, code, request, 0)
        })?;
        opened.node = self.overlay.find(&opened.node.path())?.0;
        Ok(())
    }
}

/// The target of an absolute link, relative to the one of `dirs` that it is in.
fn inside(link: &Link, dirs: &[impl AsRef<Path>]) -> Option<PathBuf> {
    let target = disk::path_of_nt(&link.target).filter(|_| link.form != Form::Relative)?;
    dirs.iter().find_map(|dir| path_within(&target, dir.as_ref()))
}

fn retarget(buffer: &[u8], from: &[impl AsRef<Path>], to: &Path) -> Result<Vec<u8>> {
    match Link::parse(buffer).and_then(|link| Some((link.form, inside(&link, from)?))) {
        Some((form, path)) => encode(&Link { form, target: disk::nt_path(&to.join(path)) }),
        None => Ok(buffer.into()),
    }
}

pub(super) fn encode(link: &Link) -> Result<Vec<u8>> {
    link.to_bytes().ok_or(Status(STATUS_IO_REPARSE_DATA_INVALID))
}

/// Returns the length of `answer`.
pub(super) fn put(answer: &[u8], buffer: &mut [u8]) -> Result<u64> {
    buffer.get_mut(..answer.len()).ok_or(Status(STATUS_BUFFER_TOO_SMALL))?.copy_from_slice(answer);
    Ok(answer.len() as u64)
}
