//! What a patch says of the side that it was made for, and of the files that it moves.

use std::fs::File;
use std::path::PathBuf;

use memchr::memmem;

use crate::detect::{Hints, detect};
use crate::disk;
use crate::project::TEXT_LIMIT;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Patch {
    OfStored,
    /// With each file that it renames or copies, and the new name, from the top of the work tree.
    OfView {
        moves: Vec<(PathBuf, PathBuf)>,
    },
}

impl Patch {
    /// What a patch that cannot be read is taken for. Applied to the wrong side, a patch of stored
    /// bytes fails, whereas one in UTF-8 could succeed and mix two encodings.
    pub const UNSEEN: Self = Self::OfView { moves: Vec::new() };

    pub fn in_file(file: &File) -> Self {
        let len = file.metadata().map_or(0, |metadata| metadata.len().min(TEXT_LIMIT));
        Self::of(&disk::read_range(file, 0, len as usize).unwrap_or_default())
    }

    /// It is of the view if it has only what a view can: UTF-8, with no BOM and no CRLF.
    pub fn of(patch: &[u8]) -> Self {
        let signs: [&[u8]; 3] = [b"\xEF\xBB\xBF", b"\r\n", b"\nGIT binary patch\n"];
        // A few GBK characters are valid UTF-8 too.
        let charset = detect(patch, &Hints::default()).charset;
        let could_be_view = charset.is_some_and(|c| c.encoding.is_utf8() && c.mixed_with.is_none())
            && signs.iter().all(|sign| memmem::find(patch, sign).is_none());
        match simdutf8::basic::from_utf8(patch) {
            Ok(text) if could_be_view => Self::OfView { moves: moves(text) },
            _ => Self::OfStored,
        }
    }
}

fn moves(patch: &str) -> Vec<(PathBuf, PathBuf)> {
    let path = |line: &str, word: &str| {
        let rest = line.strip_prefix("rename ").or_else(|| line.strip_prefix("copy "))?;
        let (name, _) = gix_quote::ansi_c::undo(rest.strip_prefix(word)?.into()).ok()?;
        Some(PathBuf::from(str::from_utf8(&name).ok()?))
    };
    let lines = patch.lines().zip(patch.lines().skip(1));
    lines.filter_map(|(from, to)| Some((path(from, "from ")?, path(to, "to ")?))).collect()
}
