//! What a path held before it was removed, renamed away or emptied: a save may bring it back.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::Overlay;
use super::byte_lru::ByteLru;
use crate::detect;
use crate::disk::{self, Access, Properties};
use crate::programs::Patch;
use crate::project::{Content, Loaded, load, looks_temporary};
use crate::text::{Charset, Document, Ending};

const CONTENT_BYTES: usize = 32 << 20;
const LARGEST_SCRATCH: u64 = 1 << 20;
const FORMAT_BYTES: usize = 32 << 20;
const MOVE_BYTES: usize = 4 << 20;
/// How many moves, one after another, are followed.
const MOST_HOPS: usize = 8;

/// A file as it was.
#[derive(Clone)]
pub(super) struct Former {
    pub document: Arc<Document>,
    pub modified: Option<SystemTime>,
    pub properties: Option<Properties>,
}

impl Former {
    pub fn of(document: Arc<Document>) -> Self {
        Self { document, modified: None, properties: None }
    }
}

pub(super) struct Recalled {
    pub former: Former,
    /// The process that took the content away; None if only its format is left.
    pub remover: Option<u32>,
}

#[derive(Clone)]
pub(super) struct Remains {
    path: PathBuf,
    content: Kept,
    modified: Option<SystemTime>,
    properties: Option<Properties>,
    remover: Option<u32>,
}

/// Most removed files never come back, so their bytes are judged only if they do.
#[derive(Clone)]
enum Kept {
    Unjudged(Vec<u8>),
    Judged(Arc<Document>),
}

pub(super) struct Vanished {
    contents: ByteLru<Box<[u8]>, Remains>,
    /// Of older ones, whose content has had to go.
    formats: ByteLru<Box<[u8]>, (Charset, Option<Ending>)>,
    /// Where each directory that was renamed away went, and each file that a patch moves.
    moves: ByteLru<Box<[u8]>, PathBuf>,
}

impl Default for Vanished {
    fn default() -> Self {
        Self {
            contents: ByteLru::new(CONTENT_BYTES),
            formats: ByteLru::new(FORMAT_BYTES),
            moves: ByteLru::new(MOVE_BYTES),
        }
    }
}

fn key(path: &Path) -> Box<[u8]> {
    disk::path_key(path).into()
}

impl Vanished {
    pub fn remember_format(&mut self, path: &Path, charset: Charset, ending: Option<Ending>) {
        if ending.is_some() || !charset.encoding.is_utf8() {
            self.formats.put(key(path), (charset, ending), path.as_os_str().len());
        }
    }

    pub fn remember_move(&mut self, from: &Path, to: &Path) {
        self.moves.put(key(from), to.into(), from.as_os_str().len() + to.as_os_str().len());
    }

    /// Where a file at `path` went, if it or a directory above it was moved.
    fn carried_to(&mut self, path: &Path) -> Option<PathBuf> {
        if self.moves.is_empty() {
            return None;
        }
        path.ancestors().find_map(|dir| {
            let below = path.strip_prefix(dir).ok()?.components();
            Some(self.moves.get(&key(dir))?.components().chain(below).collect())
        })
    }

    pub fn forget(&mut self, path: &Path) {
        if !self.contents.is_empty() || !self.formats.is_empty() {
            self.contents.remove(&key(path));
            self.formats.remove(&key(path));
        }
    }
}

impl Overlay {
    /// Whether `patch`, about to be applied in the directory `top`, is to get the view. Git moves a
    /// file by writing a new one, which is then to have the old one's format, in either direction.
    pub fn admit_patch(&self, patch: &Patch, top: &Path) -> bool {
        let Patch::OfView { moves } = patch else { return false };
        let mut vanished = self.vanished.lock();
        for (from, to) in moves {
            vanished.remember_move(&top.join(from), &top.join(to));
            vanished.remember_move(&top.join(to), &top.join(from));
        }
        true
    }

    /// What is worth remembering of the file at `path`, which `remover` is about to take from it.
    pub(super) fn remains(&self, path: &Path, remover: Option<u32>) -> Option<Remains> {
        if looks_temporary(path) || self.project.is_untranslated(path) {
            return None;
        }
        let file = self.project.root().open_file(path, Access::Read).ok()?;
        let metadata = file.metadata().ok().filter(|metadata| metadata.is_file())?;
        // Long logs and build output are removed often, and never edited.
        if metadata.len() > LARGEST_SCRATCH && self.project.is_scratch(path) {
            return None;
        }
        let Loaded::Whole(stored) = load(&file, metadata.len()).ok()? else { return None };
        // An emptied file has left its remains already.
        let is_worth_it =
            stored.len() > 3 || !(stored.is_empty() || self.recall_own(path).is_some());
        let is_binary = detect::starts_binary(&stored);
        (is_worth_it && !is_binary).then(|| Remains {
            path: path.into(),
            content: Kept::Unjudged(stored),
            modified: metadata.modified().ok(),
            properties: Properties::of(&file).ok(),
            remover,
        })
    }

    pub(super) fn remember_emptied(&self, path: &Path, former: Former, remover: Option<u32>) {
        let Former { document, modified, properties } = former;
        let content = Kept::Judged(document);
        self.remember(Remains { path: path.into(), content, modified, properties, remover });
    }

    pub(super) fn remember(&self, remains: Remains) {
        let bytes = match &remains.content {
            Kept::Unjudged(stored) => stored.len(),
            Kept::Judged(document) => document.memory(),
        };
        let bytes = bytes + remains.properties.as_ref().map_or(0, Properties::memory);
        let evicted = self.vanished.lock().contents.put(key(&remains.path), remains, bytes);
        for (_, Remains { path, content, .. }) in evicted {
            let format = |charset: Charset, stored: &[u8]| {
                (charset, charset.lines(stored).count_endings().most_common())
            };
            let (charset, ending) = match content {
                Kept::Judged(document) => format(document.charset(), document.stored()),
                Kept::Unjudged(stored) => match self.project.identify(&path, Loaded::Whole(stored))
                {
                    Content::Text(text) => format(text.charset, &text.stored),
                    _ => continue,
                },
            };
            self.vanished.lock().remember_format(&path, charset, ending);
        }
    }

    pub(super) fn recall(&self, path: &Path) -> Option<Recalled> {
        self.recall_own(path).or_else(|| self.recall_carried(path))
    }

    /// The file that was moved from `path`, whether it is still there or has vanished too.
    fn recall_carried(&self, path: &Path) -> Option<Recalled> {
        let next = |path: &Path| self.vanished.lock().carried_to(path);
        let places = std::iter::successors(next(path), |place| next(place)).take(MOST_HOPS);
        let mut places = places.filter(|place| place != path && !looks_temporary(path));
        let document = places.find_map(|place| match self.project.read(&place) {
            Ok(Content::Text(text)) => Some(Arc::new(text.into_document())),
            _ => Some(self.recall_own(&place)?.former.document),
        })?;
        Some(Recalled { former: Former::of(document), remover: None })
    }

    fn recall_own(&self, path: &Path) -> Option<Recalled> {
        let mut vanished = self.vanished.lock();
        let Some(remains) = vanished.contents.get(&key(path)).cloned() else {
            // A single empty line stands for a text of that format.
            let &(charset, ending) = vanished.formats.get(&key(path))?;
            let mut stored = Document::empty(charset).stored().to_vec();
            stored.extend(ending.into_iter().flat_map(|ending| ending.bytes(charset.encoding)));
            return Some(Recalled {
                former: Former::of(Arc::new(Document::new(charset, stored))),
                remover: None,
            });
        };
        drop(vanished);
        let Remains { content, modified, properties, remover, .. } = remains;
        let document = match content {
            Kept::Judged(document) => document,
            Kept::Unjudged(stored) => match self.project.identify(path, Loaded::Whole(stored)) {
                Content::Text(text) => Arc::new(text.into_document()),
                _ => return None,
            },
        };
        Some(Recalled { former: Former { document, modified, properties }, remover })
    }
}
