//! The MCP server: tools that read, search and edit a project's text files with no mount.

mod bounds;
mod failure;
mod prefilter;
mod replace;
mod roots;
mod selection;
mod server;
mod target;
mod tools;
mod wire;

use std::io;

use rmcp::service::ServerInitializeError;

pub use self::roots::Roots;
use self::server::Server;
use crate::state::State;

/// Serves one client on standard input and output, until the input ends and all is answered.
///
/// Without `roots`, it works in those of the client, or else in the working directory.
pub fn serve(roots: Option<Roots>, state: State) -> io::Result<()> {
    // One thread takes up the requests, so that they keep their order. Others run the tools.
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().max_blocking_threads(4).build()?.block_on(async {
        match rmcp::serve_server(Server::new(roots, state), wire::Stdio::start()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    })
}
