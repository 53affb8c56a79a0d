//! Opens and creates files and directories. WinFsp has already checked the caller's rights.

use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use windows_sys::Wdk::Storage::FileSystem::{FILE_DELETE_ON_CLOSE, FILE_DIRECTORY_FILE};
use windows_sys::Win32::Foundation::{STATUS_ACCESS_DENIED, STATUS_INVALID_PARAMETER};
use winfsp::filesystem::OpenFileInfo;

use super::adapter::{Adapter, Opened};
use super::request::Create;
use super::status::{Result, Status};
use super::users::User;
use crate::disk::{self, Access, Opening};
use crate::overlay::{Caller, Handle, Kind, Mode, Node, Side};

/// The most that the driver takes, in UTF-16 units.
const LONGEST_NAME: usize = 1024;
/// Windows makes these at the top of a local drive unasked, and here that is the project.
const OF_A_DRIVE: [&str; 2] = ["$RECYCLE.BIN", "System Volume Information"];

impl Adapter {
    pub fn open(&self, path: &Path, info: &mut OpenFileInfo) -> Result<Opened> {
        let create = Create::current().ok_or(Status(STATUS_INVALID_PARAMETER))?;
        let mut node = self.locate(path)?;
        let caller = self.callers.identify(self, create.process);
        let access = create.access().filter(|_| node.kind() == Kind::File);
        let side = self.overlay.side(&node, &caller, access.unwrap_or(Access::Read));
        let (mut handle, mut read_as) = (None, None);
        if let Some(access) = access {
            if access.writes() {
                self.check_writable()?;
                self.mappings.forget(&node.path());
            }
            // Now is the time to fail if an IDE forbids writing: Cleanup, which saves, cannot.
            let mode = Mode { side, access, process: caller.process };
            let (new, found) = self.on_current(&mut node, |node| self.overlay.open(node, mode))?;
            (handle, read_as) = (Some(new), (!access.writes()).then_some(found.stored.stamp));
        }
        let opened = Opened { read_as, ..self.opened(create, caller, side, node, handle) };
        self.admit(opened, create, path, info)
    }

    /// `link` is the reparse point that the new file is to be.
    pub fn create(
        &self,
        path: &Path,
        attributes: u32,
        link: Option<&[u8]>,
        info: &mut OpenFileInfo,
    ) -> Result<Opened> {
        self.check_writable()?;
        if OF_A_DRIVE.iter().any(|name| path.as_os_str().eq_ignore_ascii_case(name)) {
            return Err(Status(STATUS_ACCESS_DENIED));
        }
        let create = Create::current().ok_or(Status(STATUS_INVALID_PARAMETER))?;
        let (dir, name) = self.locate_parent(path)?;
        let caller = self.callers.identify(self, create.process);
        let (side, descriptor) = (caller.writing_side(), create.descriptor());
        let (node, handle) = if create.options & FILE_DIRECTORY_FILE != 0 {
            let opening = Opening::new_dir(attributes, descriptor.as_ref());
            self.overlay.with_path(&dir, |root, dir| root.open_with(&dir.join(&name), opening))?;
            (self.overlay.find_in(&dir, &name)?.0, None)
        } else {
            let opening = Opening::new_file(attributes, descriptor.as_ref());
            let access = create.access().unwrap_or(Access::Read);
            let mode = Mode { side, access, process: caller.process };
            let (handle, _) = self
                .overlay
                .create(&dir, &name, mode, |root, path| root.open_with(path, opening))?;
            (Arc::clone(handle.node()), Some(handle))
        };
        let mut opened = self.opened(create, caller, side, node, handle);
        if let Some(Err(status)) = link.map(|link| self.set_link(&mut opened, link)) {
            self.clean_up(&mut opened, Some(path));
            return Err(status);
        }
        self.admit(opened, create, path, info)
    }

    fn opened(
        &self,
        create: Create,
        caller: Caller,
        side: Side,
        node: Arc<Node>,
        handle: Option<Handle>,
    ) -> Opened {
        Opened {
            caller,
            side,
            is_owners: !self.is_shared || self.is_from_owner(create.request),
            node,
            handle,
            ticket: None,
            read_as: None,
            mapping: None,
            deletion: None,
            listing: Vec::new(),
            modified: None,
            unfilled_len: None,
            is_cleaned_up: false,
            left_as: None,
        }
    }

    /// The steps that may yet fail, now that there is something to release.
    fn admit(
        &self,
        mut opened: Opened,
        create: Create,
        asked: &Path,
        info: &mut OpenFileInfo,
    ) -> Result<Opened> {
        let mut steps = || {
            if opened.handle.is_some() {
                // A scanner opens a file in the name of whoever is opening it, and must not fail.
                let reads = create.access().is_some_and(|access| access != Access::Write);
                let maps = (reads && create.is_from_program).then_some(opened.side);
                let (node, process) = (Arc::clone(&opened.node), opened.caller.process);
                let sides_differ =
                    || !self.overlay.stat(&opened.node).is_ok_and(|view| view.is_same_for_all);
                opened.ticket = Some(self.users.enter(User { node, process, maps }, sides_differ)?);
            }
            if create.options & FILE_DELETE_ON_CLOSE != 0 {
                self.promise_deletion(&mut opened)?;
            }
            self.info(&mut opened)
        };
        match steps() {
            Ok(described) => *info.as_mut() = described,
            Err(status) => {
                self.close(&mut opened);
                return Err(status);
            }
        }
        // The driver refuses a name that differs by more than case, as that of an 8.3 alias does.
        let stored = opened.node.path();
        let is_respelled = disk::path_key(&stored) == disk::path_key(asked);
        let name = driver_name(if is_respelled { &stored } else { asked });
        if name.len() <= LONGEST_NAME {
            info.set_normalized_name(&name, None);
        }
        Ok(opened)
    }
}

/// A path in the source as the driver names it.
pub(super) fn driver_name(path: &Path) -> Vec<u16> {
    [b'\\'.into()].into_iter().chain(path.as_os_str().encode_wide()).collect()
}
