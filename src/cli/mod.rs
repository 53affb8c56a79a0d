//! The command line: a file for each command.

mod failure;
mod terminal;

mod cat;
mod completions;
mod hook;
mod init;
mod manual;
mod mcp;
mod scan;
mod scrub;
mod status;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::failure::Failure;

/// Edit GBK and other legacy-encoded projects with any tool, as UTF-8, without changing a byte
/// that you did not mean to
#[derive(Parser)]
#[command(name = "utf8fs", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Scan(scan::Args),
    Cat(cat::Args),
    Scrub(scrub::Args),
    Mcp(mcp::Args),
    Status(status::Args),
    Init(init::Args),
    Hook(hook::Args),
    Completions(completions::Args),
    Manual(manual::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Scan(args) => scan::run(args),
        Command::Cat(args) => cat::run(args),
        Command::Scrub(args) => scrub::run(args),
        Command::Mcp(args) => mcp::run(args),
        Command::Status(args) => status::run(args),
        Command::Init(args) => init::run(args),
        Command::Hook(args) => hook::run(args),
        Command::Completions(args) => completions::run(args),
        Command::Manual(args) => manual::run(args),
    };
    outcome.unwrap_or_else(Failure::report)
}
