//! Linux: the overlay served through FUSE.
//!
//! The kernel shares one size and one page cache among all users of an inode, so a file whose view
//! differs from its stored bytes has an inode for each side:
//!
//! - Names lead to the view's inode, whose attributes the kernel may not cache. A raw caller's
//!   `stat` is answered with the stored size, in a way that the kernel passes on but does not keep.
//! - A raw caller's `open` of it is answered with `ESTALE`. The kernel looks the name up again,
//!   and gets the stored side's inode, whose name it may not cache.
//!
//! An inode also stands for one version of the content. When a file changes behind the mount's
//! back, the same `ESTALE` leads to a new inode, which has the right size and nothing cached.

mod adapter;
mod attributes;
mod callers;
mod daemon;
mod doctor;
mod errno;
mod expiry;
mod inodes;
mod listeners;
mod listing;
mod locks;
mod making;
mod metadata;
mod mount_table;
mod namespace;
mod opening;
mod passthrough;
mod patches;
mod procfs;
mod redirects;
mod requests;
mod serve;
mod supervise;
mod symlinks;
mod unmount;
mod watcher;
mod writing;

pub use daemon::{announce_ready, start_daemon};
pub use doctor::checks;
pub use mount_table::is_inside_mount;
pub use namespace::{run, serve_run};
pub use serve::serve;
pub use supervise::{exit_like, supervise, supervise_with_orphans};
pub use unmount::unmount;
