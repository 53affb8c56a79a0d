//! `utf8fs hook`. Whatever goes wrong in here, the AI tool's call goes ahead.

mod event;

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use self::event::{Event, Moment};
use super::{Failure, terminal};
use crate::platform;
use crate::project::{Content, Project};
use crate::state::{RefusedSave, State};

/// An older refusal belongs to work that the model has left behind.
const LONGEST_DELAY: Duration = Duration::from_secs(10 * 60);
const MOST_TOLD: usize = 5;

/// Answer an AI tool's hook event, read from standard input
///
/// After a refused save, tells the model why. Before a built-in edit of a legacy file outside any
/// mount, stops the edit. `utf8fs init` installs it.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode, Failure> {
    if io::stdin().is_terminal() {
        return Err(Failure::new("an AI tool runs this command, with an event on standard input")
            .hint("run `utf8fs init` to install it"));
    }
    let answer = answer().unwrap_or_else(|| serde_json::json!({}));
    writeln!(io::stdout(), "{answer}")?;
    Ok(ExitCode::SUCCESS)
}

fn answer() -> Option<serde_json::Value> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).ok()?;
    let (event, state) = (Event::parse(&input)?, State::of_user().ok()?);
    let messages: Vec<String> = match event.moment {
        Moment::BeforeTool => {
            let files = event.edited_files();
            files.iter().filter_map(|file| objection(file, &state)).take(MOST_TOLD).collect()
        }
        Moment::AfterTool => news(&event, &state),
    };
    (!messages.is_empty()).then(|| event.answer(&messages.join("\n")))
}

/// Why an editor that knows only UTF-8 must keep off `file`, if it must.
fn objection(file: &Path, state: &State) -> Option<String> {
    if platform::is_inside_mount(file) {
        return None;
    }
    let (project, path) = Project::containing(file, state.clone()).ok()?;
    let Content::Text(text) = project.read(&path).ok()? else { return None };
    let wide = Some(text.charset.encoding).filter(|encoding| encoding.is_wide());
    let encoding = text.charset.legacy().or(wide)?;
    let source = project.absolute(&path);
    let mounted = state
        .mounts()
        .into_iter()
        .filter(|mount| mount.mountpoint != mount.source && !mount.settings.read_only);
    let mut twins = mounted
        .filter_map(|mount| Some(mount.mountpoint.join(source.strip_prefix(&mount.source).ok()?)));
    let other_way = match twins.next() {
        Some(twin) => format!("edit it in the mount, at {}", terminal::path(&twin)),
        None => "ask the user to start this session again under `utf8fs run -- <tool>`".into(),
    };
    Some(format!(
        "utf8fs: {} is stored as {encoding}, and this edit would corrupt it. Use the utf8fs MCP \
         tools read_file_with_encoding and edit_file_with_encoding, or {other_way}.",
        terminal::path(file)
    ))
}

/// The recent refusals in the event's project that no hook has reported yet.
fn news(event: &Event, state: &State) -> Vec<String> {
    let root_of = |path: PathBuf| {
        Some(Project::containing(&path, state.clone()).ok()?.0.root().path().to_owned())
    };
    let edited_dirs =
        event.edited_files().into_iter().filter_map(|file| Some(file.parent()?.into()));
    let roots: Vec<PathBuf> =
        edited_dirs.chain([event.working_dir()]).filter_map(root_of).collect();
    let is_recent = |refused: &RefusedSave| {
        let time = humantime::parse_rfc3339(&refused.time);
        time.is_ok_and(|time| time.elapsed().unwrap_or_default() < LONGEST_DELAY)
    };
    let mut refusals = state.refusals();
    refusals.retain(|refused| {
        is_recent(refused)
            && roots.iter().any(|root| refused.path.starts_with(root))
            && state.mark_told(refused)
    });
    refusals.sort_by_key(|refused| !refused.is_damage());
    let mut news: Vec<String> = refusals.iter().take(MOST_TOLD).map(describe).collect();
    if refusals.len() > MOST_TOLD {
        news.push(format!("`utf8fs status` lists {} more.", refusals.len() - MOST_TOLD));
    }
    news
}

fn describe(refused: &RefusedSave) -> String {
    let (path, kept) = (terminal::path(&refused.path), terminal::path(&refused.kept));
    let RefusedSave { problem, advice, .. } = refused;
    if refused.is_damage() {
        return format!(
            "utf8fs: {path} may be damaged: {problem}. Its original bytes are kept in {kept}; do \
             not delete that copy. Tell the user to {advice}."
        );
    }
    let line = refused.line.map(|line| format!(" at line {line}")).unwrap_or_default();
    format!(
        "utf8fs refused to save {path}{line}: {problem}. The file is unchanged, and the text is \
         kept in {kept}. To go on, {advice}."
    )
}
