//! Describes files and the volume, and sets times and attributes.

use std::fs::Metadata;
use std::os::windows::fs::MetadataExt;
use std::ptr;
use std::sync::Arc;
use std::time::SystemTime;

use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_REPARSE_POINT, FILE_BASIC_INFO, FILE_WRITE_ATTRIBUTES,
    GetDiskFreeSpaceExW, INVALID_FILE_ATTRIBUTES,
};
use winfsp::filesystem::{FileInfo, VolumeInfo};

use super::adapter::{Adapter, Opened};
use super::status::Result;
use crate::disk::win32::{check, is_among, ticks, wide};
use crate::disk::{self, Opening};
use crate::overlay::{self, Attributes, Error, Kind, Node, Side};

pub(super) const SECTOR: u16 = 512;
pub(super) const SECTORS_PER_CLUSTER: u16 = 8;

/// The driver's times to set, of which zero and the negative ones mean "leave it".
pub(super) struct Times {
    pub created: u64,
    pub accessed: u64,
    pub modified: u64,
}

impl Adapter {
    pub fn info(&self, opened: &mut Opened) -> Result<FileInfo> {
        let attributes = match &opened.handle {
            Some(handle) => self.overlay.stat_open(handle)?,
            None => self.on_current(&mut opened.node, |node| self.stat(node, opened.side))?,
        };
        let mut info = self.describe(&opened.node, &attributes);
        info.last_write_time = opened.modified.map_or(info.last_write_time, |time| time as u64);
        Ok(info)
    }

    pub fn stat(&self, node: &Node, side: Side) -> overlay::Result<Attributes> {
        let as_stored = || self.overlay.stat_stored(node).map(Attributes::as_stored);
        let locked = [ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION];
        match if side == Side::View { self.overlay.stat(node) } else { as_stored() } {
            // Another program lets nobody read it, so it has no view, but it can be listed.
            Err(Error::Io(error)) if is_among(&error, &locked) => as_stored(),
            outcome => outcome,
        }
    }

    pub fn describe(&self, node: &Node, attributes: &Attributes) -> FileInfo {
        let time = |time: SystemTime| ticks(time).max(0) as u64;
        let link = (node.kind() == Kind::Link).then(|| self.stored_link(&node.path()).ok());
        FileInfo {
            reparse_tag: link.flatten().map_or(0, |link| super::reparse::tag(&link)),
            last_write_time: time(attributes.modified),
            change_time: time(attributes.changed),
            index_number: attributes.stored.stamp.id.index,
            ..plain_info(&attributes.stored.metadata, attributes.size)
        }
    }

    pub fn set_basic_info(&self, opened: &mut Opened, attributes: u32, times: Times) -> Result<()> {
        self.check_writable()?;
        let time = |ticks: u64| (ticks as i64).max(0);
        let mut info = FILE_BASIC_INFO {
            CreationTime: time(times.created),
            LastAccessTime: time(times.accessed),
            LastWriteTime: time(times.modified),
            ChangeTime: 0,
            FileAttributes: match attributes {
                INVALID_FILE_ATTRIBUTES => 0,
                0 => FILE_ATTRIBUTE_NORMAL,
                _ => attributes,
            },
        };
        // On Windows, what a handle writes afterwards does not change a time that it has set.
        if info.LastWriteTime != 0 && opened.writer().is_some() {
            opened.modified = Some(std::mem::take(&mut info.LastWriteTime));
        }
        self.change_basic_info(&mut opened.node, &info)
    }

    pub fn change_basic_info(&self, node: &mut Arc<Node>, info: &FILE_BASIC_INFO) -> Result<()> {
        Ok(self.on_current(node, |node| {
            self.overlay.change_metadata(
                node,
                info.LastWriteTime != 0,
                |root, path| root.open_with(path, Opening::itself(FILE_WRITE_ATTRIBUTES)),
                |file| disk::set_basic_info(file, info),
            )
        })?)
    }

    pub fn describe_volume(&self, info: &mut VolumeInfo) -> Result<()> {
        let source = self.overlay.project().root().path();
        let (dir, free, total) = (wide(source.join("")), &mut info.free_size, &mut info.total_size);
        // SAFETY: the path ends in a NUL, and the last pointer may be null.
        check(unsafe { GetDiskFreeSpaceExW(dir.as_ptr(), free, total, ptr::null_mut()) })?;
        info.set_volume_label(source.file_name().unwrap_or("utf8fs".as_ref()));
        Ok(())
    }
}

/// All that a directory's entry tells.
pub(super) fn plain_info(metadata: &Metadata, size: u64) -> FileInfo {
    let size = if metadata.is_file() { size } else { 0 };
    FileInfo {
        file_attributes: attributes_of(metadata),
        file_size: size,
        allocation_size: size.next_multiple_of((SECTOR * SECTORS_PER_CLUSTER).into()),
        creation_time: metadata.creation_time(),
        last_access_time: metadata.last_access_time(),
        last_write_time: metadata.last_write_time(),
        change_time: metadata.last_write_time(),
        ..FileInfo::default()
    }
}

/// A reparse point that is no link, such as a cloud drive's placeholder, shows as a plain file.
pub(super) fn attributes_of(metadata: &Metadata) -> u32 {
    let hidden = if metadata.is_symlink() { 0 } else { FILE_ATTRIBUTE_REPARSE_POINT };
    metadata.file_attributes() & !(hidden | FILE_ATTRIBUTE_NORMAL)
}
