//! The calls that programs make to save a file, whatever carries them to the overlay.

use super::Scratch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum How {
    /// Create the file, or empty it.
    Replace,
    /// Open it for reading and writing, as it is.
    Update,
    /// Create the file if it is missing. Every write goes to its end, whatever the offset.
    Append,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The text cannot be stored faithfully.
    Refused,
    /// The file was changed outside.
    Conflict,
    NotFound,
    Other(String),
}

pub type Outcome<T> = Result<T, Failure>;

/// The view of [`Files::scratch`], as one process that is not raw uses it. Names have `/`.
pub trait Files {
    type File;

    fn scratch(&self) -> &Scratch;
    fn open(&self, name: &str, how: How) -> Outcome<Self::File>;
    fn write(&self, file: &Self::File, offset: u64, bytes: &[u8]) -> Outcome<()>;
    fn truncate(&self, file: &Self::File, len: u64) -> Outcome<()>;
    /// Closes a duplicate of the descriptor, as a child process does when it ends.
    fn close_duplicate(&self, file: &Self::File) -> Outcome<()>;
    fn close(&self, file: Self::File) -> Outcome<()>;
    /// Replaces `to` if it exists.
    fn rename(&self, from: &str, to: &str) -> Outcome<()>;
    fn remove(&self, name: &str) -> Outcome<()>;
    fn read(&self, name: &str) -> Outcome<Vec<u8>>;
    fn size(&self, name: &str) -> Outcome<u64>;

    /// Opens a file, lets `work` use it, and closes it whatever happens.
    fn with(
        &self,
        name: &str,
        how: How,
        work: impl FnOnce(&Self::File) -> Outcome<()>,
    ) -> Outcome<()> {
        let file = self.open(name, how)?;
        let outcome = work(&file);
        outcome.and(self.close(file))
    }

    fn save(&self, name: &str, bytes: impl AsRef<[u8]>) -> Outcome<()> {
        self.with(name, How::Replace, |file| self.write(file, 0, bytes.as_ref()))
    }

    fn append(&self, name: &str, bytes: impl AsRef<[u8]>) -> Outcome<()> {
        self.with(name, How::Append, |file| self.write(file, 0, bytes.as_ref()))
    }

    #[track_caller]
    fn view(&self, name: &str) -> String {
        String::from_utf8(self.read(name).unwrap()).unwrap()
    }
}
