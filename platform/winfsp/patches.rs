//! Finds the patch that `git apply` is reading, to see which side it was made for.

use std::fs::File;
use std::path::Path;

use super::adapter::Adapter;
use super::callers::Known;
use super::mountpoint::path_within;
use crate::disk::Access;
use crate::programs::{PatchSource, holds_patch_of_view};

impl Adapter {
    /// An agent's patch, unless it is seen to be otherwise. Applied to the wrong side, a patch of
    /// stored bytes fails, whereas one in UTF-8 could succeed and mix two encodings.
    pub fn is_view_patch(&self, git: &Known, source: &PatchSource<'_>) -> bool {
        // Any question about its standard input could wait for git, which is waiting for the mount.
        let PatchSource::File { directory, path } = source else { return true };
        // Git may have moved to the top of the work tree by now. Its parent has not.
        let parents = git.parent.as_ref().and_then(|parent| parent.running.current_dir());
        let starts = [parents.map(|dir| dir.join(directory)), git.running.current_dir()];
        let open = |start: std::path::PathBuf| self.open_unmounted(&start.join(path));
        starts.into_iter().flatten().find_map(open).is_none_or(|patch| holds_patch_of_view(&patch))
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
