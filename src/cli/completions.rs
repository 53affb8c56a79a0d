//! `utf8fs completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Failure};

/// Print a shell's completions
///
/// For bash: utf8fs completions bash > ~/.local/share/bash-completion/completions/utf8fs
#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load them
    shell: Shell,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "utf8fs", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
