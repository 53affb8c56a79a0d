//! Tells the kernel to drop what it has cached, when the source changes.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use rustix::fs::inotify::{self, ReadFlags};

use super::adapter::Adapter;
use super::inodes::Inode;
use super::watcher::Task;
use crate::overlay::{Kind, Node, Side};
use crate::project::is_own_temporary;

/// A reply that was on its way at the time of an event is expired by a second notice.
const SECOND_NOTICE: Duration = Duration::from_millis(250);
/// Events that come within this time of others are handled together.
const BATCH: Duration = Duration::from_millis(4);

impl Adapter {
    /// Runs for as long as the process. Notices that could deadlock inside a request come from here.
    pub fn watch_source(&self) -> ! {
        loop {
            self.watcher.wait();
            self.catch_up();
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

    /// Acts on the events that have come so far. It is safe in a request about a regular file.
    pub fn catch_up(&self) {
        let _reading = self.watcher.reading.lock();
        for node in self.changed_nodes() {
            self.expire(&node);
            // The kernel fails an `open` of the wrong kind of file without asking.
            let now = self.overlay.project().root().stat(&node.path());
            if now.is_ok_and(|now| Kind::from(now.metadata.file_type()) != node.kind()) {
                self.watcher.expire_name(Arc::clone(&node));
            }
            self.watcher.schedule(SECOND_NOTICE, Task::Changed(node));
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
            let Some(dir) = self.watcher.dir_of(event.wd()) else {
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
                _ = self.describe(0, &inode, Some(&reader));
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
            _ = notifier.inval_entry(parent.number, name);
        }
    }
}
