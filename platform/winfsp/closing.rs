//! Ends a handle. Cleanup comes when a program closes it, and Close when its last mapping goes.
//!
//! Neither can fail. A save that fails now is kept by the overlay, for `status` to report.

use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::FILE_BASIC_INFO;

use super::adapter::{Adapter, Opened};

impl Adapter {
    /// `doomed` is the file's name, if it is to be deleted.
    pub fn clean_up(&self, opened: &mut Opened, doomed: Option<&Path>) {
        opened.is_cleaned_up = true;
        opened.ticket.take().into_iter().for_each(|ticket| self.users.leave(ticket));
        if let Some(path) = doomed {
            // First, so that what was written to it is not saved for nothing.
            _ = self.remove(path, opened.caller.process);
        } else if opened.unfilled_len.is_some() {
            // Its content is to come through a mapping. If there is none, Close comes at once.
            return;
        }
        opened.left_as = opened.writer().and_then(|handle| self.overlay.stat_open(handle).ok());
        let reader = opened.handle.as_ref().filter(|handle| !handle.mode().access.writes());
        let mapping =
            reader.zip(opened.read_as).map(|(reader, stamp)| self.mappings.add(reader, stamp));
        self.close(opened);
        opened.mapping = mapping;
    }

    /// The driver also closes a handle that it has refused, with no Cleanup.
    pub fn close(&self, opened: &mut Opened) {
        opened.deletion = None;
        opened.mapping.take().iter().for_each(|mapping| self.mappings.remove(mapping));
        opened.ticket.take().into_iter().for_each(|ticket| self.users.leave(ticket));
        let Some(handle) = opened.handle.take() else { return };
        let is_saved = self.overlay.flush(&handle).is_ok();
        self.overlay.release(&handle);
        if let Some(modified) = opened.modified.take().filter(|_| is_saved) {
            let time = FILE_BASIC_INFO { LastWriteTime: modified, ..FILE_BASIC_INFO::default() };
            _ = self.change_basic_info(&mut opened.node, &time);
        }
    }
}
