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
        let lines = text.lines().map(str::trim).filter(|line| {
            let is_pair = line
                .split_once('=')
                .is_some_and(|(key, value)| !key.is_empty() && !value.is_empty());
            if line.starts_with('[') { line.contains(']') } else { is_pair }
        });
        let text = lines.collect::<Vec<&str>>().join("\n");
        ConfigParser::new(text.as_bytes()).map_or_else(
            |_| Self::default(),
            |parser| Self { is_root: parser.is_root, sections: parser.flatten().collect() },
        )
    }

    /// `unset`, like any value that is not understood, takes an earlier one back.
    pub fn apply(&self, path: &Path, setting: &mut Setting) {
        for section in self.sections.iter().filter(|section| section.applies_to(path)) {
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
