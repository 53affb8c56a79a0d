//! The model's steps on open files.

use super::format::head_len;
use super::{Descriptor, Model, MoreFiles, NAMES, Name, assert_same};
use crate::support::eventually;
use crate::support::files::{Failure, How};

impl<F: MoreFiles> Model<'_, F> {
    pub fn open(&mut self, name: usize) -> Option<usize> {
        let how =
            self.chance.pick(&[None, Some(How::Update), Some(How::Append), Some(How::Replace)]);
        let index = match (self.names[name], how) {
            _ if self.descriptors.len() >= 5 => return None,
            (Name::Taken { inode: index, link, .. }, _) => {
                let is_open = self.descriptors.iter().any(|open| open.inode == index);
                let inode = &mut self.inodes[index];
                if inode.is_cut() || (link != inode.used_link && (is_open || inode.may_be_empty()))
                {
                    return None;
                }
                inode.used_link = link;
                index
            }
            (Name::Free(Some(format)), Some(How::Append | How::Replace)) => {
                self.add(name, format, Vec::new(), true)
            }
            (Name::Free(_), _) => return None,
        };
        let name = NAMES[name];
        self.note(format!("#{index}: open {name} {how:?}, {:?}", self.inodes[index].format));
        let file =
            how.map_or_else(|| self.files.open_to_read(name), |how| self.files.open(name, how));
        let file = file.unwrap();
        self.descriptors.push(Descriptor {
            file,
            inode: index,
            how,
            has_unsaved: false,
            owed: Vec::new(),
        });
        if how == Some(How::Replace) {
            self.inodes[index].text.clear();
            self.inodes[index].note_change();
        }
        Some(index)
    }

    /// The file of a descriptor that can write, unless a character of it is cut.
    fn writable(&self, descriptor: usize) -> Option<usize> {
        let open = &self.descriptors[descriptor];
        open.how.and((!self.inodes[open.inode].is_cut()).then_some(open.inode))
    }

    /// Any place between two characters, after the head.
    fn any_offset(&mut self, inode: usize) -> usize {
        let text = std::str::from_utf8(&self.inodes[inode].text).unwrap();
        let head = head_len(text.as_bytes());
        text.floor_char_boundary(head + self.chance.below(text.len() - head + 1))
    }

    fn put(&mut self, descriptor: usize, offset: usize, bytes: &[u8]) {
        let (index, how) = (self.descriptors[descriptor].inode, self.descriptors[descriptor].how);
        let shown = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(40)..]);
        self.note(format!(
            "#{index}: write {descriptor} {how:?} {offset}+{} {shown:?}",
            bytes.len()
        ));
        let (open, inode) = (&mut self.descriptors[descriptor], &mut self.inodes[index]);
        assert_eq!(self.files.write(&open.file, offset as u64, bytes), Ok(()));
        let end = inode.text.len().min(offset + bytes.len());
        inode.text.splice(offset..end, bytes.iter().copied());
        inode.note_change();
        open.has_unsaved = true;
    }

    pub fn write(&mut self, descriptor: usize) -> Option<usize> {
        let open = &mut self.descriptors[descriptor];
        let (index, appends, owed) =
            (open.inode, open.how == Some(How::Append), std::mem::take(&mut open.owed));
        let (format, len) = (self.inodes[index].format, self.inodes[index].text.len());
        if !owed.is_empty() {
            self.put(descriptor, len, &owed);
            return Some(index);
        }
        self.writable(descriptor)?;
        if len == 0 {
            let text = format.text(&mut self.chance);
            self.put(descriptor, 0, text.as_bytes());
            return Some(index);
        }
        let offset = if appends || self.chance.one_in(3) { len } else { self.any_offset(index) };
        let mut fragment = format.fragment(&mut self.chance);
        let is_inside_character =
            |at: usize| self.inodes[index].text.get(at).is_some_and(|b| b & 0xC0 == 0x80);
        while is_inside_character(offset + fragment.len()) {
            fragment.push(' ');
        }
        // Two writes, parted at any byte. At the end of the file, other steps may come between.
        let split = 1 + self.chance.below(fragment.len());
        let (first, rest) = fragment.as_bytes().split_at(split);
        self.put(descriptor, offset, first);
        if offset == len && !fragment.is_char_boundary(split) {
            self.descriptors[descriptor].owed = rest.into();
        } else if !rest.is_empty() {
            let is_interrupted = self.chance.one_in(6);
            if is_interrupted {
                self.note(format!("#{index}: a child closes {descriptor}"));
                // Half of a new character and half of an old one may spell an unmappable one.
                let outcome = self.files.close_duplicate(&self.descriptors[descriptor].file);
                assert!(matches!(outcome, Ok(()) | Err(Failure::Refused)), "{outcome:?}");
            }
            self.put(descriptor, offset + split, rest);
            if is_interrupted {
                self.close_duplicate(descriptor);
            }
        }
        Some(index)
    }

    pub fn truncate(&mut self, descriptor: usize) -> Option<usize> {
        let index = self.writable(descriptor)?;
        let len = if self.chance.one_in(4) { 0 } else { self.any_offset(index) };
        self.note(format!("#{index}: truncate {descriptor} to {len}"));
        let (open, inode) = (&mut self.descriptors[descriptor], &mut self.inodes[index]);
        assert_eq!(self.files.truncate(&open.file, len as u64), Ok(()));
        open.has_unsaved |= 0 < len && len < inode.text.len();
        inode.text.truncate(len);
        inode.note_change();
        Some(index)
    }

    pub fn close_duplicate(&mut self, descriptor: usize) -> Option<usize> {
        let index = self.descriptors[descriptor].inode;
        self.note(format!("#{index}: close a duplicate of {descriptor}"));
        assert_eq!(self.files.close_duplicate(&self.descriptors[descriptor].file), Ok(()));
        self.expect_saved(index, self.descriptors[descriptor].has_unsaved);
        Some(index)
    }

    pub fn close(&mut self, descriptor: usize) -> Option<usize> {
        if !self.descriptors[descriptor].owed.is_empty() {
            self.write(descriptor);
        }
        let open = self.descriptors.remove(descriptor);
        self.note(format!("#{}: close {descriptor} {:?}", open.inode, open.how));
        assert_eq!(self.files.close(open.file), Ok(()));
        self.expect_saved(open.inode, open.has_unsaved);
        Some(open.inode)
    }

    pub fn sync(&mut self, descriptor: usize) -> Option<usize> {
        let index = self.writable(descriptor)?;
        self.note(format!("#{index}: sync {descriptor}"));
        assert_eq!(self.files.sync(&self.descriptors[descriptor].file), Ok(()));
        self.inodes[index].note_save();
        self.inodes[index].history.clear();
        self.expect_saved(index, true);
        Some(index)
    }

    /// A save takes in what every descriptor has written. An emptying may follow later.
    fn expect_saved(&mut self, inode: usize, has_written: bool) {
        if has_written && !self.inodes[inode].text.is_empty() {
            self.inodes[inode].note_save();
        }
    }

    pub fn read(&mut self, descriptor: usize) -> Option<usize> {
        let (index, how) = (self.descriptors[descriptor].inode, self.descriptors[descriptor].how);
        how.is_none_or(|how| how == How::Update).then_some(())?;
        self.note(format!("#{index}: read {descriptor} {how:?}"));
        let (file, inode) = (&self.descriptors[descriptor].file, &self.inodes[index]);
        let read = || self.files.read_all(file).unwrap();
        if inode.was_restored {
            eventually("the descriptor follows", || read() == inode.text);
        } else {
            assert_same(&read(), &inode.text, "the descriptor");
        }
        Some(index)
    }

    pub fn write_unmappable(&mut self, descriptor: usize) -> Option<usize> {
        const UNMAPPABLE: &[u8] = "// ✅\n".as_bytes();
        let index = self.writable(descriptor)?;
        let inode = &self.inodes[index];
        let name = self.names.iter().position(
            |name| matches!(name, Name::Taken { link, .. } if *link == inode.used_link),
        )?;
        let is_refused = inode.format.store(UNMAPPABLE).is_none();
        if !is_refused || self.writers(index) > 1 || inode.history.iter().any(Vec::is_empty) {
            return None;
        }
        let (open, end) = (self.descriptors.remove(descriptor), inode.text.len() as u64);
        self.note(format!("#{index}: refuse and close {descriptor} {:?}", open.how));
        assert_eq!(self.files.write(&open.file, end, UNMAPPABLE), Err(Failure::Refused));
        assert_eq!(self.files.close(open.file), Err(Failure::Refused));
        let inode = &mut self.inodes[index];
        (inode.text, inode.was_restored) = (self.files.read(NAMES[name]).unwrap(), true);
        assert!(inode.history.contains(&inode.text), "a refusal left a text that was never saved");
        inode.note_save();
        Some(index)
    }
}
