//! utf8fs through a real FUSE mount. These tests need root.
#![cfg(target_os = "linux")]

mod mounted;
#[path = "../support/mod.rs"]
mod support;

mod table {
    crate::save_table!(crate::mounted::Mounted::new);
}
