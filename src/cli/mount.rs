use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use super::{Failure, terminal};
use crate::overlay::DEFAULT_CACHE_BYTES;
use crate::platform::{self, MountOptions};
use crate::text::Encoding;

/// Show a project as UTF-8 with LF at another path
#[derive(clap::Args)]
pub struct Args {
    /// The project's directory
    source: PathBuf,
    /// Where the view is to be: an empty or new directory, or on Windows a drive such as X:
    mountpoint: PathBuf,
    /// Stay in the foreground until Ctrl-C or `unmount`
    #[arg(long, short)]
    foreground: bool,
    /// Refuse every change
    #[arg(long)]
    read_only: bool,
    /// Let other users in, under the files' own permissions
    #[arg(long)]
    allow_other: bool,
    /// Also mount it each time you log on, until `unmount --forget`
    #[cfg(windows)]
    #[arg(long, conflicts_with = "foreground")]
    at_logon: bool,
    #[command(flatten)]
    view: ViewArgs,
    /// Options as mount(8) and fstab give them: ro, allow_other, encoding=LABEL, cache-size=MIB
    #[arg(short, value_name = "OPTIONS", value_delimiter = ',')]
    options: Vec<String>,
    #[arg(skip)]
    no_exec: bool,
    /// Serve the mount for this process, which is waiting to hear that it is ready
    #[arg(long, hide = true, value_name = "PID")]
    daemon_of: Option<u32>,
}

/// What `mount` and `run` have in common.
#[derive(clap::Args, Clone, Copy)]
pub struct ViewArgs {
    /// The project's legacy encoding, which settles doubtful files
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<Encoding>,
    /// How much memory the cached views may take
    #[arg(long, value_name = "MIB", default_value_t = (DEFAULT_CACHE_BYTES >> 20) as u32)]
    cache_size: u32,
}

impl ViewArgs {
    pub fn options(self, source: PathBuf, mountpoint: PathBuf, requester: u32) -> MountOptions {
        let (encoding, cache_bytes) =
            (self.encoding, (self.cache_size as usize).saturating_mul(1 << 20));
        MountOptions {
            source,
            mountpoint,
            read_only: false,
            allow_other: false,
            no_exec: false,
            encoding,
            cache_bytes,
            requester,
        }
    }

    /// A second utf8fs that runs `subcommand` as this one's daemon, with these arguments.
    pub fn daemon(self, program: &Path, subcommand: &str) -> Command {
        let mut command = Command::new(program);
        command.args([subcommand, "--daemon-of", &std::process::id().to_string()]);
        command.args(self.words());
        command
    }

    /// The arguments that give these values.
    fn words(self) -> Vec<String> {
        let encoding = self.encoding.map(|encoding| format!("--encoding={encoding}"));
        encoding.into_iter().chain([format!("--cache-size={}", self.cache_size)]).collect()
    }
}

impl Args {
    fn apply_options(&mut self) -> Result<(), Failure> {
        // These are for mount(8) itself, or change nothing here.
        const IGNORED: &str = "defaults auto noauto user users nouser owner nofail _netdev comment \
            dev nodev suid nosuid atime noatime relatime async default_permissions";
        for option in &self.options {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let invalid = |error: &dyn std::fmt::Display| {
                Failure::new(format!("mount option {option:?}: {error}"))
            };
            match name {
                "ro" | "rw" => self.read_only = name == "ro",
                "noexec" | "exec" => self.no_exec = name == "noexec",
                "allow_other" => self.allow_other = true,
                "encoding" => {
                    self.view.encoding = Some(value.parse().map_err(|error| invalid(&error))?)
                }
                "cache-size" => {
                    self.view.cache_size = value.parse().map_err(|error| invalid(&error))?
                }
                _ if name.is_empty()
                    || IGNORED.split(' ').any(|ignored| ignored == name)
                    || name.starts_with("x-") => {}
                _ => {
                    return Err(invalid(&"unknown").hint(
                        "the options are ro, allow_other, encoding=LABEL and cache-size=MIB",
                    ));
                }
            }
        }
        Ok(())
    }
}

/// `mount -t fuse.utf8fs` calls `utf8fs SOURCE MOUNTPOINT -o OPTIONS`, with no subcommand.
pub fn is_call_from_mount_helper(arguments: &[OsString]) -> bool {
    matches!(arguments, [_, source, _, option, _] if option == "-o" && Path::new(source).is_absolute())
}

pub fn run(mut args: Args) -> Result<ExitCode, Failure> {
    args.apply_options()?;
    let Args { source, mountpoint, read_only, allow_other, no_exec, view, .. } = args;
    let report = |mountpoint: &Path| {
        // Scripts and mount(8) expect silence when all is well.
        if io::stderr().is_terminal() {
            anstream::eprintln!(
                "{} is mounted at {}",
                terminal::path(&source),
                terminal::path(mountpoint)
            );
        }
    };
    let requester = args.daemon_of.unwrap_or_else(std::process::id);
    let options = MountOptions {
        read_only,
        allow_other,
        no_exec,
        ..view.options(source.clone(), mountpoint.clone(), requester)
    };
    if args.daemon_of.is_some() {
        platform::serve(&options, |_| platform::announce_ready())?;
    } else if args.foreground {
        platform::serve(&options, |mountpoint| {
            report(mountpoint);
            Ok(())
        })?;
    } else {
        let mut daemon = view.daemon(&std::env::current_exe()?, "mount");
        let flags = [
            read_only.then_some("--read-only"),
            allow_other.then_some("--allow-other"),
            no_exec.then_some("-onoexec"),
        ];
        let flags = flags.into_iter().flatten().map(String::from);
        daemon.args(flags.clone()).arg("--").args([&source, &mountpoint]);
        platform::start_daemon(daemon)?;
        report(&mountpoint);
        #[cfg(windows)]
        if args.at_logon {
            let words: Vec<String> = flags.chain(view.words()).collect();
            platform::mount_at_logon(&source, &mountpoint, &words)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
