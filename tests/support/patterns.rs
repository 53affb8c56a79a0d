//! The ways in which programs save a file.

use super::files::{Files, How, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Codex, Gemini CLI, aider, VS Code.
    InPlace,
    /// A shell script, whose children each close the descriptor, even inside a character.
    InPieces,
    /// opencode, which truncates even after a failed write.
    OverwriteThenTruncate,
    /// Claude Code and the MCP filesystem server.
    ByNamedTemporary,
    /// sed and perl.
    ByAnonymousTemporary,
    /// git apply, and mv from another file system.
    UnlinkThenCreate,
    /// VS Code on Windows.
    TruncateThenReopen,
    /// vim.
    RenameAwayThenCreate,
    /// Older JetBrains IDEs, and ReplaceFile.
    TwoRenames,
}

impl Pattern {
    pub const ALL: [Self; 9] = [
        Self::InPlace,
        Self::InPieces,
        Self::OverwriteThenTruncate,
        Self::ByNamedTemporary,
        Self::ByAnonymousTemporary,
        Self::UnlinkThenCreate,
        Self::TruncateThenReopen,
        Self::RenameAwayThenCreate,
        Self::TwoRenames,
    ];

    /// `name` has a directory. Temporary files and backups are removed, even after a failure.
    pub fn save(self, files: &impl Files, name: &str, bytes: &[u8]) -> Outcome<()> {
        let tidily = |litter: &[&str], outcome: Outcome<()>| {
            litter.iter().for_each(|name| _ = files.remove(name));
            outcome
        };
        let by_rename = |temporary: &str| {
            tidily(
                &[temporary],
                files.save(temporary, bytes).and_then(|()| files.rename(temporary, name)),
            )
        };
        match self {
            Self::InPlace => files.save(name, bytes),
            Self::InPieces => files.with(name, How::Replace, |file| {
                let step = (bytes.len() / 40).max(7);
                bytes.chunks(step).enumerate().try_for_each(|(index, piece)| {
                    files.write(file, (index * step) as u64, piece)?;
                    files.close_duplicate(file)
                })
            }),
            Self::OverwriteThenTruncate => files.with(name, How::Update, |file| {
                let written = files.write(file, 0, bytes);
                let len = if written.is_ok() { bytes.len() } else { 0 };
                written.and(files.truncate(file, len as u64))
            }),
            Self::ByNamedTemporary => by_rename(&format!("{name}.tmp.41.9f3a")),
            Self::ByAnonymousTemporary => {
                by_rename(&format!("{}/sedAb12Cd", name.rsplit_once('/').unwrap().0))
            }
            Self::UnlinkThenCreate => files.remove(name).and_then(|()| files.save(name, bytes)),
            Self::TruncateThenReopen => {
                files.with(name, How::Replace, |_| Ok(()))?;
                files.with(name, How::Update, |file| files.write(file, 0, bytes))
            }
            Self::RenameAwayThenCreate => {
                let backup = format!("{name}~");
                tidily(
                    &[&backup],
                    files.rename(name, &backup).and_then(|()| files.save(name, bytes)),
                )
            }
            Self::TwoRenames => {
                let (new, old) = (format!("{name}___jb_tmp___"), format!("{name}___jb_old___"));
                let renames = |()| files.rename(name, &old).and_then(|()| files.rename(&new, name));
                tidily(&[&new, &old], files.save(&new, bytes).and_then(renames))
            }
        }
    }
}
