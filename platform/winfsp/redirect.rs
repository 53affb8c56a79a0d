//! Sends a caller that is to see the stored bytes of a text file on to the file in the source, and
//! likewise the reader of a binary file that the driver could serve from old pages.
//!
//! WinFsp first asks about the name, and is told that its last part is a link. It then asks, on
//! the same thread, where that link leads.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use windows_sys::Wdk::Storage::FileSystem::FILE_DIRECTORY_FILE;

use super::adapter::{Adapter, relative};
use super::reparse::{Form, Link};
use super::request::Create;
use crate::disk::{self, Access};
use crate::overlay::{Error, Kind, Side};
use crate::programs::Role;

thread_local! {
    static DESTINATION: RefCell<Option<PathBuf>> = const { RefCell::new(None) };
}

impl Adapter {
    /// If the open that is being served is to be sent on, where the last part of its name starts.
    pub fn begin_redirect(&self) -> Option<u32> {
        let create = Create::current()?;
        let name = create.name();
        let destination = self.destination(create, relative(&name))?;
        let last_part = name.iter().rposition(|&unit| unit == u16::from(b'\\'))? + 1;
        DESTINATION.set(Some(self.overlay.project().absolute(&destination)));
        create.follow_last_link();
        Some(last_part as u32)
    }

    fn destination(&self, create: Create, path: PathBuf) -> Option<PathBuf> {
        let access = create.access().unwrap_or(Access::Read);
        if !create.is_from_program
            || create.is_for_parent
            || create.may_take_name()
            || create.options & FILE_DIRECTORY_FILE != 0
            || (self.is_read_only && create.may_change())
        {
            return None;
        }
        if create.access().is_some() && !create.may_change() && self.has_stale_pages(&path) {
            return Some(path);
        }
        let caller = self.callers.identify(self, create.process);
        if caller.role == Role::View {
            return None;
        }
        match self.locate(&path) {
            Ok(node) => {
                let is_sent_on = node.kind() == Kind::File
                    && self.overlay.side(&node, &caller, access) == Side::Stored
                    && !self.overlay.stat(&node).is_ok_and(|view| view.is_opaque);
                is_sent_on.then(|| node.path().to_path_buf())
            }
            // A new file may turn out to be text.
            Err(Error::Io(error)) if disk::is_gone(&error) && create.may_create() => {
                let (dir, name) = self.locate_parent(&path).ok()?;
                let path = dir.path().join(name);
                let is_sent_on = dir.kind() == Kind::Directory
                    && caller.writing_side() == Side::Stored
                    && !self.overlay.project().is_untranslated(&path);
                is_sent_on.then_some(path)
            }
            Err(_) => None,
        }
    }

    /// Never for text, whose view the source does not have.
    fn has_stale_pages(&self, path: &Path) -> bool {
        self.mappings.are_stale(path, || {
            let node = self.locate(path).ok().filter(|node| node.kind() == Kind::File)?;
            let view = self.overlay.stat(&node).ok().filter(|view| view.is_opaque)?;
            Some(view.stored.stamp)
        })
    }
}

/// The link that this thread has just announced, if it has.
pub(super) fn finish_redirect() -> Option<Link> {
    DESTINATION.take().map(|path| Link { form: Form::Absolute, target: disk::nt_path(&path) })
}
