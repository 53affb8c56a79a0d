//! What a stored file is, worked out once and again whenever the file has changed.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::xxh3_64;

use super::node::{Link, State};
use super::{Error, Kind, Node, Overlay, Result};
use crate::detect;
use crate::disk::{self, Access, Stamp, Stat};
use crate::project::{Content, Loaded, load};
use crate::text::{Charset, Document, Ending};

pub(super) struct Facts {
    pub stamp: Stamp,
    /// Otherwise the file may have changed again within the same tick, and must be reread.
    pub is_settled: bool,
    /// Of the stored bytes, if all were read.
    pub hash: Option<u64>,
    /// The rules and the path that the file was judged under; None if it was not judged.
    pub judged_under: Option<(u64, Arc<Path>)>,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// Shown and stored as it is.
    Opaque,
    /// Shown as it is, because it is too large to translate, and so closed to edits in the view.
    Oversized,
    Text(TextShape),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TextShape {
    pub charset: Charset,
    pub first_ending: Option<Ending>,
    pub view_len: u64,
    /// The view is the stored bytes.
    pub is_plain: bool,
    /// Its own content settles the charset, so a few more lines will not change it.
    pub is_sure: bool,
    pub declares_legacy: bool,
    /// When its neighbours were asked, if they had a say in the charset.
    pub guessed_at: Option<SystemTime>,
}

impl TextShape {
    fn new(charset: Charset, stored: &[u8], view: &[u8], is_sure: bool) -> Self {
        let is_plain = charset.encoding.is_utf8() && stored == view;
        Self {
            charset,
            first_ending: charset.first_ending(stored),
            view_len: view.len() as u64,
            is_plain,
            is_sure,
            guessed_at: None,
            declares_legacy: !is_plain
                && detect::declaration(&view[..view.len().min(512)]).is_some_and(|e| !e.is_utf8()),
        }
    }
}

impl Shape {
    /// The charset that the view is made with; None if the view is the stored bytes.
    pub fn translation(self) -> Option<Charset> {
        match self {
            Self::Text(text) if !text.is_plain => Some(text.charset),
            _ => None,
        }
    }
}

impl Facts {
    /// For a file whose view is its stored bytes until it is next looked at.
    pub fn unjudged(stamp: Stamp) -> Self {
        Self { stamp, is_settled: false, hash: None, judged_under: None, shape: Shape::Opaque }
    }
}

impl Overlay {
    /// Brings the facts of a file up to date with whatever has its path now.
    pub(super) fn refresh(&self, node: &Node, state: &mut State) -> Result<Stat> {
        if node.link() == Link::Unlinked {
            return self.refresh_open(node, state);
        }
        let stat = self.at_path(node, state, |path| self.project.root().stat(path))?;
        self.observe(node, state, stat, None)
    }

    /// Brings the facts up to date with the open file, whether or not it still has its name.
    pub(super) fn refresh_open(&self, node: &Node, state: &mut State) -> Result<Stat> {
        let stat = disk::stat(&state.opened()?.file)?;
        self.observe(node, state, stat, None)
    }

    /// Runs `access` on the node's path, and supersedes the node if nothing is there.
    pub(super) fn at_path<T>(
        &self,
        node: &Node,
        state: &State,
        access: impl FnOnce(&Path) -> io::Result<T>,
    ) -> Result<T> {
        access(&node.named_path()?).map_err(|error| {
            if !disk::is_gone(&error) && error.kind() != io::ErrorKind::IsADirectory {
                return error.into();
            }
            if let Shape::Text(text) = state.shape() {
                self.vanished.lock().remember_format(&node.path(), text.charset, text.first_ending);
            }
            self.supersede(node)
        })
    }

    pub(super) fn supersede(&self, node: &Node) -> Error {
        self.nodes.lock().detach(node, Link::Superseded);
        Error::Stale
    }

    /// Takes in `stat`, which is of `file` if that is given.
    pub(super) fn observe(
        &self,
        node: &Node,
        state: &mut State,
        mut stat: Stat,
        file: Option<&File>,
    ) -> Result<Stat> {
        if Kind::from(stat.metadata.file_type()) != node.kind {
            return Err(self.supersede(node));
        } else if node.kind != Kind::File {
            return Ok(stat);
        }
        let is_direct = state.is_direct();
        if let Some(open) = state.open.as_ref().filter(|open| open.id != stat.stamp.id) {
            // Readers keep the file that they opened. A draft is for the path.
            if is_direct || open.writers.is_empty() {
                return Err(self.supersede(node));
            }
            let file = self.at_path(node, state, |path| {
                self.project.root().open_file(path, Access::ReadWrite)
            })?;
            stat = disk::stat(&file)?;
            let open = state.opened()?;
            (open.file, open.id) = (Arc::new(file), stat.stamp.id);
        }
        if let Some(facts) = state.facts.as_mut().filter(|_| is_direct) {
            state.version += u64::from(facts.stamp != stat.stamp);
            facts.stamp = stat.stamp;
        } else if !self.knows(node, state, stat.stamp) {
            return self.examine(node, state, stat, file);
        }
        Ok(stat)
    }

    /// Whether the facts hold for the file that has `stamp`.
    pub(super) fn knows(&self, node: &Node, state: &State, stamp: Stamp) -> bool {
        state.facts.as_ref().is_some_and(|facts| {
            facts.is_settled
                && facts.stamp == stamp
                && is_judged(facts, &(self.project.rules_epoch(), node.path()))
        })
    }

    /// Like [`Self::observe`], for `stat`. That need not look for a second change within the
    /// tick until the tick is over, which saves rereading a file at each step of a save.
    pub(super) fn glance(&self, node: &Node, state: &mut State, stat: Stat) -> Result<Stat> {
        let is_fresh = state.facts.as_ref().is_some_and(|facts| {
            let judging = (self.project.rules_epoch(), node.path());
            facts.stamp == stat.stamp
                && !facts.is_settled
                && is_judged(facts, &judging)
                && !stat.stamp.is_settled()
        });
        if is_fresh { Ok(stat) } else { self.observe(node, state, stat, None) }
    }

    fn examine(
        &self,
        node: &Node,
        state: &mut State,
        mut stat: Stat,
        file: Option<&File>,
    ) -> Result<Stat> {
        self.project.check_presence()?;
        let judging = (self.project.rules_epoch(), node.path());
        let (path, open_file) =
            (&judging.1, state.open.as_ref().map(|open| Arc::clone(&open.file)));
        let (mut is_settled, mut is_readable) = (stat.stamp.is_settled(), true);
        let loaded = if self.project.is_untranslated(path) {
            Loaded::Binary
        } else if let Some(file) = open_file.as_deref().or(file) {
            load(file, stat.stamp.size)?
        } else {
            match self
                .at_path(node, state, |path| self.project.root().open_file(path, Access::Read))
            {
                Ok(file) => {
                    stat = disk::stat(&file)?;
                    is_settled = stat.stamp.is_settled();
                    if stat.metadata.is_file() {
                        load(&file, stat.stamp.size)?
                    } else {
                        return Err(self.supersede(node));
                    }
                }
                // It can be listed, though not read. A share may allow it again with the same stamp.
                Err(Error::Io(error)) if error.kind() == io::ErrorKind::PermissionDenied => {
                    is_readable = false;
                    Loaded::Binary
                }
                Err(error) => return Err(error),
            }
        };
        let hash = if let Loaded::Whole(stored) = &loaded { Some(xxh3_64(stored)) } else { None };
        let old = state.facts.take();
        let has_changed = old.as_ref().is_some_and(|old| match old.hash.zip(hash) {
            Some((old, new)) => old != new,
            None => old.stamp != stat.stamp,
        });
        // An append leaves no hash, and a new link or mode is then no reason to refuse its writers.
        let is_only_relinked = old.as_ref().is_some_and(|old| {
            old.hash.is_none()
                && matches!(old.shape, Shape::Text(_))
                && old.stamp.has_content_of(&stat.stamp)
        });
        let shape = match &old {
            Some(old) if !has_changed && is_judged(old, &judging) => old.shape,
            _ => {
                state.open.iter_mut().for_each(|open| open.document = None);
                self.judge(node, path, loaded)
            }
        };
        if has_changed || old.is_some_and(|old| old.shape.translation() != shape.translation()) {
            state.version += 1;
        }
        state.facts = Some(Facts {
            stamp: stat.stamp,
            is_settled,
            hash,
            judged_under: is_readable.then_some(judging),
            shape,
        });
        if has_changed && !is_only_relinked {
            state.outside_changes += 1;
            (state.temporary, state.is_stream) = (None, false);
            if state.draft().is_some_and(|draft| !draft.is_dirty()) {
                state.end_draft();
            }
        }
        Ok(stat)
    }

    fn judge(&self, node: &Node, path: &Path, loaded: Loaded) -> Shape {
        self.documents.lock().remove(&node.id);
        let text = match self.project.identify(path, loaded) {
            Content::Text(text) => text,
            Content::Oversized(charset) if !charset.encoding.is_utf8() => return Shape::Oversized,
            _ => return Shape::Opaque,
        };
        if node.link() == Link::Named && text.charset.lines(&text.stored).next().is_some() {
            self.vanished.lock().forget(path);
        }
        let is_sure = text.evidence.sure;
        let shape = if text.charset.shows_as_stored(&text.stored) {
            TextShape::new(text.charset, &text.stored, &text.stored, is_sure)
        } else {
            self.cache(node, Arc::new(text.into_document()), is_sure)
        };
        let guessed_at = if is_sure { None } else { self.project.census_time(path) };
        Shape::Text(TextShape { guessed_at, ..shape })
    }

    /// Has a doubtful file judged anew if files have come or gone beside it, as in a checkout. It is
    /// for a reader only: a writer's text builds on the reading that it was given.
    pub(super) fn reconsider(&self, node: &Node, state: &mut State) {
        /// Bounds the work in a directory that keeps changing.
        const PAUSE: Duration = Duration::from_secs(1);
        /// A directory's time can be this much behind the clock.
        const TICK: Duration = Duration::from_millis(20);
        let Shape::Text(TextShape { guessed_at: Some(then), .. }) = state.shape() else { return };
        let path = node.path();
        if state.open.is_none()
            && then.elapsed().is_ok_and(|age| age > PAUSE)
            && let Some(dir) = path.parent()
            && let Ok(stat) = self.project.root().stat(dir)
            && let Some(changed) = stat.stamp.modified.checked_add(TICK).filter(|&at| at > then)
        {
            self.project.renew_census(&path, changed.min(SystemTime::now() - PAUSE));
            state.facts.iter_mut().for_each(|facts| facts.judged_under = None);
        }
    }

    fn cache(&self, node: &Node, document: Arc<Document>, is_sure: bool) -> TextShape {
        let (stored, view) = (document.stored(), document.view().as_bytes());
        let shape = TextShape::new(document.charset(), stored, view, is_sure);
        self.documents.lock().put(node.id, document);
        shape
    }

    /// Records that the overlay has itself just stored `document`, and left the file with `stamp`.
    pub(super) fn adopt(
        &self,
        node: &Node,
        state: &mut State,
        stamp: Stamp,
        document: Arc<Document>,
    ) {
        let path = node.path();
        let is_sure = self.project.remember(&path, document.stored(), document.charset());
        if node.link() == Link::Named && !document.view().is_empty() {
            self.vanished.lock().forget(&path);
        }
        state.open.iter_mut().for_each(|open| open.document = None);
        state.facts = Some(Facts {
            stamp,
            is_settled: false,
            hash: Some(xxh3_64(document.stored())),
            judged_under: Some((self.project.rules_epoch(), path)),
            shape: Shape::Text(self.cache(node, document, is_sure)),
        });
    }

    /// The text that the facts speak of; None if the file is not text. The facts may change.
    pub(super) fn document(&self, node: &Node, state: &mut State) -> Result<Option<Arc<Document>>> {
        loop {
            let Shape::Text(text) = state.shape() else { return Ok(None) };
            let pinned = state.open.as_ref().and_then(|open| open.document.clone());
            if let Some(document) = pinned.or_else(|| self.documents.lock().get(&node.id).cloned())
            {
                return Ok(Some(document));
            }
            let file = match &state.open {
                Some(open) => Arc::clone(&open.file),
                None => Arc::new(self.at_path(node, state, |path| {
                    self.project.root().open_file(path, Access::Read)
                })?),
            };
            let Some(facts) = &mut state.facts else { return Ok(None) };
            let stored = disk::read_range(&file, 0, facts.stamp.size as usize)?;
            let stat = disk::stat(&file)?;
            if stat.stamp == facts.stamp {
                facts.hash.get_or_insert_with(|| xxh3_64(&stored));
                let document = Arc::new(Document::new(text.charset, stored));
                self.cache(node, Arc::clone(&document), text.is_sure);
                return Ok(Some(document));
            }
            self.observe(node, state, stat, Some(&file))?;
        }
    }
}

fn is_judged(facts: &Facts, now: &(u64, Arc<Path>)) -> bool {
    facts.judged_under.as_ref().is_some_and(|then| then.0 == now.0 && Arc::ptr_eq(&then.1, &now.1))
}
