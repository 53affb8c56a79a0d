//! Linux: every path is resolved by the kernel beneath a directory handle, following no link.

use std::ffi::OsStr;
use std::fs::{DirBuilder, File, Permissions};
use std::io::{self, IoSlice};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::{self, AtFlags, Mode, OFlags, RenameFlags, ResolveFlags};
use rustix::io::{Errno, ReadWriteFlags};

use super::{Access, FileId, IfTaken, Stamp, Stat};

/// A directory. The paths that its methods take are relative to it, and empty for itself.
#[derive(Debug)]
pub struct Root {
    path: PathBuf,
    handle: OwnedFd,
}

impl Root {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = canonicalize(path)?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self { handle: fs::open(&path, flags, Mode::empty())?, path })
    }

    /// Absolute, with no link in it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn open_with(&self, path: &Path, flags: OFlags, mode: u32) -> io::Result<File> {
        let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
        let flags = flags | OFlags::CLOEXEC | OFlags::NOFOLLOW;
        let resolve = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS;
        Ok(fs::openat2(&self.handle, path, flags, Mode::from_raw_mode(mode), resolve)?.into())
    }

    /// The directory that holds `path`, and the name in it.
    pub fn parent<'a>(&self, path: &'a Path) -> io::Result<(File, &'a OsStr)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::INVAL)?;
        Ok((self.open_with(parent, OFlags::PATH | OFlags::DIRECTORY, 0)?, name))
    }

    /// Describes a link, not its target.
    pub fn stat(&self, path: &Path) -> io::Result<Stat> {
        stat(&self.open_with(path, OFlags::PATH, 0)?)
    }

    pub fn open_file(&self, path: &Path, access: Access) -> io::Result<File> {
        let flags = match access {
            Access::Read => OFlags::RDONLY,
            Access::Write => OFlags::WRONLY,
            Access::ReadWrite => OFlags::RDWR,
        };
        // Never wait, should the name have become a FIFO.
        self.open_with(path, flags | OFlags::NONBLOCK | OFlags::NOCTTY, 0)
    }

    /// Opens for reading and writing a file that its maker may already have made read-only.
    pub fn open_own_file(&self, path: &Path) -> io::Result<File> {
        match self.open_file(path, Access::ReadWrite) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let file = self.open_with(path, OFlags::PATH, 0)?;
                let permissions = file.metadata()?.permissions();
                std::fs::set_permissions(path_of(&file), Permissions::from_mode(0o600))?;
                let opened = reopen(&file, Access::ReadWrite);
                std::fs::set_permissions(path_of(&file), permissions).and(opened)
            }
            opened => opened,
        }
    }

    /// Creates a file that must not exist yet. A `private` one is for its owner alone.
    pub fn create_file(&self, path: &Path, private: bool) -> io::Result<File> {
        let mode = if private { 0o600 } else { 0o666 };
        self.open_with(path, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, mode)
    }

    pub fn create_dir(&self, path: &Path) -> io::Result<()> {
        let (parent, name) = self.parent(path)?;
        Ok(fs::mkdirat(parent, name, Mode::from_raw_mode(0o777))?)
    }

    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        let (parent, name) = self.parent(path)?;
        Ok(fs::unlinkat(parent, name, AtFlags::empty())?)
    }

    pub fn remove_dir(&self, path: &Path) -> io::Result<()> {
        let (parent, name) = self.parent(path)?;
        Ok(fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?)
    }

    pub fn rename(&self, from: &Path, to: &Path, if_taken: IfTaken) -> io::Result<()> {
        let flags = match if_taken {
            IfTaken::Replace => RenameFlags::empty(),
            IfTaken::Fail => RenameFlags::NOREPLACE,
            IfTaken::Exchange => RenameFlags::EXCHANGE,
        };
        let (from, to) = (self.parent(from)?, self.parent(to)?);
        Ok(fs::renameat_with(from.0, from.1, to.0, to.1, flags)?)
    }

    /// Makes the names in the directory that holds `path` outlive a power cut.
    pub fn sync_name(&self, path: &Path) -> io::Result<()> {
        let parent = path.parent().unwrap_or(path);
        self.open_with(parent, OFlags::RDONLY | OFlags::DIRECTORY, 0)?.sync_all()
    }
}

pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Bytes that are equal for paths that name the same file, with `/` between the parts.
pub fn path_key(path: &Path) -> std::borrow::Cow<'_, [u8]> {
    path.as_os_str().as_encoded_bytes().into()
}

/// A path that leads to an open file, for calls that take no descriptor.
pub fn path_of(file: impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd()).into()
}

/// Opens an open file once more, even if it has lost its name.
pub fn reopen(file: &File, access: Access) -> io::Result<File> {
    File::options().read(access != Access::Write).write(access.writes()).open(path_of(file))
}

pub fn stat(file: &File) -> io::Result<Stat> {
    let metadata = file.metadata()?;
    let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    let stamp = Stamp {
        id: FileId { device: metadata.dev(), index: metadata.ino() },
        size: metadata.len(),
        modified: metadata.modified()?,
        changed: SystemTime::UNIX_EPOCH + changed,
    };
    Ok(Stat { stamp, links: metadata.nlink(), metadata })
}

pub(super) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(buffer, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

/// Writes at the end, wherever another appender has just moved it.
pub fn append(file: &File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        let write =
            || rustix::io::pwritev2(file, &[IoSlice::new(bytes)], 0, ReadWriteFlags::APPEND);
        bytes = &bytes[rustix::io::retry_on_intr(write)?..];
    }
    Ok(())
}

/// Sets the time of modification to now, which anyone who can write the file may do.
pub fn touch(file: &File) -> io::Result<()> {
    let now = fs::Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW };
    Ok(fs::futimens(file, &fs::Timestamps { last_access: now, last_modification: now })?)
}

/// Whether another descriptor holds a lock, which would be left behind on a replaced file.
pub fn is_locked(file: &File) -> bool {
    let everything = rustix::process::Flock::from(rustix::process::FlockType::WriteLock);
    let has_record_lock =
        rustix::process::fcntl_getlk(file, &everything).is_ok_and(|lock| lock.is_some());
    has_record_lock
        || match file.try_lock() {
            Ok(()) => file.unlock().is_err(),
            Err(error) => matches!(error, std::fs::TryLockError::WouldBlock),
        }
}

/// Whether `error` says that a file cannot be replaced, though it might be rewritten.
pub fn forbids_replacing(error: &io::Error) -> bool {
    let codes = [Errno::PERM, Errno::ACCESS, Errno::BUSY, Errno::XDEV, Errno::NOTSUP, Errno::INVAL];
    Errno::from_io_error(error).is_some_and(|code| codes.contains(&code))
}

/// Whether `error` says that a path leads to no file any more.
pub fn is_gone(error: &io::Error) -> bool {
    let codes = [Errno::NOENT, Errno::NOTDIR, Errno::LOOP, Errno::STALE];
    Errno::from_io_error(error).is_some_and(|code| codes.contains(&code))
}

/// Whether the file system writes a file's data before its rename over another, unasked.
pub fn orders_replacement(file: &File) -> bool {
    let known = [libc::EXT4_SUPER_MAGIC, libc::BTRFS_SUPER_MAGIC, libc::TMPFS_MAGIC];
    fs::fstatfs(file).is_ok_and(|system| known.contains(&(system.f_type as _)))
}

/// Creates a directory, and those above it, for its owner alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}
