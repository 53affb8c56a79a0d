//! Goes to the background, by starting a second utf8fs that says when its mount is usable.

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::{IntoRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, Stdio};

use windows_sys::Win32::Foundation::{CloseHandle, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Console::{
    GetStdHandle, STD_ERROR_HANDLE, STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS,
};

use crate::disk::win32::check;
use crate::platform::{Problem, READY};

/// Starts `command`, a utf8fs that calls [`announce_ready`], and returns once it has.
pub fn start_daemon(mut command: Command) -> Result<(), Problem> {
    keep_handles_from_children();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let detached = DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP;
    // A terminal's job ends all that is in it, but may forbid leaving.
    let mut daemon = (command.creation_flags(detached | CREATE_BREAKAWAY_FROM_JOB).spawn())
        .or_else(|_| command.creation_flags(detached).spawn())?;
    let complaints = daemon.stderr.take().map(io::read_to_string).transpose()?.unwrap_or_default();
    anstream::eprint!("{complaints}");
    match daemon.stdout.take().map(io::read_to_string).transpose()? {
        Some(said) if said.as_bytes() == READY => Ok(()),
        _ if !complaints.is_empty() => Err(Problem::Reported),
        _ => {
            let cause =
                format!("the process that was to serve the mount ended: {}", daemon.wait()?);
            Err(Problem::new(cause, "see whether security software stopped it; try `--foreground`"))
        }
    }
}

/// A daemon that inherited a pipe would keep its reader waiting until the unmount. Besides its
/// own streams, this process has those of each ancestor that passes on all, as PowerShell does.
fn keep_handles_from_children() {
    // Handles are multiples of four, and Windows gives out the low ones first.
    let likely = (4..1usize << 16).step_by(4).map(|number| number as RawHandle);
    // SAFETY: it only looks a handle up.
    let streams = [STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE]
        .map(|stream| unsafe { GetStdHandle(stream) });
    for handle in likely.chain(streams) {
        // SAFETY: it changes a flag, or fails if there is no such handle.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// Lets the process that started this one return.
pub fn announce_ready() -> io::Result<()> {
    let mut output = io::stdout();
    output.write_all(READY).and_then(|()| output.flush())?;
    for stream in [STD_ERROR_HANDLE, STD_OUTPUT_HANDLE] {
        let null = File::options().write(true).open("NUL")?.into_raw_handle();
        // SAFETY: Rust asks for the handle at each write, so nothing uses the old one any more.
        unsafe {
            let pipe = GetStdHandle(stream);
            check(SetStdHandle(stream, null))?;
            CloseHandle(pipe);
        }
    }
    Ok(())
}
