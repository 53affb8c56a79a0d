use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{ExitCode, Stdio};
use std::thread;

use super::Failure;
use crate::platform;
use crate::text::{Encoding, ScrubOptions, scrub_stream};

/// Run a command on the stored bytes inside a mount, and print its output as UTF-8
#[derive(clap::Args)]
pub struct Args {
    /// The encoding of output that is not UTF-8 [default: the project's]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// The command is raw because utf8fs is, and is its parent.
pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut command = super::run::command(&args.command);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let status = thread::scope(|scope| {
        platform::supervise(&mut command, |child| {
            let (output, errors) = (child.stdout.take(), child.stderr.take());
            scope.spawn(|| output.map(|output| relay(output, io::stdout(), args.encoding)));
            scope.spawn(|| errors.map(|errors| relay(errors, io::stderr(), args.encoding)));
        })
    })?;
    Ok(platform::exit_like(status))
}

/// If `to` fails, `from` is closed, and the command finds out as it would in any pipeline.
fn relay(from: impl Read, to: impl Write, encoding: Option<Encoding>) -> io::Result<()> {
    scrub_stream(from, to, &ScrubOptions::default(), || {
        encoding.or_else(super::scrub::legacy_encoding_here)
    })
    .map(drop)
}
