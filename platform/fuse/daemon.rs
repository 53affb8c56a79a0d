//! Goes to the background, by starting a second utf8fs that says when its mount is usable.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdout, Command, Stdio};

use crate::platform::{Problem, READY};

/// A daemon that has been started. Until it is ready, it prints its errors where this process does.
pub(super) struct Starting(ChildStdout);

impl Starting {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let detach = || {
            // The daemon becomes a grandchild, so that no `wait` here or in a shell waits for it.
            // SAFETY: the forked child has one thread, and goes on to `exec` or to exit at once.
            match unsafe { libc::fork() } {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(rustix::process::setsid().map(drop)?),
                // SAFETY: `_exit` runs none of the handlers that belong to the parent.
                _ => unsafe { libc::_exit(0) },
            }
        };
        // SAFETY: `detach` makes only calls that are safe between `fork` and `exec`.
        let mut child = unsafe { command.stdout(Stdio::piped()).pre_exec(detach) }.spawn()?;
        child.wait()?;
        child.stdout.take().map(Self).ok_or_else(|| io::Error::other("the daemon has no output"))
    }

    pub fn await_ready(mut self) -> Result<(), Problem> {
        let mut said = Vec::new();
        self.0.read_to_end(&mut said)?;
        if said == READY { Ok(()) } else { Err(Problem::Reported) }
    }
}

/// Starts `command`, a utf8fs that calls [`announce_ready`], and returns once it has.
pub fn start_daemon(mut command: Command) -> Result<(), Problem> {
    command.stdin(Stdio::null());
    Starting::spawn(command)?.await_ready()
}

/// Lets the process that started this one return, and lets go of its terminal.
pub fn announce_ready() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stderr(&null)?;
    rustix::stdio::dup2_stdin(&null)?;
    let mut output = io::stdout();
    output.write_all(READY).and_then(|()| output.flush())?;
    Ok(rustix::stdio::dup2_stdout(&null)?)
}
