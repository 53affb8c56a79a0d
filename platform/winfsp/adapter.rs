//! The state of a mount and of each of its handles, and the way from a name to a node.

use std::ffi::OsString;
use std::fs::File;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use windows_sys::Win32::Foundation::{STATUS_MEDIA_WRITE_PROTECTED, STATUS_OBJECT_NAME_INVALID};

use super::callers::Callers;
use super::control::Ending;
use super::listing::Entry;
use super::mappings::{Mapping, Mappings};
use super::status::{Result, Status};
use super::users::{Ticket, Users};
use super::watcher::Changes;
use crate::disk::Stamp;
use crate::overlay::{self, Attributes, Caller, Handle, Node, Overlay, Side};

pub(super) struct Adapter {
    pub overlay: Overlay,
    /// The paths at which the view appears, starting with the mount point.
    pub places: Vec<PathBuf>,
    pub is_read_only: bool,
    /// The SID of the user who mounted it.
    pub owner: String,
    /// Other users may enter.
    pub is_shared: bool,
    pub callers: Callers,
    pub users: Users,
    pub mappings: Mappings,
    pub changes: Changes,
    pub ending: Ending,
}

/// One of a program's handles. The driver says who opened it, and no more after that.
pub(super) struct Opened {
    pub caller: Caller,
    pub side: Side,
    pub is_owners: bool,
    pub node: Arc<Node>,
    /// Absent if only metadata is wanted, and after Cleanup: it would be in the IDE's way.
    pub handle: Option<Handle>,
    pub ticket: Option<Ticket>,
    /// The stored file as a reader found it.
    pub read_as: Option<Stamp>,
    pub mapping: Option<Mapping>,
    /// Keeps other programs from locking a file whose deletion has been promised.
    pub deletion: Option<File>,
    pub listing: Vec<Entry>,
    /// A time of modification that the writer has set, which must outlast its save.
    pub modified: Option<i64>,
    /// The size that the file was extended to, until a write has reached it.
    pub unfilled_len: Option<u64>,
    pub is_cleaned_up: bool,
    /// The file as this writer left it at Cleanup, which its mapped pages still stand for.
    pub left_as: Option<Attributes>,
}

pub(super) type Context = Mutex<Opened>;

impl Opened {
    pub fn writer(&self) -> Option<&Handle> {
        self.handle.as_ref().filter(|handle| handle.mode().access.writes())
    }
}

/// A name from the driver, which starts with a backslash, as a path in the source.
pub(super) fn relative(name: &[u16]) -> PathBuf {
    OsString::from_wide(name.get(1..).unwrap_or_default()).into()
}

impl Adapter {
    /// The overlay gets names as they are stored, or a save would change their case, and `GIT~1`
    /// would not be known for `.git`.
    pub fn locate(&self, path: &Path) -> overlay::Result<Arc<Node>> {
        let spelled = self.overlay.project().root().spelling(path)?;
        let (node, _) = self.overlay.find(&spelled)?;
        if *node.path() != *spelled {
            self.overlay.respell(&spelled);
        }
        Ok(node)
    }

    /// The directory of a file that need not exist, and its name in there.
    pub fn locate_parent(&self, path: &Path) -> Result<(Arc<Node>, OsString)> {
        let (dir, name) =
            path.parent().zip(path.file_name()).ok_or(Status(STATUS_OBJECT_NAME_INVALID))?;
        Ok((self.locate(dir)?, name.into()))
    }

    /// Runs `work` on a node, or on its successor if its file was replaced behind the mount's back.
    pub fn on_current<T>(
        &self,
        node: &mut Arc<Node>,
        work: impl Fn(&Arc<Node>) -> overlay::Result<T>,
    ) -> overlay::Result<T> {
        for _ in 0..3 {
            match work(node) {
                Err(overlay::Error::Stale) if !node.is_unlinked() => {
                    *node = self.overlay.find(&node.path())?.0;
                }
                outcome => return outcome,
            }
        }
        work(node)
    }

    /// The driver only reports that a volume is read-only, and leaves the refusing to it.
    pub fn check_writable(&self) -> Result<()> {
        if self.is_read_only { Err(Status(STATUS_MEDIA_WRITE_PROTECTED)) } else { Ok(()) }
    }
}
