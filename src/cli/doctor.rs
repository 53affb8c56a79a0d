use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::Failure;
use super::terminal::{self, ERROR, HINT};
use crate::platform::{self, Check, Problem};
use crate::project::Project;
use crate::state::State;

/// Check that this system can mount, and say how to fix what is missing
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode, Failure> {
    let mut checks = platform::checks();
    let can_try = checks.iter().all(|check| !check.is_required || check.outcome.is_ok());
    let mut add = |subject: &str, outcome| {
        checks.push(Check { subject: subject.into(), is_required: true, outcome })
    };
    add("the state directory can be written", state_directory());
    add("the configuration here has no mistake", configuration());
    if can_try {
        add("a trial mount reads and saves GBK", trial_mount());
    }

    let mut is_healthy = true;
    for Check { subject, is_required, outcome } in checks {
        let Err(problem) = outcome else {
            anstream::println!("ok    {subject}");
            continue;
        };
        is_healthy &= !is_required;
        let (style, label) = if is_required { (ERROR, "FAIL") } else { (HINT, "note") };
        anstream::println!("{style}{label}{style:#}  {}", terminal::lines(&problem.to_string()));
        if let Problem::Fixable { fix, .. } = problem {
            anstream::println!("      fix: {}", terminal::lines(&fix));
        }
    }
    Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn state_directory() -> Result<(), Problem> {
    let state = State::of_user()?;
    state.new_journal().map(drop).map_err(|error| {
        let cause = format!("cannot write in {}, where refused text is kept: {error}", state.dir().display());
        Problem::new(cause, "make it writable, or point XDG_STATE_HOME (LOCALAPPDATA on Windows) at a place that is")
    })
}

fn configuration() -> Result<(), Problem> {
    let (project, dir) = Project::containing(Path::new("."), State::of_user()?)?;
    project
        .check_config(&dir)
        .map_err(|error| Problem::new(error, "correct the file, or delete it: it is optional"))
}

fn trial_mount() -> Result<(), Problem> {
    const STORED: &[u8] = b"// \xCE\xC2\xB6\xC8\r\n";
    let scratch = tempfile::tempdir()?;
    let (source, mountpoint) = (scratch.path().join("source"), scratch.path().join("view"));
    fs::create_dir(&source)?;
    fs::write(source.join("trial.c"), STORED)?;
    let failed = |cause: &str| {
        Problem::new(
            format!("the trial mount failed: {}", cause.trim()),
            "fix that, and run `utf8fs doctor` again",
        )
    };
    // A process of its own, so that this one is older than the mount and counts for nothing.
    let mut mount = Command::new(std::env::current_exe()?);
    let mounted =
        mount.args(["mount", "--encoding", "gbk"]).args([&source, &mountpoint]).output()?;
    if !mounted.status.success() {
        return Err(failed(&String::from_utf8_lossy(&mounted.stderr)));
    }
    let file = mountpoint.join("trial.c");
    let read =
        fs::read_to_string(&file).and_then(|view| fs::write(&file, view.repeat(2)).map(|()| view));
    platform::unmount(&mountpoint, &State::of_user()?)?;
    let is_right = read.map_err(|error| failed(&error.to_string()))? == "// 温度\n"
        && fs::read(source.join("trial.c"))? == STORED.repeat(2);
    is_right.then_some(()).ok_or_else(|| failed("it showed or stored the wrong bytes"))
}
