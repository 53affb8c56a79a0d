//! Saves a whole text with no mount, by the same plan and the same atomic save.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::{Content, Error, Method, Plan, Project, Save, SaveError};
use crate::disk::{Access, Stamp};
use crate::text::{Cause, Charset, Document, Encoding, Refusal};

/// A file as it was read, for saving only if it is still the same.
pub struct Edit<'a> {
    project: &'a Project,
    path: &'a Path,
    /// None if the file does not exist yet.
    file: Option<(File, Stamp)>,
    content: Option<Content>,
    base: Option<Arc<Document>>,
    /// How the file is read when nobody names an encoding.
    detected: Option<Charset>,
}

impl Project {
    /// Starts an edit of a file, which need not exist. Its text is read as `read_as`, if given.
    pub fn edit<'a>(
        &'a self,
        path: &'a Path,
        read_as: Option<Encoding>,
    ) -> Result<Edit<'a>, Error> {
        self.check_config_of(path)?;
        let mut edit =
            Edit { project: self, path, file: None, content: None, base: None, detected: None };
        let mut read = || -> io::Result<()> {
            let (file, stamp) = match self.open_regular(path, Access::ReadWrite) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                opened => opened?,
            };
            match self.read_open(path, &file, stamp.size)? {
                Content::Text(text) => {
                    edit.detected = Some(text.charset);
                    edit.base = Some(Arc::new(text.read_as(read_as).into_document()))
                }
                other => edit.content = Some(other),
            }
            edit.file = Some((file, stamp));
            Ok(())
        };
        read().map_err(|source| Error::Io { path: self.absolute(path), source })?;
        Ok(edit)
    }
}

impl Edit<'_> {
    /// The text that is there now.
    pub fn document(&self) -> Option<&Document> {
        self.base.as_deref()
    }

    /// What is there, if it is a file but not translated text.
    pub fn other_content(&self) -> Option<&Content> {
        self.content.as_ref()
    }

    /// Stores `text`, in `convert_to` if that is given, and makes missing directories.
    pub fn save(self, text: &str, convert_to: Option<Charset>) -> Result<Document, Error> {
        self.try_save(text, convert_to).map_err(|cause| {
            let kept = self.project.keep_refused(self.path, &cause, text.as_bytes());
            Error::NotSaved {
                path: self.project.absolute(self.path),
                cause,
                kept: kept.map(|r| r.kept),
            }
        })
    }

    fn try_save(&self, text: &str, convert_to: Option<Charset>) -> Result<Document, SaveError> {
        let (project, path) = (self.project, self.path);
        if matches!(self.content, Some(Content::Oversized(_))) {
            return Err(SaveError::TooLarge);
        }
        let mut plan = project.plan(path, self.base.as_ref(), text.as_bytes());
        if let Some(charset) = convert_to {
            plan = self.converting(plan, charset, text)?;
        }
        let document = plan.apply(text.as_bytes())?.unwrap_or_else(|| {
            let bom = text.starts_with('\u{FEFF}');
            Document::new(Charset { bom, ..Encoding::Utf8.into() }, text.into())
        });
        let bytes = document.stored();
        // An edit of ASCII alone does not bear out the encoding that the file was read as.
        let has_same_letters = |old: &Document| {
            let is_high = |byte: &&u8| !byte.is_ascii();
            !old.charset().encoding.is_wide()
                && old.stored().iter().filter(is_high).eq(bytes.iter().filter(is_high))
        };
        let charset = match (self.detected, self.document()) {
            (Some(detected), Some(old))
                if convert_to.is_none() && detected != old.charset() && has_same_letters(old) =>
            {
                detected
            }
            _ => document.charset(),
        };
        // First, or a mount could read the new bytes before it is told how.
        let remembered = project.remember_ahead(path, bytes, charset);
        self.write(bytes).inspect_err(|_| remembered.revert())?;
        Ok(document)
    }

    fn write(&self, bytes: &[u8]) -> Result<(), SaveError> {
        let (project, path) = (self.project, self.path);
        match &self.file {
            Some(_) if self.document().is_some_and(|old| old.stored() == bytes) => {}
            Some((file, stamp)) => {
                let (expected, method) = (Some(*stamp), Method::Replace);
                project.save(Save { path, file, expected, bytes, method, durable: false })?;
            }
            None => {
                let missing =
                    path.ancestors().skip(1).take_while(|dir| project.root.stat(dir).is_err());
                for dir in missing.collect::<Vec<&Path>>().into_iter().rev() {
                    project.root.create_dir(dir)?;
                }
                project.create(path, bytes, false)?;
            }
        }
        Ok(())
    }

    /// `plan` with another charset. The line endings stay, and so does a BOM before UTF-8.
    fn converting(&self, plan: Plan, wanted: Charset, text: &str) -> Result<Plan, Refusal> {
        let ending = if let Plan::Convert { ending, .. } = plan { ending } else { None };
        let Some(old) = &self.base else {
            return Ok(Plan::Convert { base: Arc::new(Document::empty(wanted)), ending });
        };
        let charset = old.charset();
        let is_widened = (charset.encoding, wanted.encoding) == (Encoding::GBK, Encoding::GB18030);
        if charset.encoding == wanted.encoding || is_widened {
            let is_same_bom = charset.bom || !wanted.bom || wanted.encoding != Encoding::Utf8;
            if is_same_bom && charset.mixed_with.is_none() {
                let charset = Charset { encoding: wanted.encoding, ..charset };
                let base = Arc::new(Document::new(charset, old.stored().into()));
                return Ok(Plan::Convert { base, ending });
            }
        }
        // Converted, a U+FFFD would take the place of the bytes that it stands for.
        if let Some(at) = text.find(char::REPLACEMENT_CHARACTER).filter(|_| old.malformed() > 0) {
            let line = text[..at].matches('\n').count() + 1;
            return Err(Refusal { line, cause: Cause::Undecoded, encoding: wanted.encoding });
        }
        let keeps_bom =
            wanted.encoding == Encoding::Utf8 && charset.bom && !charset.encoding.is_wide();
        let base = Arc::new(old.converted(Charset { bom: wanted.bom || keeps_bom, ..wanted }));
        Ok(Plan::Convert { base, ending })
    }
}
