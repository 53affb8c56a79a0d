//! Notices that a new file is a copy of one that its writer has read, and so is to get its bytes.

use std::collections::VecDeque;
use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, Weak};

use lru::LruCache;

use super::draft::Draft;
use super::{Node, Overlay};
use crate::detect;
use crate::disk::{self, Access};
use crate::project::{Content, TEXT_LIMIT};
use crate::text::Document;

const MOST_PROCESSES: NonZero<usize> = NonZero::new(256).unwrap();
const MOST_READS: usize = 2048;
/// How many files that could be the original are compared with a text.
const MOST_COMPARED: usize = 16;

struct Read {
    node: Weak<Node>,
    view_len: u64,
    is_plain: bool,
}

/// The text files that each process has opened for reading, latest first.
pub(super) struct Reads(LruCache<u32, VecDeque<Read>>);

impl Default for Reads {
    fn default() -> Self {
        Self(LruCache::new(MOST_PROCESSES))
    }
}

impl Reads {
    pub fn note(&mut self, process: u32, node: &Arc<Node>, view_len: u64, is_plain: bool) {
        let reads = self.0.get_or_insert_mut(process, VecDeque::new);
        let node = Arc::downgrade(node);
        reads.pop_front_if(|latest| latest.node.ptr_eq(&node));
        reads.truncate(MOST_READS - 1);
        reads.push_front(Read { node, view_len, is_plain });
    }
}

impl Overlay {
    /// The file whose view the draft is, if its own path has no format.
    pub(super) fn original_of(&self, draft: &Draft) -> Option<(Arc<Path>, Arc<Document>)> {
        if draft.base.is_some() {
            return None;
        }
        let fits = |read: &Read| read.view_len == draft.len() && read.view_len > 0;
        self.candidates(draft, fits).find(|(_, document)| document.view().as_bytes() == draft.text)
    }

    /// Whether the draft, of which `text[..checked]` has been compared before, may become a copy.
    /// Over an old file, only one in the same charset counts, such as its backup.
    pub(super) fn is_copying(
        &self,
        draft: &mut Draft,
        checked: usize,
        only_translated: bool,
    ) -> bool {
        let goes_on = |original: &Arc<Document>| {
            original.view().as_bytes().get(checked..draft.text.len())
                == Some(&draft.text[checked..])
        };
        let fits =
            |read: &Read| read.view_len >= draft.len() && !(only_translated && read.is_plain);
        let original = draft.copying.clone().filter(goes_on).or_else(|| {
            let mut documents = self.candidates(draft, fits).map(|(_, document)| document);
            documents.find(|document| {
                draft.base.as_ref().is_none_or(|base| base.charset() == document.charset())
                    && document.view().as_bytes().starts_with(&draft.text)
            })
        });
        draft.copying = original;
        draft.copying.is_some()
    }

    fn read_untranslated(&self, path: &Path) -> Option<Document> {
        let (file, stamp) = self.project.open_regular(path, Access::Read).ok()?;
        let len = (stamp.size <= TEXT_LIMIT).then_some(stamp.size as usize)?;
        let stored = disk::read_range(&file, 0, len).ok()?;
        (!detect::is_binary(&stored)).then(|| Document::as_written(stored))
    }

    fn candidates(
        &self,
        draft: &Draft,
        fits: impl Fn(&Read) -> bool,
    ) -> impl Iterator<Item = (Arc<Path>, Arc<Document>)> {
        let reads = self.reads.lock();
        let of_copiers =
            draft.copiers.iter().rev().filter_map(|process| reads.0.peek(process)).flatten();
        let nodes = of_copiers.filter(|read| fits(read)).filter_map(|read| read.node.upgrade());
        let nodes: Vec<Arc<Node>> = nodes.take(MOST_COMPARED).collect();
        // The draft's node is locked, so these are read without their own locks.
        nodes.into_iter().filter_map(|node| {
            let cached = self.documents.lock().get(&node.id).cloned();
            let document = cached.or_else(|| match self.project.read(&node.path()) {
                Ok(Content::Text(text)) => Some(Arc::new(text.into_document())),
                Ok(Content::Untranslated) => self.read_untranslated(&node.path()).map(Arc::new),
                _ => None,
            });
            Some((node.path(), document?))
        })
    }
}
