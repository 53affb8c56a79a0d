use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Roots, Tool, charset_argument};
use crate::mcp::bounds::{Page, few};
use crate::mcp::selection::Selection;
use crate::project::Content;

#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// The directory to list. All roots if left out.
    path: Option<String>,
    /// Only files that match this gitignore-style glob, such as *.cpp or src/**/*.h.
    glob: Option<String>,
    /// Only files in this encoding.
    encoding: Option<String>,
    /// How many files to skip.
    offset: Option<usize>,
    /// How many files to give at most.
    limit: Option<NonZeroUsize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// The encoding of each file on this page, by its path.
    encodings: BTreeMap<String, String>,
    /// The files on this page.
    count: usize,
    /// The files on all pages.
    total: usize,
    /// The files on all pages, by encoding.
    totals: BTreeMap<String, usize>,
    truncated: bool,
    /// The `offset` of the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Tool for List {
    const NAME: &str = "list_all_encodings";
    const TITLE: &str = "List the encodings of a project's files";
    const DESCRIPTION: &str = "List the project's text files with their encodings, and count them \
        by encoding. Use it to learn whether a project holds legacy encodings, and where. Binary \
        files and those that git ignores are left out. For the totals alone, set `limit` to 1.";
    type Output = Output;

    fn run(self, roots: &Roots) -> Result<Output, Failure> {
        let wanted = charset_argument(self.encoding.as_deref())?.map(|charset| charset.to_string());
        let Selection { files, mut warnings } =
            Selection::of(roots, self.path.as_deref(), self.glob.as_deref())?;
        let names: Vec<Result<Option<String>, Failure>> = (files.par_iter())
            .map(|file| match file.project().read(&file.path)? {
                Content::Text(text) => Ok(Some(text.charset.to_string())),
                Content::Oversized(charset) => Ok(Some(charset.to_string())),
                Content::Binary | Content::Untranslated => Ok(None),
            })
            .collect();

        let (mut listed, mut totals) = (Vec::new(), BTreeMap::new());
        for (file, name) in files.iter().zip(names) {
            match name {
                Ok(Some(name)) if wanted.as_ref().is_none_or(|wanted| *wanted == name) => {
                    *totals.entry(name.clone()).or_default() += 1;
                    listed.push((file.shown(), name));
                }
                Ok(_) => {}
                Err(Failure(problem)) => warnings.push(problem),
            }
        }
        let (total, limit) = (listed.len(), self.limit.map_or(usize::MAX, NonZeroUsize::get));
        let Page { items, next_offset } =
            Page::of(listed.into_iter(), self.offset.unwrap_or(0), limit, |item| item.0.len());
        Ok(Output {
            count: items.len(),
            encodings: items.into_iter().collect(),
            total,
            totals,
            truncated: next_offset.is_some(),
            next_offset,
            warnings: few(warnings),
        })
    }
}
