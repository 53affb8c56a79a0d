use std::path::PathBuf;
use std::process::ExitCode;

use super::Failure;
use crate::mcp::{self, Roots};
use crate::state::State;

/// Run the MCP server on standard input and output
///
/// Its tools read, search and edit files in any encoding, with no mount. An MCP client starts it.
#[derive(clap::Args)]
pub struct Args {
    /// The directories that the tools may work in [default: the client's roots, else the working
    /// directory]
    #[arg(value_name = "ROOT")]
    roots: Vec<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let state = State::of_user()?;
    let roots = (!args.roots.is_empty()).then(|| Roots::open(&args.roots, &state)).transpose()?;
    mcp::serve(roots, state)?;
    Ok(ExitCode::SUCCESS)
}
