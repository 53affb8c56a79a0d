//! Windows: the overlay served through WinFsp.
//!
//! The driver keeps one size and one set of mapped pages for each name, whoever has it open. So:
//!
//! - It is allowed to cache nothing. Every read, write, `stat` and listing comes here with the
//!   handle that it was made through, and is answered for that handle's side.
//! - A caller that is to see the stored bytes of a text file is sent on to the file in the source,
//!   as if by a link. Directories never are, so that its paths stay inside the mount.
//! - A rename cannot cross volumes, so an open that could lead to one stays here, on the stored
//!   side. If it could also map the file, it and the view's readers keep each other out.
//! - Any reader of a binary file is sent on too, if the driver may have pages of its older bytes.

mod adapter;
mod callers;
mod closing;
mod content;
mod control;
mod daemon;
mod doctor;
mod library;
mod links;
mod listing;
mod logon;
mod mappings;
mod metadata;
mod mountpoint;
mod naming;
mod opening;
mod patches;
mod process;
mod redirect;
mod registry;
mod reparse;
mod request;
mod requests;
mod run;
mod security;
mod serve;
mod status;
mod supervise;
mod unmount;
mod users;
mod volume;
mod watcher;

pub use control::Order;
pub use daemon::{announce_ready, start_daemon};
pub use doctor::checks;
pub use library::VERSION_WITH_CREDIT;
pub use logon::{forget_at_logon, mount_at_logon};
pub use mountpoint::is_inside_mount;
pub use run::{run, serve_run};
pub use serve::serve;
pub use supervise::{exit_like, supervise, supervise_with_orphans};
pub use unmount::unmount;
pub use volume::Volume;
