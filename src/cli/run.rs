use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::Failure;
use super::diff_drivers::DiffDrivers;
use super::mount::ViewArgs;
use crate::platform::{self, READABLE_DIFFS, shell_word};
use crate::project::Project;
use crate::state::State;

/// Run a command, such as an AI tool, that sees the project around you as UTF-8 with LF
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    view: ViewArgs,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// Serve the mount of `run`
#[derive(clap::Args)]
pub struct DaemonArgs {
    source: PathBuf,
    mountpoint: PathBuf,
    #[command(flatten)]
    view: ViewArgs,
    #[arg(long)]
    daemon_of: u32,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let (here, program) = (env::current_dir()?, env::current_exe()?);
    let (project, inside) = Project::containing(&here, State::of_user()?)?;
    let project = project.with_encoding(args.view.encoding);
    project.check_config(Path::new(""))?;
    let source = project.root().path();
    if source.parent().is_none() && cfg!(unix) {
        return Err(Failure::new("the root directory is not a project")
            .hint("change to the project's directory first"));
    }
    let mut command = command(&args.command);
    make_diffs_readable(&mut command, &program, &project);
    if platform::is_inside_mount(&here) {
        if args.view.encoding.is_some() {
            let hint = "give --encoding to the `mount` or `run` that made it, or set `encoding` in .utf8fs.toml";
            return Err(Failure::new("this directory is in a mount already, whose encoding stays")
                .hint(hint));
        }
        return Ok(platform::exit_like(platform::supervise(&mut command)?));
    }
    let daemon = |mountpoint: &Path| {
        let mut daemon = args.view.daemon(&program, "run-daemon");
        daemon.arg("--").args([source, mountpoint]);
        daemon
    };
    Ok(platform::run(source, &inside, command, daemon)?)
}

pub fn serve(args: DaemonArgs) -> Result<ExitCode, Failure> {
    platform::serve_run(&args.view.options(args.source, args.mountpoint, args.daemon_of))?;
    Ok(ExitCode::SUCCESS)
}

/// `words` is not empty.
pub fn command(words: &[OsString]) -> Command {
    // Windows itself finds only `.exe`, and npm installs its tools as `.cmd`.
    let found = cfg!(windows).then(|| which::which(&words[0]).ok()).flatten();
    let mut command = Command::new(found.as_deref().map_or(&*words[0], Path::as_os_str));
    command.args(&words[1..]);
    command
}

/// Has git show the view in `diff`, `show` and `blame`, through settings in the environment alone.
fn make_diffs_readable(command: &mut Command, program: &Path, project: &Project) {
    let mut converter = shell_word(program.as_os_str());
    converter.push(" cat --project ");
    converter.push(shell_word(project.root().path().as_os_str()));
    if let Some(encoding) = project.given_encoding() {
        converter.push(format!(" --encoding {encoding}"));
    }
    converter.push(" --");

    let drivers = DiffDrivers::of(project.root().path());
    // That of a `run` around this one may be for another project.
    let inherited = env::var_os(READABLE_DIFFS).map(|outer| outer.to_string_lossy().into_owned());
    let is_inherited =
        |driver| inherited.is_some() && drivers.textconv(driver) == inherited.as_deref();
    let mut count: usize =
        env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    let mut set = |key: String, value: &OsStr| {
        command.env(format!("GIT_CONFIG_KEY_{count}"), key);
        command.env(format!("GIT_CONFIG_VALUE_{count}"), value);
        count = count.saturating_add(1);
    };
    for driver in drivers.names() {
        if drivers.lacks_textconv(driver) || is_inherited(driver) {
            set(format!("diff.{driver}.textconv"), &converter);
            if drivers.caches(driver) {
                set(format!("diff.{driver}.cachetextconv"), "false".as_ref());
            }
        }
    }
    command.env("GIT_CONFIG_COUNT", count.to_string()).env(READABLE_DIFFS, converter);
}
