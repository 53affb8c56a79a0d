//! A WinFsp volume that serves a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use windows_sys::Win32::Foundation::STATUS_NO_SUCH_DEVICE;
use winfsp::FspError;
use winfsp::host::{FileSystemHost, FileSystemParams, VolumeParams};
use xxhash_rust::xxh3::xxh3_64;

use super::adapter::Adapter;
use super::callers::Callers;
use super::library;
use super::metadata::{SECTOR, SECTORS_PER_CLUSTER};
use super::requests::Requests;
use crate::disk::{self, win32};
use crate::platform::{MountOptions, Problem};
use crate::project::Project;

const NOTIFY_EVERY_MS: u32 = 100;

/// Dropping it ends the mount, and settles the saves that programs have left open.
pub struct Volume {
    /// Only None while it is dropped.
    host: Option<FileSystemHost<Requests>>,
    pub(super) adapter: Arc<Adapter>,
}

impl Volume {
    /// Starts serving, with no mount point yet. With a `share`, as in `\server\name`, it is a
    /// network volume.
    pub fn start(
        project: Project,
        options: &MountOptions,
        share: Option<&str>,
    ) -> Result<Self, Problem> {
        library::load()?;
        let parameters = FileSystemParams {
            use_dir_info_by_name: true,
            ..FileSystemParams::default_params(parameters(project.root().path(), options, share))
        };
        let unc = share.map(|share| PathBuf::from(format!(r"\{share}\")));
        let adapter = Arc::new(Adapter {
            overlay: options.overlay(project, &options.mountpoint),
            places: [options.mountpoint.clone()].into_iter().chain(unc).collect(),
            is_read_only: options.read_only,
            owner: disk::own_user()?,
            is_shared: options.allow_other,
            callers: Callers::new(options.requester),
            users: Default::default(),
            mappings: Default::default(),
            changes: Default::default(),
            ending: Default::default(),
        });
        let requests = Requests(Arc::clone(&adapter));
        let mut host: FileSystemHost<Requests> =
            FileSystemHost::new_with_timer::<(), NOTIFY_EVERY_MS>(parameters, requests)
                .map_err(cannot_start)?;
        // More than there are cores, since a request may wait for the disk or for another request.
        let threads = thread::available_parallelism().map_or(4, |cores| (cores.get() + 2).min(16));
        host.start_with_threads(threads as u32).map_err(cannot_start)?;
        Ok(Self { host: Some(host), adapter })
    }

    /// Watches the source from now on, for as long as the process lives.
    pub fn watch_source(&self, tells_driver: bool) {
        let adapter = Arc::clone(&self.adapter);
        thread::spawn(move || adapter.watch_source(tells_driver));
    }

    pub(super) fn mount(&mut self, at: &std::ffi::OsStr) -> std::io::Result<()> {
        let mounted = self.host.as_mut().map_or(Ok(()), |host| host.mount(at));
        mounted.or_else(|error| win32::check_status(FspError::from(error).to_ntstatus()))
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        self.host = None;
        self.adapter.overlay.finish(crate::overlay::End::Requested);
    }
}

fn parameters(source: &Path, options: &MountOptions, share: Option<&str>) -> VolumeParams {
    let mut parameters = VolumeParams::new();
    parameters
        .filesystem_name("utf8fs")
        .prefix(share.unwrap_or_default())
        .volume_serial_number(xxh3_64(&disk::path_key(source)) as u32)
        .sector_size(SECTOR)
        .sectors_per_allocation_unit(SECTORS_PER_CLUSTER)
        .max_component_length(255)
        .case_preserved_names(true)
        .unicode_on_disk(true)
        .persistent_acls(true)
        .reparse_points(true)
        // Other users must not make links with the privileges of the mount's owner.
        .reparse_points_access_check(options.allow_other)
        .read_only_volume(options.read_only)
        // What the driver kept for one caller, it would show to one on the other side.
        .file_info_timeout(0)
        .flush_and_purge_on_cleanup(true)
        .supports_posix_unlink_rename(true)
        .pass_query_directory_filename(true)
        .device_control(true);
    parameters
}

fn cannot_start(error: impl Into<FspError>) -> Problem {
    match error.into().to_ntstatus() {
        STATUS_NO_SUCH_DEVICE => library::missing("WinFsp's driver is not running"),
        status => {
            let error = win32::check_status(status).err().map(|error| error.to_string());
            let cause = format!("WinFsp cannot make a volume: {}", error.unwrap_or_default());
            Problem::new(cause, "restart Windows, or install WinFsp again")
        }
    }
}
