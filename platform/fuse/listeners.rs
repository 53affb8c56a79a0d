//! Decides which threads listen for requests, and for how long they stay awake to do so.
//!
//! Waking a sleeping processor costs several times as much as answering a request. So while one
//! caller sends request after request, the thread that has answered one watches for the next, and
//! the others keep off the device, where each request would wake one of them in vain. They step
//! in when no thread is listening. An idle mount has every thread asleep on the device.

use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::procfs;

/// After this many requests in a row from one thread, more are likely to follow.
const STREAK: u32 = 8;
const WATCH: Duration = Duration::from_micros(150);
/// How long a request can wait behind a slow one.
const REST: Duration = Duration::from_millis(2);
/// A watch in vain adds to the doubt, and one that pays halves it. Above this, few are made.
const MOST_DOUBT: u32 = 8;

#[derive(Default)]
pub(super) struct Listeners {
    pub device: OnceLock<OwnedFd>,
    /// Threads that are answering a request, or keeping off the device.
    away: AtomicUsize,
    threads: usize,
    cores: usize,
    last_caller: AtomicU32,
    streak: AtomicU32,
    doubt: AtomicU32,
    /// No processor is asleep, and watching would take one from other work.
    is_crowded: AtomicBool,
}

/// The answering of one request. It is dropped after the reply.
pub(super) struct Turn<'a>(&'a Listeners);

/// More than there are cores, since a request may wait for the disk or for another request.
pub(super) fn threads() -> usize {
    (cores() + 2).min(16)
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

impl Listeners {
    pub fn new() -> Self {
        Self { threads: threads(), cores: cores(), ..Self::default() }
    }

    /// `caller` is 0 for a request of the kernel's own.
    pub fn begin(&self, caller: u32) -> Turn<'_> {
        self.away.fetch_add(1, Relaxed);
        if caller == 0 || self.last_caller.swap(caller, Relaxed) == caller {
            self.streak.fetch_add(1, Relaxed);
        } else {
            self.streak.store(0, Relaxed);
        }
        Turn(self)
    }

    /// Stays away while another thread is enough for the streak. Returns whether it had to.
    fn rest(&self) -> bool {
        let mut seen = None;
        loop {
            let streak = self.streak.load(Relaxed);
            if streak < STREAK || seen == Some(streak) || self.away.load(Relaxed) == self.threads {
                return seen.is_some();
            }
            seen = Some(streak);
            thread::sleep(REST);
        }
    }

    fn watch(&self) {
        let (streak, doubt) = (self.streak.load(Relaxed), self.doubt.load(Relaxed));
        if streak.is_multiple_of(32) {
            self.is_crowded
                .store(procfs::runnable_threads().is_none_or(|count| count > self.cores), Relaxed);
        }
        let is_likely = streak >= STREAK && (doubt <= MOST_DOUBT || streak.is_multiple_of(32));
        let is_worth_it = is_likely && !self.is_crowded.load(Relaxed);
        let Some(device) = self.device.get().filter(|_| is_worth_it) else { return };
        let start = Instant::now();
        while start.elapsed() < WATCH {
            if poll(&mut [PollFd::new(device, PollFlags::IN)], Some(&Timespec::default())) != Ok(0)
            {
                return self.doubt.store(doubt / 2, Relaxed);
            }
        }
        self.doubt.store((doubt + 4).min(2 * MOST_DOUBT), Relaxed);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let has_rested = self.0.rest();
        self.0.away.fetch_sub(1, Relaxed);
        if !has_rested {
            self.0.watch();
        }
    }
}
