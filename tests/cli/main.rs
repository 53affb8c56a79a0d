//! The commands that need no mount, run as a user runs them.

#[path = "../sample/mod.rs"]
mod sample;

mod cat;
mod help;
mod hook;
mod init;
mod scan;
mod status;

use std::ffi::OsString;
use std::path::Path;
use std::process::{self, Output};

use assert_cmd::Command;

use self::sample::Sample;

const BINARY: &str = env!("CARGO_BIN_EXE_utf8fs");

impl Sample {
    /// Runs in the project, and knows nothing of the real user.
    fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = process::Command::new(program);
        command.args(arguments).current_dir(&self.root).env("PATH", path_with_binary());
        for name in ["HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "LOCALAPPDATA"] {
            command.env(name, self.top.join("state"));
        }
        command.env("GIT_CONFIG_NOSYSTEM", "1").env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
        command.into()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        self.program(BINARY, arguments)
    }

    fn stdout(&self, arguments: &[&str]) -> String {
        String::from_utf8(self.command(arguments).assert().success().get_output().stdout.clone())
            .unwrap()
    }

    /// The cross build runs under wine, which has no git.
    #[cfg(not(feature = "cross-build"))]
    fn git(&self, arguments: &[&str]) -> Vec<u8> {
        let mut git =
            self.program("git", &["-c", "user.name=test", "-c", "user.email=t@example.com"]);
        git.args(arguments).assert().success().get_output().stdout.clone()
    }

    /// All that the user sees, the same on every machine.
    fn transcript(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let mut text = String::from_utf8([stdout, stderr].concat()).unwrap();
        if !status.success() {
            text += &format!("[exit {}]\n", status.code().unwrap());
        }
        let text = text.replace(self.top.to_str().unwrap(), "").replace("utf8fs.exe", "utf8fs");
        text.replace(std::path::MAIN_SEPARATOR, "/")
    }
}

fn path_with_binary() -> OsString {
    let others = std::env::var_os("PATH").unwrap_or_default();
    let own = Path::new(BINARY).parent().unwrap().to_owned();
    std::env::join_paths([own].into_iter().chain(std::env::split_paths(&others))).unwrap()
}
