//! The directories that the tools may work in, and the way from a given path to a file in one.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::failure::Failure;
use super::target::Target;
use crate::disk;
use crate::project::{Error, Project};
use crate::state::State;

const LONGEST_PATH: usize = 4096;

pub(super) struct Root {
    pub project: Arc<Project>,
    /// Where the client sees it: for a mounted project, in the mount.
    pub shown: PathBuf,
}

impl Root {
    fn target(&self, real: &Path) -> Option<Target<'_>> {
        Some(Target::new(self, real.strip_prefix(self.project.root().path()).ok()?.into()))
    }
}

/// At least one directory.
pub struct Roots(Vec<Root>);

impl Roots {
    /// Opens `dirs`, or the working directory if there are none.
    pub fn open(dirs: &[PathBuf], state: &State) -> Result<Self, Error> {
        let open = |dir: &PathBuf| {
            let shown =
                disk::canonicalize(dir).map_err(|source| Error::Io { path: dir.into(), source })?;
            Ok(Root { project: Arc::new(Project::open(dir, state.clone())?), shown })
        };
        let here = [PathBuf::from(".")];
        let dirs = if dirs.is_empty() { &here } else { dirs };
        dirs.iter().map(open).collect::<Result<_, _>>().map(Self)
    }

    /// Opens those of a client's roots that are directories on this machine.
    pub(super) fn of_client(uris: &[String], state: &State) -> Result<Self, Failure> {
        let dirs: Vec<PathBuf> =
            uris.iter().filter_map(|uri| path_of_uri(uri)).filter(|dir| dir.is_dir()).collect();
        if dirs.is_empty() && !uris.is_empty() {
            return Err(Failure(format!(
                "none of the client's roots ({}) is a directory here; ask the user to name one, \
                 as in `utf8fs mcp ROOT`",
                uris.join(", ")
            )));
        }
        Ok(Self::open(&dirs, state)?)
    }

    pub(super) fn state(&self) -> &State {
        self.0[0].project.state()
    }

    /// The top of each root that is not inside another.
    pub(super) fn tops(&self) -> Vec<Target<'_>> {
        let mut tops: Vec<Target<'_>> = Vec::new();
        for root in &self.0 {
            let dir = root.project.root().path();
            if !tops.iter().any(|top| dir.starts_with(top.project().root().path())) {
                tops.retain(|top| !top.project().root().path().starts_with(dir));
                tops.push(Target::new(root, PathBuf::new()));
            }
        }
        tops
    }

    /// Where `given` leads, which need not exist.
    ///
    /// The result has no link in it, and a project follows none. So a link that appears
    /// afterwards makes the call fail, and cannot lead it out.
    pub(super) fn resolve(&self, given: &str) -> Result<Target<'_>, Failure> {
        if given.len() > LONGEST_PATH || given.contains('\0') {
            return Err(Failure::new("the path is too long or holds a NUL; check it"));
        }
        let real = disk::follow_links(self.0[0].shown.join(given))
            .map_err(|source| Error::Io { path: given.into(), source })?;
        if given.ends_with(std::path::is_separator) && !real.is_dir() && self.find(&real).is_some()
        {
            return Err(
                Error::Io { path: real, source: io::ErrorKind::NotADirectory.into() }.into()
            );
        }
        let (source, mount) = self.state().locate(&real);
        // A mount and its source can both be roots, and only one of them read-only.
        let named = self.0.iter().filter(|root| real.starts_with(&root.shown));
        let found = named.chain(&self.0).find_map(|root| root.target(&source));
        let mut target = found.or_else(|| self.find(&real)).ok_or_else(|| {
            let roots: Vec<_> = self.0.iter().map(|root| root.shown.to_string_lossy()).collect();
            Failure(format!(
                "{given} leads outside the roots; use a path inside {}",
                roots.join(" or ")
            ))
        })?;
        let settings = target.project.entrance().map(|mount| mount.settings).unwrap_or_default();
        if let Some(mount) = mount.filter(|mount| mount.settings != settings) {
            target.project = Arc::new(target.project.reopen_through(mount)?);
        }
        Ok(target)
    }

    fn find(&self, real: &Path) -> Option<Target<'_>> {
        self.0.iter().find_map(|root| root.target(real))
    }
}

fn path_of_uri(uri: &str) -> Option<PathBuf> {
    let (_, rest) =
        uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let is_local = host.is_empty() || host.eq_ignore_ascii_case("localhost");
    let path = match (cfg!(windows), is_local) {
        (false, true) => path.to_owned(),
        (false, false) => return None,
        (true, true) => path.trim_start_matches('/').to_owned(),
        (true, false) => format!("//{host}{path}"),
    };
    let path = PathBuf::from(os_string(percent_decode_str(&path).collect())?);
    path.is_absolute().then_some(path)
}

fn os_string(bytes: Vec<u8>) -> Option<OsString> {
    #[cfg(unix)]
    return Some(std::os::unix::ffi::OsStringExt::from_vec(bytes));
    #[cfg(not(unix))]
    return String::from_utf8(bytes).ok().map(OsString::from);
}
