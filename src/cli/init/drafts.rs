//! The files that `init` changes. All are drafted before any is saved, so that one that cannot be
//! understood leaves the project as it was.

use std::path::{Component, Path, PathBuf};

use super::additions::Addition;
use crate::cli::{Failure, terminal};
use crate::disk;
use crate::project::{Edit, Project};
use crate::text::Encoding;

pub struct Draft {
    /// Relative to the project's root, with links resolved.
    pub path: PathBuf,
    /// None if the file does not exist yet.
    pub old: Option<String>,
    new: String,
    /// The titles of the additions that it lacked.
    pub added: Vec<&'static str>,
}

pub fn draft_all(
    project: &Project,
    additions: impl Iterator<Item = (PathBuf, Addition)>,
) -> Result<Vec<Draft>, Failure> {
    let mut drafts: Vec<Draft> = Vec::new();
    for (name, addition) in additions {
        let unusable = |problem: String| {
            Failure::new(format!(
                "{}: {}",
                terminal::path(&project.absolute(&name)),
                problem.trim_end()
            ))
            .hint("correct the file or move it away, and run this again; nothing was changed")
        };
        let path = resolve(project, &name)
            .ok_or_else(|| unusable("it leads out of the project".into()))?;
        let index = drafts.iter().position(|draft| draft.path == path).unwrap_or(drafts.len());
        if index == drafts.len() {
            let edit = project.edit(&path, None)?;
            if edit.other_content().is_some() {
                return Err(unusable("it is binary, too large, or under a raw rule".into()));
            }
            let old = text_of(&edit).map(str::to_owned);
            drafts.push(Draft {
                new: old.clone().unwrap_or_default(),
                old,
                path,
                added: Vec::new(),
            });
        }
        let draft = &mut drafts[index];
        let new = addition.apply(&draft.new).map_err(unusable)?;
        if new != draft.new {
            draft.new = new;
            draft.added.push(addition.title());
        }
    }
    Ok(drafts)
}

impl Draft {
    pub fn save(&self, project: &Project) -> Result<(), Failure> {
        let edit = project.edit(&self.path, None)?;
        if text_of(&edit) != self.old.as_deref() {
            let path = terminal::path(&project.absolute(&self.path));
            return Err(
                Failure::new(format!("another program changed {path}")).hint("run this again")
            );
        }
        // The tools read UTF-8 with no BOM, whatever the project's rules say of new files.
        edit.save(&self.new, self.old.is_none().then(|| Encoding::Utf8.into()))?;
        Ok(())
    }
}

fn text_of<'a>(edit: &'a Edit<'_>) -> Option<&'a str> {
    edit.document().map(|document| document.view())
}

/// Follows links, as from CLAUDE.md to AGENTS.md. None if they lead out of the project.
fn resolve(project: &Project, path: &Path) -> Option<PathBuf> {
    if !path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return None;
    }
    let real = disk::follow_links(project.absolute(path)).ok()?;
    real.strip_prefix(project.root().path()).ok().map(Path::to_owned)
}
