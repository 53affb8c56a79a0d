//! `utf8fs cat`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use xxhash_rust::xxh3::Xxh3;

use super::Failure;
use crate::disk::{self, Access};
use crate::platform;
use crate::project::{self, Content, Error, Loaded, Project};
use crate::state::State;
use crate::text::Encoding;

/// Print files as UTF-8 with LF, with no mount
///
/// Binary files, and others that a mount shows as stored, are printed as stored.
#[derive(clap::Args)]
pub struct Args {
    /// The files to print, one after another
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The project's legacy encoding, which settles doubtful files
    #[arg(long, value_name = "LABEL")]
    encoding: Option<Encoding>,
    /// Read files from anywhere as files of this project, and sum up binaries, as git's textconv needs
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print the stored bytes, unless the --project directory is inside a mount
    #[arg(long, requires = "project")]
    if_mounted: bool,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let state = State::of_user()?;
    let open = |path: &Path| -> Result<(Project, PathBuf), Error> {
        let (project, path) = Project::containing(path, state.clone())?;
        Ok((project.with_encoding(args.encoding), path))
    };
    let host = args.project.as_deref().map(open).transpose()?;
    let as_stored =
        args.if_mounted && !args.project.as_deref().is_some_and(platform::is_inside_mount);
    // A project keeps its census, which is costly to take.
    let mut projects: HashMap<PathBuf, Project> = HashMap::new();
    let mut read = |file: &Path| match &host {
        Some((project, _)) => read_as_guest(project, file, as_stored)
            .map_err(|source| Error::Io { path: file.into(), source }),
        None => {
            let (project, path) = open(file)?;
            read_own(projects.entry(project.root().path().into()).or_insert(project), &path)
        }
    };

    let (mut output, mut exit_code) = (io::stdout().lock(), ExitCode::SUCCESS);
    let mut broken_configs = Vec::new();
    for file in &args.files {
        match read(file) {
            Ok(Shown::View(view)) => output.write_all(view.as_bytes())?,
            Ok(Shown::Stored(mut file)) => _ = io::copy(&mut file, &mut output)?,
            Err(error) => {
                output.flush()?;
                if let Some(failure) = Failure::unless_repeated(error, &mut broken_configs) {
                    exit_code = failure.report();
                }
            }
        }
    }
    output.flush()?;
    Ok(exit_code)
}

enum Shown {
    View(String),
    Stored(File),
}

fn read_own(project: &Project, path: &Path) -> Result<Shown, Error> {
    match project.read(path)? {
        Content::Text(text) => Ok(Shown::View(text.charset.view(&text.stored).0)),
        _ => match project.open_regular(path, Access::Read) {
            Ok((file, _)) => Ok(Shown::Stored(file)),
            Err(source) => Err(Error::Io { path: project.absolute(path), source }),
        },
    }
}

/// Heeds neither `raw` rules nor a broken configuration: git gives up when its textconv fails,
/// and both sides of a diff must be treated alike though only one has a path in the project.
fn read_as_guest(project: &Project, file: &Path, as_stored: bool) -> io::Result<Shown> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    let loaded = (!as_stored).then(|| project::load(&File::open(file)?, metadata.len()));
    let content = match loaded.transpose()? {
        Some(Loaded::Whole(stored)) => {
            let real = project.state().to_source(&disk::canonicalize(file)?);
            match real.strip_prefix(project.root().path()) {
                Ok(path) => project.identify(path, Loaded::Whole(stored)),
                Err(_) => {
                    identify_copy(project, Path::new(real.file_name().unwrap_or_default()), stored)
                }
            }
        }
        _ => Content::Binary,
    };
    Ok(match content {
        Content::Text(text) => Shown::View(text.charset.view(&text.stored).0),
        _ if as_stored => Shown::Stored(File::open(file)?),
        // Git takes whatever it is given for text, and would print it.
        _ => Shown::View(digest(file)?),
    })
}

/// A line that differs when the bytes of `file` do.
fn digest(file: &Path) -> io::Result<String> {
    let (mut reader, mut hasher) = (io::BufReader::new(File::open(file)?), Xxh3::new());
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let len = chunk.len();
        reader.consume(len);
    }
    Ok(format!(
        "Binary file of {} bytes, XXH3 {:016x}\n",
        fs::metadata(file)?.len(),
        hasher.digest()
    ))
}

/// A copy that git makes keeps only the file's name. Where the directory matters, the copy is
/// read as the project's file of that name that is nearest in size.
fn identify_copy(project: &Project, name: &Path, stored: Vec<u8>) -> Content {
    let top = Path::new("");
    let text = match project.identify(name, Loaded::Whole(stored)) {
        Content::Text(text) if text.charset.encoding != Encoding::Ascii => text,
        other => return other,
    };
    if text.evidence.sure && !project.config(top).has_file_rules() {
        return Content::Text(text);
    }
    // Older versions of git put six random characters and `_` before the name.
    let unprefixed = name.to_str().and_then(|name| name.get(6..)?.strip_prefix('_'));
    let is_namesake = |path: &PathBuf| {
        path.ends_with(name) || unprefixed.is_some_and(|name| path.ends_with(name))
    };
    let distance = |path: &PathBuf| {
        let size = project.root().stat(path).map_or(u64::MAX, |stat| stat.stamp.size);
        size.abs_diff(text.stored.len() as u64)
    };
    match project.files(top, false).0.into_iter().filter(is_namesake).min_by_key(distance) {
        Some(namesake) => project.identify(&namesake, Loaded::Whole(text.stored)),
        None => Content::Text(text),
    }
}
