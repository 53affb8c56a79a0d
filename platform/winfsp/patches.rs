//! Finds the patch that `git apply` is reading, to see which side it was made for.

use std::fs::File;
use std::path::Path;

use super::adapter::Adapter;
use super::callers::Known;
use super::mountpoint::path_within;
use crate::disk::Access;
use crate::programs::{Patch, PatchSource};

impl Adapter {
    pub fn is_view_patch(&self, git: &Known, source: &PatchSource<'_>) -> bool {
        // Any question about its standard input could wait for git, which is waiting for the mount.
        let PatchSource::File { directory, path } = source else { return true };
        // Git may have moved to the top of the work tree by now. Its parent has not.
        let parents = git.parent.as_ref().and_then(|parent| parent.running.current_dir());
        let starts = [parents.map(|dir| dir.join(directory)), git.running.current_dir()];
        let open = |start: std::path::PathBuf| self.open_unmounted(&start.join(path));
        let file = starts.into_iter().flatten().find_map(open);
        let within =
            |dir: std::path::PathBuf| self.places.iter().find_map(|place| path_within(&dir, place));
        let top = git.running.current_dir().and_then(within).unwrap_or_default();
        self.overlay.admit_patch(&file.map_or(Patch::UNSEEN, |file| Patch::in_file(&file)), &top)
    }

    /// Opens a path as git sees it, without entering the mount.
    fn open_unmounted(&self, path: &Path) -> Option<File> {
        let path = std::path::absolute(path).ok()?;
        match self.places.iter().find_map(|place| path_within(&path, place)) {
            Some(inside) => {
                Some(self.overlay.project().open_regular(&inside, Access::Read).ok()?.0)
            }
            None => path.is_file().then(|| File::open(path).ok())?,
        }
    }
}
