//! Makes `git diff` readable inside a mount, by settings that stay in this clone.
//!
//! The driver is given to extensions, not to every file, because git prints whatever has a
//! textconv as text, binaries too. Outside a mount it passes the stored bytes on, so that patches
//! made there still apply.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;

use crate::cli::diff_drivers::DiffDrivers;
use crate::cli::{Failure, terminal};
use crate::project::{Content, Error, Project};

const DRIVER: &str = "utf8fs";
/// Git adds a file's name, which may start with `-`.
const TEXTCONV: &str = "utf8fs cat --project . --if-mounted --";

pub struct GitDiff {
    root: PathBuf,
    attributes: PathBuf,
    /// Those whose files have no diff driver yet.
    pub patterns: Vec<String>,
    /// Those that have no textconv yet: utf8fs's own, and the ones that legacy files have already.
    pub drivers: BTreeSet<String>,
}

/// Whether the project is a git repository that does not have the driver.
pub fn is_on_offer(root: &Path) -> bool {
    root.join(".git").exists() && DiffDrivers::of(root).lacks_textconv(DRIVER)
}

impl GitDiff {
    pub fn plan(project: &Project) -> Result<Self, Failure> {
        let root = project.root().path();
        let attributes = git(root, &["rev-parse", "--git-path", "info/attributes"], Stdio::null())?;
        let attributes = root.join(attributes);
        let known = DiffDrivers::of(root);
        let (mut patterns, mut drivers) = (Vec::new(), BTreeSet::from([DRIVER.to_owned()]));
        for (extension, files) in legacy_extensions(project) {
            let mut named = diff_attributes(root, &files)?;
            // No setting reaches the driver of a bare `diff`.
            let has_unnamed = named.remove("unspecified") | named.remove("set");
            named.remove("unset");
            // A pattern would override every other attribute of these files.
            let is_replaceable =
                |driver: &String| known.textconv(driver).is_none_or(|own| own == TEXTCONV);
            if has_unnamed && named.iter().all(is_replaceable) {
                patterns.push(format!("*.{extension}"));
            } else {
                drivers.append(&mut named);
            }
        }
        drivers.retain(|driver| known.lacks_textconv(driver));
        Ok(Self { root: root.into(), attributes, patterns, drivers })
    }

    pub fn save(&self) -> Result<(), Failure> {
        for driver in &self.drivers {
            let setting = format!("diff.{driver}.textconv");
            git(&self.root, &["config", "--local", &setting, TEXTCONV], Stdio::null())?;
        }
        if self.patterns.is_empty() {
            return Ok(());
        }
        let is_unfinished = fs::read(&self.attributes).is_ok_and(|old| !old.ends_with(b"\n"));
        let mut lines = String::from(if is_unfinished { "\n" } else { "" });
        lines.extend(self.patterns.iter().map(|pattern| format!("{pattern} diff={DRIVER}\n")));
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

/// The extensions that some legacy file has and no binary one, each with its legacy files.
fn legacy_extensions(project: &Project) -> BTreeMap<String, Vec<PathBuf>> {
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
    let mut by_extension: BTreeMap<String, Vec<Option<PathBuf>>> = BTreeMap::new();
    for (extension, path) in judged.collect::<Vec<_>>() {
        by_extension.entry(extension).or_default().push(path);
    }
    (by_extension.into_iter())
        .filter_map(|(extension, paths)| {
            Some((extension, paths.into_iter().collect::<Option<_>>()?))
        })
        .collect()
}

/// The values that the attribute `diff` has among `files`.
fn diff_attributes(root: &Path, files: &[PathBuf]) -> Result<BTreeSet<String>, Failure> {
    let names: Vec<&[u8]> = files.iter().map(|file| file.as_os_str().as_encoded_bytes()).collect();
    // Through a pipe, git and this process could each wait for the other to read.
    let mut list = tempfile::tempfile()?;
    list.write_all(&names.join(&0))?;
    list.rewind()?;
    let answers = git(root, &["check-attr", "-z", "--stdin", "diff"], list.into())?;
    // Each answer is a path, `diff` and the value.
    Ok(answers.split('\0').skip(2).step_by(3).map(String::from).collect())
}

fn git(root: &Path, arguments: &[&str], input: Stdio) -> Result<String, Failure> {
    let output =
        Command::new("git").args(arguments).current_dir(root).stdin(input).output().map_err(
            |error| {
                Failure::new(format!("git could not be run: {error}"))
                    .hint("install git, or leave out --git-diff")
            },
        )?;
    if !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(Failure::new(format!("git failed in {}: {message}", terminal::path(root)))
            .hint("--git-diff needs a git repository that you can write to"));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
