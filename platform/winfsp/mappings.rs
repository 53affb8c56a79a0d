//! Files of which Windows may still hold mapped pages.
//!
//! The driver drops a file's pages when its last handle is closed, unless they are mapped just
//! then, as git's index and every program are. They then outlive the mapping, and serve the next
//! one of that name whatever has happened in the source. The only sign is that no Close comes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::disk::{self, Stamp};
use crate::overlay::{Handle, Node};

/// The key of a path, and the id of the handle that read it.
pub(super) type Mapping = (Box<[u8]>, u64);

/// Readers between Cleanup and Close, each with the stamp that its file had when it was opened.
#[derive(Default)]
pub(super) struct Mappings(Mutex<BTreeMap<Mapping, (Arc<Node>, Stamp)>>);

impl Mappings {
    pub fn add(&self, reader: &Handle, stamp: Stamp) -> Mapping {
        let mapping: Mapping = (disk::path_key(&reader.node().path()).into(), reader.id());
        self.0.lock().insert(mapping.clone(), (Arc::clone(reader.node()), stamp));
        mapping
    }

    pub fn remove(&self, mapping: &Mapping) {
        self.0.lock().remove(mapping);
    }

    /// For a writer in the mount, whose own pages may be newer than the stored file.
    pub fn forget(&self, path: &Path) {
        self.0.lock().extract_if(all_of(path), |_, _| true).for_each(drop);
    }

    /// Whether pages under the name `path` may be of other bytes than it has `now`.
    pub fn are_stale(&self, path: &Path, now: impl FnOnce() -> Option<Stamp>) -> bool {
        let stamps: Vec<Stamp> = (self.0.lock().range(all_of(path)))
            // A name that is deleted or replaced through the driver starts afresh.
            .filter_map(|(_, (node, stamp))| (!node.is_unlinked()).then_some(*stamp))
            .collect();
        !stamps.is_empty()
            && now().is_some_and(|now| stamps.iter().any(|then| !then.has_content_of(&now)))
    }
}

fn all_of(path: &Path) -> std::ops::RangeInclusive<Mapping> {
    let key: Box<[u8]> = disk::path_key(path).into();
    (key.clone(), 0)..=(key, u64::MAX)
}
