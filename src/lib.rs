//! utf8fs shows legacy-encoded projects as UTF-8 with LF, and stores edits back byte-exactly.
//!
//! Each layer uses only those declared before it.

pub mod text;

pub mod detect;

pub mod disk;

pub mod state;

pub mod project;

pub mod programs;

pub mod overlay;

#[path = "../platform/mod.rs"]
pub mod platform;

pub mod mcp;

pub mod cli;
