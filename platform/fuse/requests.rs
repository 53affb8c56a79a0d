//! Forwards each FUSE request to its handler, and replies.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;

use fuser::{
    AccessFlags, Errno, FallocateFlags, FileHandle, FileType, Filesystem, Generation, INodeNo,
    InitFlags, KernelConfig, LockOwner, LockType, Mode, OpenFlags, Owner, RenameFlags, ReplyAttr,
    ReplyCreate, ReplyData, ReplyDirectoryPlus, ReplyEmpty, ReplyEntry, ReplyLock, ReplyOpen,
    ReplyStatfs, ReplyWrite, ReplyXattr, Request, RequestId, SecurityContext, SetAttr, Version,
    WriteFlags, XattrFlags,
};
use rustix::fs;

use super::adapter::Adapter;
use super::attributes::Entry;
use super::errno::errno;
use super::locks::Range;
use super::making::NewName;
use super::metadata::drop_privileges;
use crate::disk::{IfTaken, read_attribute};
use crate::overlay::Result;

/// Linux 5.10. Before it, expiring attributes does not outdate a reply that is on its way.
pub(super) const OLDEST_PROTOCOL: Version = Version(7, 32);

pub(super) struct Requests(pub Arc<Adapter>);

/// Sends the error of `$outcome` and returns, or gives its value.
macro_rules! or_reply {
    ($reply:ident, $outcome:expr) => {
        match $outcome {
            Ok(value) => value,
            Err(error) => return $reply.error(errno(error)),
        }
    };
}

fn reply_entry(reply: ReplyEntry, entry: Result<Entry>) {
    let entry = or_reply!(reply, entry);
    reply.entry_with_ttls(&entry.attributes_ttl, &entry.name_ttl, &entry.attributes, Generation(0));
}

fn reply_empty(reply: ReplyEmpty, outcome: Result<()>) {
    or_reply!(reply, outcome);
    reply.ok();
}

/// A `size` of 0 asks for the length.
fn reply_sized(reply: ReplyXattr, size: u32, value: Result<Vec<u8>>) {
    match or_reply!(reply, value) {
        value if size == 0 => reply.size(value.len() as u32),
        value if value.len() <= size as usize => reply.data(&value),
        _ => reply.error(Errno::ERANGE),
    }
}

fn new_name<'a>(
    request: &Request,
    owner: Option<Owner>,
    parent: INodeNo,
    name: &'a OsStr,
) -> NewName<'a> {
    NewName { thread: request.pid(), owner, parent, name }
}

impl Filesystem for Requests {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        if config.kernel_abi() < OLDEST_PROTOCOL {
            return Err(io::Error::other("utf8fs needs Linux 5.10 or later"));
        }
        // The writeback cache would hide a refusal from `write`, so it stays off.
        let wanted = InitFlags::FUSE_ATOMIC_O_TRUNC
            | InitFlags::FUSE_DO_READDIRPLUS
            | InitFlags::FUSE_PARALLEL_DIROPS
            | InitFlags::FUSE_POSIX_LOCKS
            | InitFlags::FUSE_FLOCK_LOCKS
            | InitFlags::FUSE_HANDLE_KILLPRIV_V2
            | InitFlags::FUSE_PASSTHROUGH
            | InitFlags::FUSE_DIRECT_IO_ALLOW_MMAP;
        _ = config.set_max_stack_depth(1);
        _ = config.add_capabilities(wanted & config.capabilities());
        // The pieces of one large write have to arrive in order.
        config.remove_capabilities(InitFlags::FUSE_ASYNC_DIO);
        _ = config.set_max_write(1 << 20);
        _ = config.set_max_background(256);
        Ok(())
    }

    fn interrupt(&self, _: &Request, request: RequestId) -> std::result::Result<(), Errno> {
        self.0.locks.interrupt(request)
    }

    fn lookup(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let _turn = self.0.listeners.begin(request.pid());
        // A missing name is never cached: a file made outside has to be there for the next `open`.
        reply_entry(reply, self.0.look_up(request.pid(), parent, name));
    }

    fn forget(&self, _: &Request, inode: INodeNo, lookups: u64) {
        self.0.forget(inode, lookups);
    }

    fn getattr(
        &self,
        request: &Request,
        inode: INodeNo,
        file: Option<FileHandle>,
        reply: ReplyAttr,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let (attributes, ttl) = or_reply!(reply, self.0.get_attributes(request.pid(), inode, file));
        reply.attr(&ttl, &attributes);
    }

    fn setattr(
        &self,
        request: &Request,
        inode: INodeNo,
        changes: SetAttr,
        file: Option<FileHandle>,
        drops_privileges: bool,
        reply: ReplyAttr,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let outcome = self.0.set_attributes(request.pid(), inode, changes, file, drops_privileges);
        let (attributes, ttl) = or_reply!(reply, outcome);
        reply.attr(&ttl, &attributes);
    }

    fn access(&self, request: &Request, inode: INodeNo, mask: AccessFlags, reply: ReplyEmpty) {
        let _turn = self.0.listeners.begin(request.pid());
        let mask = fs::Access::from_bits_truncate(mask.bits() as u32);
        reply_empty(reply, self.0.on_stored_path(inode, |path| fs::access(path, mask)));
    }

    fn readlink(&self, request: &Request, inode: INodeNo, reply: ReplyData) {
        let _turn = self.0.listeners.begin(request.pid());
        let target = or_reply!(reply, self.0.read_link(request.pid(), inode));
        reply.data(target.as_os_str().as_encoded_bytes());
    }

    fn mknod(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        kind: FileType,
        mode: Mode,
        _: Mode,
        device: u32,
        owner: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let new = new_name(request, Some(owner), parent, name);
        reply_entry(reply, self.0.make_node(new, kind, mode.bits().into(), device));
    }

    fn mkdir(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: Mode,
        _: Mode,
        owner: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        reply_entry(
            reply,
            self.0.make_dir(new_name(request, Some(owner), parent, name), mode.bits().into()),
        );
    }

    fn symlink(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        target: &Path,
        owner: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        reply_entry(
            reply,
            self.0.make_symlink(new_name(request, Some(owner), parent, name), target),
        );
    }

    fn link(
        &self,
        request: &Request,
        inode: INodeNo,
        parent: INodeNo,
        name: &OsStr,
        reply: ReplyEntry,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        reply_entry(reply, self.0.make_link(new_name(request, None, parent, name), inode));
    }

    fn unlink(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let _turn = self.0.listeners.begin(request.pid());
        let parent = or_reply!(reply, self.0.inode(parent));
        let process = self.0.callers.identify(&self.0.overlay, request.pid()).process;
        reply_empty(reply, self.0.overlay.remove_file(&parent.node, name, process));
    }

    fn rmdir(&self, request: &Request, parent: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let _turn = self.0.listeners.begin(request.pid());
        let parent = or_reply!(reply, self.0.inode(parent));
        reply_empty(reply, self.0.overlay.remove_dir(&parent.node, name));
    }

    fn rename(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        new_parent: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let if_taken = match flags {
            RenameFlags::RENAME_NOREPLACE => IfTaken::Fail,
            RenameFlags::RENAME_EXCHANGE => IfTaken::Exchange,
            _ if flags.is_empty() => IfTaken::Replace,
            _ => return reply.error(Errno::EINVAL),
        };
        let renamed =
            self.0.rename(request.pid(), (parent, name), (new_parent, new_name), if_taken);
        reply_empty(reply, renamed);
    }

    fn open(
        &self,
        request: &Request,
        inode: INodeNo,
        flags: OpenFlags,
        drops_privileges: bool,
        reply: ReplyOpen,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let (file, flags) = or_reply!(reply, self.0.open(request.pid(), inode, flags));
        if drops_privileges {
            _ = file.handle.with_file(drop_privileges);
        }
        let number = FileHandle(file.handle.id());
        match self.0.backing(&file, flags, |stored| reply.open_backing(stored)) {
            Some((backing, flags)) => reply.opened_passthrough(number, flags, &backing),
            None => reply.opened(number, flags),
        }
    }

    fn create(
        &self,
        request: &Request,
        parent: INodeNo,
        name: &OsStr,
        mode: Mode,
        _: Mode,
        flags: OpenFlags,
        _: bool,
        owner: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyCreate,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let new = new_name(request, Some(owner), parent, name);
        let (entry, file, flags) = or_reply!(reply, self.0.create(new, mode.bits().into(), flags));
        reply.created_with_ttls(
            &entry.attributes_ttl,
            &entry.name_ttl,
            &entry.attributes,
            Generation(0),
            file,
            flags,
        );
    }

    fn read(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        offset: u64,
        len: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let file = or_reply!(reply, self.0.open_file(file));
        let chunk = or_reply!(reply, self.0.overlay.read(&file.handle, offset, len as usize));
        reply.data(&chunk);
    }

    fn write(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        offset: u64,
        data: &[u8],
        write_flags: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        or_reply!(reply, self.0.write(request.pid(), file, offset, data, write_flags, flags));
        reply.written(data.len() as u32);
    }

    fn fallocate(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        offset: u64,
        len: u64,
        mode: FallocateFlags,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        reply_empty(reply, self.0.allocate(file, offset, len, mode));
    }

    fn flush(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        owner: LockOwner,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let file = or_reply!(reply, self.0.open_file(file));
        let flushed = self.0.overlay.flush(&file.handle);
        self.0.locks.flush(&file.handle, owner);
        reply_empty(reply, flushed);
    }

    fn fsync(&self, request: &Request, _: INodeNo, file: FileHandle, _: bool, reply: ReplyEmpty) {
        let _turn = self.0.listeners.begin(request.pid());
        let file = or_reply!(reply, self.0.open_file(file));
        reply_empty(reply, self.0.overlay.sync(&file.handle));
    }

    fn release(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        _: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        self.0.release(file);
        reply.ok();
    }

    /// Not implemented, which makes the kernel open directories by itself and cache their listings.
    fn opendir(&self, _: &Request, _: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        reply.error(Errno::ENOSYS);
    }

    fn readdirplus(
        &self,
        request: &Request,
        dir: INodeNo,
        _: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        or_reply!(reply, self.0.list(dir, offset, &mut reply));
        reply.ok();
    }

    fn fsyncdir(&self, request: &Request, dir: INodeNo, _: FileHandle, _: bool, reply: ReplyEmpty) {
        let _turn = self.0.listeners.begin(request.pid());
        let opened = self
            .0
            .on_stored_path(dir, |path| fs::open(path, fs::OFlags::CLOEXEC, fs::Mode::empty()));
        let dir = std::fs::File::from(or_reply!(reply, opened));
        reply_empty(reply, dir.sync_all().map_err(Into::into));
    }

    fn statfs(&self, request: &Request, _: INodeNo, reply: ReplyStatfs) {
        let _turn = self.0.listeners.begin(request.pid());
        let s = or_reply!(reply, self.0.on_stored_path(INodeNo::ROOT, |path| fs::statvfs(path)));
        let (block, name, fragment) = (s.f_bsize as u32, s.f_namemax as u32, s.f_frsize as u32);
        reply
            .statfs(s.f_blocks, s.f_bfree, s.f_bavail, s.f_files, s.f_ffree, block, name, fragment);
    }

    fn getxattr(
        &self,
        request: &Request,
        inode: INodeNo,
        name: &OsStr,
        size: u32,
        reply: ReplyXattr,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let get = |path: &Path| read_attribute(|buffer| fs::getxattr(path, name, buffer));
        reply_sized(reply, size, self.0.on_stored_path(inode, get));
    }

    fn listxattr(&self, request: &Request, inode: INodeNo, size: u32, reply: ReplyXattr) {
        let _turn = self.0.listeners.begin(request.pid());
        let list = |path: &Path| read_attribute(|buffer| fs::listxattr(path, buffer));
        reply_sized(reply, size, self.0.on_stored_path(inode, list));
    }

    fn setxattr(
        &self,
        request: &Request,
        inode: INodeNo,
        name: &OsStr,
        value: &[u8],
        flags: XattrFlags,
        _: u32,
        _: bool,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let flags = fs::XattrFlags::from_bits_retain(flags.bits() as u32);
        let set = |path: &Path| fs::setxattr(path, name, value, flags);
        reply_empty(reply, self.0.change_extended_attribute(inode, set));
    }

    fn removexattr(&self, request: &Request, inode: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        let _turn = self.0.listeners.begin(request.pid());
        let remove = |path: &Path| fs::removexattr(path, name);
        reply_empty(reply, self.0.change_extended_attribute(inode, remove));
    }

    fn getlk(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        owner: LockOwner,
        start: u64,
        end: u64,
        kind: LockType,
        reply: ReplyLock,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let file = or_reply!(reply, self.0.open_file(file));
        let (found, process) = or_reply!(
            reply,
            self.0.locks.conflict(&file.handle, owner, Range { start, end, kind })
        );
        reply.locked(found.start, found.end, found.kind, process);
    }

    fn setlk(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        owner: LockOwner,
        start: u64,
        end: u64,
        kind: LockType,
        process: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let file = or_reply!(reply, self.0.open_file(file));
        let attempt = or_reply!(
            reply,
            self.0.locks.record(&file.handle, owner, Range { start, end, kind }, process)
        );
        self.0.locks.acquire(request.request_id(), attempt, waits, reply);
    }

    fn flock(
        &self,
        request: &Request,
        _: INodeNo,
        file: FileHandle,
        _: LockOwner,
        kind: LockType,
        _: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let _turn = self.0.listeners.begin(request.pid());
        let file = or_reply!(reply, self.0.open_file(file));
        let attempt = or_reply!(reply, self.0.locks.whole_file(&file.handle, kind));
        self.0.locks.acquire(request.request_id(), attempt, waits, reply);
    }
}
