//! Lists directories, with the sizes that the lister would read.

use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;

use windows_sys::Win32::Foundation::STATUS_OBJECT_NAME_NOT_FOUND;
use winfsp::filesystem::{DirInfo, FileInfo, WideNameInfo};

use super::adapter::{Adapter, Opened};
use super::metadata::plain_info;
use super::status::{Result, Status};
use crate::disk::{self, Access};
use crate::overlay::{self, Caller, Error, Kind, Node};
use crate::project::is_own_temporary;

/// `.` and `..` come first, and then the names in the order of NTFS.
type Rank = (bool, Vec<u8>);

pub(super) struct Entry {
    rank: Rank,
    name: OsString,
    listed: Metadata,
}

fn rank(name: &OsStr) -> Rank {
    (name != "." && name != "..", disk::path_key(name.as_ref()).into_owned())
}

impl Adapter {
    /// Fills `buffer` with the entries that follow `marker`. Only their files are read.
    pub fn list(
        &self,
        opened: &mut Opened,
        marker: Option<&OsStr>,
        buffer: &mut [u8],
    ) -> Result<u32> {
        if marker.is_none() || opened.listing.is_empty() {
            opened.listing = self.on_current(&mut opened.node, |dir| self.entries(dir))?;
        }
        let marker = marker.map(rank);
        let start = opened.listing.partition_point(|entry| Some(&entry.rank) <= marker.as_ref());
        let mut filled = 0;
        for Entry { rank: (is_child, _), name, listed } in &opened.listing[start..] {
            let found = match is_child {
                true => self.overlay.find_in(&opened.node, name).map(|(node, _)| node),
                false => Err(Error::Stale),
            };
            let mut record = DirInfo::<255>::new();
            *record.file_info_mut() = match found.and_then(|node| self.seen(node, &opened.caller)) {
                Ok(info) => info,
                Err(Error::Io(error)) if disk::is_gone(&error) => continue,
                // What cannot be opened is still listed.
                Err(_) => plain_info(listed, listed.len()),
            };
            if record.set_name(name).is_ok() && !record.append_to_buffer(buffer, &mut filled) {
                return Ok(filled);
            }
        }
        DirInfo::<255>::finalize_buffer(buffer, &mut filled);
        Ok(filled)
    }

    /// The listing of one name, which is how many programs ask for a file's size.
    pub fn list_one(&self, opened: &Opened, name: &OsStr, record: &mut DirInfo) -> Result<()> {
        let absent = Status(STATUS_OBJECT_NAME_NOT_FOUND);
        if !rank(name).0 {
            return Err(absent);
        }
        let node = self.locate(&opened.node.path().join(name))?;
        // The driver matches the answer against the question, so an 8.3 alias stays one.
        let path = node.path();
        let stored_name = path.file_name().filter(|stored| rank(stored) == rank(name));
        record.set_name(stored_name.unwrap_or(name)).map_err(|_| absent)?;
        *record.file_info_mut() = self.seen(node, &opened.caller)?;
        Ok(())
    }

    fn seen(&self, mut node: Arc<Node>, caller: &Caller) -> overlay::Result<FileInfo> {
        let stat =
            |node: &Arc<Node>| self.stat(node, self.overlay.side(node, caller, Access::Read));
        let attributes = self.on_current(&mut node, stat)?;
        Ok(self.describe(&node, &attributes))
    }

    fn entries(&self, dir: &Node) -> overlay::Result<Vec<Entry>> {
        let own = self.overlay.stat_stored(dir)?.metadata;
        let entry = |name: OsString, listed| Entry { rank: rank(&name), name, listed };
        let mut entries = Vec::new();
        if *dir.path() != *Path::new("") {
            entries.extend([".", ".."].map(|name| entry(name.into(), own.clone())));
        }
        // A link that was opened as itself has nothing in it.
        if dir.kind() == Kind::Directory {
            for found in self.overlay.with_path(dir, |root, dir| root.verbatim(dir).read_dir())? {
                let found = found?;
                if !is_own_temporary(&found.file_name()) {
                    entries.push(entry(found.file_name(), found.metadata()?));
                }
            }
        }
        entries.sort_unstable_by(|a, b| a.rank.cmp(&b.rank));
        Ok(entries)
    }
}
