use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::ExitCode;
use std::thread;

use same_file::Handle;

use super::Failure;
use crate::text::{Encoding, ScrubOptions, scrub_stream};
use crate::{detect, platform};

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
    let (output, output_end) = io::pipe()?;
    // Where both go to one place, they share a pipe and so stay in order.
    let is_one_place =
        Handle::stdout().is_ok_and(|output| Handle::stderr().is_ok_and(|errors| errors == output));
    let errors = if is_one_place { None } else { Some(io::pipe()?) };
    let (errors, errors_end) = errors.unzip();
    command.stderr(errors_end.map_or_else(|| output_end.try_clone(), Ok)?).stdout(output_end);
    let (status, relayed) = thread::scope(|scope| {
        let relays = [
            scope.spawn(|| relay(output, io::stdout(), args.encoding)),
            scope.spawn(|| {
                errors.map_or(Ok(()), |errors| relay(errors, io::stderr(), args.encoding))
            }),
        ];
        let status = platform::supervise_with_orphans(&mut command);
        // It holds the writing ends, and the relays run until those are closed.
        drop(command);
        (status, relays.into_iter().find_map(|relay| relay.join().ok()?.err()))
    });
    match relayed.filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        Some(error) => {
            Err(Failure::new(format!("the command's output could not be written: {error}")))
        }
        None => Ok(platform::exit_like(status?)),
    }
}

/// If `to` fails, `from` is closed, and the command finds out as it would in any pipeline.
fn relay(from: impl Read, mut to: impl Write, encoding: Option<Encoding>) -> io::Result<()> {
    let mut from = BufReader::with_capacity(64 * 1024, from);
    // An archive must arrive as it is.
    if detect::is_binary(from.fill_buf()?) {
        return io::copy(&mut from, &mut to).and_then(|_| to.flush());
    }
    let legacy = || encoding.or_else(super::scrub::legacy_encoding_here);
    scrub_stream(from, to, &ScrubOptions::default(), legacy).map(drop)
}
