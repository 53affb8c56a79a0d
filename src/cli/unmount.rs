use std::path::PathBuf;
use std::process::ExitCode;

use super::Failure;
use crate::platform;
use crate::state::State;

/// Finish the saves of a mount, and end it
#[derive(clap::Args)]
pub struct Args {
    /// The directory or the drive that was given to `mount`
    mountpoint: PathBuf,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    platform::unmount(&args.mountpoint, &State::of_user()?)?;
    Ok(ExitCode::SUCCESS)
}
