//! Stands between a shell and a command, as if it were not there.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::thread;

use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use crate::platform::{Problem, cannot_run};

/// Runs `command` to its end, passing signals on to it. Reaps any other child meanwhile.
pub fn supervise(command: &mut Command) -> Result<ExitStatus, Problem> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new([
        SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
    ])?;
    let child = command.spawn().map_err(|error| cannot_run(command.get_program(), &error))?;
    let child = Pid::from_child(&child);
    loop {
        while let Some((ended, status)) = wait(WaitOptions::NOHANG).map_err(io::Error::from)? {
            if ended == child {
                return Ok(ExitStatus::from_raw(status.as_raw()));
            }
        }
        // What the terminal sends has reached the command already.
        for info in signals
            .wait()
            .filter(|info| info.si_signo != SIGCHLD && info.si_code != libc::SI_KERNEL)
        {
            let signal = Signal::from_named_raw(info.si_signo)
                .ok_or(io::Error::from(io::ErrorKind::InvalidInput))?;
            _ = kill_process(child, signal);
        }
    }
}

/// Like [`supervise`], but stays an ancestor of the command's orphans while this process lives.
pub fn supervise_with_orphans(command: &mut Command) -> Result<ExitStatus, Problem> {
    // Where a sandbox forbids this, the command itself is still worth running.
    _ = set_child_subreaper(Some(getpid()));
    let status = supervise(command)?;
    thread::spawn(|| while retry_on_intr(|| wait(WaitOptions::empty())).is_ok() {});
    Ok(status)
}

/// Ends this process in the way that a command ended.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
