//! utf8fs through a real FUSE mount. These tests need root.
#![cfg(target_os = "linux")]

mod agents;
mod boundaries;
#[allow(dead_code)]
#[path = "../mcp/client.rs"]
mod client;
mod commands;
mod crashes;
mod diff_drivers;
mod files;
mod git;
mod load;
mod locks;
mod model;
mod mounted;
mod programs;
mod readme;
mod settings;
mod sources;
#[path = "../support/mod.rs"]
mod support;

mod table {
    crate::save_table!(crate::mounted::Mounted::new);
}
