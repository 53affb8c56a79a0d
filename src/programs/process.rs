//! A process, and the names that it goes by.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::LIST;

#[derive(Clone, Debug)]
pub struct Process {
    pub id: u32,
    /// None if the system will not say.
    pub executable: Option<PathBuf>,
    /// Starts with the name that the program was called by.
    command_line: Vec<OsString>,
    script: Option<OsString>,
    names: Vec<String>,
}

impl Process {
    pub fn new(id: u32, executable: Option<PathBuf>, command_line: Vec<OsString>) -> Self {
        let programs = [
            command_line.first().map(OsString::as_os_str),
            executable.as_deref().map(AsRef::as_ref),
        ];
        let mut names: Vec<String> = programs.into_iter().flatten().flat_map(spellings).collect();
        let interpreter = names.iter().find_map(|name| LIST.interpreter(name));
        let script = interpreter.and_then(|known| known.script_in(command_line.get(1..)?));
        names.extend(script.as_deref().into_iter().flat_map(spellings));
        Self { id, executable, command_line, script, names }
    }

    pub(super) fn command_line(&self) -> &[OsString] {
        &self.command_line
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.command_line.iter().skip(1).map(|argument| argument.to_string_lossy())
    }

    /// The script or module that an interpreter is running.
    pub(super) fn script(&self) -> Option<&OsStr> {
        self.script.as_deref()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// Whether an entry that a user typed means this process. It may leave out the extension of
    /// a script or a jar, or a target prefix.
    pub(super) fn answers_to(&self, entry: &str) -> bool {
        let entry = base_name(entry.trim().as_ref());
        let jar = self.command_line.iter().skip_while(|word| *word != "-jar").nth(1);
        let jar = jar.map(|jar| base_name(jar));
        self.names().chain(jar.as_deref()).any(|name| {
            name == entry
                || name.rsplit_once('.').is_some_and(|(stem, _)| stem == entry)
                || (LIST.is_raw(name)
                    && name.rsplit_once('-').is_some_and(|(_, tool)| tool == entry))
        })
    }
}

/// In lower case, with no directory and no extension that only says "program".
fn base_name(path: &OsStr) -> String {
    let path = path.to_string_lossy();
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let name = name.strip_suffix(" (deleted)").unwrap_or(&name);
    let bare = [".exe", ".com", ".cmd", ".bat"].iter().find_map(|suffix| name.strip_suffix(suffix));
    bare.unwrap_or(name).to_owned()
}

/// The name as it is, and without a version: `gcc-12-posix` is `gcc`, `python3.11` is `python`.
fn spellings(path: &OsStr) -> Vec<String> {
    let name = base_name(path);
    let bare =
        ["-posix", "-win32"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
    let unnumbered = bare.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    // Digits that are joined to a name are usually part of it: `cc2` is no compiler.
    let is_versioned = LIST.interpreter(unnumbered).is_some()
        || ["gcc", "g++", "clang", "cmake", "wget"].contains(&unnumbered);
    let bare = unnumbered
        .strip_suffix('-')
        .or(is_versioned.then_some(unnumbered))
        .unwrap_or(bare)
        .to_owned();
    if bare == name { vec![name] } else { vec![name, bare] }
}
