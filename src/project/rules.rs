//! What the rule files in and above a file's directory say of it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::config::{Config, ConfigError, Setting};
use super::folders::{Folder, Folders, affects_rules};
use super::{Project, is_excluded};
use crate::text::Encoding;

pub(super) struct Rules {
    /// The absolute path of the file.
    pub path: PathBuf,
    /// The top directory of its project.
    pub top: PathBuf,
    /// The project's legacy encoding, if the user has named it.
    pub project_encoding: Option<Encoding>,
    /// From `.utf8fs.toml`.
    pub own: Setting,
    chain: Vec<Arc<Folder>>,
}

impl Rules {
    pub fn dir(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// From `.gitattributes` and from `.editorconfig`. Git enforces its own, so that is first.
    pub fn declared(&self) -> [Setting; 2] {
        let (mut git, mut editor) = (Setting::default(), Setting::default());
        let has_rules = |folder: &&Arc<Folder>| folder.has_rule_files();
        for folder in self.up_to(Folder::is_git_top).iter().filter(has_rules).rev() {
            folder.attributes.apply(self.path_from(folder), &mut git);
        }
        for folder in
            self.up_to(|folder| folder.editorconfig.is_root).iter().filter(has_rules).rev()
        {
            folder.editorconfig.apply(self.path_from(folder), &mut editor);
        }
        [git, editor]
    }

    pub fn is_git_ignored(&self) -> bool {
        static GLOBAL: LazyLock<Gitignore> =
            LazyLock::new(|| GitignoreBuilder::new(".").build_global().0);
        let folders = self.up_to(|folder| folder.dir == self.top);
        let global = folders.last().filter(|top| top.is_git_top()).map(|top| (top, &*GLOBAL));
        // Nothing brings back what is in an ignored directory, so each level is asked by itself.
        self.path.ancestors().zip(0..folders.len()).any(|(path, level)| {
            let lists = folders[level..].iter().map(|folder| (folder, folder.gitignore()));
            (lists.chain(global))
                .filter_map(|(folder, list)| {
                    Some(list.matched(path.strip_prefix(&folder.dir).ok()?, level > 0))
                })
                .find(|found| !found.is_none())
                .is_some_and(|found| found.is_ignore())
        })
    }

    pub fn is_in_git(&self) -> bool {
        self.chain.iter().any(|folder| folder.is_git_top())
    }

    fn up_to(&self, is_last: impl Fn(&Folder) -> bool) -> &[Arc<Folder>] {
        let last = self.chain.iter().position(|folder| is_last(folder));
        last.map_or(&self.chain, |last| &self.chain[..=last])
    }

    fn path_from(&self, folder: &Folder) -> &Path {
        self.path.strip_prefix(&folder.dir).unwrap_or(Path::new(""))
    }
}

impl Project {
    pub(super) fn rules(&self, absolute: PathBuf) -> Rules {
        self.rules_within(absolute, Folders::PATIENCE)
    }

    /// The rules as they were at most `patience` ago.
    pub(super) fn rules_within(&self, path: PathBuf, patience: Duration) -> Rules {
        let chain = self.folders.chain(path.parent().unwrap_or(&path), patience);
        let top = chain.iter().find(|folder| folder.is_project_top());
        let top = top.map_or(self.root.path(), |folder| &folder.dir).to_owned();
        // A submodule or a worktree with no configuration of its own follows the one around it.
        let config = chain.iter().find_map(|folder| Some((folder.config.as_ref()?, &folder.dir)));
        let own =
            config.and_then(|(config, dir)| Some(config.setting(path.strip_prefix(dir).ok()?)));
        let configured =
            config.and_then(|(config, _)| config.encoding).map(|charset| charset.encoding);
        Rules {
            own: own.unwrap_or_default(),
            project_encoding: self.encoding.or(configured),
            path,
            top,
            chain,
        }
    }

    /// Whether a file is shown and stored as it is, whatever it holds.
    pub fn is_untranslated(&self, path: &Path) -> bool {
        is_excluded(path) || self.rules(self.absolute(path)).own.raw
    }

    /// The configuration in force in the directory `dir`: the last that could be read.
    pub fn config(&self, dir: &Path) -> Arc<Config> {
        let chain = self.folders.chain(&self.absolute(dir), Folders::PATIENCE);
        chain.iter().find_map(|folder| folder.config.clone()).unwrap_or_default()
    }

    /// The absolute directory whose configuration holds the rules for a file, or would.
    pub fn config_dir(&self, path: &Path) -> PathBuf {
        let Rules { chain, top, .. } = self.rules(self.absolute(path));
        chain.iter().find(|folder| folder.config.is_some()).map_or(top, |folder| folder.dir.clone())
    }

    /// Fails if the configuration of the directory `dir` has a mistake.
    pub fn check_config(&self, dir: &Path) -> Result<(), ConfigError> {
        let chain = self.folders.chain(&self.absolute(dir), Folders::PATIENCE);
        let nearest = chain.iter().find(|f| f.config.is_some() || f.config_error.is_some());
        nearest.and_then(|folder| folder.config_error.clone()).map_or(Ok(()), Err)
    }

    /// Differs from an earlier answer if files may now have to be read differently.
    pub fn rules_epoch(&self) -> u64 {
        self.folders.epoch()
    }

    /// Takes note at once of a file that was written, made or removed, if it holds rules.
    pub fn notice_change(&self, path: &Path) {
        if let Some(dir) = path.parent().filter(|_| path.file_name().is_some_and(affects_rules)) {
            self.folders.resurvey(&self.absolute(dir));
        }
    }
}
