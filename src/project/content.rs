//! Reads a file and decides what it is.

use std::fmt;
use std::fs::File;
use std::io;
use std::path::Path;

use super::rules::Rules;
use super::{Error, Project, is_excluded, names};
use crate::detect::{self, Detection, Hints, Reason};
use crate::disk::{self, Access, Stamp, Stat};
use crate::state::FormatChange;
use crate::text::{Charset, Document, Encoding};

/// Larger files are shown as stored.
pub const TEXT_LIMIT: u64 = 256 << 20;
/// In a shorter file with a name for data, no content is proof of text.
const SHORTEST_SURE_DATA: usize = 64;

#[derive(Debug)]
pub enum Content {
    Text(Text),
    Binary,
    /// Under an excluded directory or a `raw` rule.
    Untranslated,
    /// Text over [`TEXT_LIMIT`], with the charset of a sample of it.
    Oversized(Charset),
}

#[derive(Debug)]
pub struct Text {
    pub stored: Vec<u8>,
    pub charset: Charset,
    pub evidence: Evidence,
}

impl Text {
    /// The same bytes, read as `encoding` if that is given.
    pub fn read_as(mut self, encoding: Option<Encoding>) -> Self {
        if let Some(encoding) = encoding.filter(|&encoding| encoding != self.charset.encoding) {
            let bom = self.stored.starts_with(encoding.bom());
            self.charset = Charset { encoding, bom, mixed_with: None };
        }
        self
    }

    pub fn into_document(self) -> Document {
        Document::new(self.charset, self.stored)
    }
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub confidence: f64,
    /// The file and its rules settle the answer, without the rest of the project.
    pub sure: bool,
    /// Nothing settles it.
    pub doubtful: bool,
    pub why: Why,
}

#[derive(Clone, Debug)]
pub enum Why {
    Detected(Reason),
    Remembered,
}

impl fmt::Display for Why {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Detected(reason) => reason.fmt(formatter),
            Self::Remembered => formatter.write_str("utf8fs saved it in this format"),
        }
    }
}

/// As much of a file as it takes to say what it is.
pub enum Loaded {
    Whole(Vec<u8>),
    Binary,
    Oversized(Charset),
}

/// Reads a file of `size` bytes, unless its start shows that it is binary.
pub fn load(file: &File, size: u64) -> io::Result<Loaded> {
    // Up to this size, a second read would cost more than it saves.
    const READ_AT_ONCE: u64 = 64 * 1024;
    let first_len = if size <= READ_AT_ONCE { size as usize } else { detect::HEAD_LEN };
    let first = disk::read_range(file, 0, first_len)?;
    if size <= READ_AT_ONCE {
        Ok(Loaded::Whole(first))
    } else if detect::starts_binary(&first) {
        Ok(Loaded::Binary)
    } else if size <= TEXT_LIMIT {
        Ok(Loaded::Whole(disk::read_range(file, 0, size as usize)?))
    } else {
        let charset = detect::detect(&sample(file, size)?, &Hints::default()).charset;
        Ok(charset.map_or(Loaded::Binary, Loaded::Oversized))
    }
}

/// Stretches from the start of a file to its end.
fn sample(file: &File, size: u64) -> io::Result<Vec<u8>> {
    const STRETCHES: u64 = 64;
    const STRETCH: u64 = 64 * 1024;
    let mut sample = Vec::new();
    for index in 0..=STRETCHES {
        let offset = ((size - STRETCH) * index / STRETCHES).next_multiple_of(4);
        let bytes = disk::read_range(file, offset, STRETCH as usize)?;
        // Cutting within ASCII splits no character; multiples of four keep UTF-16 in step.
        let is_break = |unit: &[u8]| unit.is_ascii();
        let first = bytes.chunks(4).position(is_break).filter(|_| index > 0).unwrap_or(0);
        let last = bytes.chunks(4).rposition(is_break).map_or(bytes.len(), |last| last * 4 + 4);
        sample.extend_from_slice(&bytes[first * 4..last.min(bytes.len())]);
    }
    Ok(sample)
}

impl Project {
    /// Reads a regular file. Fails if its configuration has a mistake, unless it is that file.
    pub fn read(&self, path: &Path) -> Result<Content, Error> {
        let at_path = |source| Error::Io { path: self.absolute(path), source };
        let (file, stamp) = self.open_regular(path, Access::Read).map_err(at_path)?;
        self.check_config_of(path)?;
        self.read_open(path, &file, stamp.size).map_err(at_path)
    }

    pub(super) fn check_config_of(&self, path: &Path) -> Result<(), Error> {
        match path.parent() {
            Some(dir) if !path.ends_with(super::CONFIG_NAME) => Ok(self.check_config(dir)?),
            _ => Ok(()),
        }
    }

    /// Opens a file that must be a regular one, and gives its stamp.
    /// A save must expect this stamp: a later one could vouch for bytes past the size that was read.
    pub fn open_regular(&self, path: &Path, access: Access) -> io::Result<(File, Stamp)> {
        let file = self.root.open_file(path, access)?;
        let Stat { metadata, stamp, .. } = disk::stat(&file)?;
        if metadata.is_dir() {
            Err(io::ErrorKind::IsADirectory.into())
        } else if !metadata.is_file() {
            Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"))
        } else {
            Ok((file, stamp))
        }
    }

    pub fn read_open(&self, path: &Path, file: &File, size: u64) -> io::Result<Content> {
        if self.is_untranslated(path) {
            return Ok(Content::Untranslated);
        }
        Ok(self.identify(path, load(file, size)?))
    }

    /// What a file at `path` is, given what was loaded of it.
    pub fn identify(&self, path: &Path, loaded: Loaded) -> Content {
        let stored = match loaded {
            Loaded::Whole(stored) => stored,
            Loaded::Binary => return Content::Binary,
            Loaded::Oversized(charset) => return Content::Oversized(charset),
        };
        let text = self.judge(&self.rules(self.absolute(path)), &stored);
        text.map_or(Content::Binary, |(charset, evidence)| {
            Content::Text(Text { stored, charset, evidence })
        })
    }

    /// The charset of `stored` by all the evidence; None if it is binary.
    pub(super) fn judge(&self, rules: &Rules, stored: &[u8]) -> Option<(Charset, Evidence)> {
        let could_be_misread = !stored.is_ascii() || memchr::memchr(0, stored).is_some();
        let remembered = (could_be_misread)
            .then(|| self.state.remembered_format(&rules.top, &rules.path, stored))
            .flatten();
        let agrees_with_rule = |charset: Charset| {
            rules.own.charset.is_none_or(|rule| rule.encoding == charset.encoding)
        };
        if let Some(found) =
            remembered.filter(|found| found.is_current && agrees_with_rule(found.charset))
        {
            let evidence =
                Evidence { confidence: 1.0, sure: false, doubtful: false, why: Why::Remembered };
            return Some((found.charset, evidence));
        }
        let census = || self.census(rules);
        let earlier = remembered.map(|found| found.charset.encoding);
        let project_encoding = rules.project_encoding;
        let hints = Hints { earlier, project_encoding, census: Some(&census), ..Hints::default() };
        let Detection { charset, confidence, sure, doubtful, reason } =
            detect_under(rules, stored, hints);
        // A few random bytes can always be read as something.
        let is_guess = (!sure || stored.len() < SHORTEST_SURE_DATA)
            && charset.is_some_and(|charset| !charset.bom);
        if is_guess && names::has_data_extension(&rules.path) && detect::may_be_data(stored) {
            return None;
        }
        Some((charset?, Evidence { confidence, sure, doubtful, why: Why::Detected(reason) }))
    }

    /// Lets what is remembered of a file follow it to a new name.
    pub fn move_remembered(&self, from: &Path, to: &Path) {
        if !is_excluded(to) {
            self.state.move_format(&self.absolute(from), &self.absolute(to));
        }
    }

    /// Sees to it that a file just saved reads back the same, in any later process.
    /// Returns whether its content alone does that.
    pub fn remember(&self, path: &Path, stored: &[u8], charset: Charset) -> bool {
        if is_excluded(path) {
            return true;
        }
        let rules = self.rules(self.absolute(path));
        let found = detect_under(&rules, stored, Hints::default());
        let is_plain = charset == Encoding::Utf8.into() && stored.is_ascii();
        let is_evident = found.sure && (found.charset == Some(charset) || is_plain);
        // A record of the same bytes under another name must not speak for this file.
        let is_shadowed = || {
            let remembered = self.state.remembered_format(&rules.top, &rules.path, stored);
            remembered.is_some_and(|found| found.is_current && found.charset != charset)
        };
        if charset.encoding == Encoding::Ascii {
            return true;
        } else if is_evident && !is_shadowed() {
            self.state.forget_format(&rules.path);
        } else {
            // The file is saved and right; without the record it may only be guessed wrong.
            _ = self.state.remember_format(&rules.top, &rules.path, stored, charset);
        }
        is_evident
    }

    /// Like [`Self::remember`], for a save that is still to be made and may fail.
    pub(super) fn remember_ahead(
        &self,
        path: &Path,
        stored: &[u8],
        charset: Charset,
    ) -> FormatChange {
        let rules = self.rules(self.absolute(path));
        self.state.track_format_change(&rules.top, &rules.path, stored, || {
            self.remember(path, stored, charset);
        })
    }
}

/// Detection with `hints` and with what `rules` say of the file.
pub(super) fn detect_under(rules: &Rules, stored: &[u8], hints: Hints<'_>) -> Detection {
    let declared: Vec<Encoding> =
        rules.declared().iter().filter_map(|setting| Some(setting.charset?.encoding)).collect();
    let rule = rules.own.charset.map(|charset| charset.encoding);
    detect::detect(stored, &Hints { rule, declared: &declared, ..hints })
}
