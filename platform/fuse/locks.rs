//! File locks, taken on the stored file so that both sides and the source's users share them.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use foldhash::HashMap;
use fuser::{Errno, LockOwner, LockType, ReplyEmpty, RequestId};
use parking_lot::Mutex;
use rustix::fs::FlockOperation;

use crate::disk::{self, Access};
use crate::overlay::{Anchor, Handle, Result};

#[derive(Clone, Copy)]
pub(super) struct Range {
    pub start: u64,
    /// Inclusive.
    pub end: u64,
    pub kind: LockType,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    /// `flock` locks belong to an open file.
    Handle(u64),
    /// Record locks belong to a process, whichever descriptor took them.
    Process(LockOwner),
}

/// A descriptor of its own for each owner, since the source tells owners apart by that.
struct Holder {
    owner: Owner,
    file: Arc<File>,
    handle: u64,
    process: u32,
    _anchor: Anchor,
}

#[derive(Default)]
pub(super) struct Locks {
    by_node: Mutex<HashMap<u64, Vec<Holder>>>,
    /// Whether each waiting request has been interrupted.
    waiting: Arc<Mutex<HashMap<RequestId, bool>>>,
}

pub(super) type Attempt = Box<dyn Fn() -> io::Result<()> + Send>;

impl Locks {
    pub fn whole_file(&self, handle: &Handle, kind: LockType) -> Result<Attempt> {
        let file = self.holder(handle, Owner::Handle(handle.id()), 0)?;
        let operation = match kind {
            LockType::Read => FlockOperation::NonBlockingLockShared,
            LockType::Write => FlockOperation::NonBlockingLockExclusive,
            LockType::Unlock => FlockOperation::Unlock,
        };
        Ok(Box::new(move || Ok(rustix::fs::flock(&file, operation)?)))
    }

    pub fn record(
        &self,
        handle: &Handle,
        owner: LockOwner,
        range: Range,
        process: u32,
    ) -> Result<Attempt> {
        let file = self.holder(handle, Owner::Process(owner), process)?;
        Ok(Box::new(move || record_lock(&file, libc::F_OFD_SETLK, range).map(drop)))
    }

    /// A lock that stands in the way of `range`, and its process.
    pub fn conflict(
        &self,
        handle: &Handle,
        owner: LockOwner,
        range: Range,
    ) -> Result<(Range, u32)> {
        let owner = Owner::Process(owner);
        let found = record_lock(&*self.holder(handle, owner, 0)?, libc::F_OFD_GETLK, range)?;
        let kind = match i32::from(found.l_type) {
            libc::F_RDLCK => LockType::Read,
            libc::F_WRLCK => LockType::Write,
            _ => LockType::Unlock,
        };
        let end = if found.l_len == 0 { i64::MAX } else { found.l_start + found.l_len - 1 };
        // The source names no process for the locks that are held here.
        let process = u32::try_from(found.l_pid).ok().or_else(|| {
            let holders = self.by_node.lock();
            let mut others =
                holders.get(&handle.node().id())?.iter().filter(|other| other.owner != owner);
            others.find(|other| other.process != 0).map(|other| other.process)
        });
        Ok((Range { start: found.l_start as u64, end: end as u64, kind }, process.unwrap_or(0)))
    }

    fn holder(&self, handle: &Handle, owner: Owner, process: u32) -> Result<Arc<File>> {
        let (node, _anchor) = (handle.node().id(), Anchor::new(handle.node()));
        // The file may have been replaced from outside since the owner's last lock.
        let id = |file: &File| disk::stat(file).map(|stat| stat.stamp.id);
        let stored = handle.with_file(id)?;
        self.drop_holders(handle, |holder| {
            holder.owner == owner && id(&holder.file).is_ok_and(|id| id != stored)
        });
        let find = |holders: &mut Vec<Holder>| {
            let holder = holders.iter_mut().find(|holder| holder.owner == owner)?;
            holder.process = holder.process.max(process);
            Some(Arc::clone(&holder.file))
        };
        if let Some(file) = self.by_node.lock().get_mut(&node).and_then(find) {
            return Ok(file);
        }
        // The owner may go on to take a write lock through another descriptor.
        let widest = if matches!(owner, Owner::Process(_)) {
            Access::ReadWrite
        } else {
            handle.mode().access
        };
        let reopen = |file: &File| {
            disk::reopen(file, widest).or_else(|_| disk::reopen(file, handle.mode().access))
        };
        let file = Arc::new(handle.with_file(reopen)?);
        let mut by_node = self.by_node.lock();
        let holders = by_node.entry(node).or_default();
        Ok(find(holders).unwrap_or_else(|| {
            holders.push(Holder {
                owner,
                file: Arc::clone(&file),
                handle: handle.id(),
                process,
                _anchor,
            });
            file
        }))
    }

    /// Closing any descriptor of a file drops the process's record locks on it.
    pub fn flush(&self, handle: &Handle, owner: LockOwner) {
        self.drop_holders(handle, |holder| holder.owner == Owner::Process(owner));
    }

    pub fn release(&self, handle: &Handle) {
        self.drop_holders(handle, |holder| holder.handle == handle.id());
    }

    fn drop_holders(&self, handle: &Handle, is_dropped: impl Fn(&Holder) -> bool) {
        let mut by_node = self.by_node.lock();
        let Some(holders) = by_node.get_mut(&handle.node().id()) else { return };
        holders.retain(|holder| !is_dropped(holder));
        if holders.is_empty() {
            by_node.remove(&handle.node().id());
        }
    }

    /// Answers at once, or from a thread that keeps trying, so that no waiter holds up the mount.
    pub fn acquire(&self, request: RequestId, attempt: Attempt, waits: bool, reply: ReplyEmpty) {
        let is_busy = |outcome: &io::Result<()>| {
            outcome.as_ref().is_err_and(|e| e.kind() == io::ErrorKind::WouldBlock)
        };
        let answer = |outcome: io::Result<()>, reply: ReplyEmpty| match outcome {
            Ok(()) => reply.ok(),
            Err(error) => reply.error(error.into()),
        };
        let mut outcome = attempt();
        if !is_busy(&outcome) {
            return answer(outcome, reply);
        }
        let waiting = Arc::clone(&self.waiting);
        waiting.lock().insert(request, false);
        let keep_trying = move || {
            let mut pause = Duration::from_micros(100);
            // Even one that does not wait allows for the release of a file that is already closed.
            while is_busy(&outcome) && (waits || pause < Duration::from_millis(2)) {
                thread::sleep(pause);
                pause = (pause * 2).min(Duration::from_millis(20));
                let is_interrupted = waiting.lock().get(&request) == Some(&true);
                outcome =
                    if is_interrupted { Err(io::ErrorKind::Interrupted.into()) } else { attempt() };
            }
            waiting.lock().remove(&request);
            drop(attempt);
            answer(outcome, reply);
        };
        // Without a thread the reply is dropped, which the caller sees as EIO.
        if thread::Builder::new().spawn(keep_trying).is_err() {
            self.waiting.lock().remove(&request);
        }
    }

    pub fn interrupt(&self, request: RequestId) -> std::result::Result<(), Errno> {
        self.waiting
            .lock()
            .get_mut(&request)
            .map(|interrupted| *interrupted = true)
            .ok_or(Errno::EAGAIN)
    }
}

fn record_lock(file: &File, command: i32, range: Range) -> io::Result<libc::flock> {
    let kind = match range.kind {
        LockType::Read => libc::F_RDLCK,
        LockType::Write => libc::F_WRLCK,
        LockType::Unlock => libc::F_UNLCK,
    };
    let len = if range.end >= i64::MAX as u64 { 0 } else { range.end - range.start + 1 };
    let mut lock = libc::flock {
        l_type: kind as i16,
        l_whence: libc::SEEK_SET as i16,
        l_start: range.start as _,
        l_len: len as _,
        l_pid: 0,
    };
    // SAFETY: both commands take a pointer to a `flock`, and `lock` outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock),
    }
}
