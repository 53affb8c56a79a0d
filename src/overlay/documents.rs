//! The cache of views, by node.

use std::sync::Arc;

use super::byte_lru::ByteLru;
use crate::text::Document;

/// A view that has been read to its end is in the system's cache, and is kept here only for the
/// save that may follow. Holding all of those too would double the memory that a search takes.
pub(super) struct Documents {
    unread: ByteLru<u64, Arc<Document>>,
    read: ByteLru<u64, Arc<Document>>,
}

impl Documents {
    pub fn new(bytes: usize) -> Self {
        let for_read = bytes / 32;
        Self { unread: ByteLru::new(bytes - for_read), read: ByteLru::new(for_read) }
    }

    pub fn get(&mut self, node: &u64) -> Option<&Arc<Document>> {
        self.unread.get(node).or_else(|| self.read.get(node))
    }

    pub fn put(&mut self, node: u64, document: Arc<Document>) {
        self.read.remove(&node);
        let bytes = document.memory();
        self.unread.put(node, document, bytes);
    }

    pub fn mark_read(&mut self, node: u64) {
        if let Some(document) = self.unread.remove(&node) {
            let bytes = document.memory();
            self.read.put(node, document, bytes);
        }
    }

    pub fn remove(&mut self, node: &u64) {
        self.unread.remove(node);
        self.read.remove(node);
    }
}
