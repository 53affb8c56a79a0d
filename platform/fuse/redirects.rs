//! The opens that were answered with `ESTALE`. The kernel looks the name up and tries once more.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use fuser::INodeNo;
use lru::LruCache;
use parking_lot::Mutex;

use super::adapter::Adapter;
use crate::overlay::{Handle, Mode, Node};

pub(super) struct Redirect {
    pub path: Arc<Path>,
    pub mode: Mode,
    pub step: Step,
}

pub(super) enum Step {
    Refused(INodeNo),
    LookedUp,
    /// There is no third try, so a reader's file is opened by the lookup that gives it an inode.
    Opened(INodeNo, Handle),
}

/// By thread.
pub(super) struct Redirects(Mutex<LruCache<u32, Redirect>>);

impl Default for Redirects {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(const { NonZero::new(1024).unwrap() })))
    }
}

impl Adapter {
    pub fn redirect(&self, thread: u32, redirect: Redirect) {
        let dropped = self.redirects.0.lock().push(thread, redirect);
        dropped.into_iter().for_each(|(_, redirect)| self.abandon(redirect.step));
    }

    /// How `thread` means to open `node`, if it has been sent back to look it up.
    pub fn follow_redirect(&self, thread: u32, node: &Node) -> Option<Mode> {
        let mut redirects = self.redirects.0.lock();
        let redirect = redirects.peek_mut(&thread).filter(|own| own.path == node.path())?;
        let (mode, step) = (redirect.mode, std::mem::replace(&mut redirect.step, Step::LookedUp));
        drop(redirects);
        self.abandon(step);
        Some(mode)
    }

    /// How far `thread` has come, if it was on its way to `path`.
    pub fn finish_redirect(&self, thread: u32, path: &Path) -> Option<Step> {
        let redirect = self.redirects.0.lock().pop(&thread)?;
        if *redirect.path == *path {
            return Some(redirect.step);
        }
        self.abandon(redirect.step);
        None
    }

    pub fn give_up_redirect(&self, thread: u32) {
        let redirect = self.redirects.0.lock().pop(&thread);
        redirect.into_iter().for_each(|redirect| self.abandon(redirect.step));
    }

    pub fn abandon(&self, step: Step) {
        if let Step::Opened(_, handle) = step {
            self.overlay.release(&handle);
        }
    }
}
