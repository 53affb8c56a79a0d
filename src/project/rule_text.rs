//! Reads a rule file. It is saved by the same editors as the rest, so it can have any format.

use std::fs;
use std::path::Path;

use crate::detect::{Hints, detect};
use crate::text::{Charset, Encoding};

const LIMIT: u64 = 1 << 20;
const RIVALS: [Encoding; 7] = [
    Encoding::Utf8,
    Encoding::GBK,
    Encoding::BIG5,
    Encoding::SHIFT_JIS,
    Encoding::EUC_KR,
    Encoding::WINDOWS_1251,
    Encoding::WINDOWS_1252,
];

/// The view of the file at `path`, which has `len` bytes.
pub(super) fn read_text(path: &Path, len: u64) -> Result<String, String> {
    if len > LIMIT {
        return Err(format!("the file is over {} MiB", LIMIT >> 20));
    }
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    let found = detect(&bytes, &Hints::default());
    let charset = found.charset.ok_or("the file is not text")?;
    let view = |charset: Charset| charset.view(&bytes).0;
    if charset.bom || (found.sure && !charset.encoding.is_legacy()) {
        return Ok(view(charset));
    }
    // A folder's name may be all the evidence there is, and too short to judge by its looks.
    let mut readings = [charset].into_iter().chain(RIVALS.map(Charset::from)).map(view);
    let dir = path.parent().unwrap_or(path);
    Ok(readings.find(|text| names_a_path(text, dir)).unwrap_or_else(|| view(charset)))
}

/// Whether a pattern in `text` starts with a path under `dir` that exists and is not ASCII.
fn names_a_path(text: &str, dir: &Path) -> bool {
    let literals = text.split(['\n', '"', '\'', '[', ']', '{', '}', '*', '?']);
    let paths = literals.flat_map(|literal| [Some(literal), literal.split(' ').next()]).flatten();
    paths
        .filter(|path| !path.is_ascii())
        .any(|path| dir.join(path.replace('\\', "/").trim_start_matches('/')).exists())
}
