//! The MCP server and `scrub`, driven as their users drive them.

#[expect(dead_code, reason = "the other test binaries use the rest")]
#[path = "../sample/mod.rs"]
mod sample;

mod client;
mod sandbox;

mod bad_input;
mod edit;
mod protocol;
mod read;
mod roots;
mod scrub_command;
mod scrub_stream;
// The cross build runs under wine, which has no Node.
#[cfg(not(feature = "cross-build"))]
mod sdk;
mod search;
mod write;
