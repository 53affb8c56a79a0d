//! Stands between a shell and a command, as if it were not there.

use std::process::{Command, ExitCode, ExitStatus};

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

use crate::disk::win32::check;
use crate::platform::{Problem, cannot_run};

/// Runs `command` to its end.
pub fn supervise(command: &mut Command) -> Result<ExitStatus, Problem> {
    // SAFETY: the handler is a function that lives as long as the process.
    check(unsafe { SetConsoleCtrlHandler(Some(leave_to_command), 1) })?;
    let mut child = command.spawn().map_err(|error| cannot_run(command.get_program(), &error))?;
    Ok(child.wait()?)
}

/// Windows gives an orphan no new parent, so this is [`supervise`].
pub fn supervise_with_orphans(command: &mut Command) -> Result<ExitStatus, Problem> {
    supervise(command)
}

/// The console sends Ctrl-C to the command too. Ignoring it outright would be inherited.
extern "system" fn leave_to_command(_: u32) -> i32 {
    1
}

/// Ends this process in the way that a command ended.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let code = status.code().unwrap_or(1);
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}
