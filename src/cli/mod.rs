//! The command line: a file for each command.

mod failure;
mod terminal;

mod cat;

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
    Cat(cat::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Cat(args) => cat::run(args),
    };
    outcome.unwrap_or_else(Failure::report)
}
