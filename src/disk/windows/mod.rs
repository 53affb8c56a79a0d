//! Windows: every path is resolved by the kernel beneath a directory handle, following no link or
//! junction. Every file is opened with full sharing, so utf8fs keeps no other program out.

mod file;
mod metadata;
mod opening;
mod paths;
mod root;
mod security;
pub mod win32;

pub(super) use file::read_at;
pub use file::{
    append, forbids_replacing, is_gone, is_locked, orders_replacement, reopen, stat, touch,
    write_at,
};
pub use metadata::{Properties, basic_info, copy_metadata, set_basic_info};
pub use opening::Opening;
pub use paths::{canonicalize, nt_path, path_key, path_of_nt};
pub use root::Root;
pub use security::{Descriptor, create_private_dir, own_user, user_of};
