//! Finds the patch that `git apply` is reading, to see which side it was made for.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Component, Path, PathBuf};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags, ResolveFlags, openat2, readlinkat};
use rustix::pipe::{SpliceFlags, tee};

use super::procfs;
use crate::disk::{self, Access};
use crate::overlay::Overlay;
use crate::programs::{Patch, PatchSource, Process, applies_standard_input, prints_stored_bytes};
use crate::project::Project;

/// How long `git apply` is held up for the start of a patch that is piped to it.
const PIPE_PATIENCE: Timespec = Timespec { tv_sec: 2, tv_nsec: 0 };
const PIPE_CAPACITY: usize = 64 * 1024;
/// Names in a path and in the links on it.
const MOST_STEPS: usize = 256;

/// Git has emptied a pipe before it opens a file to patch, so pipes are judged as git starts.
#[derive(Default)]
pub(super) struct Patches {
    /// The latest pipes whose patch is known.
    pipes: Mutex<VecDeque<(PathBuf, Patch)>>,
}

impl Patches {
    pub fn note_start(&self, project: &Project, thread: u32) {
        let pipe_at = |entry: &str| {
            procfs::link(thread, entry)
                .filter(|target| target.as_os_str().as_encoded_bytes().starts_with(b"pipe:"))
        };
        if let Some(output) = pipe_at("fd/1")
            && prints_stored_bytes(&procfs::process(thread), || has_textconv(project, thread))
        {
            self.note(output, Patch::OfStored);
        }
        if let Some(input) = pipe_at("fd/0").filter(|input| self.in_pipe(input).is_none())
            && applies_standard_input(&procfs::process(thread))
            && let Ok(start) = peek_lines(&procfs::path(thread, "fd/0"))
            // Its writer may have been noted meanwhile.
            && self.in_pipe(&input).is_none()
        {
            self.note(input, Patch::of(&start));
        }
    }

    fn note(&self, pipe: PathBuf, patch: Patch) {
        let mut pipes = self.pipes.lock();
        pipes.retain(|(other, _)| *other != pipe);
        pipes.push_front((pipe, patch));
        pipes.truncate(64);
    }

    fn in_pipe(&self, pipe: &Path) -> Option<Patch> {
        self.pipes.lock().iter().find(|(known, _)| known == pipe).map(|(_, patch)| patch.clone())
    }

    pub fn is_view_patch(
        &self,
        overlay: &Overlay,
        mountpoint: &Path,
        git: &Process,
        source: &PatchSource<'_>,
    ) -> bool {
        let files = FilesOf { git: git.id, project: overlay.project(), mountpoint };
        // Git has moved to the top of the work tree by now.
        let top = procfs::link(git.id, "cwd").unwrap_or_default();
        let target = match source {
            PatchSource::StandardInput => procfs::link(git.id, "fd/0"),
            PatchSource::File { path, .. } if *path == "/dev/stdin" => procfs::link(git.id, "fd/0"),
            PatchSource::File { path, .. } if Path::new(path).starts_with("/dev/fd") => {
                procfs::link(git.id, path.to_string_lossy().trim_start_matches("/dev/"))
            }
            PatchSource::File { directory, path } => {
                let parent = procfs::process_and_parent(git.id)
                    .and_then(|(_, parent)| procfs::link(parent, "cwd"));
                let starts = [procfs::variable(git.id, "PWD").map(PathBuf::from), parent];
                let starts = starts.into_iter().flatten().map(|start| start.join(directory));
                let mut paths = starts.chain([top.clone()]).map(|dir| dir.join(path));
                paths.find(|path| files.open(path).is_some())
            }
        };
        let Some(target) = target else { return true };
        let is_input = *source == PatchSource::StandardInput;
        // A here-document has no name any more.
        let deleted_input = || is_input.then(|| open_regular(&procfs::path(git.id, "fd/0")))?;
        // If a shell opened it in the mount, git is reading its view.
        let is_shown = is_input && target.starts_with(mountpoint);
        let patch = match files.open(&target) {
            Some(file) if is_shown => Some(Patch::in_file(&file)).filter(|p| *p != Patch::OfStored),
            None if is_shown => None,
            file => (file.or_else(deleted_input).map(|file| Patch::in_file(&file)))
                .or_else(|| self.in_pipe(&target)),
        };
        let top = top.strip_prefix(mountpoint).unwrap_or(Path::new(""));
        overlay.admit_patch(&patch.unwrap_or(Patch::UNSEEN), top)
    }
}

/// Whether `utf8fs run` or `utf8fs init` has told git to print the view.
fn has_textconv(project: &Project, git: u32) -> bool {
    let settings =
        || disk::read_whole(&project.open_regular(".git/config".as_ref(), Access::Read)?.0);
    procfs::variable(git, crate::platform::READABLE_DIFFS).is_some()
        || settings().is_ok_and(|settings| memchr::memmem::find(&settings, b"utf8fs cat").is_some())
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

/// The files as git sees them. Following a link blindly could lead the daemon into its own mount.
struct FilesOf<'a> {
    git: u32,
    project: &'a Project,
    mountpoint: &'a Path,
}

impl FilesOf<'_> {
    /// Opens the regular file at an absolute path.
    fn open(&self, path: &Path) -> Option<File> {
        let (mut reached, mut rest) =
            (PathBuf::new(), path.is_absolute().then(|| path.to_owned())?);
        for _ in 0..MOST_STEPS {
            let mut parts = rest.components();
            let mut target = PathBuf::new();
            match parts.next() {
                None => return open_regular(&disk::path_of(&self.find(&reached)?)),
                Some(Component::ParentDir) => _ = reached.pop(),
                Some(part) => {
                    reached.push(part);
                    if let Ok(link) = readlinkat(self.find(&reached)?, "", Vec::new()) {
                        reached.pop();
                        target = OsString::from_vec(link.into_bytes()).into();
                    }
                }
            }
            rest = target.components().chain(parts).collect();
        }
        None
    }

    /// What is at a path that has no link before its last part.
    fn find(&self, path: &Path) -> Option<File> {
        if let Ok(inside) = path.strip_prefix(self.mountpoint) {
            return self.project.root().open_with(inside, OFlags::PATH, 0).ok();
        }
        let root = File::open(procfs::path(self.git, "root")).ok()?;
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let resolve = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        openat2(root, path, flags, Mode::empty(), resolve).ok().map(File::from)
    }
}

fn open_regular(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}
