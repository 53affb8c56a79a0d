//! The file system without a kernel: nodes, open files, staged saves and vanished names.
//!
//! An adapter finds a [`Node`] by its path, asks which [`Side`] of it a caller is to see, and
//! opens a [`Handle`] on that side. Everything written to a text file's view goes into a draft,
//! which all its writers share, and is committed whole at each flush.
//!
//! Lock order: `names`, then the state of one node (of two in a rename, which holds `names`
//! exclusively), then `nodes`, then a node's place. The other locks are never held across another.
//! A rename that is a save may take a census, and every request waits for it meanwhile.

mod append;
mod byte_lru;
mod caller;
mod commit;
mod convert;
mod copies;
mod direct;
mod documents;
mod draft;
mod drafting;
mod error;
mod facts;
mod flush;
mod node;
mod nodes;
mod open;
mod read;
mod reformat;
mod refuse;
mod remove;
mod rename;
mod stat;
mod stored;
mod vanished;
mod write;

use std::sync::atomic::AtomicBool;

pub use caller::{Caller, Side};
pub use error::{Error, Result};
pub use flush::End;
pub use node::{Anchor, Kind, Node};
pub use open::{Handle, Mode};
use parking_lot::{Mutex, RwLock};
pub use read::Chunk;
pub use stat::Attributes;
pub use write::Position;

use crate::project::Project;

pub const DEFAULT_CACHE_BYTES: usize = 256 << 20;

pub struct Overlay {
    project: Project,
    /// Held shared while a path is in use, and exclusively while one is taken from a file.
    names: RwLock<()>,
    nodes: Mutex<nodes::Nodes>,
    documents: Mutex<documents::Documents>,
    vanished: Mutex<vanished::Vanished>,
    reads: Mutex<copies::Reads>,
    is_finished: AtomicBool,
}

impl Overlay {
    /// First cleans up after any save that a crash cut short.
    pub fn new(project: Project, cache_bytes: usize) -> Self {
        project.recover();
        Self {
            project,
            names: RwLock::default(),
            nodes: Mutex::default(),
            documents: Mutex::new(documents::Documents::new(cache_bytes)),
            vanished: Mutex::default(),
            reads: Mutex::default(),
            is_finished: AtomicBool::default(),
        }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }
}
