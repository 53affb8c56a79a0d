//! `run`: the view laid over the project's own path, in a mount namespace of the command's own.
//!
//! The daemon stays outside, where it sees the source. This process mounts, hands it the FUSE
//! device, and then becomes the command. The mount ends with the last process in the namespace.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use fuser::{Session, SessionACL};
use rustix::mount::{MountFlags, MountPropagationFlags};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use rustix::process::{self, WaitOptions, getegid, geteuid};
use rustix::thread::UnshareFlags;

use super::adapter::Adapter;
use super::daemon::{Starting, announce_ready};
use super::mount_table::{self, SUBTYPE};
use super::serve::{run_session, serve, session_config};
use super::{doctor, exit_like, procfs, supervise, unmount};
use crate::platform::{MountOptions, Problem, cannot_run};

/// Runs `command` in the directory `inside` of the view of `source`.
///
/// `daemon` gives a utf8fs that calls [`serve_run`] for a mount point.
pub fn run(
    source: &Path,
    inside: &Path,
    mut command: Command,
    daemon: impl FnOnce(&Path) -> Command,
) -> Result<ExitCode, Problem> {
    if !can_have_namespace() {
        return run_at_temporary_path(source, inside, command, daemon);
    }
    let (own_end, daemon_end) = UnixStream::pair()?;
    let mut daemon = daemon(source);
    daemon.stdin(OwnedFd::from(daemon_end));
    let starting = Starting::spawn(daemon)?;

    enter_namespace()?;
    let device = File::options()
        .read(true)
        .write(true)
        .open("/dev/fuse")
        .map_err(|error| doctor::explain(&error))?;
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let data = format!("fd={},rootmode=40000,user_id={user},group_id={group}", device.as_raw_fd());
    let (kind, flags) = (format!("fuse.{SUBTYPE}"), MountFlags::NOSUID | MountFlags::NODEV);
    rustix::mount::mount(
        source,
        source,
        kind,
        flags,
        CString::new(data).map_err(io::Error::from)?.as_c_str(),
    )
    .map_err(|error| doctor::explain(&error.into()))?;
    // If the daemon has failed, its own message says more than this error would.
    let sent = send_device(&own_end, device);
    starting.await_ready()?;
    sent?;

    // The old working directory is still the one beneath the mount.
    let error = command.current_dir(source.join(inside)).exec();
    Err(cannot_run(command.get_program(), &error))
}

fn run_at_temporary_path(
    source: &Path,
    inside: &Path,
    mut command: Command,
    daemon: impl FnOnce(&Path) -> Command,
) -> Result<ExitCode, Problem> {
    let holder = tempfile::Builder::new().prefix("utf8fs-").tempdir()?.keep().canonicalize()?;
    let mountpoint = holder.join(source.file_name().unwrap_or("project".as_ref()));
    let mut daemon = daemon(&mountpoint);
    daemon.stdin(Stdio::null());
    let dir: std::path::PathBuf = mountpoint.components().chain(inside.components()).collect();
    let started = Starting::spawn(daemon).map_err(Problem::from).and_then(Starting::await_ready);
    let status = started.and_then(|()| supervise(command.current_dir(&dir).env("PWD", &dir)));
    // If the command has left a child in there, the daemon does this when that has gone.
    clear_temporary(&mountpoint);
    Ok(exit_like(status?))
}

/// Whether the mount and its directories have gone.
fn clear_temporary(mountpoint: &Path) -> bool {
    let is_unmounted =
        !mount_table::is_mountpoint(mountpoint) || unmount::try_unmount(mountpoint, false).is_ok();
    for dir in mountpoint.ancestors().take(2).filter(|_| is_unmounted) {
        _ = fs::remove_dir(dir);
    }
    is_unmounted
}

/// The daemon's part of [`run`].
pub fn serve_run(options: &MountOptions) -> Result<(), Problem> {
    if options.mountpoint != options.source {
        return serve_temporary(options);
    }
    let project = options.project()?;
    let mut settings = options.settings(&project);
    let overlay = options.overlay(project, &options.mountpoint);
    let mut adapter = Adapter::new(overlay, options.mountpoint.clone(), options.requester)
        .map_err(io::Error::other)?;
    let device = receive_device()?.ok_or(Problem::Reported)?;
    settings.device = mount_table::device_at(options.requester, &options.mountpoint);
    let user_namespace = |id: u32| procfs::link(id, "ns/user");
    let has_own_users = user_namespace(options.requester) != user_namespace(std::process::id());
    adapter.only_group = has_own_users.then(|| getegid().as_raw());
    let mount =
        |requests| Ok(Session::from_fd(requests, device, SessionACL::Owner, session_config())?);
    run_session(adapter, settings, mount, announce_ready)
}

fn serve_temporary(options: &MountOptions) -> Result<(), Problem> {
    let requester = process::Pid::from_raw(options.requester as i32).ok_or(Problem::Reported)?;
    let requester =
        process::pidfd_open(requester, process::PidfdFlags::empty()).map_err(io::Error::from)?;
    let outcome = serve(options, |mountpoint| {
        let mountpoint = mountpoint.to_owned();
        std::thread::spawn(move || {
            let ended = rustix::event::PollFd::new(&requester, rustix::event::PollFlags::IN);
            _ = rustix::io::retry_on_intr(|| rustix::event::poll(&mut [ended.clone()], None));
            while !clear_temporary(&mountpoint) {
                std::thread::sleep(Duration::from_millis(500));
            }
        });
        announce_ready()
    });
    clear_temporary(&options.mountpoint);
    outcome
}

/// Tried in a child, because there is no way back out of a namespace that turns out to be useless.
pub(super) fn can_have_namespace() -> bool {
    // SAFETY: this process has one thread, so the child may do anything, and it never returns.
    match unsafe { libc::fork() } {
        // SAFETY: `_exit` runs none of the handlers that belong to the parent.
        0 => unsafe { libc::_exit(enter_namespace().is_err().into()) },
        child => {
            let child = process::Pid::from_raw(child.max(0));
            let status =
                child.and_then(|child| process::waitpid(Some(child), WaitOptions::empty()).ok()?);
            status.is_some_and(|(_, status)| status.exit_status() == Some(0))
        }
    }
}

fn enter_namespace() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: only unsharing the table of descriptors is unsafe, and these flags leave it alone.
    let unshare = |flags: UnshareFlags| unsafe { rustix::thread::unshare_unsafe(flags) };
    // Root needs no user namespace, and would lose its powers in one.
    if unshare(UnshareFlags::NEWNS).is_err() {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    Ok(rustix::mount::mount_change(
        "/",
        MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC,
    )?)
}

/// Closes `device` here, so that the mount fails at once if the daemon dies.
fn send_device(socket: &UnixStream, device: File) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (descriptors, mut control) = ([device.as_fd()], SendAncillaryBuffer::new(&mut space));
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(socket, &[IoSlice::new(b"!")], &mut control, net::SendFlags::NOSIGNAL)?;
    Ok(())
}

/// From standard input. None if the other end gave up.
fn receive_device() -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    net::recvmsg(
        io::stdin(),
        &mut [IoSliceMut::new(&mut [0])],
        &mut control,
        net::RecvFlags::CMSG_CLOEXEC,
    )?;
    Ok(control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }))
}
