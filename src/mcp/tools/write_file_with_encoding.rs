use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Failure, Roots, Tool, charset_argument, check_is_text};
use crate::project::Content;

const PREVIEW_CHARACTERS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Write {
    /// The file: absolute, or relative to the first root. Missing directories are made.
    path: String,
    /// The whole new text.
    content: String,
    /// Converts the file to this encoding. Leave it out to keep the file's own. utf-8 keeps a BOM
    /// that is there.
    encoding: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    path: String,
    /// What the file is stored in.
    encoding: String,
    /// The characters in `content`.
    size: usize,
    /// The bytes in the stored file.
    bytes: usize,
    /// The start of `content`, on one line.
    preview: String,
}

impl Tool for Write {
    const NAME: &str = "write_file_with_encoding";
    const TITLE: &str = "Write a file in its own encoding";
    const DESCRIPTION: &str = "Create a text file, or replace all of its text, atomically. Write \
        plain Unicode with LF: an existing file keeps its encoding, BOM and line endings, and a new \
        one follows its neighbours. A character that the encoding cannot hold refuses the save. \
        To change part of a file, or one that you have not read to its end, use \
        edit_file_with_encoding.";
    const EFFECT: Effect = Effect::Replaces;
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let convert_to = charset_argument(self.encoding.as_deref())?;
        check_is_text("content", &self.content)?;
        let target = roots.resolve(&self.path)?;
        let _lock = target.prepare_to_save()?;
        let edit = target.project().edit(&target.path, None)?;
        match edit.other_content() {
            Some(Content::Untranslated) => drop(target.text(None)?),
            Some(other) => return Err(target.not_text(other)),
            None => {}
        }
        let saved = edit.save(&self.content, convert_to)?;
        let start = self.content.chars().take(PREVIEW_CHARACTERS);
        Ok(Output {
            path: target.shown(),
            encoding: saved.charset().to_string(),
            size: self.content.chars().count(),
            bytes: saved.stored().len(),
            preview: start.map(|c| if c.is_control() { ' ' } else { c }).collect(),
        })
    }
}
