//! `utf8fs status`.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use super::Failure;
use super::terminal::{self, FAINT, HEADING, WARNING};
use crate::project::Project;
use crate::state::{MountRecord, RefusedSave, State};

const MOST_LISTED: usize = 10;

/// Show live mounts, and the saves that were refused and why
#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object, with every refused save
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let state = State::of_user()?;
    let status = state.status();
    let mut output = anstream::stdout().lock();
    if args.json {
        serde_json::to_writer(&mut output, &status).map_err(io::Error::from)?;
        writeln!(output)?;
    } else {
        write_mounts(&mut output, &state, &status.mounts)?;
        let (damaged, refused): (Vec<_>, Vec<_>) =
            status.refused.into_iter().partition(RefusedSave::is_damage);
        write_refusals(&mut output, &refused)?;
        write_damaged(&mut output, &damaged)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write_mounts(output: &mut impl Write, state: &State, mounts: &[MountRecord]) -> io::Result<()> {
    if mounts.is_empty() {
        return writeln!(output, "No live mounts.");
    }
    writeln!(output, "{HEADING}Live mounts{HEADING:#}")?;
    for MountRecord { source, mountpoint, pid, .. } in mounts {
        let place = match source == mountpoint {
            true => "under `utf8fs run`".into(),
            false => format!("at {}", terminal::path(mountpoint)),
        };
        writeln!(output, "  {} {place}  {FAINT}pid {pid}{FAINT:#}", terminal::path(source))?;
        let project = Project::open(source, state.clone());
        if let Err(error) = project.and_then(|project| Ok(project.check_config(Path::new(""))?)) {
            let problem = terminal::lines(&error.to_string()).replace('\n', "\n      ");
            writeln!(output, "    {WARNING}warning:{WARNING:#} {problem}")?;
            writeln!(output, "    Until that is corrected, the mount keeps its earlier rules.")?;
        }
    }
    Ok(())
}

fn write_refusals(output: &mut impl Write, refusals: &[RefusedSave]) -> io::Result<()> {
    if refusals.is_empty() {
        return writeln!(output, "No refused saves.");
    }
    writeln!(output, "\n{HEADING}Refused saves, newest first{HEADING:#}")?;
    for refused in refusals.iter().take(MOST_LISTED) {
        write_entry(output, refused)?;
    }
    if refusals.len() > MOST_LISTED {
        writeln!(output, "  and {} older; --json lists them all", refusals.len() - MOST_LISTED)?;
    }
    writeln!(
        output,
        "A refused save changes no file. Delete its kept copy to take it off this list."
    )
}

/// Lists them all, since each needs the user to act.
fn write_damaged(output: &mut impl Write, damaged: &[RefusedSave]) -> io::Result<()> {
    if damaged.is_empty() {
        return Ok(());
    }
    writeln!(output, "\n{HEADING}Files that may be damaged, newest first{HEADING:#}")?;
    damaged.iter().try_for_each(|refused| write_entry(output, refused))?;
    writeln!(
        output,
        "The kept copy has the file's original bytes. Keep it until the file is right."
    )
}

fn write_entry(output: &mut impl Write, refused: &RefusedSave) -> io::Result<()> {
    let line = refused.line.map(|line| format!(":{line}")).unwrap_or_default();
    let (path, time) = (terminal::path(&refused.path), terminal::line(&refused.time));
    writeln!(output, "  {WARNING}{path}{line}{WARNING:#}  {FAINT}{time}{FAINT:#}")?;
    writeln!(output, "    why   {}", terminal::line(&refused.problem))?;
    writeln!(output, "    fix   {}", terminal::line(&refused.advice))?;
    writeln!(output, "    kept  {}", terminal::path(&refused.kept))?;
    // A refusal puts the old time back, or is over within a moment.
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let since = modified(&refused.path).zip(modified(&refused.kept));
    if since.is_some_and(|(file, kept)| file > kept + Duration::from_secs(1)) {
        writeln!(output, "    {FAINT}The file has been saved since.{FAINT:#}")?;
    }
    Ok(())
}
