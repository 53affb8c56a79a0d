//! `working-tree-encoding` and `eol` of `.gitattributes`.

use std::collections::HashMap;
use std::path::Path;

use gix_attributes::glob::pattern::Case;
use gix_attributes::glob::{Pattern, wildmatch};
use gix_attributes::parse::Kind;

use super::config::Setting;
use crate::text::{Charset, Ending};

#[derive(Clone, Copy)]
enum Assignment {
    Charset(Option<Charset>),
    Ending(Option<Ending>),
}

#[derive(Default)]
pub(super) struct GitAttributes(Vec<(Pattern, Assignment)>);

impl GitAttributes {
    pub fn parse(text: &str) -> Self {
        let mut assignments = Vec::new();
        let mut macros = HashMap::from([("binary".to_owned(), vec![Assignment::Ending(None)])]);
        for (kind, attributes, _) in gix_attributes::parse(text.as_bytes()).flatten() {
            let mut own = Vec::new();
            for attribute in attributes.flatten() {
                let value = attribute.state.as_bstr().map(ToString::to_string).unwrap_or_default();
                match attribute.name.as_str() {
                    "working-tree-encoding" => own.push(Assignment::Charset(charset(&value))),
                    "eol" => own.push(Assignment::Ending(Ending::from_name(&value))),
                    "text" if attribute.state.is_unset() => own.push(Assignment::Ending(None)),
                    name if attribute.state.is_set() => {
                        own.extend(macros.get(name).into_iter().flatten())
                    }
                    _ => {}
                }
            }
            match kind {
                Kind::Pattern(pattern) => {
                    assignments.extend(own.into_iter().map(|own| (pattern.clone(), own)))
                }
                Kind::Macro(name) => _ = macros.insert(name.as_str().into(), own),
            }
        }
        Self(assignments)
    }

    pub fn apply(&self, path: &Path, setting: &mut Setting) {
        if self.0.is_empty() {
            return;
        }
        let path = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let name_start = path.rfind('/').map(|slash| slash + 1);
        let case = if cfg!(windows) { Case::Fold } else { Case::Sensitive };
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        for (pattern, assignment) in &self.0 {
            if pattern.matches_repo_relative_path(
                path.as_str().into(),
                name_start,
                None,
                case,
                mode,
            ) {
                match *assignment {
                    Assignment::Charset(charset) => setting.charset = charset,
                    Assignment::Ending(ending) => setting.ending = ending,
                }
            }
        }
    }
}

/// Git rejects a BOM where the name gives the byte order and does not ask for one.
fn charset(name: &str) -> Option<Charset> {
    let charset: Charset = name.parse().ok()?;
    let gives_order = ["le", "be"].iter().any(|order| name.to_ascii_lowercase().ends_with(order));
    Some(Charset { bom: charset.bom && !gives_order, ..charset })
}
