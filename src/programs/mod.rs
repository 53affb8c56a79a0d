//! Who is given stored bytes: a pure function of a process, its ancestors and the rules.

mod git;
mod interpreter;
mod list;
mod patch;
mod process;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use git::{PatchSource, applies_standard_input, prints_stored_bytes};
use list::LIST;
pub use patch::Patch;
pub use process::Process;

use crate::project::{Config, is_excluded};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    View,
    /// Reads stored bytes, and its writes are stored as written.
    Raw,
    /// Reads stored bytes where it would misread the view. Its writes are translated.
    Misreads(Misread),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misread {
    Everything,
    /// Python and XML files that declare a legacy encoding.
    DeclaredLegacy,
    /// Files with one of `extensions`, and the one named on the command line.
    Scripts {
        extensions: &'static [String],
        main: Option<OsString>,
    },
}

pub struct Rules<'a> {
    pub config: &'a Config,
    /// The paths at which the project appears. Executables under them are its own.
    pub project_dirs: &'a [PathBuf],
    /// Whether the patch that a `git apply` reads is UTF-8 with LF.
    pub is_view_patch: &'a dyn Fn(&Process, &PatchSource<'_>) -> bool,
}

/// The role of the first process of `chain`, which goes on with its ancestors that are younger
/// than the mount, nearest first.
pub fn role_of(chain: impl Iterator<Item = Process>, rules: &Rules<'_>) -> Role {
    let mut chain = chain.peekable();
    let mut own_role = None;
    while let Some(process) = chain.next() {
        let is_caller = own_role.is_none();
        let unless_raw =
            own_role.get_or_insert_with(|| misread_by(&process).map_or(Role::View, Role::Misreads));
        if let Some(is_raw) = configured(&process, rules.config) {
            return match (is_raw, is_caller) {
                (true, _) => Role::Raw,
                (false, true) => Role::View,
                (false, false) => unless_raw.clone(),
            };
        }
        match listed(&process, || chain.peek().is_some_and(git::is_git), rules) {
            Some(true) => return Role::Raw,
            Some(false) => break,
            None => {}
        }
    }
    own_role.unwrap_or(Role::View)
}

/// Whether `.utf8fs.toml` makes the process raw, if it names it.
fn configured(process: &Process, config: &Config) -> Option<bool> {
    let names = |list: &[String]| list.iter().any(|entry| process.answers_to(entry));
    if names(&config.view_programs) {
        Some(false)
    } else {
        names(&config.raw_programs).then_some(true)
    }
}

/// Whether the built-in list makes the process raw, if it is on it.
fn listed(
    process: &Process,
    is_child_of_git: impl FnOnce() -> bool,
    rules: &Rules<'_>,
) -> Option<bool> {
    // `doctor` reads the view of a trial mount.
    if process.is_named("utf8fs") {
        return Some(
            process
                .arguments()
                .next()
                .is_none_or(|command| command != "run" && command != "doctor"),
        );
    }
    if git::is_git(process) {
        return Some(!git::wants_view(process, is_child_of_git, rules));
    }
    let script = process.script().map(|script| script.to_string_lossy().replace('\\', "/"));
    let in_package =
        |package: &String| script.as_ref().is_some_and(|script| script.contains(package));
    if process.names().any(|name| LIST.view.contains(name))
        || LIST.view_packages.iter().any(in_package)
    {
        return Some(false);
    }
    let is_raw = process.names().any(|name| LIST.is_raw(name))
        || is_jvm_build(process)
        || process.executable.as_deref().is_some_and(|path| is_projects_own(path, rules));
    is_raw.then_some(true)
}

fn is_jvm_build(process: &Process) -> bool {
    let names_tool = |argument: std::borrow::Cow<'_, str>| {
        // Given a source file, `java` compiles it.
        argument.ends_with(".java") || LIST.raw_jvm.iter().any(|tool| argument.contains(tool))
    };
    (process.is_named("java") || process.is_named("javaw")) && process.arguments().any(names_tool)
}

fn is_projects_own(executable: &Path, rules: &Rules<'_>) -> bool {
    let inside = |dir: &PathBuf| executable.strip_prefix(dir).ok();
    rules.project_dirs.iter().filter_map(inside).any(|path| !is_excluded(path))
}

fn misread_by(process: &Process) -> Option<Misread> {
    let readers = &LIST.reads_stored;
    process.names().find_map(|name| {
        if readers.everything.contains(name) {
            Some(Misread::Everything)
        } else if readers.declared_legacy.contains(name) {
            Some(Misread::DeclaredLegacy)
        } else {
            let main = process.script().and_then(|script| Path::new(script).file_name());
            Some(Misread::Scripts {
                extensions: readers.scripts.get(name)?,
                main: main.map(Into::into),
            })
        }
    })
}
