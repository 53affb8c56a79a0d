//! Finds out who sent a request.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;

use super::adapter::Adapter;
use super::process::Running;
use crate::overlay::Caller;
use crate::programs::{self, Process, Role, Rules};

const MOST_ANCESTORS: usize = 128;

/// A process and its ancestors, which stay known after they have ended.
pub(super) struct Known {
    pub running: Running,
    pub parent: Option<Arc<Known>>,
    id: u32,
    birth: u64,
    executable: Option<PathBuf>,
    command_line: Vec<OsString>,
    /// With the epoch of the rules that gave it.
    role: Mutex<Option<(u64, Role)>>,
}

impl Known {
    /// Whether it only starts `child`, as Git for Windows' `cmd\git.exe` starts the real one.
    fn is_launcher_of(&self, child: &Self) -> bool {
        let name = |known: &Self| known.executable.as_deref()?.file_name().map(OsString::from);
        name(self) == name(child) && self.command_line.get(1..) == child.command_line.get(1..)
    }
}

pub(super) struct Callers {
    by_id: Mutex<LruCache<u32, Arc<Known>>>,
    /// The birth of the process that asked for the mount.
    since: u64,
}

impl Callers {
    pub fn new(requester: u32) -> Self {
        let requester = Running::open(requester).or_else(|| Running::open(std::process::id()));
        Self {
            by_id: Mutex::new(LruCache::new(const { NonZero::new(256).unwrap() })),
            since: requester.map_or(0, |requester| requester.birth()),
        }
    }

    /// The system's own processes cannot be asked about, and get the view.
    pub fn identify(&self, adapter: &Adapter, process: u32) -> Caller {
        let Some(known) = self.find(process, 0) else {
            return Caller { process, role: Role::View };
        };
        let epoch = adapter.overlay.project().rules_epoch();
        let remembered = known.role.lock().clone().filter(|(then, _)| *then == epoch);
        let role = remembered.map_or_else(|| self.work_out(adapter, &known), |(_, role)| role);
        *known.role.lock() = Some((epoch, role.clone()));
        Caller { process, role }
    }

    fn work_out(&self, adapter: &Adapter, caller: &Known) -> Role {
        let project = adapter.overlay.project();
        let dirs = [&adapter.places[..], &[project.root().path().into()]].concat();
        let rules = Rules {
            config: &project.config(Path::new("")),
            project_dirs: &dirs,
            is_view_patch: &|git, source| {
                self.find(git.id, 0).is_none_or(|git| adapter.is_view_patch(&git, source))
            },
        };
        let lineage = || std::iter::successors(Some(caller), |known| known.parent.as_deref());
        let ancestors = (lineage().zip(lineage().skip(1)))
            .take_while(|(_, parent)| parent.birth >= self.since)
            .filter_map(|(child, parent)| (!parent.is_launcher_of(child)).then_some(parent));
        let chain = [caller].into_iter().chain(ancestors).map(|known| {
            Process::new(known.id, known.executable.clone(), known.command_line.clone())
        });
        programs::role_of(chain, &rules)
    }

    fn find(&self, id: u32, depth: usize) -> Option<Arc<Known>> {
        if let Some(known) = self.by_id.lock().get(&id) {
            return Some(Arc::clone(known));
        }
        let running = Running::open(id)?;
        let birth = running.birth();
        let parent = (running.parent())
            .filter(|_| depth < MOST_ANCESTORS && birth >= self.since)
            .and_then(|parent| self.find(parent, depth + 1))
            // A younger one has only been given the id of the parent, which has ended.
            .filter(|parent| parent.birth <= birth);
        let (executable, command_line) = (running.executable(), running.command_line());
        let role = Mutex::default();
        let known = Arc::new(Known { running, parent, id, birth, executable, command_line, role });
        self.by_id.lock().put(id, Arc::clone(&known));
        Some(known)
    }
}
