//! utf8fs through a real FUSE mount. These tests need root.
#![cfg(target_os = "linux")]

mod agents;
mod commands;
mod files;
mod git;
mod mounted;
mod programs;
#[path = "../support/mod.rs"]
mod support;

mod table {
    crate::save_table!(crate::mounted::Mounted::new);
}
