//! The built-in list of programs.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use super::interpreter::Interpreter;

pub(super) static LIST: LazyLock<List> = LazyLock::new(|| {
    toml::from_str(include_str!("list.toml")).expect("the built-in list is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct List {
    raw: HashSet<String>,
    cross: HashSet<String>,
    cross_with_triple: HashSet<String>,
    pub raw_jvm: Vec<String>,
    pub view: HashSet<String>,
    pub view_packages: Vec<String>,
    interpreters: Vec<Interpreter>,
    pub reads_stored: ReadsStored,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct ReadsStored {
    pub everything: HashSet<String>,
    pub declared_legacy: HashSet<String>,
    pub scripts: HashMap<String, Vec<String>>,
}

impl List {
    pub fn interpreter(&self, name: &str) -> Option<&Interpreter> {
        self.interpreters.iter().find(|known| known.names.iter().any(|own| own == name))
    }

    pub fn is_raw(&self, name: &str) -> bool {
        self.raw.contains(name)
            || name.rsplit_once('-').is_some_and(|(target, tool)| {
                self.cross.contains(tool)
                    || (target.contains('-') && self.cross_with_triple.contains(tool))
            })
    }
}
