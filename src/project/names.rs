//! What a file's name says about it.

use std::ffi::OsStr;
use std::path::Path;

const EXCLUDED: [&str; 6] = [".git", ".svn", ".hg", "node_modules", ".venv", "site-packages"];

const UTF8_EXTENSIONS: &[&str] = &[
    "md", "markdown", "mdx", "mdc", "json", "jsonc", "jsonl", "json5", "ndjson", "ipynb", "toml",
    "yaml", "yml", "lock", "rs", "go", "mod", "sum", "log", "patch", "diff", "rej",
];

/// Of files that hold data more often than text.
const DATA_EXTENSIONS: &[&str] = &[
    "bin", "dat", "raw", "img", "rom", "key", "der", "sig", "db", "pak", "pkl", "pcm", "wav",
    "png", "jpg", "jpeg", "gif", "bmp", "ico", "zip", "gz", "class",
];

/// Extensions that count as one kind of file.
const KINDS: &[&[&str]] = &[
    &["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ino", "cu", "cuh"],
    &["pas", "dpr", "dpk", "pp", "lpr"],
    &["s", "asm", "a51"],
    &["html", "htm"],
    &["bat", "cmd"],
    &["jsp", "jspf"],
    &["vb", "bas", "cls", "frm"],
    &["rc", "rc2"],
];

pub(super) const TEMPORARY_PREFIX: &str = ".utf8fs-save-";

/// Whether `path` is, or is under, a directory whose files are never translated.
pub fn is_excluded(path: &Path) -> bool {
    path.iter().any(|part| EXCLUDED.iter().any(|name| part.eq_ignore_ascii_case(name)))
}

/// Whether this is the name that a file has for an instant during an atomic save.
pub fn is_own_temporary(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(TEMPORARY_PREFIX.as_bytes())
}

/// In lower case.
pub(super) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Equal for files that should share a format.
pub(super) fn kind(path: &Path) -> String {
    let extension = extension(path);
    let group = KINDS.iter().find(|group| group.contains(&extension.as_str()));
    group.map_or(extension, |group| group[0].to_owned())
}

/// Whether the format that the name stands for is UTF-8, by definition or by custom.
pub(super) fn has_utf8_extension(path: &Path) -> bool {
    UTF8_EXTENSIONS.contains(&extension(path).as_str())
}

pub(super) fn has_data_extension(path: &Path) -> bool {
    DATA_EXTENSIONS.contains(&extension(path).as_str())
}

pub(super) fn is_patch(path: &Path) -> bool {
    ["patch", "diff"].contains(&extension(path).as_str())
}

pub(super) fn is_dot_file_or_bare(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    path.extension().is_none() || name.as_encoded_bytes().starts_with(b".")
}

/// Whether the name is one that editors give to a file that they are about to rename.
pub fn looks_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let last_part = name.rsplit('.').next().unwrap_or_default();
    let has_digit = last_part.bytes().any(|byte| byte.is_ascii_digit());
    let capitals = last_part.bytes().skip(1).filter(u8::is_ascii_uppercase).count();
    let is_random = has_digit || (capitals > 1 && capitals + 1 < last_part.len());
    let is_made_up = match path.extension() {
        // One long extension in lower case is a real one, such as `ps1xml` or a date.
        Some(_) if capitals == 0 && name.matches('.').count() == 1 && !name.contains("tmp") => {
            false
        }
        Some(_) => is_random && (last_part.len() >= 6 || name.contains(".tmp")),
        // Those of sed, of mkstemp's usual templates, and of perl.
        None => {
            (last_part.len() == 9 && last_part.starts_with("sed"))
                || (last_part.len() >= 9 && last_part.starts_with("tmp"))
                || (last_part.len() == 8 && is_random)
        }
    };
    is_made_up
        || name.ends_with('~')
        || name.contains("___jb_")
        || ["tmp", "temp", "swp", "swx"].contains(&extension(path).as_str())
}

/// Whether the name, though it has a real extension, says that the file may be about to be
/// renamed: `tmp.c`, `a.tmp.c` or `tmpk3_x9q1z.c`, but not `tmp102.c` or `temp.c`.
pub fn may_be_temporary(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    stem.split(['.', '_', '-']).any(|word| word == "tmp")
        || (stem.starts_with("tmp") && stem.len() == 11)
}
