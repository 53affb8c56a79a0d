//! Finds the patch that `git apply` is reading, to see which side it was made for.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};

use super::procfs;
use crate::disk::{self, Access};
use crate::programs::{PatchSource, Process, is_patch_of_view, prints_stored_bytes};
use crate::project::Project;

/// A pipe cannot be read without emptying it, so it is judged by who writes to it.
#[derive(Default)]
pub(super) struct Patches {
    /// The latest pipes that git has printed stored bytes into.
    pipes_from_git: Mutex<VecDeque<PathBuf>>,
}

impl Patches {
    pub fn note_output(&self, thread: u32) {
        let is_pipe =
            |target: &PathBuf| target.as_os_str().as_encoded_bytes().starts_with(b"pipe:");
        let Some(pipe) = procfs::link(thread, "fd/1").filter(is_pipe) else { return };
        let has_textconv = || procfs::variable(thread, crate::platform::READABLE_DIFFS).is_some();
        let is_stored = prints_stored_bytes(&procfs::process(thread), has_textconv);
        let mut pipes = self.pipes_from_git.lock();
        if is_stored && !pipes.contains(&pipe) {
            pipes.push_front(pipe);
            pipes.truncate(64);
        }
    }

    /// An agent's patch, unless it is seen to be otherwise. Applied to the wrong side, a patch of
    /// stored bytes fails, whereas one in UTF-8 could succeed and mix two encodings.
    pub fn is_view_patch(
        &self,
        project: &Project,
        mountpoint: &Path,
        git: &Process,
        source: &PatchSource<'_>,
    ) -> bool {
        let target = match source {
            PatchSource::StandardInput => procfs::link(git.id, "fd/0"),
            PatchSource::File { path, .. } if *path == "/dev/stdin" => procfs::link(git.id, "fd/0"),
            PatchSource::File { path, .. } if Path::new(path).starts_with("/dev/fd") => {
                procfs::link(git.id, path.to_string_lossy().trim_start_matches("/dev/"))
            }
            PatchSource::File { directory, path } => {
                // Git has moved to the top of the work tree by now.
                let parent = procfs::process_and_parent(git.id)
                    .and_then(|(_, parent)| procfs::link(parent, "cwd"));
                let starts = [procfs::variable(git.id, "PWD").map(PathBuf::from), parent];
                let starts = starts.into_iter().flatten().map(|start| start.join(directory));
                let mut paths =
                    starts.chain(procfs::link(git.id, "cwd")).map(|dir| normalize(&dir.join(path)));
                paths.find(|path| open(project, mountpoint, git, path).is_some())
            }
        };
        let Some(target) = target else { return true };
        let is_input = *source == PatchSource::StandardInput;
        // A shell opened it, so git is reading its view.
        if is_input && target.starts_with(mountpoint) {
            return true;
        }
        // A here-document has no name any more.
        let deleted_input = || is_input.then(|| open_regular(&procfs::path(git.id, "fd/0")))?;
        let Some(file) = open(project, mountpoint, git, &target).or_else(deleted_input) else {
            return !self.pipes_from_git.lock().contains(&target);
        };
        is_patch_of_view(&file)
    }
}

/// Opens an absolute path as git sees it, without entering the mount.
fn open(project: &Project, mountpoint: &Path, git: &Process, path: &Path) -> Option<File> {
    match path.strip_prefix(mountpoint) {
        Ok(inside) => project.open_regular(inside, Access::Read).ok().map(|(file, _)| file),
        Err(_) => {
            // A link could lead into the mount after all.
            let root =
                File::open(procfs::path(git.id, "root")).ok().filter(|_| path.is_absolute())?;
            let resolve = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
            let found =
                openat2(root, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), resolve).ok()?;
            open_regular(&disk::path_of(&found))
        }
    }
}

fn open_regular(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = normal.pop() } else { normal.push(part) }
    }
    normal
}
