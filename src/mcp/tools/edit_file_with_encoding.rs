use std::io;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Failure, Roots, Tool, check_is_text, reading_argument};
use crate::mcp::replace::{Replaced, Replacement};
use crate::mcp::target::{Target, UNTRANSLATED};
use crate::project::Content;
use crate::text::{self, Document};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The file: absolute, or relative to the first root.
    path: String,
    /// The text to replace, as read_file_with_encoding shows it, with enough around it to be
    /// unique.
    old_string: String,
    /// The text to put in its place.
    new_string: String,
    /// How to read the file; it is never converted. Leave it out unless detection is wrong.
    encoding: Option<String>,
    /// Replace every match, instead of requiring exactly one.
    replace_all: Option<bool>,
    /// Has no effect: line endings never cause a miss.
    #[serde(rename = "match_line_endings")]
    _match_line_endings: Option<bool>,
    /// Match whole lines whatever their leading tabs or spaces, and write the new lines in the
    /// file's own indentation, keeping their nesting.
    match_indent: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    path: String,
    /// What the file is stored in.
    encoding: String,
    replacements: usize,
    message: String,
}

impl Tool for Edit {
    const NAME: &str = "edit_file_with_encoding";
    const TITLE: &str = "Edit a file in its own encoding";
    const DESCRIPTION: &str = "Replace a piece of text in a file of any encoding, atomically. The \
        file keeps its encoding, BOM and line endings, and the lines that you do not change keep \
        their bytes. Use it instead of a built-in edit for any file that may not be UTF-8. \
        `old_string` must match exactly once, unless `replace_all` is set; a miss shows the nearest \
        text. A character that the encoding cannot hold refuses the save.";
    const EFFECT: Effect = Effect::Edits;
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let read_as = reading_argument(self.encoding.as_deref())?;
        check_is_text("new_string", &self.new_string)?;
        let target = roots.resolve(&self.path)?;
        let _lock = target.prepare_to_save()?;
        let edit = target.project().edit(&target.path, read_as)?;
        let replacement = Replacement {
            old: &self.old_string,
            new: &self.new_string,
            all: self.replace_all.unwrap_or_default(),
            match_indent: self.match_indent.unwrap_or_default(),
        };
        let Replaced { text, count, first_line } = match (edit.document(), edit.other_content()) {
            (Some(document), _) => {
                if read_as.is_some() {
                    check_reading(&target, document)?;
                }
                replacement.apply(document)?
            }
            (_, Some(Content::Untranslated)) => replace_untranslated(&target, replacement)?,
            (_, Some(other)) => return Err(target.not_text(other)),
            (None, None) => return Err(target.io_failure(io::ErrorKind::NotFound.into())),
        };
        let encoding = edit.save(&text, None)?.charset().to_string();
        let message = match count {
            1 => format!("replaced 1 match, at line {first_line}"),
            _ => format!("replaced {count} matches, the first at line {first_line}"),
        };
        Ok(Output { path: target.shown(), encoding, replacements: count, message })
    }
}

/// A wrong `encoding` would put text of a second encoding into the file.
fn check_reading(target: &Target<'_>, as_named: &Document) -> Result<(), Failure> {
    if as_named.malformed() == 0 {
        return Ok(());
    }
    let detected = target.text(None)?.into_document();
    if detected.malformed() >= as_named.malformed() {
        return Ok(());
    }
    Err(Failure(format!(
        "{} does not decode as {}; leave `encoding` out to edit it as {}",
        target.shown(),
        as_named.charset(),
        detected.charset()
    )))
}

/// Such a file is saved as written, so the text has to bring its BOM and line endings along.
fn replace_untranslated(target: &Target<'_>, change: Replacement<'_>) -> Result<Replaced, Failure> {
    let old = target.text(None)?.into_document();
    let refusal = || Failure(format!("{} is not valid UTF-8, and {UNTRANSLATED}", target.shown()));
    if !old.charset().encoding.is_utf8() {
        return Err(refusal());
    }
    let charset = text::Charset { encoding: text::Encoding::Utf8, ..old.charset() };
    let old = Document::new(charset, old.stored().into());
    let replaced = change.apply(&old)?;
    let new = text::store(&old, replaced.text.as_bytes(), old.endings().most_common());
    let new = new.map_err(|refused| Failure(refused.to_string()))?;
    Ok(Replaced {
        text: String::from_utf8(new.stored().into()).map_err(|_| refusal())?,
        ..replaced
    })
}
