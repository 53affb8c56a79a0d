//! Drives the overlay as an adapter does.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use utf8fs::disk::{Access, IfTaken};
use utf8fs::overlay::{
    Caller, DEFAULT_CACHE_BYTES, Error, Handle, Mode, Node, Overlay, Position, Side,
};
use utf8fs::programs::Role;
use utf8fs::project::{Project, SaveError};

use crate::support::Scratch;
use crate::support::files::{Failure, Files, How, Outcome};

const PROCESS: u32 = 1;

pub struct Bare {
    pub overlay: Overlay,
    scratch: Scratch,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::NotSaved(SaveError::Refused(_)) => Self::Refused,
            Error::NotSaved(SaveError::Conflict) => Self::Conflict,
            Error::Io(error) if error.kind() == std::io::ErrorKind::NotFound => Self::NotFound,
            error => Self::Other(error.to_string()),
        }
    }
}

impl Bare {
    pub fn new(scratch: Scratch) -> Self {
        let project = Project::open(&scratch.source, scratch.state()).unwrap();
        Self { overlay: Overlay::new(project, DEFAULT_CACHE_BYTES), scratch }
    }

    fn parent<'a>(&self, name: &'a str) -> Outcome<(Arc<Node>, &'a OsStr)> {
        let path = Path::new(name);
        Ok((self.overlay.find(path.parent().unwrap())?.0, path.file_name().unwrap()))
    }

    /// Looks the name up again if its node has just been superseded.
    pub fn at<T>(&self, name: &str, work: impl Fn(&Arc<Node>) -> Result<T, Error>) -> Outcome<T> {
        let attempt = || work(&self.overlay.find(name.as_ref())?.0);
        Ok(attempt()
            .or_else(|error| if let Error::Stale = error { attempt() } else { Err(error) })?)
    }
}

pub fn mode(access: Access) -> Mode {
    Mode { side: Side::View, access, process: PROCESS }
}

impl Files for Bare {
    type File = (Handle, How);

    fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    fn open(&self, name: &str, how: How) -> Outcome<Self::File> {
        let mode = mode(if how == How::Update { Access::ReadWrite } else { Access::Write });
        match self.at(name, |node| self.overlay.open(node, mode)) {
            Err(Failure::NotFound) if how != How::Update => {
                let (dir, name) = self.parent(name)?;
                Ok((
                    self.overlay
                        .create(&dir, name, mode, |root, path| root.create_file(path, false))?
                        .0,
                    how,
                ))
            }
            opened => {
                let (handle, _) = opened?;
                if how == How::Replace {
                    self.overlay.truncate(&handle, 0)?;
                }
                Ok((handle, how))
            }
        }
    }

    fn write(&self, (handle, how): &Self::File, offset: u64, bytes: &[u8]) -> Outcome<()> {
        let position = if *how == How::Append { Position::End } else { Position::At(offset) };
        Ok(self.overlay.write(handle, position, bytes, PROCESS)?)
    }

    fn truncate(&self, (handle, _): &Self::File, len: u64) -> Outcome<()> {
        Ok(self.overlay.truncate(handle, len)?)
    }

    fn close_duplicate(&self, (handle, _): &Self::File) -> Outcome<()> {
        Ok(self.overlay.flush(handle)?)
    }

    fn close(&self, file: Self::File) -> Outcome<()> {
        let flushed = self.close_duplicate(&file);
        self.overlay.release(&file.0);
        flushed
    }

    fn rename(&self, from: &str, to: &str) -> Outcome<()> {
        let (from, to) = (self.parent(from)?, self.parent(to)?);
        Ok(self.overlay.rename(
            (&from.0, from.1),
            (&to.0, to.1),
            IfTaken::Replace,
            &Caller { process: PROCESS, role: Role::View },
        )?)
    }

    fn remove(&self, name: &str) -> Outcome<()> {
        let (dir, name) = self.parent(name)?;
        Ok(self.overlay.remove_file(&dir, name, PROCESS)?)
    }

    fn read(&self, name: &str) -> Outcome<Vec<u8>> {
        let (handle, attributes) =
            self.at(name, |node| self.overlay.open(node, mode(Access::Read)))?;
        let bytes =
            self.overlay.read(&handle, 0, attributes.size as usize + 1).map(|chunk| chunk.to_vec());
        self.overlay.release(&handle);
        Ok(bytes?)
    }

    fn size(&self, name: &str) -> Outcome<u64> {
        Ok(self.at(name, |node| self.overlay.stat(node))?.size)
    }
}
