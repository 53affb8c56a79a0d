//! Renames. That of a temporary file is a save, and takes the format of its new name.

use std::ffi::OsStr;
use std::path::Path;

use super::{Caller, Error, Kind, Node, Overlay, Result, Side};
use crate::disk::{self, IfTaken};
use crate::project::looks_temporary;

impl Overlay {
    /// Each name is given with its directory. A raw `caller` changes no bytes.
    pub fn rename(
        &self,
        from: (&Node, &OsStr),
        to: (&Node, &OsStr),
        if_taken: IfTaken,
        caller: &Caller,
    ) -> Result<()> {
        let process = caller.process;
        let _names = self.names.write();
        self.check_unfinished()?;
        let (from, to) = (from.0.named_path()?.join(from.1), to.0.named_path()?.join(to.1));
        let root = self.project.root();
        let (node, stat) = self.find_locked(&from)?;
        let target = match self.find_locked(&to) {
            Err(Error::Io(error)) if disk::is_gone(&error) => None,
            found => Some(found?),
        };
        let is_respelled = disk::path_key(&from) == disk::path_key(&to);
        if !is_respelled
            && target.as_ref().is_some_and(|(_, other)| other.stamp.id == stat.stamp.id)
        {
            // Two links to one file: the system leaves both.
            return Ok(root.rename(&from, &to, if_taken)?);
        }
        let target = target.map(|(target, _)| target).filter(|_| !is_respelled);
        let can_take =
            target.as_ref().is_none_or(|t| if_taken != IfTaken::Fail && t.kind != Kind::Directory);

        let state = &mut *node.state.lock();
        if state.temporary.is_some() {
            self.commit_so_far(&node, state, false)?;
            // If it was changed outside, it is no longer the text that its maker wrote.
            let has_changed = state.facts.as_ref().is_none_or(|facts| facts.stamp != stat.stamp);
            match has_changed.then(|| self.refresh(&node, state)) {
                None | Some(Ok(_) | Err(Error::Stale)) => {}
                Some(Err(error)) => return Err(error),
            }
        }
        // Converting a file would change it under its other names too.
        let temporary = state.temporary.as_ref().filter(|_| stat.links == 1);
        let has_own_format = temporary.is_none_or(|temporary| temporary.has_own_format(&from));
        let is_set_aside = has_own_format && is_backup_name(&from, &to);
        let leaves_name = node.kind == Kind::File && if_taken != IfTaken::Exchange && !is_respelled;
        // A file that is saved over another is not to come back if its name is used again.
        let remover = (temporary.is_none() || target.is_none() || is_set_aside).then_some(process);
        let remains =
            (leaves_name && has_own_format).then(|| self.remains(&from, remover)).flatten();
        let reformatted = match temporary.is_some()
            && can_take
            && !is_set_aside
            && caller.writing_side() == Side::View
        {
            true => self.reformat(&node, state, &to, target.as_deref(), process)?,
            false => None,
        };
        if state.temporary.is_some() && reformatted.is_none() {
            self.checkpoint(&node, state)?;
        }

        // Edited before it is renamed in its turn, as by `sed -i`, a temporary file is still one.
        let stays_temporary = (target.as_ref().filter(|_| if_taken == IfTaken::Replace))
            .is_some_and(|target| {
                target
                    .state
                    .lock()
                    .temporary
                    .as_ref()
                    .is_some_and(|t| !t.is_converted && !t.has_own_format(&to))
            });
        let renamed = root.rename(&from, &to, if_taken);
        if renamed.is_ok() {
            state.temporary.take_if(|_| !stays_temporary);
            state.is_stream = false;
            if if_taken == IfTaken::Exchange {
                self.nodes.lock().move_subtrees(&[(&from, &to), (&to, &from)]);
            } else {
                if !is_respelled {
                    self.unlink_subtree(&to);
                }
                self.nodes.lock().move_subtrees(&[(&from, &to)]);
                self.project.move_remembered(&from, &to);
            }
        }
        // A rename changes the stamp but not the content.
        let stamp = root.stat(&node.path()).map(|stat| stat.stamp);
        match (reformatted, stamp, &mut state.facts) {
            (Some(reformatted), Ok(stamp), _) => {
                self.adopt_reformatted(&node, state, stamp, reformatted)
            }
            (None, Ok(stamp), Some(facts))
                if facts.stamp == stat.stamp && stamp.has_content_of(&stat.stamp) =>
            {
                (facts.stamp, facts.is_settled) = (stamp, false);
            }
            _ => {}
        }
        renamed?;
        if node.kind == Kind::Directory && !is_respelled {
            self.vanished.lock().remember_move(&from, &to);
        }
        remains.into_iter().for_each(|remains| self.remember(remains));
        self.project.notice_change(&from);
        self.project.notice_change(&to);
        Ok(())
    }
}

/// Whether `to` is a name under which the file at `from` is only put aside.
fn is_backup_name(from: &Path, to: &Path) -> bool {
    // `a.c.bak` is one for `a.c`, but `a.cpp` is not.
    let (from_key, to_key) = (disk::path_key(from), disk::path_key(to));
    let has_suffix = to_key
        .strip_prefix(&*from_key)
        .is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_punctuation));
    looks_temporary(to) || has_suffix
}
