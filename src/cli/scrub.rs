use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Failure, terminal};
use crate::disk::Access;
use crate::project::{Content, Error, Loaded, Method, Project, Save};
use crate::state::State;
use crate::text::{self, Charset, Encoding, ScrubCounts, ScrubOptions};

/// Turn standard input into valid UTF-8, or repair a file
///
/// Lines in a legacy encoding are decoded. Lone surrogates and other broken bytes are replaced.
/// What was changed is counted on standard error.
#[derive(clap::Args)]
pub struct Args {
    /// The encoding of lines that are not UTF-8 [default: the project's]
    #[arg(long, value_name = "LABEL", value_parser = line_encoding)]
    encoding: Option<Encoding>,
    /// What stands in for a lone surrogate or a broken sequence [default: U+FFFD]
    #[arg(long, value_name = "TEXT")]
    replacement: Option<String>,
    /// Also mend unpaired surrogate escapes in JSON or JSON Lines
    #[arg(long)]
    json: bool,
    /// Repair FILE atomically, instead of reading standard input
    #[arg(long, value_name = "FILE")]
    in_place: Option<PathBuf>,
}

fn line_encoding(label: &str) -> Result<Encoding, String> {
    let encoding = label.parse::<Encoding>().map_err(|error| error.to_string())?;
    if encoding.is_wide() {
        return Err(format!("{encoding} cannot share a stream with UTF-8; use `utf8fs cat`"));
    }
    Ok(encoding)
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let replacement = args.replacement.unwrap_or(ScrubOptions::default().replacement);
    let options = ScrubOptions { replacement, json: args.json };
    if let Some(file) = &args.in_place {
        let counts = repair(file, &options, args.encoding)?;
        anstream::eprintln!("{}: {}", terminal::path(file), summary(counts));
        return Ok(ExitCode::SUCCESS);
    }
    let legacy = || args.encoding.or_else(legacy_encoding_here);
    let counts = text::scrub_stream(io::stdin().lock(), io::stdout().lock(), &options, legacy)?;
    if !counts.is_clean() {
        anstream::eprintln!("scrub: {}", summary(counts));
    }
    Ok(ExitCode::SUCCESS)
}

/// The legacy encoding of the project around the working directory.
pub(super) fn legacy_encoding_here() -> Option<Encoding> {
    let (project, dir) = Project::containing(Path::new("."), State::of_user().ok()?).ok()?;
    project.legacy_encoding(&dir)
}

fn repair(
    file: &Path,
    options: &ScrubOptions,
    encoding: Option<Encoding>,
) -> Result<ScrubCounts, Failure> {
    let (project, path) = Project::containing(file, State::of_user()?)?;
    project.check_writable()?;
    project.recover();
    let at_file = |source| Error::Io { path: file.into(), source };
    let (mut opened, stamp) = project.open_regular(&path, Access::ReadWrite).map_err(at_file)?;
    let expected = Some(stamp);
    let mut stored = Vec::new();
    opened.read_to_end(&mut stored).map_err(at_file)?;

    let Content::Text(own) = project.identify(&path, Loaded::Whole(stored)) else {
        return Err(Failure::new(format!("{} is not text", terminal::path(file)))
            .hint("to scrub it all the same, pipe it through `utf8fs scrub` into a new file"));
    };
    if own.charset.encoding.is_wide() {
        return Err(Failure::new(format!("{} is {}", terminal::path(file), own.charset))
            .hint("`utf8fs cat` prints it as valid UTF-8"));
    }
    let legacy =
        || encoding.or(own.charset.legacy()).or_else(|| project.legacy_encoding(path.parent()?));
    let (bytes, counts) = text::scrub(&own.stored, options, legacy);
    if !counts.is_clean() {
        let (path, bytes, method) = (&path, &bytes, Method::Replace);
        project
            .save(Save { path, file: &opened, expected, bytes, method, durable: true })
            .map_err(|cause| Error::NotSaved { path: file.into(), cause, kept: None })?;
        let bom = bytes.starts_with(Encoding::Utf8.bom());
        project.remember(path, bytes, Charset { bom, ..Encoding::Utf8.into() });
    }
    Ok(counts)
}

fn summary(counts: ScrubCounts) -> String {
    let changes = [
        (counts.legacy_lines, "legacy line", "decoded"),
        (counts.surrogates, "lone surrogate", "replaced"),
        (counts.broken_sequences, "broken sequence", "mended"),
    ];
    let parts: Vec<String> = (changes.into_iter())
        .filter(|&(count, ..)| count > 0)
        .map(|(count, noun, verb)| format!("{} {verb}", terminal::count(count as usize, noun)))
        .collect();
    if parts.is_empty() { "nothing to mend".into() } else { parts.join(", ") }
}
