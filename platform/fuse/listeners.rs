//! Decides which threads listen for requests, and for how long they stay awake to do so.
//!
//! Waking a sleeping processor costs several times as much as answering a request, so a thread
//! that has answered one watches a moment for the next. While one caller sends request after
//! request, the other threads keep off the device, where each would wake one of them in vain, and
//! step in when no thread is listening. An idle mount has every thread asleep on the device.

use std::os::fd::OwnedFd;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::procfs;

/// After this many requests in a row from one thread, it is taken to be the only caller.
const STREAK: u32 = 256;
const WATCH_FOR_ONE: Duration = Duration::from_micros(150);
/// Longer, since the callers have the processor for much of it.
const WATCH_FOR_SEVERAL: Duration = Duration::from_micros(300);
/// How long a request can wait behind a slow one.
const REST: Duration = Duration::from_millis(2);
/// A yield that takes this long was to a program that keeps the processor, such as a compiler.
/// A request would wake a sleeping thread sooner than this one gets its turn again.
const LOST_PROCESSOR: Duration = Duration::from_millis(1);
/// Watches in vain, in a row.
const MOST_MISSES: u32 = 16;
const PROBE_EVERY: u64 = 32;

#[derive(Default)]
pub(super) struct Listeners {
    pub device: OnceLock<OwnedFd>,
    /// Threads that are answering a request, or keeping off the device.
    away: AtomicUsize,
    threads: usize,
    cores: usize,
    last_caller: AtomicU32,
    streak: AtomicU32,
    answered: AtomicU64,
    /// The count of answers at which watching goes on.
    next_watch: AtomicU64,
    misses: AtomicU32,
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
        let is_alone = self.streak.load(Relaxed) >= STREAK;
        let answered = self.answered.fetch_add(1, Relaxed);
        if is_alone
            && answered.is_multiple_of(PROBE_EVERY)
            && procfs::runnable_threads().is_none_or(|count| count > self.cores)
        {
            self.give_up();
        }
        let Some(device) = self.device.get().filter(|_| answered >= self.next_watch.load(Relaxed))
        else {
            return;
        };
        let has_request =
            || poll(&mut [PollFd::new(device, PollFlags::IN)], Some(&Timespec::default())) != Ok(0);
        let start = Instant::now();
        while start.elapsed() < if is_alone { WATCH_FOR_ONE } else { WATCH_FOR_SEVERAL } {
            if has_request() {
                return self.misses.store(0, Relaxed);
            }
            // Several callers need the processors themselves.
            if !is_alone {
                thread::yield_now();
            }
        }
        if start.elapsed() > LOST_PROCESSOR || self.misses.fetch_add(1, Relaxed) >= MOST_MISSES {
            self.give_up();
        }
    }

    /// Stops watching for some requests: it is not paying, or other work needs the processor.
    fn give_up(&self) {
        self.next_watch.store(self.answered.load(Relaxed) + PROBE_EVERY, Relaxed);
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
