//! The model's steps on stored bytes: those of an outside editor, and of raw programs.

use std::fs;

use super::{Descriptor, Inode, Model, MoreFiles, NAMES, Name, assert_same};
use crate::support::files::{Failure, How};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Editor {
    Rewrites,
    Replaces,
    Raw,
}

impl<F: MoreFiles> Model<'_, F> {
    pub fn put_outside(&mut self, name: usize) -> usize {
        let format = self.any_format();
        let text = format.text(&mut self.chance).into_bytes();
        self.note(format!("#{}: create {} outside", self.inodes.len(), NAMES[name]));
        self.files.scratch().put(NAMES[name], format.store(&text).unwrap());
        self.add(name, format, text, false)
    }

    pub fn read_raw(&mut self, name: usize) -> Option<usize> {
        let index = self.inode_at(name).filter(|&inode| !self.inodes[inode].may_be_empty())?;
        self.note(format!("#{index}: read {} raw", NAMES[name]));
        let file = self.files.open_raw(NAMES[name], false).unwrap();
        let found = self.files.read_all(&file).unwrap();
        assert_eq!(self.files.close(file), Ok(()));
        assert_same(&found, &self.files.scratch().stored(NAMES[name]), "the raw side");
        Some(index)
    }

    /// Changes the file under one of its descriptors, which then writes and is closed.
    pub fn edit_outside(&mut self, name: usize) -> Option<usize> {
        let Name::Taken { inode: old, link, .. } = self.names[name] else {
            return Some(self.put_outside(name));
        };
        let inode = &self.inodes[old];
        if inode.is_cut() || inode.may_be_empty() || link != inode.used_link {
            return None;
        }
        let own = |model: &Self| -> Vec<usize> {
            (0..model.descriptors.len()).filter(|&at| model.descriptors[at].inode == old).collect()
        };
        while let [_, .., last] = own(self)[..] {
            self.close(last);
        }
        let open = own(self).pop().map(|at| self.descriptors.remove(at));
        let format = if open.is_some() { self.inodes[old].format } else { self.any_format() };
        let editor = self.chance.pick(&[Editor::Rewrites, Editor::Replaces, Editor::Raw]);
        let text = format!("{}// outside {}\n", format.text(&mut self.chance), self.chance.0);
        let (text, before) = (text.into_bytes(), self.inodes[old].text.clone());
        let how = open.as_ref().map(|open| (open.how, open.has_unsaved));
        self.note(format!("#{old}: {editor:?} {} as {format:?} under {how:?}", NAMES[name]));
        self.store_outside(NAMES[name], editor, &format.store(&text).unwrap());

        let index = if editor == Editor::Replaces {
            // Other links keep the old file, without what was never saved to it.
            let others = (0..NAMES.len()).find(|&at| at != name && self.inode_at(at) == Some(old));
            if let Some(other) = others {
                let text = self.files.read(NAMES[other]).unwrap();
                assert!(self.inodes[old].stored.contains(&text));
                self.inodes[old] = Inode::new(self.inodes[old].format, text, link);
            }
            self.add(name, format, text, false)
        } else {
            self.inodes[old] = Inode::new(format, text, link);
            self.names[name] = Name::Taken { inode: old, link, is_temporary: false };
            old
        };
        open.into_iter().for_each(|open| self.finish_overtaken(open, name, index, &before));
        Some(index)
    }

    fn store_outside(&self, name: &str, editor: Editor, bytes: &[u8]) {
        let (files, scratch) = (self.files, self.files.scratch());
        match editor {
            Editor::Rewrites => scratch.put(name, bytes),
            Editor::Replaces => {
                scratch.put("new", bytes);
                fs::rename(scratch.source.join("new"), scratch.source.join(name)).unwrap();
            }
            Editor::Raw => {
                let file = files.open_raw(name, true).unwrap();
                files.write(&file, 0, bytes).unwrap();
                files.truncate(&file, bytes.len() as u64).unwrap();
                files.close(file).unwrap();
            }
        }
    }

    /// Both changes end up in the file, or the descriptor's is refused.
    fn finish_overtaken(
        &mut self,
        open: Descriptor<F::File>,
        name: usize,
        index: usize,
        before: &[u8],
    ) {
        const LATE: &[u8] = b"// late\n";
        let Some(how) = open.how else { return self.files.close(open.file).unwrap() };
        let outcome = self.files.write(&open.file, before.len() as u64, LATE);
        let outcome = outcome.and(self.files.close(open.file));
        if outcome == Err(Failure::Conflict) {
            return;
        }
        assert_eq!(outcome, Ok(()));
        let (inode, found) = (&mut self.inodes[index], self.files.read(NAMES[name]).unwrap());
        let own = [before, LATE].concat();
        let added = found.strip_prefix(&inode.text[..]).filter(|added| added.ends_with(LATE));
        let is_merged = how == How::Append && added.is_some_and(|added| own.ends_with(added));
        // What is written straight to the disk lands where it would on any file system.
        let is_direct = inode.format.is_plain();
        assert!(is_merged || is_direct, "an outside change was overwritten");
        inode.text = found;
        inode.note_save();
        if is_direct {
            self.files.scratch().put(NAMES[name], &own);
            inode.text = own;
            inode.note_save();
        }
    }
}
