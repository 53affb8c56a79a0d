//! `utf8fs scan`.

mod attention;
mod explanation;
mod finding;
mod json;
mod summary;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use self::finding::Finding;
use super::Failure;
use crate::project::{self, Project};
use crate::state::State;
use crate::text::Encoding;

/// Show which formats a project's files have, and which files need attention
///
/// For one file, says how it is read and why. Changes nothing.
#[derive(clap::Args)]
pub struct Args {
    /// A directory or a file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Print a line of JSON for each file
    #[arg(long)]
    json: bool,
    /// The project's legacy encoding, which settles doubtful files
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (project, path) = Project::containing(&args.path, State::of_user()?)?;
    let project = project.with_encoding(args.encoding);
    let mut output = BufWriter::new(anstream::stdout().lock());
    if !project.absolute(&path).is_dir() {
        let finding = Finding::of(&project, &path)?;
        if args.json {
            json::write(&mut output, path.parent().unwrap_or(&path), &finding)?;
        } else {
            explanation::write(&mut output, &project, &args.path, &finding)?;
        }
        output.flush()?;
        return Ok(ExitCode::SUCCESS);
    }

    project.check_config(&path)?;
    let (findings, failures) = examine(&project, &path);
    if args.json {
        findings.iter().try_for_each(|finding| json::write(&mut output, &path, finding))?;
    } else {
        summary::write(&mut output, &project.absolute(&path), &findings)?;
        attention::write(&mut output, &project, &path, &findings)?;
    }
    output.flush()?;
    Ok(report(failures))
}

/// Every file under `dir` that can be read, and what is wrong with the others.
fn examine(project: &Project, dir: &Path) -> (Vec<Finding>, Vec<Failure>) {
    let (files, unlisted) = project.files(dir, false);
    let progress = Progress::new(files.len());
    let outcomes: Vec<Result<Finding, project::Error>> = files
        .par_iter()
        .map(|path| Finding::of(project, path))
        .inspect(|_| progress.step())
        .collect();
    progress.bar.finish_and_clear();

    let (mut findings, mut failures, mut broken_configs) = (Vec::new(), Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(finding) => findings.push(finding),
            Err(error) => failures.extend(Failure::unless_repeated(error, &mut broken_configs)),
        }
    }
    let unlisted = unlisted.into_iter().map(Failure::new);
    failures.extend(unlisted.map(|failure| failure.hint("check its owner and its mode")));
    (findings, failures)
}

fn report(failures: Vec<Failure>) -> ExitCode {
    let unnamed = failures.len().saturating_sub(attention::MOST_LISTED);
    let rest = (unnamed > 0).then(|| Failure::new(format!("{unnamed} more could not be read")));
    let reported = failures.into_iter().take(attention::MOST_LISTED).chain(rest);
    reported.fold(ExitCode::SUCCESS, |_, failure| failure.report())
}

/// A bar on standard error, if that is a terminal, once the scan has proved to be long.
struct Progress {
    bar: ProgressBar,
    start: Instant,
    done: AtomicU64,
}

impl Progress {
    const DELAY: Duration = Duration::from_millis(500);

    fn new(files: usize) -> Self {
        let style = ProgressStyle::with_template("Scanning {bar:30} {human_pos}/{human_len} files");
        let bar = ProgressBar::new(files as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar, start: Instant::now(), done: 0.into() }
    }

    fn step(&self) {
        let done = self.done.fetch_add(1, Ordering::Relaxed);
        if self.start.elapsed() > Self::DELAY {
            self.bar.set_position(done + 1);
        }
    }
}

/// A path with `/` between its parts on every system.
fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
