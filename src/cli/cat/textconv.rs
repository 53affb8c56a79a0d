//! `cat --project`, git's textconv driver: reads a file from anywhere as a file of the project.

use std::fs::{self, File};
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::Shown;
use crate::disk;
use crate::project::{self, Content, Loaded, Project};
use crate::text::Encoding;

/// Heeds neither `raw` rules nor a broken configuration: git gives up when its textconv fails,
/// and both sides of a diff must be treated alike though only one has a path in the project.
pub(super) fn read(project: &Project, file: &Path, as_stored: bool) -> io::Result<Shown> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    let loaded = (!as_stored).then(|| project::load(&File::open(file)?, metadata.len()));
    let content = match loaded.transpose()? {
        Some(Loaded::Whole(stored)) => {
            let (real, _) = project.state().locate(&disk::canonicalize(file)?);
            match real.strip_prefix(project.root().path()) {
                Ok(path) => project.identify(path, Loaded::Whole(stored)),
                Err(_) => {
                    identify_copy(project, Path::new(real.file_name().unwrap_or_default()), stored)
                }
            }
        }
        _ => Content::Binary,
    };
    Ok(match content {
        Content::Text(text) => Shown::View(text.charset.view(&text.stored).0),
        _ if as_stored => Shown::Stored(File::open(file)?),
        // Git takes whatever it is given for text, and would print it.
        _ => Shown::View(digest(file)?),
    })
}

/// A line that differs when the bytes of `file` do.
fn digest(file: &Path) -> io::Result<String> {
    let (mut reader, mut hasher) = (io::BufReader::new(File::open(file)?), Xxh3::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let len = chunk.len();
        reader.consume(len);
    }
    Ok(format!(
        "Binary file of {} bytes, XXH3 {:016x}\n",
        fs::metadata(file)?.len(),
        hasher.digest()
    ))
}

/// A copy that git makes keeps only the file's name. Where the directory matters, the copy is
/// read as the project's file of that name that is nearest in size.
fn identify_copy(project: &Project, name: &Path, stored: Vec<u8>) -> Content {
    let top = Path::new("");
    let text = match project.identify(name, Loaded::Whole(stored)) {
        Content::Text(text) if text.charset.encoding != Encoding::Ascii => text,
        other => return other,
    };
    if text.evidence.sure && !project.config(top).has_file_rules() {
        return Content::Text(text);
    }
    // Older versions of git put six random characters and `_` before the name.
    let unprefixed = name.to_str().and_then(|name| name.get(6..)?.strip_prefix('_'));
    let is_namesake = |path: &PathBuf| {
        path.ends_with(name) || unprefixed.is_some_and(|name| path.ends_with(name))
    };
    let distance = |path: &PathBuf| {
        let size = project.root().stat(path).map_or(u64::MAX, |stat| stat.stamp.size);
        size.abs_diff(text.stored.len() as u64)
    };
    match project.files(top, false).0.into_iter().filter(is_namesake).min_by_key(distance) {
        Some(namesake) => project.identify(&namesake, Loaded::Whole(text.stored)),
        None => Content::Text(text),
    }
}
