//! Finds out who sent a request.

use std::fs::File;
use std::num::NonZero;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use super::patches::Patches;
use super::procfs::{self, Birth};
use crate::overlay::{Caller, Overlay};
use crate::programs::{self, Role, Rules};
use crate::project::is_excluded;

const MOST_ANCESTORS: usize = 128;
/// How much of a command line is compared, to notice an `exec`.
const COMPARED: usize = 512;

struct Known {
    /// Bound to the thread itself, so it fails if the id has passed to another.
    command_line: File,
    start: Vec<u8>,
    rules_epoch: u64,
    caller: Caller,
}

pub(super) struct Callers {
    by_thread: Mutex<LruCache<u32, Arc<Known>>>,
    project_dirs: [PathBuf; 2],
    /// That of the process that asked for the mount.
    since: Birth,
    /// Its ancestors, with their programs. A shell may yet `exec` the last command of its script.
    elders: Vec<(u32, Option<PathBuf>)>,
    patches: Patches,
}

impl Callers {
    pub fn new(source: &Path, mountpoint: &Path, requester: u32) -> Self {
        let own = || procfs::birth_and_parent(std::process::id());
        let (since, parent) = procfs::birth_and_parent(requester).or_else(own).unwrap_or_default();
        let elders =
            std::iter::successors(Some(parent), |&id| Some(procfs::birth_and_parent(id)?.1));
        Self {
            by_thread: Mutex::new(LruCache::new(const { NonZero::new(128).unwrap() })),
            project_dirs: [source.into(), mountpoint.into()],
            since,
            elders: elders.take(MOST_ANCESTORS).map(|id| (id, procfs::link(id, "exe"))).collect(),
            patches: Patches::default(),
        }
    }

    /// Never call this for a flush, a read or a write: the kernel may send those while it holds
    /// locks of the process that `/proc` would wait for.
    pub fn identify(&self, overlay: &Overlay, thread: u32) -> Caller {
        let rules_epoch = overlay.project().rules_epoch();
        let mut buffer = [0; COMPARED];
        let known = self.by_thread.lock().get(&thread).cloned();
        if let Some(known) = known.filter(|known| known.rules_epoch == rules_epoch)
            && known
                .command_line
                .read_at(&mut buffer, 0)
                .is_ok_and(|len| buffer[..len] == known.start)
        {
            return known.caller.clone();
        }
        let command_line = File::open(procfs::path(thread, "cmdline")).ok();
        let len =
            command_line.as_ref().and_then(|file| file.read_at(&mut buffer, 0).ok()).unwrap_or(0);
        let caller = self.work_out(overlay, thread);
        if let Some(command_line) = command_line.filter(|_| len > 0) {
            let known = Known {
                command_line,
                start: buffer[..len].into(),
                rules_epoch,
                caller: caller.clone(),
            };
            self.by_thread.lock().put(thread, Arc::new(known));
        }
        caller
    }

    /// Under an excluded directory all callers get the same, so it saves finding out.
    pub fn identify_at(&self, overlay: &Overlay, thread: u32, path: &Path) -> Caller {
        if is_excluded(path) {
            Caller { process: thread, role: Role::View }
        } else {
            self.identify(overlay, thread)
        }
    }

    fn work_out(&self, overlay: &Overlay, thread: u32) -> Caller {
        let Some((process, mut parent)) = procfs::process_and_parent(thread) else {
            return Caller { process: thread, role: Role::View };
        };
        let ancestors = std::iter::from_fn(|| {
            let (birth, grandparent) = procfs::birth_and_parent(parent)?;
            let id = std::mem::replace(&mut parent, grandparent);
            let has_new_program = || {
                self.elders.iter().any(|elder| elder.0 == id && elder.1 != procfs::link(id, "exe"))
            };
            (birth >= self.since || has_new_program()).then(|| procfs::process(id))
        });
        let project = overlay.project();
        let rules = Rules {
            config: &project.config(Path::new("")),
            project_dirs: &self.project_dirs,
            is_view_patch: &|git, source| {
                self.patches.is_view_patch(overlay, &self.project_dirs[1], git, source)
            },
        };
        let chain = [procfs::process(thread)].into_iter().chain(ancestors.take(MOST_ANCESTORS));
        Caller { process, role: programs::role_of(chain, &rules) }
    }

    pub fn note_git_start(&self, overlay: &Overlay, thread: u32) {
        self.patches.note_start(overlay.project(), thread);
    }
}
