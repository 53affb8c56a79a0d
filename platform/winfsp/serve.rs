//! Mounts a project, and serves it until it is unmounted or told to stop.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{io, thread};

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use xxhash_rust::xxh3::xxh3_64;

use super::adapter::Adapter;
use super::mountpoint::{self, drive_letter};
use super::{Volume, library};
use crate::disk;
use crate::platform::{MountOptions, Problem};

/// How long Ctrl-C waits for saves that are under way.
const GRACE: Duration = Duration::from_secs(2);

static SERVED: OnceLock<Arc<Adapter>> = OnceLock::new();

/// Calls `on_ready` with the mount point once it is usable.
pub fn serve(
    options: &MountOptions,
    on_ready: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<(), Problem> {
    serve_with(options, |adapter| on_ready(&adapter.places[0]))
}

pub(super) fn serve_with(
    options: &MountOptions,
    on_ready: impl FnOnce(&Arc<Adapter>) -> io::Result<()>,
) -> Result<(), Problem> {
    let project = options.project()?;
    library::load()?;
    let (source, state) = (project.root().path().to_owned(), project.state().clone());
    let was_directory = options.mountpoint.is_dir();
    let mountpoint = mountpoint::prepare(&source, &options.mountpoint, &state)?;
    // This process must keep no directory of the user's from being renamed or ejected.
    _ = std::env::set_current_dir(std::env::temp_dir());

    let settings = options.settings(&project);
    let options =
        MountOptions { source, mountpoint, encoding: settings.encoding, ..options.clone() };
    let mut registration = None;
    let outcome = mount(&options).and_then(|volume| {
        // `unmount` and `run` find the mount by this, and wait for it to go.
        registration =
            Some(state.register_mount(&options.source, &options.mountpoint, settings)?);
        run_volume(&volume, on_ready)
    });
    if was_directory {
        _ = std::fs::create_dir(&options.mountpoint);
    }
    drop(registration);
    outcome
}

fn run_volume(
    volume: &Volume,
    on_ready: impl FnOnce(&Arc<Adapter>) -> io::Result<()>,
) -> Result<(), Problem> {
    let adapter = SERVED.get_or_init(|| Arc::clone(&volume.adapter));
    // SAFETY: the handler is a function that lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) };
    volume.watch_source(library::can_notify());
    on_ready(adapter)?;
    adapter.ending.wait();
    let deadline = Instant::now() + GRACE;
    while adapter.overlay.has_unsaved() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

/// Never returns: when a console is closed, Windows ends the process as soon as this has.
extern "system" fn on_console_event(_: u32) -> i32 {
    SERVED.get().into_iter().for_each(|adapter| adapter.ending.begin());
    loop {
        thread::park();
    }
}

/// Agents resolve real paths all the time, and that fails on a volume that neither the Mount
/// Manager nor the network knows. The first takes an administrator, and the second a drive.
fn mount(options: &MountOptions) -> Result<Volume, Problem> {
    let (mountpoint, letter) = (&options.mountpoint, drive_letter(&options.mountpoint));
    let plain: OsString = letter.map_or(mountpoint.into(), |letter| format!("{letter}:").into());
    let managed: OsString = [r"\\.\".as_ref(), plain.as_os_str()].into_iter().collect();
    // The names of shares are common to all users, and agents key their history by them.
    let user = xxh3_64(disk::own_user()?.as_bytes()) as u32;
    let share = letter.map(|letter| format!(r"\utf8fs\{letter}-{user:08x}"));

    let better_ways = [(None, &managed)].into_iter();
    for (share, at) in better_ways.chain(share.as_deref().map(|share| (Some(share), &plain))) {
        if let Ok(mut volume) = Volume::start(options.project()?, options, share)
            && volume.mount(at).is_ok()
            && mountpoint.canonicalize().is_ok()
        {
            return Ok(volume);
        }
    }
    let mut volume = Volume::start(options.project()?, options, None)?;
    volume.mount(&plain).map_err(|error| {
        let cause = format!("cannot mount at {}: {error}", mountpoint.display());
        Problem::new(cause, "try a free drive such as X:, and run `utf8fs doctor`")
    })?;
    anstream::eprintln!(
        "warning: programs cannot resolve real paths in {}, and AI tools may fail there\n\
         hint: mount on a drive such as X:, or as an administrator",
        mountpoint.display()
    );
    Ok(volume)
}
