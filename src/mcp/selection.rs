//! The files that a search or a listing covers.

use std::path::Path;

use ignore::overrides::{Override, OverrideBuilder};

use super::failure::Failure;
use super::roots::Roots;
use super::target::Target;
use crate::project::Error;

pub struct Selection<'a> {
    pub files: Vec<Target<'a>>,
    /// What could not be listed.
    pub warnings: Vec<String>,
}

impl<'a> Selection<'a> {
    /// The files that git does not ignore, under `path` or in all roots, that `glob` matches.
    pub fn of(roots: &'a Roots, path: Option<&str>, glob: Option<&str>) -> Result<Self, Failure> {
        let mut selection = Self { files: Vec::new(), warnings: Vec::new() };
        let starts = match path {
            Some(path) => vec![roots.resolve(path)?],
            None => roots.tops(),
        };
        let bad_glob = |error| Failure(format!("{error}; use a glob such as *.cpp or src/**/*.h"));
        let mut globs = OverrideBuilder::new(".");
        let globs =
            globs.add(glob.unwrap_or_default()).and_then(|g| g.build()).map_err(bad_glob)?;
        for start in starts {
            let project = start.project();
            project.root().stat(&start.path).map_err(|error| start.io_failure(error))?;
            project.check_config(&start.path).map_err(Error::from)?;
            let (mut files, errors) = project.files(&start.path, true);
            files.retain(|file| {
                let below = file.strip_prefix(&start.path).ok().filter(|_| *file != start.path);
                selects(&globs, below.unwrap_or(file))
            });
            selection.files.extend(files.into_iter().map(|path| start.with_path(path)));
            selection.warnings.extend(errors.iter().map(ToString::to_string));
        }
        Ok(selection)
    }
}

/// As in `.gitignore`, a glob that matches a directory stands for all that is under it.
fn selects(globs: &Override, file: &Path) -> bool {
    let dirs = file.ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
    let by_dir = dirs.map(|dir| globs.matched(dir, true)).find(|found| !found.is_none());
    !by_dir.unwrap_or_else(|| globs.matched(file, false)).is_ignore()
}
