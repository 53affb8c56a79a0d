//! Stored bytes to text and back. Pure functions that know nothing of files.
//!
//! Two laws hold for any charset, any bytes `b` and any accepted text `t` with LF endings:
//! `store(b, view(b)) == b` and `view(store(b, t)) == t`.

mod align;
mod change;
mod charset;
mod document;
mod encoding;
mod label;
mod lines;
mod mojibake;
mod odd_bytes;
mod origins;
pub mod plausibility;
mod refusal;
mod screen;
mod scrub;
mod store;
mod written;

pub use charset::Charset;
pub use document::Document;
pub use encoding::Encoding;
pub use label::UnknownEncoding;
pub use lines::{Ending, EndingCounts, Line, Lines};
pub use refusal::{Cause, Refusal};
pub use screen::Screen;
pub use scrub::{ScrubCounts, ScrubOptions, scrub, scrub_stream};
pub use store::store;
pub use written::is_not_utf8;
