//! Random operations, compared after each with a model of both the view and the stored bytes.
//!
//! The view is an ordinary file system of UTF-8 texts. The source holds each text in its file's
//! format: the latest once its writer has closed or synced, and until then any since the last save.

mod descriptors;
mod format;
mod names;
mod outside;

use std::collections::VecDeque;

use self::format::{FORMATS, Format};
use super::chance::{Chance, setting};
use super::files::{Failure, Files, How, Outcome};
use super::{Scratch, eventually};

const NAMES: [&str; 4] = ["a.cpp", "b.cpp", "src/c.cpp", "src/d.h"];
const STEPS_PER_SEED: u64 = 500;

/// The calls that the model makes besides those of a save.
pub trait MoreFiles: Files {
    fn open_to_read(&self, name: &str) -> Outcome<Self::File>;
    /// As a raw program, for reading or for reading and writing.
    fn open_raw(&self, name: &str, writes: bool) -> Outcome<Self::File>;
    fn read_all(&self, file: &Self::File) -> Outcome<Vec<u8>>;
    fn sync(&self, file: &Self::File) -> Outcome<()>;
    fn link(&self, from: &str, to: &str) -> Outcome<()>;
}

struct Inode {
    format: Format,
    text: Vec<u8>,
    /// The texts that the source may hold now.
    stored: Vec<Vec<u8>>,
    /// Those that it has held since the file last had no writer. A refusal goes back to one.
    history: Vec<Vec<u8>>,
    /// Unsaved text shows only through the link that it was written to, so one is used at a time.
    used_link: usize,
    /// A refusal has changed it under its descriptors, which a system may tell a moment later.
    was_restored: bool,
}

#[derive(Clone, Copy)]
enum Name {
    Taken {
        inode: usize,
        link: usize,
        is_temporary: bool,
    },
    /// With the format that it keeps, if it was given up through the view.
    Free(Option<Format>),
}

struct Descriptor<File> {
    file: File,
    inode: usize,
    /// None for a reader.
    how: Option<How>,
    has_unsaved: bool,
    /// The rest of a character that its last write cut.
    owed: Vec<u8>,
}

struct Model<'a, F: MoreFiles> {
    files: &'a F,
    chance: Chance,
    inodes: Vec<Inode>,
    names: [Name; NAMES.len()],
    descriptors: Vec<Descriptor<F::File>>,
    last_link: usize,
    log: Log,
}

/// The seed and the last steps, printed if the test fails.
struct Log(u64, VecDeque<String>);

impl Drop for Log {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("UTF8FS_SEED={}, after:\n{}", self.0, self.1.make_contiguous().join("\n"));
        }
    }
}

/// Makes `UTF8FS_OPERATIONS` steps, or `quick`, from the seed `UTF8FS_SEED` on.
pub fn run<F: MoreFiles>(quick: u64, serve: impl Fn(Scratch) -> F) {
    let seeds = setting("UTF8FS_OPERATIONS", quick).div_ceil(STEPS_PER_SEED);
    for seed in (setting("UTF8FS_SEED", 0)..).take(seeds as usize) {
        let files = serve(Scratch::empty());
        let mut model = Model {
            files: &files,
            chance: Chance(seed),
            inodes: Vec::new(),
            names: [Name::Free(None); NAMES.len()],
            descriptors: Vec::new(),
            last_link: 0,
            log: Log(seed, VecDeque::new()),
        };
        (0..NAMES.len()).for_each(|name| _ = model.put_outside(name));
        let mut steps = 0;
        while steps < STEPS_PER_SEED {
            let Some(inode) = model.step() else { continue };
            model.check(inode);
            steps += 1;
            if steps % 50 == 0 {
                model.check_all();
            }
        }
    }
    println!("{} operations agreed with the model", seeds * STEPS_PER_SEED);
}

impl Inode {
    fn new(format: Format, text: Vec<u8>, used_link: usize) -> Self {
        Self {
            format,
            stored: vec![text.clone()],
            history: vec![text.clone()],
            text,
            used_link,
            was_restored: false,
        }
    }

    /// The text without a character that waits for its rest.
    fn whole_characters(&self) -> &[u8] {
        &self.text[..std::str::from_utf8(&self.text).map_or_else(|e| e.valid_up_to(), str::len)]
    }

    fn is_cut(&self) -> bool {
        self.whole_characters().len() < self.text.len()
    }

    /// An emptied file has only its path to tell its format.
    fn may_be_empty(&self) -> bool {
        self.stored.iter().any(Vec::is_empty)
    }

    fn note_change(&mut self) {
        self.stored.extend([self.whole_characters().to_vec(), self.text.clone()]);
    }

    fn note_save(&mut self) {
        self.stored.clear();
        self.note_change();
    }
}

impl<F: MoreFiles> Model<'_, F> {
    /// Returns the file that it acted on, or None if what it drew is not possible now.
    fn step(&mut self) -> Option<usize> {
        let (name, other) = (self.chance.below(NAMES.len()), self.chance.below(NAMES.len()));
        let index = self.chance.below(self.descriptors.len().max(1));
        match self.chance.below(40) {
            0..8 => self.open(name),
            8..10 => self.rename(name, other),
            10 => self.link(name, other),
            11 => self.unlink(name),
            12 => self.save_by_temporary(name),
            13..15 => self.edit_outside(name),
            15 => self.read_raw(name),
            _ if self.descriptors.is_empty() => None,
            16..26 => self.write(index),
            26..28 => self.truncate(index),
            28..31 => self.close_duplicate(index),
            31 => self.sync(index),
            32 => self.write_unmappable(index),
            33..35 => self.read(index),
            _ => self.close(index),
        }
    }

    fn note(&mut self, step: String) {
        self.log.1.push_back(step);
        if self.log.1.len() > 100 {
            self.log.1.pop_front();
        }
    }

    fn inode_at(&self, name: usize) -> Option<usize> {
        if let Name::Taken { inode, .. } = self.names[name] { Some(inode) } else { None }
    }

    fn writers(&self, inode: usize) -> usize {
        self.descriptors.iter().filter(|open| open.inode == inode && open.how.is_some()).count()
    }

    fn check_all(&mut self) {
        for (index, name) in NAMES.into_iter().enumerate() {
            match self.inode_at(index) {
                Some(inode) => self.check(inode),
                None => assert_eq!(self.files.read(name), Err(Failure::NotFound), "{name}"),
            }
        }
        let source = &self.files.scratch().source;
        let count = || super::names(source).len() - 1 + super::names(&source.join("src")).len();
        let taken = (0..NAMES.len()).filter_map(|name| self.inode_at(name)).count();
        eventually("no stray file is left", || count() == taken);
    }

    fn check(&mut self, index: usize) {
        let (files, has_writer) = (self.files, self.writers(index) > 0);
        let inode = &mut self.inodes[index];
        for (name, state) in NAMES.into_iter().zip(self.names) {
            let Name::Taken { inode: own, link, .. } = state else { continue };
            if own != index {
                continue;
            }
            let holds = |stored: &[u8], text: &[u8]| {
                // A new file has no BOM until it has text.
                inode.format.store(text).is_some_and(|bytes| bytes == stored)
                    || (text.is_empty() && stored.is_empty())
            };
            if !has_writer && inode.text.is_empty() {
                eventually("the file is emptied", || holds(&files.scratch().stored(name), b""));
            }
            let stored = files.scratch().stored(name);
            let Some(at) = inode.stored.iter().position(|text| holds(&stored, text)) else {
                let expected = inode.format.store(&inode.stored[0]).unwrap_or_default();
                panic!("{name} in the source {}", difference(&stored, &expected));
            };
            inode.stored.drain(..at);
            if inode.stored[0] == inode.whole_characters() || inode.stored[0] == inode.text {
                let own = self.descriptors.iter_mut().filter(|open| open.inode == index);
                own.for_each(|open| open.has_unsaved = false);
            }
            if !has_writer {
                assert!(holds(&stored, &inode.text), "{name} was not saved");
                inode.history.clear();
                inode.note_save();
            }
            inode.history.push(inode.stored[0].clone());
            if link == inode.used_link || !has_writer {
                assert_same(&files.read(name).unwrap(), &inode.text, name);
                assert_eq!(files.size(name), Ok(inode.text.len() as u64), "{name}");
            }
        }
    }

    fn any_format(&mut self) -> Format {
        self.chance.pick(&FORMATS)
    }

    /// Gives `name` a new file.
    fn add(&mut self, name: usize, format: Format, text: Vec<u8>, is_temporary: bool) -> usize {
        self.last_link += 1;
        let (inode, link) = (self.inodes.len(), self.last_link);
        self.inodes.push(Inode::new(format, text, link));
        self.names[name] = Name::Taken { inode, link, is_temporary };
        inode
    }
}

#[track_caller]
fn assert_same(found: &[u8], expected: &[u8], what: &str) {
    assert!(found == expected, "{what} {}", difference(found, expected));
}

fn difference(found: &[u8], expected: &[u8]) -> String {
    let at = found.iter().zip(expected).take_while(|(found, expected)| found == expected).count();
    let show = |bytes: &[u8]| {
        format!("{} of {}", bytes[at..bytes.len().min(at + 40)].escape_ascii(), bytes.len())
    };
    format!("has at {at}: {}, not {}", show(found), show(expected))
}
