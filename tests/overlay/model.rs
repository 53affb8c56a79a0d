//! The reference model, against the bare overlay.

use utf8fs::disk::Access;
use utf8fs::overlay::{Mode, Side};

use crate::bare::{Bare, mode};
use crate::support::files::{How, Outcome};
use crate::support::model::MoreFiles;

impl MoreFiles for Bare {
    fn open_to_read(&self, name: &str) -> Outcome<Self::File> {
        Ok((self.at(name, |node| self.overlay.open(node, mode(Access::Read)))?.0, How::Update))
    }

    fn open_raw(&self, name: &str, writes: bool) -> Outcome<Self::File> {
        let access = if writes { Access::ReadWrite } else { Access::Read };
        let mode = Mode { side: Side::Stored, ..mode(access) };
        Ok((self.at(name, |node| self.overlay.open(node, mode))?.0, How::Update))
    }

    fn read_all(&self, (handle, _): &Self::File) -> Outcome<Vec<u8>> {
        let size = self.overlay.stat_open(handle)?.size as usize;
        Ok(self.overlay.read(handle, 0, size + 1)?.to_vec())
    }

    fn sync(&self, (handle, _): &Self::File) -> Outcome<()> {
        Ok(self.overlay.sync(handle)?)
    }

    fn link(&self, from: &str, to: &str) -> Outcome<()> {
        let [from_path, to_path] =
            [from, to].map(|name| self.overlay.project().absolute(name.as_ref()));
        self.at(from, |node| {
            let open = |root: &utf8fs::disk::Root, path: &_| root.open_file(path, Access::Read);
            self.overlay.change_metadata(node, true, open, |_| Ok(()))?;
            Ok(std::fs::hard_link(&from_path, &to_path)?)
        })
    }
}

/// It unlinks and replaces files that are open, which wine cannot do.
#[cfg(unix)]
#[test]
fn random_operations_agree_with_the_model() {
    crate::support::model::run(10_000, Bare::new);
}
