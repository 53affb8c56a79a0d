//! `utf8fs cat`.

mod textconv;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::Failure;
use crate::disk::Access;
use crate::platform;
use crate::project::{Content, Error, Project};
use crate::state::State;
use crate::text::Encoding;

/// Print files as UTF-8 with LF, with no mount
///
/// Binary files, and others that a mount shows as stored, are printed as stored.
#[derive(clap::Args)]
pub struct Args {
    /// The files to print, one after another
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The project's legacy encoding, which settles doubtful files
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// Read files from anywhere as files of this project, and sum up binaries, as git's textconv needs
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print the stored bytes, unless the --project directory is inside a mount
    #[arg(long, requires = "project")]
    if_mounted: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let state = State::of_user()?;
    let open = |path: &Path| -> Result<(Project, PathBuf), Error> {
        let (project, path) = Project::containing(path, state.clone())?;
        Ok((project.with_encoding(args.encoding), path))
    };
    let host = args.project.as_deref().map(open).transpose()?;
    let as_stored =
        args.if_mounted && !args.project.as_deref().is_some_and(platform::is_inside_mount);
    // A project keeps its census, which is costly to take.
    let mut projects: HashMap<(PathBuf, Option<Encoding>), Project> = HashMap::new();
    let mut read = |file: &Path| match &host {
        Some((project, _)) => textconv::read(project, file, as_stored)
            .map_err(|source| Error::Io { path: file.into(), source }),
        None => {
            let (project, path) = open(file)?;
            let key = (project.root().path().into(), project.given_encoding());
            read_own(projects.entry(key).or_insert(project), &path)
        }
    };

    let (mut output, mut exit_code) = (io::stdout().lock(), ExitCode::SUCCESS);
    let mut broken_configs = Vec::new();
    for file in &args.files {
        match read(file) {
            Ok(Shown::View(view)) => output.write_all(view.as_bytes())?,
            Ok(Shown::Stored(mut file)) => _ = io::copy(&mut file, &mut output)?,
            Err(error) => {
                output.flush()?;
                if let Some(failure) = Failure::unless_repeated(error, &mut broken_configs) {
                    exit_code = failure.report();
                }
            }
        }
    }
    output.flush()?;
    Ok(exit_code)
}

enum Shown {
    View(String),
    Stored(File),
}

fn read_own(project: &Project, path: &Path) -> Result<Shown, Error> {
    match project.read(path)? {
        Content::Text(text) => Ok(Shown::View(text.charset.view(&text.stored).0)),
        _ => match project.open_regular(path, Access::Read) {
            Ok((file, _)) => Ok(Shown::Stored(file)),
            Err(source) => Err(Error::Io { path: project.absolute(path), source }),
        },
    }
}
