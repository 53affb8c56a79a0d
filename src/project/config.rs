//! `.utf8fs.toml`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::text::{Charset, Ending};

pub const CONFIG_NAME: &str = ".utf8fs.toml";

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct ConfigError {
    pub path: PathBuf,
    pub problem: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(deserialize_with = "charset")]
    pub(super) encoding: Option<Charset>,
    pub raw_programs: Vec<String>,
    pub view_programs: Vec<String>,
    files: Vec<FileRule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct FileRule {
    #[serde(deserialize_with = "glob")]
    glob: Gitignore,
    #[serde(default, deserialize_with = "charset")]
    encoding: Option<Charset>,
    #[serde(default, deserialize_with = "ending")]
    line_ending: Option<Ending>,
    raw: Option<bool>,
}

/// What some rules say of one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Setting {
    pub charset: Option<Charset>,
    pub ending: Option<Ending>,
    pub raw: bool,
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, String> {
        toml::from_str(text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line_number = text.bytes().take(start).filter(|&byte| byte == b'\n').count();
            let line = text.lines().nth(line_number).unwrap_or_default();
            format!("{error}{}", cure(line)).trim_end().to_owned()
        })
    }

    pub fn has_file_rules(&self) -> bool {
        !self.files.is_empty()
    }

    /// A glob for the file at `path`, which has `/` between its parts.
    pub fn glob_for(path: &str) -> String {
        let literal = |character: char| match character {
            '*' | '?' | '[' | '{' | '}' => format!("[{character}]"),
            // No glob can spell these: a backslash is a separator, and U+FFFD is for unknown bytes.
            '\\' | char::REPLACEMENT_CHARACTER => "*".into(),
            _ if character.is_control() => "*".into(),
            _ => character.into(),
        };
        let mut glob = String::from("/");
        for part in path.chars().map(literal) {
            if part != "*" || !glob.ends_with('*') {
                glob.push_str(&part);
            }
        }
        // A space at the end would be trimmed.
        glob.strip_suffix(' ').map_or_else(|| glob.clone(), |rest| format!("{rest}[ ]"))
    }

    /// For each key, the last matching rule that has it wins.
    pub(super) fn setting(&self, path: &Path) -> Setting {
        let matches =
            |rule: &&FileRule| rule.glob.matched_path_or_any_parents(path, false).is_ignore();
        self.files.iter().filter(matches).fold(Setting::default(), |earlier, rule| Setting {
            charset: rule.encoding.or(earlier.charset),
            ending: rule.line_ending.or(earlier.ending),
            raw: rule.raw.unwrap_or(earlier.raw && rule.encoding.is_none()),
        })
    }
}

/// What to write instead of a faulty line, for the mistakes that TOML's own message leaves obscure.
fn cure(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’', '＝']) {
        "use ASCII quotes and an ASCII ="
    } else if line.contains('\\') && line.contains('"') {
        "write paths with /, or put them in 'single quotes'"
    } else if line.contains(|character: char| character.is_whitespace() && !character.is_ascii()) {
        "the line holds a no-break or full-width space; use a plain one"
    } else if line.trim() == "[files]" {
        "start each rule with [[files]]"
    } else if line.contains("encoding") && line.contains("binary") {
        "for files that must stay as they are, write raw = true in a [[files]] rule"
    } else {
        ""
    }
}

fn charset<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Charset>, D::Error> {
    String::deserialize(input)?.parse().map(Some).map_err(D::Error::custom)
}

fn ending<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Ending>, D::Error> {
    let name = String::deserialize(input)?;
    let unknown = || D::Error::custom(format!("unknown line ending {name:?}; use crlf, lf or cr"));
    Ending::from_name(name.trim()).map(Some).ok_or_else(unknown)
}

/// Windows habits are allowed: backslashes, a leading `.\`, and any letter case.
fn glob<'de, D: Deserializer<'de>>(input: D) -> Result<Gitignore, D::Error> {
    let typed = String::deserialize(input)?;
    let typed = typed.trim_matches(' ');
    let problem = if typed.contains(char::is_control) {
        "a backslash became a control character"
    } else if typed.starts_with('!') {
        "a glob cannot be negated; add a later rule for the exceptions"
    } else if typed.trim().is_empty() {
        "the glob is empty"
    } else if typed.get(1..2) == Some(":") {
        "a glob is relative to the directory of this file"
    } else {
        ""
    };
    if !problem.is_empty() {
        return Err(D::Error::custom(problem));
    }
    let glob = typed.replace('\\', "/");
    let glob = glob.strip_prefix("./").map_or_else(|| glob.clone(), |rest| format!("/{rest}"));
    let glob = if glob.starts_with('#') { format!("\\{glob}") } else { glob };
    let mut builder = GitignoreBuilder::new(".");
    let added = builder.case_insensitive(true).and_then(|builder| builder.add_line(None, &glob));
    added.and_then(|builder| builder.build()).map_err(D::Error::custom)
}
