//! The files that need a person's attention, and what to do about each.

use std::io::{self, Write};
use std::path::Path;

use super::finding::{Finding, Kind};
use super::with_slashes;
use crate::cli::terminal::{self, FAINT, WARNING};
use crate::project::{CONFIG_NAME, Config, Project};

pub const MOST_LISTED: usize = 10;

pub struct Concern {
    pub title: &'static str,
    pub advice: &'static str,
    /// The details, for a file that it applies to.
    pub describe: fn(&Finding) -> Option<String>,
}

pub const CONCERNS: [Concern; 4] = [
    Concern {
        title: "Doubtful",
        advice: "check the reading with `utf8fs cat`",
        describe: |finding| {
            let text = finding.text().filter(|text| text.evidence.doubtful)?;
            Some(format!("read as {}, {:.0}% sure", text.charset, text.evidence.confidence * 100.0))
        },
    },
    Concern {
        title: "Damaged",
        advice: "bytes that do not decode show as U+FFFD, and edits keep them",
        describe: |finding| {
            let text = finding.text().filter(|text| text.malformed > 0)?;
            let places = terminal::count(text.malformed, "place");
            let from = text.first_malformed_line.map(|line| format!(", from line {line}"));
            Some(format!("{}, {places}{}", text.charset, from.unwrap_or_default()))
        },
    },
    Concern {
        title: "Mixed encodings",
        advice: "each line is read in its own encoding, and new lines take the first one named",
        describe: |finding| {
            let charset = finding.charset()?;
            Some(format!("{} and {}", charset.encoding, charset.mixed_with?))
        },
    },
    Concern {
        title: "Too large to translate",
        advice: "shown as stored, and edits are refused; split it, or work under `utf8fs raw`",
        describe: |finding| match finding.kind {
            Kind::Oversized(charset) if !charset.encoding.is_utf8() => Some(charset.to_string()),
            _ => None,
        },
    },
];

/// Paths are shown relative to `dir`.
pub fn write(
    output: &mut impl Write,
    project: &Project,
    dir: &Path,
    findings: &[Finding],
) -> io::Result<()> {
    for Concern { title, advice, describe } in CONCERNS {
        let files: Vec<(&Finding, String)> =
            findings.iter().filter_map(|finding| Some((finding, describe(finding)?))).collect();
        if files.is_empty() {
            continue;
        }
        writeln!(output, "\n{WARNING}{title} ({}):{WARNING:#} {advice}", files.len())?;
        for (finding, details) in files.iter().take(MOST_LISTED) {
            let path = terminal::path(finding.path.strip_prefix(dir).unwrap_or(&finding.path));
            writeln!(output, "  {path}  {FAINT}{details}{FAINT:#}")?;
        }
        if files.len() > MOST_LISTED {
            writeln!(output, "  and {} more; --json lists every file", files.len() - MOST_LISTED)?;
        }
    }
    write_rules(output, project, findings)
}

/// The rules that would settle the doubtful files, each under the file that it belongs in.
pub fn write_rules(
    output: &mut impl Write,
    project: &Project,
    findings: &[Finding],
) -> io::Result<()> {
    let doubtful = findings.iter().filter_map(|finding| {
        let text = finding.text().filter(|text| text.evidence.doubtful)?;
        Some((&finding.path, text.charset.encoding))
    });
    let mut last_dir = None;
    for (path, encoding) in doubtful.take(MOST_LISTED) {
        let dir = project.config_dir(path);
        if last_dir.as_ref() != Some(&dir) {
            let config = terminal::path(&dir.join(CONFIG_NAME));
            writeln!(output, "\nTo settle a doubtful file, add its rule to {config},")?;
            writeln!(output, "with another encoding if the reading is wrong:")?;
        }
        let absolute = project.absolute(path);
        let glob = Config::glob_for(&with_slashes(absolute.strip_prefix(&dir).unwrap_or(path)));
        let glob = terminal::line(&toml::Value::from(glob).to_string());
        writeln!(output, "\n  [[files]]\n  glob = {glob}\n  encoding = \"{encoding}\"")?;
        last_dir = Some(dir);
    }
    Ok(())
}
