//! The text layer, through its public interface.

mod examples;
mod laws;
