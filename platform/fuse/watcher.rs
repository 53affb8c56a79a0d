//! The watches on the source's directories, and the queue of notices for the kernel.
//!
//! Events are only a way to cache for longer: `open` always checks the source, and where no
//! events come, nothing is cached for as long as a second.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::{Mutex, RwLock};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::fs::OFlags;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use super::inodes::Inode;
use super::procfs;
use crate::disk;
use crate::overlay::{Kind, Node, Overlay};

/// Bounds what events cannot report, such as a write through a hard link made elsewhere.
pub(super) const WATCHED_TTL: Duration = Duration::from_secs(300);
pub(super) const UNWATCHED_TTL: Duration = Duration::from_millis(700);

/// File systems that only this machine changes: ext4, XFS, Btrfs, tmpfs, F2FS, ZFS, bcachefs,
/// overlayfs, FAT, exFAT and NTFS.
const LOCAL_FILE_SYSTEMS: [u32; 11] = [
    0xEF53,
    0x5846_5342,
    0x9123_683E,
    0x0102_1994,
    0xF2F5_2010,
    0x2FC1_2FC1,
    0xCA45_1A4E,
    0x794C_7630,
    0x4D44,
    0x2011_BAB0,
    0x7366_746E,
];

pub(super) enum Task {
    Changed(Arc<Node>),
    Content(Arc<Inode>),
    Name(Arc<Node>),
}

#[derive(Default)]
struct Watches {
    /// None for a directory that cannot be watched.
    by_node: HashMap<u64, Option<i32>>,
    dirs: HashMap<i32, Arc<Node>>,
}

pub(super) struct Watcher {
    /// None if the user has no instance left.
    pub inotify: Option<OwnedFd>,
    watches: RwLock<Watches>,
    /// Half of the user's, so that editors still get theirs.
    most_watches: usize,
    tasks: Mutex<BTreeMap<Instant, Vec<Task>>>,
    wake: OwnedFd,
    /// Held from reading events until they have been acted on.
    pub reading: Mutex<()>,
}

impl Watcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(),
            watches: RwLock::default(),
            most_watches: procfs::watch_limit().unwrap_or(0) / 2,
            tasks: Mutex::default(),
            reading: Mutex::default(),
            wake: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?,
        })
    }

    pub fn is_watched(&self, dir: &Node) -> bool {
        matches!(self.watches.read().by_node.get(&dir.id()), Some(Some(_)))
    }

    /// Whether changes in `dir` are reported from now on.
    pub fn watch(&self, overlay: &Overlay, dir: &Arc<Node>) -> bool {
        if let Some(watch) = self.watches.read().by_node.get(&dir.id()) {
            return watch.is_some();
        }
        let flags = OFlags::PATH | OFlags::DIRECTORY;
        let Ok(stored) = overlay.with_path(dir, |root, path| root.open_with(path, flags, 0)) else {
            return false;
        };
        let is_local = rustix::fs::fstatfs(&stored)
            .is_ok_and(|fs| LOCAL_FILE_SYSTEMS.contains(&(fs.f_type as u32)));
        let events = WatchFlags::MODIFY
            | WatchFlags::CLOSE_WRITE
            | WatchFlags::ATTRIB
            | WatchFlags::CREATE
            | WatchFlags::DELETE
            | WatchFlags::MOVE
            | WatchFlags::EXCL_UNLINK;
        let mut watches = self.watches.write();
        let inotify =
            self.inotify.as_ref().filter(|_| is_local && watches.dirs.len() < self.most_watches);
        let watch = inotify
            .and_then(|inotify| inotify::add_watch(inotify, disk::path_of(&stored), events).ok());
        // A directory that was moved outside has one watch, under its old node and its new one.
        if let Some(former) = watch.and_then(|watch| watches.dirs.insert(watch, Arc::clone(dir))) {
            watches.by_node.remove(&former.id());
        }
        watches.by_node.insert(dir.id(), watch);
        watch.is_some()
    }

    pub fn dir_of(&self, watch: i32) -> Option<Arc<Node>> {
        self.watches.read().dirs.get(&watch).cloned()
    }

    pub fn unwatch(&self, dir: &Node) {
        if dir.kind() != Kind::Directory {
            return;
        }
        let mut watches = self.watches.write();
        if let (Some(Some(watch)), Some(inotify)) =
            (watches.by_node.remove(&dir.id()), &self.inotify)
        {
            watches.dirs.remove(&watch);
            // It fails if the directory has gone, and its watch with it.
            _ = inotify::remove_watch(inotify, watch);
        }
    }

    pub fn expire_content(&self, inode: Arc<Inode>) {
        self.schedule(Duration::ZERO, Task::Content(inode));
    }

    pub fn expire_name(&self, node: Arc<Node>) {
        self.schedule(Duration::ZERO, Task::Name(node));
    }

    /// The kernel keeps a listing until it is told otherwise.
    pub fn expire_listing_soon(&self, dir: Arc<Inode>) {
        self.schedule(UNWATCHED_TTL, Task::Content(dir));
    }

    pub fn schedule(&self, delay: Duration, task: Task) {
        let (mut tasks, due) = (self.tasks.lock(), Instant::now() + delay);
        if tasks.first_key_value().is_none_or(|(first, _)| due < *first) {
            _ = rustix::io::write(&self.wake, &1u64.to_ne_bytes());
        }
        tasks.entry(due).or_default().push(task);
    }

    /// Sleeps until there is an event or a task is due.
    pub fn wait(&self) {
        let next = self.tasks.lock().first_key_value().map(|(due, _)| *due);
        let timeout = next
            .and_then(|due| Timespec::try_from(due.saturating_duration_since(Instant::now())).ok());
        let mut sources: Vec<PollFd<'_>> = [&self.wake]
            .into_iter()
            .chain(&self.inotify)
            .map(|fd| PollFd::new(fd, PollFlags::IN))
            .collect();
        _ = poll(&mut sources, timeout.as_ref());
        _ = rustix::io::read(&self.wake, &mut [0; 8]);
    }

    pub fn take_due(&self) -> impl Iterator<Item = Task> {
        let mut tasks = self.tasks.lock();
        let later = tasks.split_off(&Instant::now());
        std::mem::replace(&mut *tasks, later).into_values().flatten()
    }
}
