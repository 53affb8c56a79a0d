//! Makes names: for new files, directories, links and nodes, and by renaming.

use std::ffi::OsStr;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use fuser::{FileHandle, FileType, FopenFlags, INodeNo, OpenFlags, Owner};
use rustix::fs::{self, AtFlags, Gid, OFlags, Uid};

use super::adapter::Adapter;
use super::attributes::Entry;
use super::opening::access;
use crate::disk::{self, IfTaken, Root};
use crate::overlay::{Error, Mode, Result};

/// A name to be made, and by whom.
#[derive(Clone, Copy)]
pub(super) struct NewName<'a> {
    pub thread: u32,
    pub owner: Option<Owner>,
    pub parent: INodeNo,
    pub name: &'a OsStr,
}

impl Adapter {
    pub fn create(
        &self,
        new: NewName<'_>,
        permissions: u32,
        flags: OpenFlags,
    ) -> Result<(Entry, FileHandle, FopenFlags)> {
        let parent = self.inode(new.parent)?;
        let is_watched = self.watcher.watch(&self.overlay, &parent.node);
        let caller = self.callers.identify_at(&self.overlay, new.thread, &parent.node.path());
        let (side, process) = (caller.writing_side(), caller.process);
        let make = |root: &Root, path: &Path| {
            let file =
                root.open_with(path, OFlags::RDWR | OFlags::CREATE | OFlags::EXCL, permissions)?;
            self.give(root, path, new.owner)?;
            Ok(file)
        };
        let mode = Mode { side, access: access(flags), process };
        let (handle, attributes) = match self.overlay.create(&parent.node, new.name, mode, make) {
            // It appeared after the lookup. The kernel looks again, and opens it.
            Err(Error::Io(error))
                if error.kind() == io::ErrorKind::AlreadyExists && flags.0 & libc::O_EXCL == 0 =>
            {
                return Err(Error::Stale);
            }
            created => created?,
        };
        self.give_up_redirect(new.thread);
        let entry = self.entry(handle.node(), side, attributes.clone(), is_watched);
        let (file, flags) = self.register(&entry.inode, handle, &attributes, false);
        Ok((entry, FileHandle(file.handle.id()), flags))
    }

    pub fn make_dir(&self, new: NewName<'_>, permissions: u32) -> Result<Entry> {
        self.make(new, |dir, name| fs::mkdirat(dir, name, fs::Mode::from_raw_mode(permissions)))
    }

    pub fn make_node(
        &self,
        new: NewName<'_>,
        kind: FileType,
        permissions: u32,
        device: u32,
    ) -> Result<Entry> {
        let kind = match kind {
            FileType::NamedPipe => fs::FileType::Fifo,
            FileType::CharDevice => fs::FileType::CharacterDevice,
            FileType::BlockDevice => fs::FileType::BlockDevice,
            FileType::Socket => fs::FileType::Socket,
            FileType::RegularFile => fs::FileType::RegularFile,
            FileType::Directory | FileType::Symlink => fs::FileType::Unknown,
        };
        let mode = fs::Mode::from_raw_mode(permissions);
        self.make(new, |dir, name| fs::mknodat(dir, name, kind, mode, device.into()))
    }

    pub fn make_symlink(&self, new: NewName<'_>, target: &Path) -> Result<Entry> {
        let target = self.target_to_store(new.thread, target);
        self.make(new, |dir, name| fs::symlinkat(&target, dir, name))
    }

    pub fn make_link(&self, new: NewName<'_>, original: INodeNo) -> Result<Entry> {
        let original = self.inode(original)?;
        // What is written so far has to be in the file that both names will have.
        let file = self.on_stored(&original, true, File::try_clone)?;
        let link = |dir: &File, name: &OsStr| {
            fs::linkat(fs::CWD, disk::path_of(&file), dir, name, AtFlags::SYMLINK_FOLLOW)
        };
        let entry = self.make(new, link);
        self.expire_attributes(&original);
        entry
    }

    pub fn rename(
        &self,
        thread: u32,
        from: (INodeNo, &OsStr),
        to: (INodeNo, &OsStr),
        if_taken: IfTaken,
    ) -> Result<()> {
        let (from_dir, to_dir) = (self.inode(from.0)?, self.inode(to.0)?);
        let caller = self.callers.identify(&self.overlay, thread);
        let new_path = to_dir.node.path().join(to.1);
        let replaced = self.overlay.project().root().open_with(&new_path, OFlags::PATH, 0);
        let renamed =
            self.overlay.rename((&from_dir.node, from.1), (&to_dir.node, to.1), if_taken, &caller);
        _ = replaced.map(disk::close_later);
        // The new name may give the file another view.
        for inode in self.overlay.known(&new_path).iter().flat_map(|node| self.inodes.all_of(node))
        {
            self.expire_attributes(&inode);
        }
        renamed
    }

    fn make(
        &self,
        new: NewName<'_>,
        make: impl FnOnce(&File, &OsStr) -> rustix::io::Result<()>,
    ) -> Result<Entry> {
        self.overlay.with_path(&self.inode(new.parent)?.node, |root, dir| {
            let path = dir.join(new.name);
            make(&root.parent(&path)?.0, new.name)?;
            self.give(root, &path, new.owner)
        })?;
        self.look_up(new.thread, new.parent, new.name)
    }

    /// Makes what root has just made for another user that user's.
    fn give(&self, root: &Root, path: &Path, owner: Option<Owner>) -> io::Result<()> {
        let Some(owner) = owner.filter(|_| self.is_shared && rustix::process::geteuid().is_root())
        else {
            return Ok(());
        };
        let file = root.open_with(path, OFlags::PATH, 0)?;
        let (mode, inherits_group) =
            (file.metadata()?.mode(), root.parent(path)?.0.metadata()?.mode() & libc::S_ISGID != 0);
        let group = (!inherits_group).then(|| Gid::from_raw(owner.gid));
        fs::chownat(&file, "", Some(Uid::from_raw(owner.uid)), group, AtFlags::EMPTY_PATH)?;
        // A change of owner clears these.
        if mode & (libc::S_ISUID | libc::S_ISGID) != 0 {
            std::fs::set_permissions(disk::path_of(&file), Permissions::from_mode(mode))?;
        }
        Ok(())
    }
}
