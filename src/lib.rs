//! utf8fs shows legacy-encoded projects as UTF-8 with LF, and stores edits back byte-exactly.
//!
//! Each layer uses only those before it: [`text`].

pub mod detect;
pub mod text;
