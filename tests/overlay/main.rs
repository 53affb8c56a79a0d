//! The overlay with no kernel in between.

mod appends;
mod bare;
mod corners;
mod failing_calls;
mod faults;
mod formats;
mod model;
mod programs;
#[path = "../support/mod.rs"]
mod support;

mod table {
    crate::save_table!(crate::bare::Bare::new);
}
