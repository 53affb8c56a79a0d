//! A name in the source, and what is known of and being done to the file that has it.

use std::fs::{File, FileType};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::direct::Direct;
use super::draft::Draft;
use super::facts::{Facts, Shape};
use super::{Error, Result};
use crate::disk::{FileId, Stat};
use crate::project::{SaveError, looks_temporary};
use crate::text::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Link,
    Other,
}

impl From<FileType> for Kind {
    fn from(file_type: FileType) -> Self {
        match file_type {
            _ if file_type.is_symlink() => Self::Link,
            _ if file_type.is_dir() => Self::Directory,
            _ if file_type.is_file() => Self::File,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Named,
    /// Removed or renamed over, through the overlay. Open handles go on as if nothing happened.
    Unlinked,
    /// Removed or replaced behind the overlay's back. What is written now would be lost unseen.
    Superseded,
}

/// A node follows its file through renames in the overlay, and through atomic saves.
pub struct Node {
    pub(super) id: u64,
    pub(super) kind: Kind,
    pub(super) place: Mutex<(Arc<Path>, Link)>,
    pub(super) state: Mutex<State>,
    /// Signalled when a writer is released.
    pub(super) released: Condvar,
    pub(super) anchors: AtomicUsize,
}

/// While one lives, saves keep the node's stored file and do not replace it. A lock on that file,
/// or a wait for one, would otherwise be left behind.
pub struct Anchor(Arc<Node>);

impl Anchor {
    /// A save that is under way may still replace the file, until a handle next gives access to it.
    pub fn new(node: &Arc<Node>) -> Self {
        node.anchors.fetch_add(1, Ordering::SeqCst);
        Self(Arc::clone(node))
    }
}

impl Drop for Anchor {
    fn drop(&mut self) {
        self.0.anchors.fetch_sub(1, Ordering::SeqCst);
    }
}

impl Node {
    /// Never used for another node.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Relative to the source. The last that the node had, if it has lost its name.
    pub fn path(&self) -> Arc<Path> {
        Arc::clone(&self.place.lock().0)
    }

    /// Whether the node lost its name through the overlay, so that only descriptors lead to it.
    pub fn is_unlinked(&self) -> bool {
        self.link() == Link::Unlinked
    }

    pub(super) fn is_anchored(&self) -> bool {
        self.anchors.load(Ordering::SeqCst) > 0
    }

    pub(super) fn link(&self) -> Link {
        self.place.lock().1
    }

    /// Whether its open file, which has `stat`, was removed or replaced behind the overlay's back.
    /// Nobody would ever see what is written to it.
    pub(super) fn is_orphaned(&self, stat: &Stat) -> bool {
        stat.links == 0 && !self.is_unlinked()
    }

    pub(super) fn named_path(&self) -> Result<Arc<Path>> {
        let place = self.place.lock();
        if place.1 == Link::Named { Ok(Arc::clone(&place.0)) } else { Err(Error::Stale) }
    }
}

#[derive(Default)]
pub(super) struct State {
    pub facts: Option<Facts>,
    /// Grows when the view changes in any way that its writers did not ask for.
    pub version: u64,
    /// Grows when the stored bytes change other than through the view.
    pub outside_changes: u64,
    /// While there are any, the file is rewritten in place, or their writes would be lost.
    pub raw_writers: usize,
    pub temporary: Option<Temporary>,
    /// It was begun as a log, a patch or data, so what is appended to it is stored as written too,
    /// even if its bytes so far would pass for some other text.
    pub is_stream: bool,
    /// The process whose save was refused, and when, if the file has not been opened since.
    pub refused: Option<(u32, Instant)>,
    /// Present while the view is open.
    pub open: Option<Box<Open>>,
}

/// A file that a program made through the view, and may yet rename to its real name.
#[derive(Default)]
pub(super) struct Temporary {
    /// Its view, not its stored bytes, is the text that was written.
    pub is_converted: bool,
    pub copy_of: Option<Arc<Path>>,
    /// It has taken the place, and the format, of a file that vanished.
    pub is_successor: bool,
    /// Its writer has made it durable, so a conversion must be durable too.
    pub is_synced: bool,
}

impl Temporary {
    /// Whether its name, `path`, has given it a format, as that of a mere temporary file does not.
    pub fn has_own_format(&self, path: &Path) -> bool {
        (self.is_converted || self.is_successor)
            && path.extension().is_some()
            && !looks_temporary(path)
    }
}

pub(super) struct Open {
    /// Writable if there are writers.
    pub file: Arc<File>,
    pub id: FileId,
    pub handles: usize,
    /// Handles that need the view to be the stored bytes for as long as they are open.
    pub pins: usize,
    pub writers: Vec<Writer>,
    /// Kept from the cache's reach while the file is being read.
    pub document: Option<Arc<Document>>,
    /// The text that it last had, if it has been emptied. Its path may no longer tell.
    pub emptied: Option<Arc<Document>>,
    pub writing: Writing,
    /// A request has already waited for the release that the last flush seemed to announce.
    pub was_awaited: bool,
}

pub(super) enum Writing {
    Idle,
    Draft(Box<Draft>),
    Direct(Direct),
}

pub(super) struct Writer {
    pub handle: u64,
    pub process: u32,
    /// The count of outside changes that the writer's offsets take account of.
    pub outside_changes: u64,
    /// It has a part in the present draft.
    pub is_author: bool,
    /// It has written since the last commit.
    pub has_unsaved: bool,
    /// A flush was the last thing that it did.
    pub is_flushed: bool,
    /// Why its save was refused. Nothing more is taken from it.
    pub failure: Option<SaveError>,
}

impl State {
    pub fn shape(&self) -> Shape {
        self.facts.as_ref().map_or(Shape::Opaque, |facts| facts.shape)
    }

    pub fn opened(&mut self) -> Result<&mut Open> {
        self.open.as_deref_mut().ok_or(Error::Stale)
    }

    pub fn draft(&self) -> Option<&Draft> {
        match &self.open.as_ref()?.writing {
            Writing::Draft(draft) => Some(draft),
            _ => None,
        }
    }

    pub fn draft_mut(&mut self) -> Option<&mut Draft> {
        match &mut self.open.as_mut()?.writing {
            Writing::Draft(draft) => Some(draft),
            _ => None,
        }
    }

    pub fn is_direct(&self) -> bool {
        self.open.as_ref().is_some_and(|open| matches!(open.writing, Writing::Direct(_)))
    }

    pub fn writer(&mut self, handle: u64) -> Result<&mut Writer> {
        let writer = self.opened()?.writers.iter_mut().find(|writer| writer.handle == handle);
        writer.ok_or_else(|| Error::Io(std::io::ErrorKind::PermissionDenied.into()))
    }

    /// Takes the draft out, for the caller to put back.
    pub fn detach_draft(&mut self) -> Option<Box<Draft>> {
        self.draft()?;
        match std::mem::replace(&mut self.open.as_mut()?.writing, Writing::Idle) {
            Writing::Draft(draft) => Some(draft),
            _ => None,
        }
    }

    /// Ends the draft, so that readers see the file as it is stored.
    pub fn end_draft(&mut self) -> Option<Box<Draft>> {
        let draft = self.detach_draft()?;
        for writer in &mut self.open.as_mut()?.writers {
            (writer.is_author, writer.has_unsaved) = (false, false);
        }
        if !draft.is_as_stored() {
            self.version += 1;
        }
        Some(draft)
    }
}
