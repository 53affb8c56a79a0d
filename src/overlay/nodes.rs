//! The table of named nodes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};

use super::node::Link;
use super::{Kind, Node};
use crate::disk::path_key;

/// How many nodes are kept, for what they know, when nothing else refers to them.
const MOST_IDLE: usize = 100_000;

#[derive(Default)]
pub(super) struct Nodes {
    /// Sorted, so that everything under a directory is one range.
    by_path: BTreeMap<Box<[u8]>, Arc<Node>>,
    last_id: u64,
    in_use_at_last_sweep: usize,
}

impl Nodes {
    pub fn get(&self, path: &Path) -> Option<Arc<Node>> {
        self.by_path.get(&*path_key(path)).cloned()
    }

    /// The node at `path`. One of another kind is superseded.
    pub fn get_or_add(&mut self, path: &Path, kind: Kind) -> Arc<Node> {
        self.get(path).filter(|node| node.kind == kind).unwrap_or_else(|| self.add(path, kind))
    }

    /// A new node, which supersedes any at `path`.
    pub fn add(&mut self, path: &Path, kind: Kind) -> Arc<Node> {
        if self.by_path.len() > 2 * self.in_use_at_last_sweep + MOST_IDLE {
            let is_temporary =
                |node: &Node| node.state.try_lock().is_some_and(|s| s.temporary.is_some());
            let mut spared = 0..MOST_IDLE / 10;
            self.by_path.retain(|_, node| {
                Arc::strong_count(node) > 1 || (is_temporary(node) && spared.next().is_some())
            });
            self.in_use_at_last_sweep = self.by_path.len();
        }
        self.last_id += 1;
        let place = Mutex::new((path.into(), Link::Named));
        let node = Node {
            id: self.last_id,
            kind,
            place,
            state: Mutex::default(),
            released: Condvar::new(),
            anchors: 0.into(),
        };
        let node = Arc::new(node);
        self.attach(Arc::clone(&node));
        node
    }

    fn attach(&mut self, node: Arc<Node>) {
        if let Some(old) = self.by_path.insert(path_key(&node.path()).into(), node) {
            old.place.lock().1 = Link::Superseded;
        }
    }

    /// Takes a node's name from it.
    pub fn detach(&mut self, node: &Node, link: Link) {
        let mut place = node.place.lock();
        // The source itself may come back, as a network share does.
        if place.1 == Link::Named && !place.0.as_os_str().is_empty() {
            self.by_path.remove(&*path_key(&place.0));
            place.1 = link;
        }
    }

    /// The node at `path` and those under it.
    pub fn subtree(&self, path: &Path) -> Vec<Arc<Node>> {
        let mut prefix = path_key(path).into_owned();
        let top = (!prefix.is_empty()).then(|| self.get(path)).flatten();
        prefix.extend((!prefix.is_empty()).then_some(b'/'));
        let from_prefix = self.by_path.range(Box::from(prefix.as_slice())..);
        let under = from_prefix.take_while(|(key, _)| key.starts_with(&prefix));
        top.into_iter().chain(under.map(|(_, node)| Arc::clone(node))).collect()
    }

    /// Moves the subtree at the first path of each pair to the second, all at once.
    pub fn move_subtrees(&mut self, moves: &[(&Path, &Path)]) {
        let mut moved = Vec::new();
        for &(from, to) in moves {
            for node in self.subtree(from) {
                let mut place = node.place.lock();
                self.by_path.remove(&*path_key(&place.0));
                let below = place.0.components().skip(from.components().count());
                place.0 = to.components().chain(below).collect::<std::path::PathBuf>().into();
                drop(place);
                moved.push(node);
            }
        }
        moved.into_iter().for_each(|node| self.attach(node));
    }
}
