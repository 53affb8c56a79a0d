//! Tells programs that watch the mount of changes made in the source.
//!
//! No request depends on it: the driver keeps no sizes or listings, so each sees the source as it is.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr;

use parking_lot::Mutex;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ACTION_MODIFIED, FILE_NOTIFY_CHANGE_ATTRIBUTES, FILE_NOTIFY_CHANGE_DIR_NAME,
    FILE_NOTIFY_CHANGE_FILE_NAME, FILE_NOTIFY_CHANGE_LAST_WRITE, FILE_NOTIFY_CHANGE_SIZE,
    ReadDirectoryChangesW,
};
use winfsp::filesystem::WideNameInfo;
use winfsp::notify::{Notifier, NotifyInfo, NotifyingFileSystemContext};

use super::adapter::Adapter;
use super::opening::driver_name;
use super::requests::Requests;
use crate::disk::Access;
use crate::disk::win32::{check, from_wide_bytes};
use crate::project::is_own_temporary;

const OF_NAMES: u32 = FILE_NOTIFY_CHANGE_FILE_NAME | FILE_NOTIFY_CHANGE_DIR_NAME;
const OF_CONTENT: u32 =
    FILE_NOTIFY_CHANGE_SIZE | FILE_NOTIFY_CHANGE_LAST_WRITE | FILE_NOTIFY_CHANGE_ATTRIBUTES;
/// In bytes: the most that a network share takes.
const BUFFER: usize = 64 * 1024;
const MOST_WAITING: usize = 10_000;

/// Actions and paths that the driver has yet to hear of.
#[derive(Default)]
pub(super) struct Changes(Mutex<Vec<(u32, PathBuf)>>);

impl Adapter {
    /// Returns when the source can no longer be watched.
    pub fn watch_source(&self, tells_driver: bool) -> io::Result<()> {
        let project = self.overlay.project();
        let source = project.root().open_file(Path::new(""), Access::Read)?;
        loop {
            for change in parse(&await_changes(&source)?) {
                project.notice_change(&change.1);
                let mut waiting = self.changes.0.lock();
                let is_news = !change.1.file_name().is_some_and(is_own_temporary)
                    && waiting.last() != Some(&change);
                if tells_driver && is_news && waiting.len() < MOST_WAITING {
                    waiting.push(change);
                }
            }
        }
    }
}

/// Empty if there were too many to list.
fn await_changes(dir: &File) -> io::Result<Vec<u8>> {
    let (mut words, mut len) = (vec![0u32; BUFFER / 4], 0);
    let (dir, buffer, kinds) = (dir.as_raw_handle(), words.as_mut_ptr(), OF_NAMES | OF_CONTENT);
    // SAFETY: the buffer is aligned and has the length given, and the call waits for its answer.
    check(unsafe {
        let (buffer, room) = (buffer.cast(), BUFFER as u32);
        ReadDirectoryChangesW(dir, buffer, room, 1, kinds, &mut len, ptr::null_mut(), None)
    })?;
    Ok(words.iter().flat_map(|word| word.to_le_bytes()).take(len as usize).collect())
}

/// Each record has the offset of the next, an action, and the length of the name that follows.
fn parse(mut records: &[u8]) -> impl Iterator<Item = (u32, PathBuf)> {
    std::iter::from_fn(move || {
        let number = |at: usize| Some(u32::from_le_bytes(*records.get(at..)?.first_chunk()?));
        let (next, action, len) = (number(0)? as usize, number(4)?, number(8)? as usize);
        let path = from_wide_bytes(records.get(12..12 + len)?);
        records = records.get(next..).filter(|_| next > 0).unwrap_or_default();
        Some((action, path.into()))
    })
}

impl NotifyingFileSystemContext<()> for Requests {
    /// The changes stay where they are, since the driver may be too busy to take them this time.
    fn should_notify(&self) -> Option<()> {
        (!self.0.changes.0.lock().is_empty()).then_some(())
    }

    fn notify(&self, (): (), notifier: &Notifier) {
        let changes = std::mem::take(&mut *self.0.changes.0.lock());
        for (action, path) in changes {
            let mut notice = NotifyInfo::<1024>::new();
            notice.action = action;
            notice.filter = if action == FILE_ACTION_MODIFIED { OF_CONTENT } else { OF_NAMES };
            if notice.set_name_raw(&driver_name(&path)[..]).is_ok() {
                notifier.notify(&notice);
            }
        }
    }
}
