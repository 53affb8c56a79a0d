//! utf8fs shows legacy-encoded projects as UTF-8 with LF, and stores edits back byte-exactly.
//!
//! Each layer uses only those declared before it.

pub mod text;

pub mod detect;

pub mod disk;

pub mod state;

pub mod project;

pub mod mcp;

pub mod cli;
pub mod platform {
    pub fn is_inside_mount(path: &std::path::Path) -> bool {
        path.canonicalize()
            .is_ok_and(|p| crate::state::State::of_user().unwrap().to_source(&p) != p)
    }
}
