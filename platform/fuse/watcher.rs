//! Tells the kernel to drop what it has cached, when the source changes.
//!
//! Events are only a way to cache for longer: `open` always checks the source, and where no
//! events come, nothing is cached for as long as a second.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, RwLock};
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::fs::OFlags;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::adapter::Adapter;
use super::inodes::Inode;
use super::procfs;
use crate::disk;
use crate::overlay::{Kind, Node, Overlay, Side};
use crate::project::is_own_temporary;

/// Bounds what events cannot report, such as a write through a hard link made elsewhere.
pub(super) const WATCHED_TTL: Duration = Duration::from_secs(300);
pub(super) const UNWATCHED_TTL: Duration = Duration::from_millis(700);
/// A reply that was on its way at the time of an event is expired by a second notice.
const SECOND_NOTICE: Duration = Duration::from_millis(250);
/// Events that come within this time of others are handled together.
const BATCH: Duration = Duration::from_millis(2);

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

enum Task {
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
    inotify: Option<OwnedFd>,
    watches: RwLock<Watches>,
    /// Half of the user's, so that editors still get theirs.
    most_watches: usize,
    tasks: Mutex<BTreeMap<Instant, Vec<Task>>>,
    wake: OwnedFd,
}

impl Watcher {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok(),
            watches: RwLock::default(),
            most_watches: procfs::watch_limit().unwrap_or(0) / 2,
            tasks: Mutex::default(),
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
            inotify::remove_watch(inotify, watch).unwrap_or_default();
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

    fn schedule(&self, delay: Duration, task: Task) {
        let (mut tasks, due) = (self.tasks.lock(), Instant::now() + delay);
        if tasks.first_key_value().is_none_or(|(first, _)| due < *first) {
            rustix::io::write(&self.wake, &1u64.to_ne_bytes()).unwrap_or_default();
        }
        tasks.entry(due).or_default().push(task);
    }

    /// Sleeps until there is an event or a task is due.
    fn wait(&self) {
        let next = self.tasks.lock().first_key_value().map(|(due, _)| *due);
        let timeout = next
            .and_then(|due| Timespec::try_from(due.saturating_duration_since(Instant::now())).ok());
        let mut sources: Vec<PollFd<'_>> = [&self.wake]
            .into_iter()
            .chain(&self.inotify)
            .map(|fd| PollFd::new(fd, PollFlags::IN))
            .collect();
        poll(&mut sources, timeout.as_ref()).unwrap_or_default();
        rustix::io::read(&self.wake, &mut [0; 8]).unwrap_or_default();
    }

    fn take_due(&self) -> impl Iterator<Item = Task> {
        let mut tasks = self.tasks.lock();
        let later = tasks.split_off(&Instant::now());
        std::mem::replace(&mut *tasks, later).into_values().flatten()
    }
}

impl Adapter {
    /// Runs for as long as the process. Notices that could deadlock inside a request come from here.
    pub fn watch_source(&self) -> ! {
        loop {
            self.watcher.wait();
            let changed = self.changed_nodes();
            for node in &changed {
                self.expire(node);
                self.watcher.schedule(SECOND_NOTICE, Task::Changed(Arc::clone(node)));
            }
            for task in self.watcher.take_due() {
                match task {
                    Task::Changed(node) => self.expire(&node),
                    Task::Content(inode) => self.expire_content(&inode),
                    Task::Name(node) => self.expire_name(&node),
                }
            }
            std::thread::sleep(BATCH);
        }
    }

    fn changed_nodes(&self) -> Vec<Arc<Node>> {
        let Some(inotify) = &self.watcher.inotify else { return Vec::new() };
        let mut buffer = [MaybeUninit::uninit(); 16 * 1024];
        let mut events = inotify::Reader::new(inotify, &mut buffer);
        let (mut changed, mut seen) = (Vec::new(), HashSet::default());
        let mut add = |node: Arc<Node>| changed.extend(seen.insert(node.id()).then_some(node));
        let (project, mut has_lost_track) = (self.overlay.project(), false);
        let epoch = project.rules_epoch();
        // Bounded, so that a stream of events cannot put off the notices for the first ones.
        for count in 0.. {
            if count > 10_000 && events.is_buffer_empty() {
                break;
            }
            let Ok(event) = events.next() else { break };
            let flags = event.events();
            has_lost_track |= flags.intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT);
            let Some(dir) = self.watcher.watches.read().dirs.get(&event.wd()).cloned() else {
                continue;
            };
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()));
            let Some(path) =
                name.filter(|name| !is_own_temporary(name)).map(|name| dir.path().join(name))
            else {
                if flags.contains(ReadFlags::IGNORED) {
                    self.watcher.unwatch(&dir);
                }
                name.is_none().then(|| add(dir));
                continue;
            };
            project.notice_change(&path);
            let renames =
                ReadFlags::CREATE | ReadFlags::DELETE | ReadFlags::MOVED_FROM | ReadFlags::MOVED_TO;
            if flags.intersects(renames) {
                add(dir);
            }
            if flags.intersects(renames) && flags.contains(ReadFlags::ISDIR) {
                for node in self.overlay.known_subtree(&path) {
                    self.watcher.unwatch(&node);
                    add(node);
                }
            } else if let Some(node) = self.overlay.known(&path) {
                add(node);
            }
        }
        if has_lost_track || project.rules_epoch() != epoch {
            for node in self.overlay.known_subtree("".as_ref()) {
                self.watcher.unwatch(&node);
                add(node);
            }
        }
        changed
    }

    fn expire(&self, node: &Node) {
        for inode in self.inodes.all_of(node) {
            if node.kind() == Kind::Directory {
                self.expire_content(&inode);
                continue;
            }
            self.expire_attributes(&inode);
            // A reader that stays within the size that it knows sends no request by itself.
            let state = inode.state.lock();
            let reader = state.handles.first().cloned().filter(|_| !state.has_writer());
            drop(state);
            if let Some(reader) = reader {
                self.describe(0, &inode, Some(&reader)).map(drop).unwrap_or_default();
            }
        }
    }

    fn expire_content(&self, inode: &Inode) {
        self.notifier.get().and_then(|notifier| notifier.inval_inode(inode.number, 0, 0).ok());
    }

    fn expire_name(&self, node: &Node) {
        let path = node.path();
        let parent = path.parent().and_then(|parent| self.overlay.known(parent));
        let parent = parent.and_then(|parent| self.inodes.current(&parent, Side::View));
        if let (Some(notifier), Some(parent), Some(name)) =
            (self.notifier.get(), parent, path.file_name())
        {
            notifier.inval_entry(parent.number, name).unwrap_or_default();
        }
    }
}
