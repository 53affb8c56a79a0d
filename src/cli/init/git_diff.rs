//! Makes `git diff` readable inside a mount, by settings that stay in this clone.
//!
//! The driver is given to extensions, not to every file, because git prints whatever has a
//! textconv as text, binaries too. Outside a mount it passes the stored bytes on, so that patches
//! made there still apply.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::cli::{Failure, terminal};
use crate::project::{Content, Error, Project};

const SETTING: &str = "diff.utf8fs.textconv";
/// Git adds a file's name, which may start with `-`.
const TEXTCONV: &str = "utf8fs cat --project . --if-mounted --";

pub struct GitDiff {
    root: PathBuf,
    attributes: PathBuf,
    /// Those that have no diff driver yet.
    pub patterns: Vec<String>,
    pub lacks_driver: bool,
}

/// Whether the project is a git repository that does not have the driver.
pub fn is_on_offer(root: &Path) -> bool {
    root.join(".git").exists() && git(root, &["config", SETTING]).is_err()
}

impl GitDiff {
    pub fn plan(project: &Project) -> Result<Self, Failure> {
        let root = project.root().path();
        let attributes = root.join(git(root, &["rev-parse", "--git-path", "info/attributes"])?);
        let mut patterns = Vec::new();
        for (extension, example) in legacy_extensions(project) {
            let driver = git(root, &["check-attr", "diff", "--", &example.to_string_lossy()])?;
            if driver.ends_with(": unspecified") {
                patterns.push(format!("*.{extension}"));
            }
        }
        let lacks_driver = git(root, &["config", SETTING]).is_err();
        Ok(Self { root: root.into(), attributes, patterns, lacks_driver })
    }

    pub fn save(&self) -> Result<(), Failure> {
        if self.lacks_driver {
            git(&self.root, &["config", "--local", SETTING, TEXTCONV])?;
        }
        if self.patterns.is_empty() {
            return Ok(());
        }
        let is_unfinished = fs::read(&self.attributes).is_ok_and(|old| !old.ends_with(b"\n"));
        let mut lines = String::from(if is_unfinished { "\n" } else { "" });
        lines.extend(self.patterns.iter().map(|pattern| format!("{pattern} diff=utf8fs\n")));
        let append = || {
            self.attributes.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options()
                .append(true)
                .create(true)
                .open(&self.attributes)?
                .write_all(lines.as_bytes())
        };
        Ok(append().map_err(|source| Error::Io { path: self.attributes.clone(), source })?)
    }
}

/// The extensions that some legacy file has and no binary one, each with such a legacy file.
fn legacy_extensions(project: &Project) -> BTreeMap<String, PathBuf> {
    let (files, _) = project.files(Path::new(""), true);
    let judged = files.into_par_iter().filter_map(|path| {
        let is_plain = |extension: &&str| extension.chars().all(char::is_alphanumeric);
        let extension = path.extension()?.to_str().filter(is_plain)?.to_owned();
        match project.read(&path).ok()? {
            Content::Text(text) => {
                (!text.charset.encoding.is_utf8()).then_some((extension, Some(path)))
            }
            Content::Binary => Some((extension, None)),
            Content::Untranslated | Content::Oversized(_) => None,
        }
    });
    let (legacy, binary): (BTreeMap<_, _>, BTreeMap<_, _>) =
        judged.partition(|(_, path)| path.is_some());
    let text_only = legacy.into_iter().filter(|(extension, _)| !binary.contains_key(extension));
    text_only.filter_map(|(extension, path)| Some((extension, path?))).collect()
}

fn git(root: &Path, arguments: &[&str]) -> Result<String, Failure> {
    let output =
        Command::new("git").args(arguments).current_dir(root).output().map_err(|error| {
            Failure::new(format!("git could not be run: {error}"))
                .hint("install git, or leave out --git-diff")
        })?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::new(format!("git failed in {}: {message}", terminal::path(root)))
            .hint("--git-diff needs a git repository that you can write to"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
