//! Decides how a text is to be stored: in its file's format, or in the one a colleague would pick.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::census::{Scope, Votes};
use super::folders::Folders;
use super::rules::Rules;
use super::{Project, SaveError, TEXT_LIMIT, is_excluded, names};
use crate::detect::{self, Hints};
use crate::text::{self, Charset, Document, Encoding, Ending, is_not_utf8};

#[derive(Clone, Debug)]
pub enum Plan {
    /// Byte for byte, and so never refused.
    AsWritten,
    /// As an edit of `base`. See [`text::store`] for `ending`.
    Convert { base: Arc<Document>, ending: Option<Ending> },
}

impl Plan {
    fn new(base: Arc<Document>, ending: Option<Ending>) -> Self {
        let charset = base.charset();
        let is_plain = charset.encoding.is_utf8() && charset == charset.encoding.into();
        if is_plain && ending.is_none() && base.malformed() == 0 {
            Self::AsWritten
        } else {
            Self::Convert { base, ending }
        }
    }

    /// The document that `written` becomes; None if it is stored as it is.
    pub fn apply(&self, written: &[u8]) -> Result<Option<Document>, SaveError> {
        let Self::Convert { base, ending } = self else { return Ok(None) };
        let document = text::store(base, written, *ending)?;
        if document.stored().len() as u64 > TEXT_LIMIT {
            return Err(SaveError::TooLarge);
        }
        Ok(Some(document))
    }
}

impl Project {
    /// How to store `written` at `path`, where `base` was. For a file that is new or ASCII, the
    /// plan can change once, when `written` stops being ASCII.
    pub fn plan(&self, path: &Path, base: Option<&Arc<Document>>, written: &[u8]) -> Plan {
        // Rule files are often made an instant before the files that they are for.
        let has_format = base.is_some_and(|base| base.charset().encoding != Encoding::Ascii);
        let patience = if has_format { Folders::PATIENCE } else { Duration::from_millis(5) };
        let rules = self.rules_within(self.absolute(path), patience);
        if is_excluded(path) || rules.own.raw {
            return Plan::AsWritten;
        }
        let choice = Choice { project: self, rules, path, written };
        let Some(base) = base else {
            let charset = choice.charset(None).unwrap_or_else(|| choice.charset_as_written());
            return Plan::new(Arc::new(Document::empty(charset)), choice.ending(charset));
        };
        let takes_endings = base.is_utf8_with_lf();
        let (mut base, stored) = (Arc::clone(base), base.stored());
        if base.charset().encoding == Encoding::Ascii && (stored.is_empty() || !written.is_ascii())
        {
            let earlier =
                self.state.remembered_format(&choice.rules.top, &choice.rules.path, stored);
            let mut charset = choice.charset(earlier.map(|earlier| earlier.charset));
            // UTF-16 would change the lines that are there.
            if !stored.is_empty() && charset.is_some_and(|charset| charset.encoding.is_wide()) {
                charset = choice.legacy();
            }
            base = Arc::new(base.converted(charset.unwrap_or_else(|| choice.charset_as_written())));
        }
        // Lines take their neighbours' endings, so any of the file's own will do here.
        let ending = match base.charset().first_ending(base.stored()) {
            None => choice.ending(base.charset()),
            own => own.filter(|_| !takes_endings),
        };
        Plan::new(base, ending)
    }

    /// Whether the plan for a text that starts with `written` is [`Plan::AsWritten`] however it
    /// goes on.
    pub fn stays_as_written(
        &self,
        path: &Path,
        base: Option<&Arc<Document>>,
        written: &[u8],
    ) -> bool {
        const MAY_DECLARE: [&str; 9] =
            ["html", "xml", "xhtml", "jsp", "php", "py", "rb", "rc", "css"];
        let is_undecided = base.is_none_or(|base| base.charset().encoding == Encoding::Ascii);
        if !is_undecided || !written.is_ascii() {
            return matches!(self.plan(path, base, written), Plan::AsWritten);
        }
        let start = &written[..written.len().min(detect::HEAD_LEN)];
        // Any script can have a `coding:` comment as its second line.
        let starts_script =
            start.starts_with(b"#!") && memchr::memchr_iter(b'\n', start).count() < 2;
        let may_yet_declare = start.len() < detect::HEAD_LEN
            && (starts_script || MAY_DECLARE.contains(&names::kind(path).as_str()));
        !may_yet_declare
            && matches!(
                self.plan(path, base, &[start, "\u{E9}".as_bytes()].concat()),
                Plan::AsWritten
            )
    }

    /// Whether a file that is begun with `written`, and stored so, is a log, a patch or data.
    pub fn starts_stream(&self, path: &Path, written: &[u8]) -> bool {
        let is_text = || {
            self.judge(&self.rules(self.absolute(path)), written).is_some_and(|(_, evidence)| {
                evidence.sure || !(evidence.doubtful || names::has_data_extension(path))
            })
        };
        names::is_patch(path)
            || self.is_scratch(path)
            || (may_start_data(path, written) && !is_text())
    }

    /// Whether a file is a log or build output, which people watch while it is being written.
    pub fn is_scratch(&self, path: &Path) -> bool {
        names::extension(path) == "log" || self.rules(self.absolute(path)).is_git_ignored()
    }
}

fn may_start_data(path: &Path, written: &[u8]) -> bool {
    detect::may_be_data(written) || (names::has_data_extension(path) && is_not_utf8(written))
}

/// Whether `written` is a patch of stored bytes, as version control prints one. Its mixed line
/// endings and encodings are its meaning, whatever file it is written over.
pub fn looks_like_stored_patch(written: &[u8]) -> bool {
    let starts: [&[u8]; 4] = [b"diff --git ", b"diff -r ", b"Index: ", b"From "];
    starts.iter().any(|start| written.starts_with(start))
        && memchr::memmem::find(written, b"\n@@ -").is_some()
        && (memchr::memmem::find(written, b"\r\n").is_some() || is_not_utf8(written))
}

/// The steps by which a file with no format of its own gets one.
struct Choice<'a> {
    project: &'a Project,
    rules: Rules,
    path: &'a Path,
    written: &'a [u8],
}

impl Choice<'_> {
    /// None is as written. `earlier` is what the path held before it became ASCII.
    fn charset(&self, earlier: Option<Charset>) -> Option<Charset> {
        if earlier.is_none() && names::looks_temporary(self.path) {
            return None;
        }
        let [git, editor] = self.rules.declared();
        let settled = self.rules.own.charset.or(earlier).or(git.charset);
        // The program that reads the file believes the file, whatever an editor is told.
        let declared = settled.or_else(|| self.own_declaration(editor.charset)).or(editor.charset);
        // Python reads a script that declares nothing as UTF-8.
        if declared.is_some() || self.is_exempt() || names::extension(self.path) == "py" {
            return declared.filter(|charset| charset.encoding != Encoding::Ascii);
        }
        let voted = self.vote(|votes| votes.charsets.winner());
        voted.or_else(|| self.is_batch().then(|| self.legacy()).flatten())
    }

    /// None is as written.
    fn ending(&self, charset: Charset) -> Option<Ending> {
        if names::looks_temporary(self.path) {
            return None;
        }
        let [git, editor] = self.rules.declared();
        let ruled = self.rules.own.ending.or(git.ending).or(editor.ending);
        if ruled.is_some() || self.is_exempt() {
            return ruled;
        }
        let voted = self.vote(|votes| votes.endings.winner());
        let ending = voted.or(self.is_batch().then_some(Ending::CrLf));
        ending.filter(|&ending| ending != Ending::Lf || !charset.encoding.is_utf8())
    }

    /// A declaration names no BOM, so `ruled` may still add one.
    fn own_declaration(&self, ruled: Option<Charset>) -> Option<Charset> {
        if self.written.starts_with(Encoding::Utf8.bom())
            && !self.is_batch()
            && !self.is_exempt()
            && !is_not_utf8(self.written)
        {
            return Some(Charset { bom: true, ..Encoding::Utf8.into() });
        }
        // An XML prolog that names no encoding stands for UTF-8.
        let implied = self.written.starts_with(b"<?xml ").then_some(Encoding::Utf8);
        // In Markdown or a patch, it is only quoted.
        let encoding = (detect::declaration(self.written).or(implied))
            .filter(|_| !names::has_utf8_extension(self.path))?;
        let declared = Charset { bom: encoding.is_wide(), ..encoding.into() };
        Some(ruled.filter(|ruled| ruled.encoding == encoding).unwrap_or(declared))
    }

    /// Whether the file must or should be UTF-8, whatever its neighbours are.
    fn is_exempt(&self) -> bool {
        names::has_utf8_extension(self.path)
            || names::is_dot_file_or_bare(self.path)
            || self.written.starts_with(b"#!")
            || self.rules.is_git_ignored()
    }

    fn is_batch(&self) -> bool {
        names::kind(self.path) == "bat"
    }

    fn legacy(&self) -> Option<Charset> {
        self.project.legacy_encoding(self.path.parent()?).map(Charset::from)
    }

    /// What to read `written` as, when it keeps its own encoding and only its endings may change.
    fn charset_as_written(&self) -> Charset {
        let detected =
            is_not_utf8(self.written).then(|| detect::detect(self.written, &Hints::default()));
        // A few bytes of data can be read as some encoding, and must not be remembered as that.
        let detected =
            detected.filter(|found| found.sure || !may_start_data(self.path, self.written));
        let legacy = detected.and_then(|found| found.charset).filter(|c| c.encoding.is_legacy());
        legacy
            .filter(|_| !self.is_exempt() && !names::looks_temporary(self.path))
            .unwrap_or(Encoding::Utf8.into())
    }

    /// Asks the nearest directory first, and the whole project last.
    fn vote<T>(&self, winner: impl Fn(&Votes) -> Option<T>) -> Option<T> {
        let (top, kind) = (&self.rules.top, names::kind(self.path));
        let directories = self.rules.dir().ancestors().take_while(|dir| dir.starts_with(top));
        let scopes = directories.map(|dir| Scope::Directory(dir.into()));
        scopes
            .chain([Scope::Project(top.clone())])
            .find_map(|scope| winner(&self.project.votes(scope, &kind)))
    }
}
