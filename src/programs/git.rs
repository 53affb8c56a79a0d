//! The two git commands that work on the view: `grep`, and `apply` with an agent's patch.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::{Process, Rules};

/// Where `git apply` reads a patch from.
#[derive(Debug, PartialEq, Eq)]
pub enum PatchSource<'a> {
    StandardInput,
    /// `path` is relative to `directory`, and that to where git was started.
    File {
        directory: PathBuf,
        path: &'a OsStr,
    },
}

const GIT_OPTIONS_WITH_VALUE: [&str; 6] =
    ["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];
const APPLY_OPTIONS_WITH_VALUE: [&str; 7] =
    ["-p", "-C", "--directory", "--include", "--exclude", "--whitespace", "--build-fake-ancestor"];

pub(super) fn is_git(process: &Process) -> bool {
    process.is_named("git")
}

/// The subcommand of a git process, and the arguments after it.
fn git_subcommand(process: &Process) -> Option<(&OsStr, &[OsString])> {
    let words = process.command_line().get(1..).filter(|_| is_git(process))?;
    let index = operands(words, &GIT_OPTIONS_WITH_VALUE).next()?;
    Some((&words[index], &words[index + 1..]))
}

/// Whether a process is a `git apply` that is going to read a patch from its standard input.
pub fn applies_standard_input(process: &Process) -> bool {
    git_subcommand(process).is_some_and(|(command, arguments)| {
        let mut patches = operands(arguments, &APPLY_OPTIONS_WITH_VALUE);
        command == "apply" && patches.all(|index| arguments[index] == "-")
    })
}

/// Whether a process is a git whose patches are of stored bytes, and not converted to the view.
pub fn prints_stored_bytes(process: &Process, has_textconv: impl FnOnce() -> bool) -> bool {
    git_subcommand(process).is_some_and(|(command, arguments)| {
        let can_convert = ["diff", "show", "log"].iter().any(|converting| command == *converting);
        !can_convert
            || arguments.iter().any(|argument| argument == "--no-textconv")
            || !has_textconv()
    })
}

pub(super) fn wants_view(
    process: &Process,
    is_child_of_git: impl FnOnce() -> bool,
    rules: &Rules<'_>,
) -> bool {
    let Some((subcommand, arguments)) = git_subcommand(process) else { return false };
    let uses_index =
        |word: &OsString| ["--index", "--cached", "--3way", "-3"].iter().any(|o| word == o);
    if subcommand != "apply" {
        return subcommand == "grep";
    } else if arguments.iter().any(uses_index) || is_child_of_git() {
        return false;
    }
    let before = &process.command_line()[..process.command_line().len() - arguments.len()];
    let directory: PathBuf =
        before.windows(2).filter(|pair| pair[0] == "-C").map(|pair| &pair[1]).collect();
    let source = |index: usize| match &arguments[index] {
        dash if dash == "-" => PatchSource::StandardInput,
        path => PatchSource::File { directory: directory.clone(), path },
    };
    let mut sources: Vec<PatchSource<'_>> =
        operands(arguments, &APPLY_OPTIONS_WITH_VALUE).map(source).collect();
    if sources.is_empty() {
        sources.push(PatchSource::StandardInput);
    }
    sources.iter().all(|source| (rules.is_view_patch)(process, source))
}

/// The indexes of the words that are neither options nor their values.
fn operands(words: &[OsString], options_with_value: &[&str]) -> impl Iterator<Item = usize> {
    let mut is_value = false;
    (0..words.len()).filter(move |&index| {
        let word = &words[index];
        let was_value = is_value;
        is_value = !was_value && options_with_value.iter().any(|option| word == option);
        !was_value && (word == "-" || !word.as_encoded_bytes().starts_with(b"-"))
    })
}
