//! Mounts a project, and serves it until it is unmounted or told to stop.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use fuser::{Config, MountOption, Session, SessionACL};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::adapter::Adapter;
use super::mount_table::{self, SUBTYPE};
use super::requests::Requests;
use super::{doctor, listeners, unmount};
use crate::overlay::End;
use crate::platform::{MountOptions, Problem};
use crate::state::MountSettings;

/// How long a signal waits for saves that are under way.
const GRACE: Duration = Duration::from_secs(2);

/// Calls `on_ready` with the mount point once it is usable.
pub fn serve(
    options: &MountOptions,
    on_ready: impl FnOnce(&Path) -> io::Result<()>,
) -> Result<(), Problem> {
    let project = options.project()?;
    let source = project.root().path().to_owned();
    let mountpoint = prepare_mountpoint(&source, &options.mountpoint)?;
    let settings = options.settings(&project);
    let mut adapter =
        Adapter::new(options.overlay(project, &mountpoint), mountpoint.clone(), options.requester)
            .map_err(io::Error::other)?;
    adapter.is_shared = options.allow_other;

    let mut config = session_config();
    config.mount_options = vec![
        MountOption::FSName(source.to_string_lossy().replace([',', '\\'], "_")),
        MountOption::Subtype(SUBTYPE.into()),
    ];
    config.mount_options.extend(options.read_only.then_some(MountOption::RO));
    config.mount_options.extend(options.no_exec.then_some(MountOption::NoExec));
    if options.allow_other {
        config.acl = SessionACL::All;
        config.mount_options.push(MountOption::DefaultPermissions);
    }
    let mount = |requests| {
        Session::new(requests, &mountpoint, &config).map_err(|error| doctor::explain(&error))
    };
    run_session(adapter, settings, mount, || on_ready(&mountpoint))
}

pub(super) fn session_config() -> Config {
    let mut config = Config::default();
    config.n_threads = Some(listeners::threads());
    config
}

fn prepare_mountpoint(source: &Path, given: &Path) -> Result<PathBuf, Problem> {
    let unusable = |error: io::Error| {
        Problem::new(
            format!("cannot mount at {}: {error}", given.display()),
            "give an empty directory that you own, or a new one",
        )
    };
    let mountpoint = mount_table::resolve(given).map_err(unusable)?;
    let shown = mountpoint.display();
    if mountpoint.starts_with(source) {
        let fix = "mount it somewhere else, or use `utf8fs run`, which needs no mount point";
        return Err(Problem::new(format!("the mount point {shown} is inside the source"), fix));
    }
    while mount_table::is_mountpoint(&mountpoint) {
        if !mount_table::is_dead(&mountpoint) {
            return Err(Problem::new(
                format!("{shown} is already mounted"),
                "use it as it is, or run `utf8fs unmount` on it first",
            ));
        }
        unmount::detach(&mountpoint)?;
    }
    std::fs::create_dir_all(&mountpoint).map_err(unusable)?;
    if mountpoint.read_dir().map_err(unusable)?.next().is_some() {
        let fix = "the project comes first, and then an empty directory or a new one";
        return Err(Problem::new(
            format!("the mount point {shown} is not empty, and the mount would hide its files"),
            fix,
        ));
    }
    Ok(mountpoint)
}

pub(super) fn run_session(
    adapter: Adapter,
    settings: MountSettings,
    mount: impl FnOnce(Requests) -> Result<Session<Requests>, Problem>,
    on_ready: impl FnOnce() -> io::Result<()>,
) -> Result<(), Problem> {
    // The kernel has applied the caller's mask already.
    rustix::process::umask(rustix::fs::Mode::empty());
    // Each file that is open in the mount is open here too.
    let most_files = getrlimit(Resource::Nofile).maximum;
    _ = setrlimit(Resource::Nofile, Rlimit { current: most_files, maximum: most_files });
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;

    let adapter = Arc::new(adapter);
    let session = mount(Requests(Arc::clone(&adapter)))?;
    adapter.notifier.get_or_init(|| session.notifier());
    _ = adapter.listeners.device.set(session.as_fd().try_clone_to_owned()?);
    let (project, mountpoint) = (adapter.overlay.project(), &adapter.mountpoint);
    // A mount that `status` cannot list is still a mount.
    let _registration =
        project.state().register_mount(project.root().path(), mountpoint, settings).ok();
    std::env::set_current_dir("/")?;

    let (ended, end) = mpsc::channel();
    let (watching, signalled) = (Arc::clone(&adapter), ended.clone());
    thread::spawn(move || watching.watch_source());
    thread::spawn(move || signals.forever().next().map(|_| signalled.send(None)));
    thread::spawn(move || ended.send(Some(session.run())));

    let announced = on_ready();
    let outcome = if announced.is_ok() { end.recv().ok().flatten() } else { None };
    if outcome.is_none() {
        let deadline = Instant::now() + GRACE;
        while adapter.overlay.has_unsaved() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        if mount_table::is_mountpoint(mountpoint) && mountpoint != project.root().path() {
            _ = unmount::detach(mountpoint);
        }
    }
    adapter.overlay.finish(if outcome.is_some() { End::Unmounted } else { End::Requested });
    Ok(announced.and(outcome.unwrap_or(Ok(())))?)
}
