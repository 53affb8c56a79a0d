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
    /// Also undo `mount --at-logon`
    #[cfg(windows)]
    #[arg(long)]
    forget: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    #[cfg(windows)]
    if args.forget && platform::forget_at_logon(&args.mountpoint)? {
        anstream::println!("{} will not be mounted at logon", args.mountpoint.display());
        if !platform::is_inside_mount(&args.mountpoint) {
            return Ok(ExitCode::SUCCESS);
        }
    }
    platform::unmount(&args.mountpoint, &State::of_user()?)?;
    Ok(ExitCode::SUCCESS)
}
