//! `utf8fs init`.

mod additions;
mod drafts;
mod git_diff;
mod tools;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::ValueEnum;

use self::git_diff::GitDiff;
use self::tools::Tool;
use super::Failure;
use super::terminal::{self, ACCENT, FAINT, HEADING, WARNING};
use crate::project::Project;
use crate::state::State;

/// Set this project up for an AI tool: the MCP server, hooks and instructions
///
/// Adds to the tool's files in the project and keeps all that they hold. Optional: `utf8fs run`
/// works without it.
#[derive(clap::Args)]
pub struct Args {
    /// By default, the tools that have files in the project, or else those that are installed
    #[arg(ignore_case = true)]
    tool: Option<Tool>,
    /// Also make `git diff` readable inside a mount, in this clone only
    #[arg(long)]
    git_diff: bool,
    /// Say what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (project, _) = Project::containing(Path::new("."), State::of_user()?)?;
    if !args.dry_run {
        project.check_writable()?;
    }
    let root = project.root().path();
    let tools = args.tool.map_or_else(|| tools_in_use(root), |tool| vec![tool]);
    if tools.is_empty() && !args.git_diff {
        return Err(Failure::new("found no AI tool in this project or on the PATH")
            .hint("name one: `utf8fs init claude`, or codex, gemini or cursor"));
    }
    let drafts = drafts::draft_all(&project, tools.iter().flat_map(|tool| tool.additions(root)))?;
    let git_diff = args.git_diff.then(|| GitDiff::plan(&project)).transpose()?;

    let mut output = anstream::stdout().lock();
    let titles: Vec<&str> =
        tools.iter().map(|tool| tool.title()).chain(args.git_diff.then_some("git")).collect();
    writeln!(
        output,
        "{HEADING}Setting up {} in {}{HEADING:#}",
        titles.join(", "),
        terminal::path(root)
    )?;
    for draft in &drafts {
        if !args.dry_run && !draft.added.is_empty() {
            draft.save(&project)?;
        }
        let verb = if draft.old.is_none() { "create" } else { "update" };
        write_change(&mut output, verb, &terminal::path(&draft.path), &draft.added.join(", "))?;
    }
    if let Some(git_diff) = git_diff {
        if !args.dry_run {
            git_diff.save()?;
        }
        let drivers: Vec<String> =
            git_diff.drivers.iter().map(|driver| format!("diff.{driver}.textconv")).collect();
        write_change(&mut output, "update", ".git/config", &terminal::lines(&drivers.join(", ")))?;
        write_change(&mut output, "update", ".git/info/attributes", &git_diff.patterns.join(" "))?;
    }
    if args.dry_run {
        writeln!(output, "\nThis was a dry run: nothing was written.")?;
    } else {
        write_next_steps(&mut output, root, &tools)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn tools_in_use(root: &Path) -> Vec<Tool> {
    let all = Tool::value_variants().iter().copied();
    let used: Vec<Tool> = all.clone().filter(|tool| tool.is_used_in(root)).collect();
    if used.is_empty() { all.filter(|tool| tool.is_installed()).collect() } else { used }
}

/// An empty `added` means that the file needs no change.
fn write_change(output: &mut impl Write, verb: &str, file: &str, added: &str) -> io::Result<()> {
    match added {
        "" => writeln!(output, "  {FAINT}keep    {file}: already set up{FAINT:#}"),
        _ => writeln!(output, "  {ACCENT}{verb}{ACCENT:#}  {file}: {added}"),
    }
}

fn write_next_steps(output: &mut impl Write, root: &Path, tools: &[Tool]) -> io::Result<()> {
    writeln!(output)?;
    if which::which("utf8fs").is_err() {
        writeln!(
            output,
            "{WARNING}warning:{WARNING:#} these settings run `utf8fs`; put it on the PATH."
        )?;
    }
    for tool in tools {
        let (title, program) = (tool.title(), tool.program());
        writeln!(output, "Start {title} with `utf8fs run -- {program}`, and {}.", tool.approval())?;
    }
    if git_diff::is_on_offer(root) {
        writeln!(
            output,
            "For a readable `git diff` under `utf8fs mount`, run this again with --git-diff."
        )?;
    }
    Ok(())
}
