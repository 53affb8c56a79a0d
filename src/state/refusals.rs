//! Refused saves, each with the text that was received or the bytes that a file may have lost.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{State, lossy, read_json};

const SECTION: &str = "refused";
const MOST_KEPT: usize = 500;
const MOST_KEPT_BYTES: u64 = 1 << 30;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum RefusalKind {
    /// The file is as it was, and the kept copy holds the text that was received.
    #[default]
    Unchanged,
    /// The file may be damaged, and the kept copy holds its bytes from before the save.
    Damaged,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RefusedSave {
    /// What became of the file, and so what `kept` holds.
    #[serde(default)]
    pub kind: RefusalKind,
    /// The file in the source.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    /// The line at fault, from 1, if the text was at fault.
    pub line: Option<usize>,
    /// The character at fault, as `U+2705`.
    pub character: Option<String>,
    /// The encoding that the text had to be stored in.
    pub encoding: Option<String>,
    /// A file that holds the text that was received, or the earlier bytes of a damaged file.
    #[serde(serialize_with = "lossy")]
    pub kept: PathBuf,
    /// What was wrong.
    pub problem: String,
    /// What to do.
    pub advice: String,
    /// When, in RFC 3339 form.
    pub time: String,
}

impl RefusedSave {
    pub fn is_damage(&self) -> bool {
        self.kind == RefusalKind::Damaged
    }
}

impl State {
    /// Keeps the `earlier` bytes of a file that a save may have damaged, until the user deletes them.
    pub fn keep_original(&self, path: PathBuf, problem: &str, earlier: &[u8]) -> io::Result<()> {
        let refused = RefusedSave {
            kind: RefusalKind::Damaged,
            path,
            problem: problem.into(),
            advice: "compare the file with the kept copy, and restore it from there if need be"
                .into(),
            ..RefusedSave::default()
        };
        self.keep_refused(refused, earlier).map(drop)
    }

    /// Keeps `text`, and fills in `kept` and `time`. The oldest refusals make room.
    pub fn keep_refused(&self, mut refused: RefusedSave, text: &[u8]) -> io::Result<RefusedSave> {
        let now = SystemTime::now();
        let nanoseconds = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        let name = format!("{nanoseconds:020}-{}.txt", std::process::id());
        refused.kept = self.section(SECTION)?.join(name);
        refused.time = humantime::format_rfc3339_millis(now).to_string();
        let written = super::write_private(&refused.kept, text).and_then(|()| {
            super::write_private(refused.kept.with_extension("json"), serde_json::to_vec(&refused)?)
        });
        written.inspect_err(|_| discard(&refused.kept))?;

        let mut bytes = 0;
        for (newer, kept) in self.records(SECTION, "txt").iter().rev().enumerate() {
            bytes += fs::metadata(kept).map_or(0, |metadata| metadata.len());
            let is_excess = newer >= MOST_KEPT || bytes > MOST_KEPT_BYTES;
            // The original of a damaged file may be the only copy that there is.
            if is_excess && *kept != refused.kept && !read(kept).is_some_and(|old| old.is_damage())
            {
                discard(kept);
            }
        }
        Ok(refused)
    }

    /// Newest first. Deleting a kept file takes its refusal off the list.
    pub fn refusals(&self) -> Vec<RefusedSave> {
        self.records(SECTION, "txt").iter().rev().filter_map(|kept| read(kept)).collect()
    }

    /// Notes that a model is being told of a refusal. True for only one caller, in any process.
    pub fn mark_told(&self, refused: &RefusedSave) -> bool {
        fs::File::create_new(refused.kept.with_extension("told")).is_ok()
    }
}

fn read(kept: &Path) -> Option<RefusedSave> {
    Some(RefusedSave { kept: kept.into(), ..read_json(&kept.with_extension("json"))? })
}

fn discard(kept: &Path) {
    for path in [&kept.with_extension("json"), &kept.with_extension("told"), kept] {
        _ = fs::remove_file(path);
    }
}
