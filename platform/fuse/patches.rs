//! Finds the patch that `git apply` is reading, to see which side it was made for.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};
use rustix::pipe::{SpliceFlags, tee};

use super::procfs;
use crate::disk::{self, Access};
use crate::programs::{
    PatchSource, Process, applies_standard_input, holds_patch_of_view, is_patch_of_view,
    prints_stored_bytes,
};
use crate::project::Project;

/// How long `git apply` is held up for the start of a patch that is piped to it.
const PIPE_PATIENCE: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };
const PIPE_CAPACITY: usize = 64 * 1024;

/// Git has emptied a pipe before it opens a file to patch, so pipes are judged as git starts.
#[derive(Default)]
pub(super) struct Patches {
    /// The latest pipes that are known to carry stored bytes.
    stored_pipes: Mutex<VecDeque<PathBuf>>,
}

impl Patches {
    pub fn note_start(&self, thread: u32) {
        let pipe_at = |entry: &str| {
            procfs::link(thread, entry)
                .filter(|target| target.as_os_str().as_encoded_bytes().starts_with(b"pipe:"))
        };
        let has_textconv = || procfs::variable(thread, crate::platform::READABLE_DIFFS).is_some();
        if let Some(output) = pipe_at("fd/1")
            && prints_stored_bytes(&procfs::process(thread), has_textconv)
        {
            self.note_stored(output);
        }
        if let Some(input) = pipe_at("fd/0")
            && applies_standard_input(&procfs::process(thread))
            && peek_lines(&procfs::path(thread, "fd/0"))
                .is_ok_and(|start| !is_patch_of_view(&start))
        {
            self.note_stored(input);
        }
    }

    fn note_stored(&self, pipe: PathBuf) {
        let mut pipes = self.stored_pipes.lock();
        if !pipes.contains(&pipe) {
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
            return !self.stored_pipes.lock().contains(&target);
        };
        holds_patch_of_view(&file)
    }
}

/// The whole lines that are waiting in a pipe, which keeps them for its reader.
fn peek_lines(pipe: &Path) -> io::Result<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let pipe = rustix::fs::open(pipe, flags, Mode::empty())?;
    poll(&mut [PollFd::new(&pipe, PollFlags::IN)], Some(&PIPE_PATIENCE))?;
    let (mut copy, copy_input) = io::pipe()?;
    let len = tee(&pipe, copy_input, PIPE_CAPACITY, SpliceFlags::NONBLOCK)?;
    let mut start = vec![0; len];
    copy.read_exact(&mut start)?;
    start.truncate(memchr::memrchr(b'\n', &start).map_or(0, |end| end + 1));
    Ok(start)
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
