//! Git's diff drivers, and which of them can be given a textconv.
//!
//! A file with `diff=NAME` uses that driver's textconv alone. Only where NAME is neither built in
//! nor configured, or there is no such attribute, does git turn to the driver `default`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

const BUILT_IN: &str = "default ada bash bibtex cpp csharp css dts elixir fortran fountain golang \
    html ini java kotlin markdown matlab objc pascal perl php python r ruby rust scheme swift tex";

/// Each `diff.DRIVER.KEY` in force, by driver and key.
pub struct DiffDrivers(BTreeMap<(String, String), String>);

impl DiffDrivers {
    /// As git sees them in `dir`. Without git, none is configured.
    pub fn of(dir: &Path) -> Self {
        let mut git = Command::new("git");
        git.args(["config", "--null", "--get-regexp", r"^diff\."]).current_dir(dir);
        let listed = git.output().map(|output| output.stdout).unwrap_or_default();
        let parse = |entry: &str| {
            let (name, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            let (driver, key) = name.strip_prefix("diff.")?.rsplit_once('.')?;
            Some(((driver.into(), key.into()), value.into()))
        };
        Self(String::from_utf8_lossy(&listed).split('\0').filter_map(parse).collect())
    }

    /// Those that are built in or configured.
    pub fn names(&self) -> BTreeSet<&str> {
        BUILT_IN.split(' ').chain(self.0.keys().map(|(driver, _)| driver.as_str())).collect()
    }

    pub fn textconv(&self, driver: &str) -> Option<&str> {
        self.get(driver, "textconv")
    }

    /// Whether the user has chosen neither how its files are converted, nor that they are binary.
    pub fn lacks_textconv(&self, driver: &str) -> bool {
        self.textconv(driver).is_none() && !self.is_on(driver, "binary")
    }

    /// Whether git would keep what a textconv prints, as notes in the repository.
    pub fn caches(&self, driver: &str) -> bool {
        self.is_on(driver, "cachetextconv")
    }

    fn is_on(&self, driver: &str, key: &str) -> bool {
        let value = self.get(driver, key).unwrap_or_default();
        ["true", "yes", "on", "1"].iter().any(|on| value.eq_ignore_ascii_case(on))
    }

    fn get(&self, driver: &str, key: &str) -> Option<&str> {
        self.0.get(&(driver.into(), key.into())).map(String::as_str)
    }
}
