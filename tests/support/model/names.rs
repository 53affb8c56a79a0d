//! The model's steps that give and take names.

use super::{Model, MoreFiles, NAMES, Name};
use crate::support::files::Failure;
use crate::support::patterns::Pattern;

impl<F: MoreFiles> Model<'_, F> {
    /// The format that a name gives to a temporary file.
    fn format_at(&self, name: usize) -> Option<super::Format> {
        match self.names[name] {
            Name::Taken { inode, .. } => {
                (!self.inodes[inode].may_be_empty()).then_some(self.inodes[inode].format)
            }
            Name::Free(format) => format,
        }
    }

    pub fn rename(&mut self, from: usize, to: usize) -> Option<usize> {
        let Name::Taken { inode: index, link, is_temporary } = self.names[from] else {
            return None;
        };
        let (own, target) = (self.format_at(from)?, self.inode_at(to));
        let format = if is_temporary { self.format_at(to)? } else { own };
        let inode = &self.inodes[index];
        let fits = format.store(inode.whole_characters()).is_some();
        if target == Some(index) || (target.is_none() && !fits) || (format != own && inode.is_cut())
        {
            return None;
        }
        self.note(format!("#{index}: rename {} to {} as {format:?}", NAMES[from], NAMES[to]));
        let outcome = self.files.rename(NAMES[from], NAMES[to]);
        assert_eq!(outcome, if fits { Ok(()) } else { Err(Failure::Refused) });
        if !fits {
            return Some(index);
        }
        self.inodes[index].format = format;
        self.names[from] = Name::Free(Some(own));
        self.names[to] = Name::Taken { inode: index, link, is_temporary: false };
        Some(index)
    }

    pub fn link(&mut self, from: usize, to: usize) -> Option<usize> {
        let Name::Taken { inode, is_temporary: false, .. } = self.names[from] else { return None };
        self.format_at(from).filter(|_| self.inode_at(to).is_none())?;
        self.note(format!("#{inode}: link {} to {}", NAMES[from], NAMES[to]));
        assert_eq!(self.files.link(NAMES[from], NAMES[to]), Ok(()));
        self.last_link += 1;

        self.names[to] = Name::Taken { inode, link: self.last_link, is_temporary: false };
        Some(inode)
    }

    pub fn unlink(&mut self, name: usize) -> Option<usize> {
        let inode = self.inode_at(name)?;
        self.note(format!("#{inode}: unlink {}", NAMES[name]));
        assert_eq!(self.files.remove(NAMES[name]), Ok(()));
        self.names[name] = Name::Free(self.format_at(name));
        Some(inode)
    }

    /// One of the saves that put a new file in the place of the old.
    pub fn save_by_temporary(&mut self, name: usize) -> Option<usize> {
        let format = self.inode_at(name).and(self.format_at(name))?;
        let pattern = self.chance.pick(&[
            Pattern::ByNamedTemporary,
            Pattern::UnlinkThenCreate,
            Pattern::RenameAwayThenCreate,
            Pattern::TwoRenames,
        ]);
        // Its last line keeps it from being a copy of any other.
        let text = format!("{}\n{}\n", format.text(&mut self.chance), self.inodes.len());
        self.note(format!("#{}: save {} by {pattern:?}", self.inodes.len(), NAMES[name]));
        assert_eq!(pattern.save(self.files, NAMES[name], text.as_bytes()), Ok(()));
        let is_created =
            matches!(pattern, Pattern::UnlinkThenCreate | Pattern::RenameAwayThenCreate);
        Some(self.add(name, format, text.into(), is_created))
    }
}
