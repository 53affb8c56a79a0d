//! `utf8fs manual`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, Failure};

const CLOSING_SECTIONS: &str = r".SH FILES
.TP
\fI.utf8fs.toml\fR
A project's optional configuration.
.TP
\fI$XDG_STATE_HOME/utf8fs\fR
Live mounts, refused saves and remembered formats. By default, \fI~/.local/state/utf8fs\fR.
.SH EXIT STATUS
0 for success, 1 for failure, 2 for a mistake in the command line.
\fBrun\fR and \fBraw\fR pass on the status of their command.
";

/// Print the manual page
///
/// To read it: utf8fs manual | man -l -
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Result<ExitCode, Failure> {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let (top, mut page) = (Man::new(command.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        let (man, mut sections) = (Man::new(subcommand.clone()), Vec::new());
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        // Each command is one subsection, so its own headings become paragraph breaks.
        writeln!(page, ".SS {}", subcommand.get_name())?;
        for line in String::from_utf8_lossy(&sections).lines() {
            writeln!(page, "{}", if line.starts_with(".SH ") { ".PP" } else { line })?;
        }
    }
    page.extend_from_slice(CLOSING_SECTIONS.as_bytes());
    io::stdout().write_all(&page)?;
    Ok(ExitCode::SUCCESS)
}
