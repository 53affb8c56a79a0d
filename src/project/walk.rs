//! Lists a project's files.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::{Project, is_excluded, is_own_temporary};

impl Project {
    /// A walk of the absolute directory `dir` that stays out of the excluded directories,
    /// follows no link, and, if it `honours_gitignore`, leaves out what git ignores.
    pub fn walk(&self, dir: &Path, honours_gitignore: bool) -> WalkBuilder {
        let own_mount = self.own_mount.clone();
        let mut walk = WalkBuilder::new(dir);
        walk.standard_filters(false);
        if honours_gitignore {
            // Where git is required, its rules end at the top of each repository.
            let inside = self.rules(dir.join("any file"));
            let is_in_git = inside.is_in_git();
            // Whoever names an ignored directory wants what is in it.
            let inherits = dir != inside.top && !inside.is_git_ignored();
            walk.require_git(is_in_git).git_global(is_in_git).git_ignore(true).git_exclude(true);
            walk.parents(inherits);
        }
        walk.filter_entry(move |entry| {
            !is_excluded(Path::new(entry.file_name()))
                && !is_own_temporary(entry.file_name())
                && own_mount.as_deref() != Some(entry.path())
        });
        walk
    }

    /// The regular files at or under `path`, sorted, and what could not be listed.
    pub fn files(
        &self,
        path: &Path,
        honours_gitignore: bool,
    ) -> (Vec<PathBuf>, Vec<ignore::Error>) {
        let (mut files, mut errors) = (Vec::new(), Vec::new());
        for entry in self.walk(&self.absolute(path), honours_gitignore).build() {
            match entry {
                Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                    files.extend(entry.path().strip_prefix(self.root.path()).map(Path::to_owned));
                }
                Ok(_) => {}
                Err(error) => errors.push(error),
            }
        }
        files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        (files, errors)
    }
}
