use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use super::Failure;
use crate::disk::Access;
use crate::project::{Content, Project};
use crate::state::State;

/// Print files as UTF-8 with LF, with no mount
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut output = io::stdout().lock();
    for file in &args.files {
        let (project, path) = Project::containing(file, State::of_user()?)?;
        match project.read(&path)? {
            Content::Text(text) => output.write_all(text.into_document().view().as_bytes())?,
            _ => _ = io::copy(&mut project.open_regular(&path, Access::Read)?.0, &mut output)?,
        }
    }
    output.flush()?;
    Ok(ExitCode::SUCCESS)
}
