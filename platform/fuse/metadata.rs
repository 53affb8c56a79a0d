//! Modes, owners, times and sizes.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use fuser::{FileAttr, FileHandle, INodeNo, SetAttr, TimeOrNow};
use rustix::fs::{self, AtFlags, Gid, OFlags, Timespec, Timestamps, Uid};

use super::adapter::Adapter;
use super::inodes::Inode;
use crate::disk::{self, Access, Root};
use crate::overlay::{Error, Mode, Result};

impl Adapter {
    /// Runs `access` on the stored file of an inode, which is not open for reading or writing.
    pub fn on_stored<T>(
        &self,
        inode: &Inode,
        sets_times: bool,
        access: impl Fn(&File) -> io::Result<T>,
    ) -> Result<T> {
        let open = |root: &Root, path: &Path| root.open_with(path, OFlags::PATH, 0);
        match self.overlay.change_metadata(&inode.node, sets_times, open, &access) {
            Err(Error::Stale) if inode.node.is_unlinked() => {
                let handle = inode.state.lock().handles.first().cloned();
                handle.ok_or_else(|| super::errno::error(libc::ENOENT))?.with_file(access)
            }
            outcome => outcome,
        }
    }

    /// For calls that take a path, and no descriptor of the kind that can stand for any file.
    pub fn on_stored_path<T>(
        &self,
        inode: INodeNo,
        access: impl Fn(&Path) -> rustix::io::Result<T>,
    ) -> Result<T> {
        self.on_stored(&*self.inode(inode)?, false, |file| Ok(access(&disk::path_of(file))?))
    }

    pub fn change_extended_attribute(
        &self,
        inode: INodeNo,
        change: impl Fn(&Path) -> rustix::io::Result<()>,
    ) -> Result<()> {
        self.on_stored_path(inode, change)?;
        // An access control list changes the mode.
        self.expire_attributes(&*self.inode(inode)?);
        Ok(())
    }

    pub fn set_attributes(
        &self,
        thread: u32,
        inode: INodeNo,
        changes: SetAttr,
        file: Option<FileHandle>,
        drops_privileges: bool,
    ) -> Result<(FileAttr, Duration)> {
        let inode = self.inode(inode)?;
        let handle = file.map(|file| self.open_file(file)).transpose()?.map(|file| file.handle);
        if handle.is_none() {
            // Fails if the name now leads to another file, so that this one is left alone.
            self.describe(thread, &inode, None)?;
        }
        match (changes.size, &handle) {
            (Some(len), Some(handle)) => self.overlay.truncate(handle, len)?,
            (Some(len), None) => self.truncate_by_name(thread, &inode, len)?,
            (None, _) => {}
        }
        // Truncation sets the time by itself, and must not be taken for the end of a save.
        let sets_times =
            changes.size.is_none() && (changes.atime.is_some() || changes.mtime.is_some());
        let sets_owner = changes.uid.is_some() || changes.gid.is_some();
        if sets_times || sets_owner || drops_privileges || changes.mode.is_some() {
            self.on_stored(&inode, sets_times, |file| {
                if sets_owner {
                    let group = changes.gid.filter(|&group| Some(group) != self.only_group);
                    let (owner, group) = (changes.uid.map(Uid::from_raw), group.map(Gid::from_raw));
                    fs::chownat(file, "", owner, group, AtFlags::EMPTY_PATH)?;
                }
                if let Some(mode) = changes.mode {
                    std::fs::set_permissions(
                        disk::path_of(file),
                        Permissions::from_mode(mode.bits().into()),
                    )?;
                } else if drops_privileges {
                    drop_privileges(file)?;
                }
                if sets_times {
                    let times = Timestamps {
                        last_access: timespec(changes.atime),
                        last_modification: timespec(changes.mtime),
                    };
                    fs::utimensat(fs::CWD, disk::path_of(file), &times, AtFlags::empty())?;
                }
                Ok(())
            })?;
        }
        match self.describe(thread, &inode, handle.as_deref())? {
            Some((attributes, ttl)) => Ok((self.file_attributes(&attributes), ttl)),
            None => self.last_attributes(&inode),
        }
    }

    fn truncate_by_name(&self, thread: u32, inode: &Inode, len: u64) -> Result<()> {
        let caller = self.callers.identify(&self.overlay, thread);
        let mode =
            Mode { side: caller.writing_side(), access: Access::Write, process: caller.process };
        let (handle, _) = self.overlay.open(&inode.node, mode)?;
        let outcome =
            self.overlay.truncate(&handle, len).and_then(|()| self.overlay.flush(&handle));
        self.overlay.release(&handle);
        outcome
    }
}

/// Clears the set-user-id bit, and the set-group-id bit of a program, as a write has to.
pub(super) fn drop_privileges(file: &File) -> io::Result<()> {
    let mode = file.metadata()?.mode();
    let bits = libc::S_ISUID | if mode & libc::S_IXGRP != 0 { libc::S_ISGID } else { 0 };
    // The source does it by itself for anyone but root.
    if mode & bits == 0
        || mode & libc::S_IFMT == libc::S_IFDIR
        || !rustix::process::geteuid().is_root()
    {
        return Ok(());
    }
    std::fs::set_permissions(disk::path_of(file), Permissions::from_mode(mode & !bits))
}

fn timespec(time: Option<TimeOrNow>) -> Timespec {
    let of = |duration: Duration| Timespec {
        tv_sec: duration.as_secs() as i64,
        tv_nsec: duration.subsec_nanos().into(),
    };
    match time {
        None => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_OMIT },
        Some(TimeOrNow::Now) => Timespec { tv_sec: 0, tv_nsec: fs::UTIME_NOW },
        Some(TimeOrNow::SpecificTime(time)) => match time.duration_since(SystemTime::UNIX_EPOCH) {
            Ok(after) => of(after),
            Err(before) => -of(before.duration()),
        },
    }
}
