//! Finds the script on an interpreter's command line.

use std::ffi::OsString;

use serde::Deserialize;

/// The options that `list.toml` describes. Any other is taken for a flag.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Interpreter {
    pub names: Vec<String>,
    code: Vec<String>,
    script: Vec<String>,
    value: Vec<String>,
    joined_value: Vec<String>,
    separate_value: Vec<String>,
    subcommands: Vec<String>,
    is_shell: bool,
}

impl Interpreter {
    /// The script or module that `arguments` run.
    pub fn script_in(&self, arguments: &[OsString]) -> Option<OsString> {
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if text == "--" || (text == "-" && self.is_shell) {
                return words.next().cloned();
            } else if text == "-" {
                return None;
            } else if has(&self.subcommands, &text) {
                continue;
            } else if !(text.starts_with('-') || (text.starts_with('+') && self.is_shell)) {
                return Some(word.clone());
            }
            for (option, joined) in options(&text) {
                if has(&self.code, &option) {
                    return None;
                } else if has(&self.script, &option) {
                    return joined.map(Into::into).or_else(|| words.next().cloned());
                } else if has(&self.separate_value, &option) {
                    words.next();
                } else if has(&self.value, &option) {
                    if joined.is_none() {
                        words.next();
                    }
                    break;
                } else if has(&self.joined_value, &option) {
                    break;
                }
            }
        }
        None
    }
}

fn has(list: &[String], word: &str) -> bool {
    list.iter().any(|entry| entry == word)
}

/// The options in `word`, which starts with `-` or `+`, each with the text that may be its value.
fn options(word: &str) -> impl Iterator<Item = (String, Option<&str>)> {
    let long = word.starts_with("--").then(|| match word.split_once('=') {
        Some((name, value)) => (name.to_owned(), Some(value)),
        None => (word.to_owned(), None),
    });
    let letters = if long.is_some() { "" } else { &word[1..] };
    // These start a value, as in `perl -d:Trace`, or the rest of a `#!` line.
    let cluster =
        letters.char_indices().take_while(|&(_, letter)| !matches!(letter, ':' | '=' | ' '));
    long.into_iter().chain(cluster.map(|(at, letter)| {
        let rest = &letters[at + letter.len_utf8()..];
        (format!("-{letter}"), Some(rest).filter(|rest| !rest.is_empty()))
    }))
}
