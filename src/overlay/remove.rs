//! Removes files and directories.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use super::node::Link;
use super::{Node, Overlay, Result};

const CLEAN_UP_FOLLOWS: Duration = Duration::from_secs(2);

impl Overlay {
    /// Removes anything but a directory. `process` gets the file back if it goes on to create
    /// the name again with a text that is refused.
    pub fn remove_file(&self, dir: &Node, name: &OsStr, process: u32) -> Result<()> {
        self.check_unfinished()?;
        if self.is_clean_up_of_refusal(&dir.path().join(name), process) {
            return Ok(());
        }
        let remains = self.with_path(dir, |root, dir| {
            let path = dir.join(name);
            // Opening a device could have effects of its own.
            let is_file = root.stat(&path)?.metadata.is_file();
            Ok(is_file.then(|| self.remains(&path, Some(process))).flatten())
        })?;
        let names = self.names.write();
        self.check_unfinished()?;
        let path = dir.named_path()?.join(name);
        self.project.root().remove_file(&path)?;
        self.unlink_subtree(&path);
        drop(names);
        remains.into_iter().for_each(|remains| self.remember(remains));
        self.project.notice_change(&path);
        Ok(())
    }

    /// Node's `copyFile` and Windows' remove the destination when a write fails, taking it for
    /// half written. It is the old file, whole, and has to stay.
    fn is_clean_up_of_refusal(&self, path: &Path, process: u32) -> bool {
        let refused = self.known(path).and_then(|node| node.state.lock().refused.take());
        refused.is_some_and(|(writer, when)| writer == process && when.elapsed() < CLEAN_UP_FOLLOWS)
    }

    pub fn remove_dir(&self, dir: &Node, name: &OsStr) -> Result<()> {
        let _names = self.names.write();
        let path = dir.named_path()?.join(name);
        self.project.root().remove_dir(&path)?;
        self.unlink_subtree(&path);
        Ok(())
    }

    pub(super) fn unlink_subtree(&self, path: &Path) {
        let mut nodes = self.nodes.lock();
        for node in nodes.subtree(path) {
            nodes.detach(&node, Link::Unlinked);
        }
    }
}
