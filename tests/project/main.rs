//! The project layer, through its public interface.

#[path = "../sample/mod.rs"]
mod sample;

mod detection;
mod failed_saves;
mod new_files;
mod ordinary_files;
mod rules;
mod stored_records;

use std::path::Path;

use utf8fs::project::{Content, Project};

/// The name of a text file's encoding, and its view.
fn read(project: &Project, name: &str) -> (String, String) {
    match project.read(Path::new(name)).unwrap() {
        Content::Text(text) => (text.charset.to_string(), text.into_document().view().into()),
        other => panic!("{name} is {other:?}"),
    }
}

fn with_bom(bytes: &[u8]) -> Vec<u8> {
    [b"\xEF\xBB\xBF", bytes].concat()
}
