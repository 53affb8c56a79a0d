//! `charset` and `end_of_line` of `.editorconfig`.

use std::path::Path;

use ec4rs::{ConfigParser, Section};

use super::config::Setting;
use crate::text::Ending;

#[derive(Default)]
pub(super) struct EditorConfig {
    pub is_root: bool,
    sections: Vec<Section>,
}

impl EditorConfig {
    /// The file belongs to other tools, so lines that make no sense are passed over.
    pub fn parse(text: &str) -> Self {
        let tidy = |line: &str| match line.trim() {
            line if line.starts_with('[') => Some(header(line)),
            line => {
                let (key, value) = line.split_once('=')?;
                (!key.is_empty() && !value.is_empty()).then(|| line.to_owned())
            }
        };
        let text = text.lines().filter_map(tidy).collect::<Vec<String>>().join("\n");
        ConfigParser::new(text.as_bytes()).map_or_else(
            |_| Self::default(),
            |parser| Self { is_root: parser.is_root, sections: parser.flatten().collect() },
        )
    }

    /// `unset`, like any value that is not understood, takes an earlier one back.
    pub fn apply(&self, path: &Path, setting: &mut Setting) {
        if self.sections.is_empty() {
            return;
        }
        let path = path.to_string_lossy().to_lowercase();
        for section in self.sections.iter().filter(|section| section.applies_to(&path)) {
            for (key, value) in section.props().iter() {
                let value =
                    value.into_str().split([' ', '\t', '#', ';']).next().unwrap_or_default();
                let value = value.trim_matches(['"', '\'']);
                if key.eq_ignore_ascii_case("charset") {
                    setting.charset = value.parse().ok();
                } else if key.eq_ignore_ascii_case("end_of_line") {
                    setting.ending = Ending::from_name(value);
                }
            }
        }
    }
}

/// A section's header as its author meant it. On Windows, letter case does not count and a
/// backslash is a separator. One that makes no sense matches nothing, but still ends the last.
fn header(line: &str) -> String {
    let mut ends = line.match_indices(']').map(|(at, _)| at);
    let is_last = |&end: &usize| {
        let rest = line[end + 1..].trim_start();
        rest.is_empty() || rest.starts_with(['#', ';'])
    };
    let Some(end) = ends.find(is_last).filter(|&end| end > 1) else {
        return "[/./]".into();
    };
    let mut header = String::new();
    let mut characters = line[..=end].chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' if characters.peek().is_some_and(|next| !"[]{}#;,".contains(*next)) => {
                header.push('/')
            }
            ' ' if header.ends_with(',') && header.contains('{') => {}
            _ => header.push(character),
        }
    }
    header.to_lowercase()
}
