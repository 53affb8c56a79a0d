//! Asks a file's neighbours what they are.
//!
//! Files are asked in an order that depends only on their names, and only until the answer is
//! clear. So the cost is bounded, and every process gets the same answer from the same project.

use std::fs::File;
use std::hash::Hash;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use lru::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::content::detect_under;
use super::rules::Rules;
use super::{Loaded, Project, load, names};
use crate::detect::{Census, Hints};
use crate::disk;
use crate::text::{Charset, Encoding, Ending};

const ENOUGH_VOTERS: u32 = 101;
const MOST_FILES_ASKED: usize = 4000;
const MOST_BYTES_ASKED: u64 = 32 << 20;
const LARGEST_VOTER: u64 = 4 << 20;

/// Counts, most common first.
#[derive(Clone, Debug)]
pub(super) struct Tally<T>(Vec<(T, u32)>);

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Tally<T> {
    fn add(&mut self, vote: T) {
        match self.0.iter_mut().find(|(choice, _)| *choice == vote) {
            Some((_, count)) => *count += 1,
            None => self.0.push((vote, 1)),
        }
        self.0.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    }

    fn total(&self) -> u32 {
        self.0.iter().map(|(_, count)| count).sum()
    }

    /// None if the vote is tied.
    pub fn winner(&self) -> Option<T> {
        let &(choice, count) = self.0.first()?;
        self.0.get(1).is_none_or(|second| second.1 < count).then_some(choice)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Votes {
    pub charsets: Tally<Charset>,
    pub endings: Tally<Ending>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Scope {
    Directory(PathBuf),
    Project(PathBuf),
}

impl Scope {
    /// Those that a file's census is taken in.
    fn around(rules: &Rules) -> [Self; 2] {
        [Self::Directory(rules.dir().into()), Self::Project(rules.top.clone())]
    }
}

/// Keeps an answer for a hundred times as long as it took to get, and for a minute at most.
struct Memo<K, V>(Mutex<LruCache<K, Arc<Slot<V>>>>);

/// Whoever holds the lock works the answer out for those who wait.
type Slot<V> = Mutex<Option<Answer<V>>>;

struct Answer<V> {
    value: Arc<V>,
    asked_at: SystemTime,
    expiry: Instant,
}

impl<K: Hash + Eq, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(const { NonZero::new(1024).unwrap() })))
    }
}

impl<K: Hash + Eq, V> Memo<K, V> {
    fn get(&self, key: K, work_out: impl FnOnce() -> V) -> Arc<V> {
        let slot = Arc::clone(self.0.lock().get_or_insert(key, Arc::default));
        let mut slot = slot.lock();
        let (start, asked_at) = (Instant::now(), SystemTime::now());
        if let Some(answer) = slot.as_ref().filter(|answer| start < answer.expiry) {
            return Arc::clone(&answer.value);
        }
        let value = Arc::new(work_out());
        let expiry = start + (start.elapsed() * 100).min(Duration::from_secs(60));
        *slot = Some(Answer { value: Arc::clone(&value), asked_at, expiry });
        value
    }

    fn asked_at(&self, key: &K) -> Option<SystemTime> {
        let slot = Arc::clone(self.0.lock().peek(key)?);
        slot.lock().as_ref().map(|answer| answer.asked_at)
    }

    fn forget_if_older(&self, key: &K, time: SystemTime) {
        if self.asked_at(key).is_some_and(|asked_at| asked_at < time) {
            self.0.lock().pop(key);
        }
    }
}

#[derive(Default)]
pub(super) struct Polls {
    files: Memo<Scope, Vec<PathBuf>>,
    sure: Memo<Scope, Tally<Encoding>>,
    by_kind: Memo<(Scope, String), Votes>,
}

impl Project {
    /// The encodings of the files around one, counting only those that are sure on their own.
    pub(super) fn census(&self, rules: &Rules) -> Census {
        let [directory, project] = Scope::around(rules).map(|s| self.sure_encodings(s).0.clone());
        Census { directory, project }
    }

    /// When the files were listed for the census that is in use around `path`, if there is one.
    pub fn census_time(&self, path: &Path) -> Option<SystemTime> {
        let [directory, project] =
            Scope::around(&self.rules(self.absolute(path))).map(|s| self.polls.sure.asked_at(&s));
        directory.min(project)
    }

    /// Has the census around `path` taken again, if it is from before `time`.
    pub fn renew_census(&self, path: &Path, time: SystemTime) {
        Scope::around(&self.rules(self.absolute(path)))
            .iter()
            .for_each(|s| self.polls.sure.forget_if_older(s, time));
    }

    /// The legacy encoding of the project that the directory `dir` is in, if it has one.
    pub fn legacy_encoding(&self, dir: &Path) -> Option<Encoding> {
        let rules = self.rules(self.absolute(dir).join("any file"));
        rules.project_encoding.filter(|encoding| encoding.is_legacy()).or_else(|| {
            let tally = self.sure_encodings(Scope::Project(rules.top));
            tally.0.iter().map(|&(encoding, _)| encoding).find(|encoding| encoding.is_legacy())
        })
    }

    fn sure_encodings(&self, scope: Scope) -> Arc<Tally<Encoding>> {
        self.polls.sure.get(scope.clone(), || {
            // Or the answer would be older than it seems.
            self.polls.files.forget_if_older(&scope, SystemTime::now());
            let mut tally = Tally::default();
            self.ask(&scope, None, |rules, stored| {
                let found = detect_under(rules, stored, Hints::default());
                let charset = found.charset.filter(|c| found.sure && c.encoding != Encoding::Ascii);
                charset.inspect(|charset| tally.add(charset.encoding));
                tally.total()
            });
            tally
        })
    }

    /// The formats of the files of one kind. ASCII files vote on line endings only.
    pub(super) fn votes(&self, scope: Scope, kind: &str) -> Arc<Votes> {
        self.polls.by_kind.get((scope.clone(), kind.into()), || {
            let mut votes = Votes::default();
            self.ask(&scope, Some(kind), |rules, stored| {
                if let Some((charset, _)) = self.judge(rules, stored) {
                    if charset.encoding != Encoding::Ascii {
                        // A BOM before legacy text, like a mixture, is an accident not to be copied.
                        let bom = charset.bom && !charset.encoding.is_legacy();
                        votes.charsets.add(Charset { bom, ..charset.encoding.into() });
                    }
                    let ending = charset.lines(stored).count_endings().most_common();
                    ending.inspect(|&ending| votes.endings.add(ending));
                }
                votes.charsets.total()
            });
            votes
        })
    }

    /// Shows `count` one file after another, until it says that enough have voted.
    fn ask(&self, scope: &Scope, kind: Option<&str>, mut count: impl FnMut(&Rules, &[u8]) -> u32) {
        let files = self.polls.files.get(scope.clone(), || self.shuffled_files(scope));
        let of_kind = files.iter().filter(|path| kind.is_none_or(|kind| names::kind(path) == kind));
        let mut bytes = 0;
        for path in of_kind.take(MOST_FILES_ASKED) {
            let Some(stored) = self.read_voter(path) else { continue };
            let rules = self.rules(path.clone());
            bytes += stored.len() as u64;
            if (!rules.own.raw && count(&rules, &stored) >= ENOUGH_VOTERS)
                || bytes > MOST_BYTES_ASKED
            {
                break;
            }
        }
    }

    fn read_voter(&self, path: &Path) -> Option<Vec<u8>> {
        let file = match path.strip_prefix(self.root.path()) {
            Ok(inside) => self.root.open_file(inside, disk::Access::Read).ok()?,
            Err(_) => File::open(path).ok()?,
        };
        let size = file.metadata().ok().filter(|m| m.is_file() && m.len() <= LARGEST_VOTER)?.len();
        let Loaded::Whole(stored) = load(&file, size).ok()? else { return None };
        Some(stored)
    }

    fn shuffled_files(&self, scope: &Scope) -> Vec<PathBuf> {
        let (dir, is_project) = match scope {
            Scope::Directory(dir) => (dir, false),
            Scope::Project(top) => (top, true),
        };
        let mut walk = self.walk(dir, is_project);
        let entries = walk.max_depth((!is_project).then_some(1)).build().flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let mut files: Vec<PathBuf> = files.map(ignore::DirEntry::into_path).collect();
        let start = dir.as_os_str().len();
        files.sort_by_cached_key(|path| xxh3_64(&path.as_os_str().as_encoded_bytes()[start..]));
        files
    }
}
