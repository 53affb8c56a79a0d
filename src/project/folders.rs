//! The rule files of each directory, read once and read again when they change.

use std::ffi::OsStr;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use lru::LruCache;
use parking_lot::Mutex;

use super::config::{CONFIG_NAME, Config, ConfigError};
use super::editorconfig::EditorConfig;
use super::gitattributes::GitAttributes;
use super::presence::Presence;
use super::rule_text::read_text;

const RULE_FILES: [&str; 4] = [CONFIG_NAME, ".editorconfig", ".gitattributes", ".gitignore"];
const REPOSITORY_MARKS: [&str; 3] = [".git", ".svn", ".hg"];
const MOST_FOLDERS: NonZero<usize> = NonZero::new(20_000).unwrap();

/// Whether a file of this name can change how others are read or stored.
pub fn affects_rules(name: &OsStr) -> bool {
    RULE_FILES.iter().any(|rule_file| name.eq_ignore_ascii_case(rule_file))
}

pub(super) fn is_project_top(dir: &Path) -> bool {
    REPOSITORY_MARKS.iter().chain([&CONFIG_NAME]).any(|mark| dir.join(mark).exists())
}

/// Nothing, if the file is missing or cannot be read.
fn read_optional(path: &Path) -> String {
    let file = fs::metadata(path).ok().filter(fs::Metadata::is_file);
    file.and_then(|file| read_text(path, file.len()).ok()).unwrap_or_default()
}

/// The size and time of each rule file, and which repository marks there are.
#[derive(PartialEq)]
struct Survey([Option<(u64, SystemTime)>; 4], [bool; 3]);

impl Survey {
    fn of(dir: &Path) -> Self {
        let stamp = |name: &str| {
            let metadata = fs::metadata(dir.join(name)).ok().filter(fs::Metadata::is_file)?;
            Some((metadata.len(), metadata.modified().ok()?))
        };
        Self(RULE_FILES.map(stamp), REPOSITORY_MARKS.map(|mark| dir.join(mark).exists()))
    }
}

pub(super) struct Folder {
    /// Absolute.
    pub dir: PathBuf,
    /// The last one that could be read.
    pub config: Option<Arc<Config>>,
    pub config_error: Option<ConfigError>,
    pub editorconfig: EditorConfig,
    pub attributes: GitAttributes,
    gitignore: OnceLock<Gitignore>,
    survey: Survey,
}

impl Folder {
    fn read(dir: &Path, survey: Survey, earlier: Option<&Self>) -> Self {
        let text = |index: usize| {
            survey.0[index].map(|(len, _)| read_text(&dir.join(RULE_FILES[index]), len))
        };
        let (config, config_error) = match text(0).map(|text| Config::parse(&text?)) {
            None => (None, None),
            Some(Ok(config)) => (Some(Arc::new(config)), None),
            Some(Err(problem)) => (
                earlier.and_then(|earlier| earlier.config.clone()),
                Some(ConfigError { path: dir.join(CONFIG_NAME), problem }),
            ),
        };
        let readable = |index| text(index).and_then(Result::ok);
        let own_attributes = survey.1[0].then(|| read_optional(&dir.join(".git/info/attributes")));
        let attributes = [readable(2), own_attributes].into_iter().flatten().collect::<Vec<_>>();
        Self {
            dir: dir.to_owned(),
            config,
            config_error,
            editorconfig: readable(1).map(|text| EditorConfig::parse(&text)).unwrap_or_default(),
            attributes: GitAttributes::parse(&attributes.join("\n")),
            gitignore: OnceLock::new(),
            survey,
        }
    }

    pub fn is_project_top(&self) -> bool {
        self.survey.0[0].is_some() || self.survey.1.contains(&true)
    }

    pub fn has_rule_files(&self) -> bool {
        self.is_git_top() || self.survey.0.iter().any(Option::is_some)
    }

    pub fn is_git_top(&self) -> bool {
        self.survey.1[0]
    }

    /// Compiled on first use, since only new files need it.
    pub fn gitignore(&self) -> &Gitignore {
        self.gitignore.get_or_init(|| {
            let mut builder = GitignoreBuilder::new(".");
            for name in [".git/info/exclude", ".gitignore"] {
                for line in read_optional(&self.dir.join(name)).lines() {
                    // Git, too, passes over a pattern that it cannot read.
                    _ = builder.add_line(None, line);
                }
            }
            builder.build().unwrap_or_else(|_| Gitignore::empty())
        })
    }
}

pub(super) struct Folders {
    known: Mutex<LruCache<PathBuf, (Arc<Folder>, Instant)>>,
    /// Grows whenever rules may have changed.
    epoch: AtomicU64,
    root: PathBuf,
    root_surveyed: Mutex<Instant>,
    pub presence: Presence,
}

impl Folders {
    /// How long a change to a rule file can go unnoticed, where nothing reports it.
    pub const PATIENCE: Duration = Duration::from_millis(500);

    pub fn new(root: &Path) -> Self {
        Self {
            known: Mutex::new(LruCache::sparse(MOST_FOLDERS)),
            epoch: AtomicU64::new(0),
            root: root.to_owned(),
            presence: Presence::of(root),
            root_surveyed: Mutex::new(Instant::now()),
        }
    }

    /// The absolute directory `dir` and those above it, nearest first.
    pub fn chain(&self, dir: &Path, patience: Duration) -> Vec<Arc<Folder>> {
        let now = Instant::now();
        dir.ancestors().map(|dir| self.get(dir, now, patience)).collect()
    }

    fn get(&self, dir: &Path, now: Instant, patience: Duration) -> Arc<Folder> {
        let known = self.known.lock().get(dir).cloned();
        let earlier = match known {
            Some((folder, surveyed)) if now.duration_since(surveyed) < patience => return folder,
            known => known.map(|(folder, _)| folder),
        };
        let survey = Survey::of(dir);
        let folder = match &earlier {
            // Rules that have moved away with their project have not changed.
            Some(earlier) if earlier.survey == survey || self.presence.check().is_err() => {
                Arc::clone(earlier)
            }
            _ => Arc::new(Folder::read(dir, survey, earlier.as_deref())),
        };
        self.known.lock().put(dir.to_owned(), (Arc::clone(&folder), now));
        if earlier.is_some_and(|earlier| !Arc::ptr_eq(&earlier, &folder)) {
            self.epoch.fetch_add(1, Ordering::Release);
        }
        folder
    }

    pub fn resurvey(&self, dir: &Path) {
        self.get(dir, Instant::now(), Duration::ZERO);
    }

    pub fn epoch(&self) -> u64 {
        if let Some(mut surveyed) = self.root_surveyed.try_lock()
            && surveyed.elapsed() > Self::PATIENCE
        {
            self.chain(&self.root, Self::PATIENCE);
            *surveyed = Instant::now();
        }
        self.epoch.load(Ordering::Acquire)
    }
}
