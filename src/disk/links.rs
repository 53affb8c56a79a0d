//! Where a path leads.

use std::io;
use std::path::{Component, PathBuf};

use super::canonicalize;

const MOST_LINKS: usize = 40;

/// The canonical form of an absolute path whose last parts may not exist.
pub fn follow_links(mut path: PathBuf) -> io::Result<PathBuf> {
    for _ in 0..MOST_LINKS {
        let (real, rest) = (path.ancestors())
            .find_map(|above| Some((canonicalize(above).ok()?, path.strip_prefix(above).ok()?)))
            .ok_or(io::ErrorKind::NotFound)?;
        let mut parts = rest.components();
        let dangling = parts.next().and_then(|name| real.join(name).read_link().ok());
        if let Some(target) = dangling {
            path = real.join(target).components().chain(parts).collect();
        } else if rest.components().all(|part| matches!(part, Component::Normal(_))) {
            return Ok(real.components().chain(rest.components()).collect());
        } else {
            return Err(io::ErrorKind::NotFound.into());
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}
