//! The command line: a file for each command.

mod diff_drivers;
mod failure;
mod terminal;

mod cat;
mod completions;
mod doctor;
mod hook;
mod init;
mod manual;
mod mcp;
mod mount;
mod raw;
mod run;
mod scan;
mod scrub;
mod status;
mod unmount;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::failure::Failure;

/// Edit GBK and other legacy-encoded projects with any tool, as UTF-8, without changing a byte
/// that you did not mean to
#[derive(Parser)]
#[command(name = "utf8fs", version)]
#[cfg_attr(windows, command(long_version = crate::platform::VERSION_WITH_CREDIT))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Args),
    Mount(mount::Args),
    Unmount(unmount::Args),
    Raw(raw::Args),
    Doctor(doctor::Args),
    #[command(hide = true)]
    RunDaemon(run::DaemonArgs),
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
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if mount::is_call_from_mount_helper(&arguments) {
        arguments.insert(1, "mount".into());
    }
    let outcome = match Cli::parse_from(arguments).command {
        Command::Run(args) => run::run(args),
        Command::Mount(args) => mount::run(args),
        Command::Unmount(args) => unmount::run(args),
        Command::Raw(args) => raw::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::RunDaemon(args) => run::serve(args),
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
