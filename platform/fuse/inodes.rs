//! The inodes that the kernel knows. Each is one version of one side of a node.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use foldhash::HashMap;
use fuser::{BackingId, FileAttr, INodeNo};
use parking_lot::{Mutex, RwLock};

use crate::disk::FileId;
use crate::overlay::{Attributes, Handle, Node, Side};

pub(super) struct Inode {
    pub number: INodeNo,
    pub node: Arc<Node>,
    pub side: Side,
    pub state: Mutex<InodeState>,
}

#[derive(Default)]
pub(super) struct InodeState {
    lookups: u64,
    /// Of the content that the kernel's size and page cache are right for.
    pub version: u64,
    /// The file in the source, as of the last open.
    pub source: Option<FileId>,
    /// Names no longer lead to it.
    pub is_retired: bool,
    /// The page cache may hold something other than the content.
    pub is_cache_doubtful: bool,
    /// It was made for an opener of the view, and raw readers must not take it first.
    pub is_reserved: bool,
    pub handles: Vec<Arc<Handle>>,
    pub opened_at: Option<Instant>,
    /// As of the last open, if the file is not text.
    pub opaque_size: Option<u64>,
    /// While the kernel reads the source by itself.
    pub backing: Option<Arc<BackingId>>,
    /// The version and time that open readers' cached pages were last brought up to.
    pub shown: Option<(u64, SystemTime)>,
    /// For a descriptor that outlives the name, and that the kernel opened without telling.
    pub last_attributes: Option<FileAttr>,
}

impl InodeState {
    pub fn has_writer(&self) -> bool {
        self.handles.iter().any(|handle| handle.mode().access.writes())
    }

    pub fn has_handle_on(&self, side: Side) -> bool {
        self.handles.iter().any(|handle| handle.mode().side == side)
    }
}

pub(super) fn version(side: Side, attributes: &Attributes) -> u64 {
    match side {
        Side::View => attributes.version,
        Side::Stored => foldhash::quality::FixedState::default().hash_one(attributes.stored.stamp),
    }
}

impl Inode {
    /// Whether the inode can stand for the file that has `attributes`. While the file is being
    /// written it has to, or writers and mappings would stop seeing each other.
    pub fn can_show(&self, state: &InodeState, attributes: &Attributes) -> bool {
        let is_same_file = state.source == Some(attributes.stored.stamp.id);
        let follows_path = self.side == Side::View && !state.has_handle_on(Side::Stored);
        !state.is_retired
            && (state.version == version(self.side, attributes) || state.has_writer())
            && (is_same_file || follows_path || state.handles.is_empty())
    }
}

struct Table {
    by_number: HashMap<INodeNo, Arc<Inode>>,
    /// The inode that a node's name leads to.
    current: HashMap<(u64, Side), Arc<Inode>>,
    /// Those of a node that are open, or about to be forgotten.
    retired: HashMap<u64, Vec<Arc<Inode>>>,
    last_spare: u64,
}

/// Its lock is taken before that of an inode.
pub(super) struct Inodes(RwLock<Table>);

impl Inodes {
    pub fn new(root: Arc<Node>) -> Self {
        let state = Mutex::new(InodeState { lookups: u64::MAX / 2, ..InodeState::default() });
        let root = Arc::new(Inode { number: INodeNo::ROOT, node: root, side: Side::View, state });
        Self(RwLock::new(Table {
            current: [((root.node.id(), Side::View), Arc::clone(&root))].into_iter().collect(),
            by_number: [(root.number, root)].into_iter().collect(),
            retired: HashMap::default(),
            last_spare: 1 << 62,
        }))
    }

    pub fn get(&self, number: INodeNo) -> Option<Arc<Inode>> {
        self.0.read().by_number.get(&number).cloned()
    }

    pub fn current(&self, node: &Node, side: Side) -> Option<Arc<Inode>> {
        self.0.read().current.get(&(node.id(), side)).cloned()
    }

    pub fn all_of(&self, node: &Node) -> Vec<Arc<Inode>> {
        let table = self.0.read();
        let current = [Side::View, Side::Stored].map(|side| table.current.get(&(node.id(), side)));
        let retired = table.retired.get(&node.id()).into_iter().flatten();
        current.into_iter().flatten().chain(retired).cloned().collect()
    }

    /// The inode to answer a lookup with, counted as one that the kernel will have to forget.
    pub fn look_up(&self, node: &Arc<Node>, side: Side, attributes: &Attributes) -> Arc<Inode> {
        let table = &mut *self.0.write();
        if let Some(inode) = table.current.get(&(node.id(), side)) {
            let mut state = inode.state.lock();
            // One that raw readers have borrowed is theirs, once the two sides differ.
            let is_lost = side == Side::View
                && state.has_handle_on(Side::Stored)
                && !attributes.is_same_for_all;
            if inode.can_show(&state, attributes) && !is_lost {
                state.lookups += 1;
                return Arc::clone(inode);
            }
            state.is_retired = true;
            table.retired.entry(node.id()).or_default().push(Arc::clone(inode));
        }
        // An entry's attributes can be cached only if its number is the one that `stat` shows.
        let mut number = INodeNo(attributes.stored.stamp.id.index);
        while side == Side::Stored && number.0 < 1 << 62
            || number.0 == 0
            || table.by_number.contains_key(&number)
        {
            table.last_spare += 1;
            number = INodeNo(table.last_spare);
        }
        let state =
            InodeState { lookups: 1, version: version(side, attributes), ..InodeState::default() };
        let inode =
            Arc::new(Inode { number, node: Arc::clone(node), side, state: Mutex::new(state) });
        table.by_number.insert(number, Arc::clone(&inode));
        table.current.insert((node.id(), side), Arc::clone(&inode));
        inode
    }

    /// Returns the inode if the kernel has now forgotten it altogether.
    pub fn forget(&self, number: INodeNo, lookups: u64) -> Option<Arc<Inode>> {
        let table = &mut *self.0.write();
        let mut state = table.by_number.get(&number)?.state.lock();
        state.lookups = state.lookups.saturating_sub(lookups);
        if state.lookups > 0 {
            return None;
        }
        drop(state);
        let inode = table.by_number.remove(&number)?;
        let (node, key) = (inode.node.id(), (inode.node.id(), inode.side));
        if table.current.get(&key).is_some_and(|current| current.number == number) {
            table.current.remove(&key);
        } else if let Some(retired) = table.retired.get_mut(&node) {
            retired.retain(|other| other.number != number);
            if retired.is_empty() {
                table.retired.remove(&node);
            }
        }
        Some(inode)
    }
}
