//! The charsets of saved files that their bytes alone would not give away.
//!
//! A charset is filed under the path, which outlives edits by other programs, and under the
//! content together with the project or the file's name, which outlive renames.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::{State, read_json};
use crate::disk;
use crate::text::Charset;

const BY_PATH: &str = "formats-by-path";
const BY_CONTENT: &str = "formats-by-content";
const MOST_RECORDS: usize = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remembered {
    pub charset: Charset,
    /// The file holds the very bytes that were saved.
    pub is_current: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    encoding: String,
    bom: bool,
    mixed_with: Option<String>,
    /// XXH3 of the saved bytes.
    content: u64,
}

/// A change to the records that can be taken back.
#[derive(Debug)]
pub struct FormatChange([ChangedRecord; 3]);

#[derive(Debug)]
struct ChangedRecord {
    path: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
}

impl FormatChange {
    /// Leaves alone a record that another save has changed since.
    pub fn revert(self) {
        for ChangedRecord { path, before, after } in self.0 {
            if before != after && fs::read(&path).ok() == after {
                _ = match before {
                    Some(record) => super::write_private(&path, record),
                    None => fs::remove_file(&path),
                };
            }
        }
    }
}

fn content_scopes<'a>(project: &'a Path, path: &'a Path) -> [&'a Path; 2] {
    [project, path.file_name().map_or(path, Path::new)]
}

impl State {
    pub fn remember_format(
        &self,
        project: &Path,
        path: &Path,
        stored: &[u8],
        charset: Charset,
    ) -> io::Result<()> {
        let content = xxh3_64(stored);
        let record = serde_json::to_vec(&Stored {
            encoding: charset.encoding.to_string(),
            bom: charset.bom,
            mixed_with: charset.mixed_with.map(|encoding| encoding.to_string()),
            content,
        })?;
        // ASCII reads the same in any charset, so it says nothing of another path.
        let is_telling = !stored.is_ascii() || stored.contains(&0);
        let scopes = content_scopes(project, path).into_iter().filter(|_| is_telling);
        for (section, path, seed) in
            scopes.map(|scope| (BY_CONTENT, scope, content)).chain([(BY_PATH, path, 0)])
        {
            self.section(section)?;
            super::write_private(self.format_record(section, path, seed), &record)?;
            // Counting is slow, so only about one save in 256 does it.
            if content.is_multiple_of(256) {
                self.drop_oldest(section);
            }
        }
        Ok(())
    }

    /// Notes what `change` does to the records that speak for `stored` at `path`.
    pub fn track_format_change(
        &self,
        project: &Path,
        path: &Path,
        stored: &[u8],
        change: impl FnOnce(),
    ) -> FormatChange {
        let content = xxh3_64(stored);
        let [in_project, by_name] = content_scopes(project, path)
            .map(|scope| self.format_record(BY_CONTENT, scope, content));
        let records = [in_project, by_name, self.format_record(BY_PATH, path, 0)];
        let earlier = records.map(|path| (fs::read(&path).ok(), path));
        change();
        FormatChange(earlier.map(|(before, path)| ChangedRecord {
            after: fs::read(&path).ok(),
            before,
            path,
        }))
    }

    pub fn move_format(&self, from: &Path, to: &Path) {
        let record = |path| self.format_record(BY_PATH, path, 0);
        _ = fs::rename(record(from), record(to));
    }

    pub fn forget_format(&self, path: &Path) {
        _ = fs::remove_file(self.format_record(BY_PATH, path, 0));
    }

    pub fn remembered_format(
        &self,
        project: &Path,
        path: &Path,
        stored: &[u8],
    ) -> Option<Remembered> {
        let content = xxh3_64(stored);
        let read = |record: PathBuf| {
            let record: Stored = read_json(&record)?;
            let mixed_with = record.mixed_with.map(|name| name.parse()).transpose().ok()?;
            let charset =
                Charset { encoding: record.encoding.parse().ok()?, bom: record.bom, mixed_with };
            Some(Remembered { charset, is_current: record.content == content })
        };
        let by_path = read(self.format_record(BY_PATH, path, 0));
        (by_path.filter(|found| found.is_current))
            .or_else(|| {
                content_scopes(project, path)
                    .into_iter()
                    .find_map(|scope| read(self.format_record(BY_CONTENT, scope, content)))
            })
            .or(by_path)
    }

    fn format_record(&self, section: &str, path: &Path, seed: u64) -> PathBuf {
        let name = xxh3_128_with_seed(&disk::path_key(path), seed);
        self.dir.join(section).join(format!("{name:032x}.json"))
    }

    fn drop_oldest(&self, section: &str) {
        let mut records = self.records(section, "json");
        let excess = records.len().saturating_sub(MOST_RECORDS);
        if excess > 0 {
            records
                .sort_by_cached_key(|record| fs::metadata(record).and_then(|m| m.modified()).ok());
        }
        for record in &records[..excess] {
            _ = fs::remove_file(record);
        }
    }
}
