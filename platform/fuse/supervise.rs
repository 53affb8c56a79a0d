//! Stands between a shell and a command, as if it were not there.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::platform::{Problem, cannot_run};

/// Runs `command` to its end, passing signals on to it.
pub fn supervise(command: &mut Command) -> Result<ExitStatus, Problem> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new([
        SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    ])?;
    let mut child = command.spawn().map_err(|error| cannot_run(command.get_program(), &error))?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // What the terminal sends has reached the command already.
        for info in signals
            .wait()
            .filter(|info| info.si_signo != SIGCHLD && info.si_code != libc::SI_KERNEL)
        {
            let signal = Signal::from_named_raw(info.si_signo)
                .ok_or(io::Error::from(io::ErrorKind::InvalidInput))?;
            _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}

/// Ends this process in the way that a command ended.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
