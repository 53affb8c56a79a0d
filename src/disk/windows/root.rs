//! The operations that take a path.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::mem::offset_of;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::ptr;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_DISPOSITION_DELETE, FILE_DISPOSITION_IGNORE_READONLY_ATTRIBUTE,
    FILE_DISPOSITION_POSIX_SEMANTICS, FILE_INFORMATION_CLASS,
    FILE_RENAME_IGNORE_READONLY_ATTRIBUTE, FILE_RENAME_INFORMATION, FILE_RENAME_POSIX_SEMANTICS,
    FILE_RENAME_REPLACE_IF_EXISTS, FileDispositionInformation, FileDispositionInformationEx,
    FileRenameInformation, FileRenameInformationEx, NtSetInformationFile,
};
use windows_sys::Win32::Foundation::{
    ERROR_DIRECTORY, ERROR_DIRECTORY_NOT_SUPPORTED, ERROR_INVALID_FUNCTION, ERROR_INVALID_NAME,
    ERROR_INVALID_PARAMETER, ERROR_NOT_SUPPORTED, ERROR_PATH_NOT_FOUND, INVALID_HANDLE_VALUE,
};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FILE_SHARE_READ, FILE_SHARE_WRITE,
    FILE_TRAVERSE, FILE_WRITE_ATTRIBUTES, FindClose, FindExInfoBasic, FindExSearchNameMatch,
    FindFirstFileExW, WIN32_FIND_DATAW,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::opening::relative_name;
use super::paths::verbatim;
use super::win32::{check_status, error, from_wide, is_among, wide, wide_bytes};
use super::{Descriptor, Opening, canonicalize, nt_path, stat};
use crate::disk::{Access, IfTaken, Stat};

/// A directory. The paths that its methods take are relative to it, and empty for itself.
#[derive(Debug)]
pub struct Root {
    path: PathBuf,
    /// Not shared for deletion, so the directory keeps its path.
    handle: File,
}

impl Root {
    pub fn open(path: &Path) -> io::Result<Self> {
        let path = canonicalize(path)?;
        let handle = File::options()
            .access_mode(FILE_TRAVERSE | FILE_READ_ATTRIBUTES)
            .share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
            .open(&path)?;
        if !handle.metadata()?.is_dir() {
            return Err(error(ERROR_DIRECTORY));
        }
        Ok(Self { path, handle })
    }

    /// Absolute, with no link in it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A path for calls that take no handle, free of the limits on length and on names.
    pub fn verbatim(&self, path: &Path) -> PathBuf {
        verbatim(&self.path.components().chain(path.components()).collect::<PathBuf>())
    }

    pub fn open_with(&self, path: &Path, opening: Opening<'_>) -> io::Result<File> {
        opening.beneath(&self.handle, path)
    }

    /// Describes a link, not its target.
    pub fn stat(&self, path: &Path) -> io::Result<Stat> {
        stat(&self.open_with(path, Opening::itself(0))?)
    }

    /// The path of a file as its directories list it: in their case, and with no 8.3 alias.
    pub fn spelling(&self, path: &Path) -> io::Result<PathBuf> {
        self.open_with(path, Opening::itself(0))?;
        let mut spelled = PathBuf::new();
        for name in path {
            // A directory that can be entered but not listed leaves the name as it was given.
            let listed = listed_name(&self.verbatim(&spelled.join(name)));
            spelled.push(listed.as_deref().unwrap_or(name));
        }
        Ok(spelled)
    }

    pub fn open_file(&self, path: &Path, access: Access) -> io::Result<File> {
        self.open_with(path, Opening::content(access))
    }

    /// Opens for reading and writing a file that its maker may already have made read-only.
    pub fn open_own_file(&self, path: &Path) -> io::Result<File> {
        match self.open_file(path, Access::ReadWrite) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let file = self.open_with(path, Opening::itself(FILE_WRITE_ATTRIBUTES))?;
                let permissions = make_writable(&file)?;
                let opened = self.open_file(path, Access::ReadWrite);
                file.set_permissions(permissions).and(opened)
            }
            opened => opened,
        }
    }

    /// Creates a file that must not exist yet. A `private` one is for its owner alone.
    pub fn create_file(&self, path: &Path, private: bool) -> io::Result<File> {
        let security = private.then(Descriptor::private).transpose()?;
        self.open_with(path, Opening::new_file(0, security.as_ref()))
    }

    pub fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.open_with(path, Opening::new_dir(0, None)).map(drop)
    }

    /// Also removes a link to a directory.
    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.remove(path, false)
    }

    pub fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.remove(path, true)
    }

    fn remove(&self, path: &Path, is_dir: bool) -> io::Result<()> {
        let file = self.open_with(path, Opening::itself(DELETE))?;
        let metadata = file.metadata()?;
        if metadata.is_dir() != is_dir {
            return Err(error(if is_dir {
                ERROR_DIRECTORY
            } else {
                ERROR_DIRECTORY_NOT_SUPPORTED
            }));
        }
        let flags = FILE_DISPOSITION_DELETE
            | FILE_DISPOSITION_POSIX_SEMANTICS
            | FILE_DISPOSITION_IGNORE_READONLY_ATTRIBUTE;
        match set_information(&file, FileDispositionInformationEx, &flags.to_le_bytes()) {
            Err(error) if lacks_posix_semantics(&error) => {
                if metadata.permissions().readonly() {
                    make_writable(&Opening::itself(FILE_WRITE_ATTRIBUTES).again(&file)?)?;
                }
                set_information(&file, FileDispositionInformation, &[1])
            }
            outcome => outcome,
        }
    }

    /// Only NTFS and ReFS can replace a file that is open.
    pub fn rename(&self, from: &Path, to: &Path, if_taken: IfTaken) -> io::Result<()> {
        let replace = match if_taken {
            IfTaken::Replace => FILE_RENAME_REPLACE_IF_EXISTS,
            IfTaken::Fail => 0,
            IfTaken::Exchange => return Err(error(ERROR_NOT_SUPPORTED)),
        };
        let file = self.open_with(from, Opening::itself(DELETE))?;
        // Network shares want the new name in full, so the way to it is checked first.
        relative_name(to)?;
        let parent = to.parent().ok_or(error(ERROR_INVALID_NAME))?;
        let parent = self.open_with(parent, Opening::itself(0))?;
        if !parent.metadata()?.is_dir() {
            return Err(error(ERROR_PATH_NOT_FOUND));
        }
        let name = wide_bytes(nt_path(&self.verbatim(to)));
        let request = |flags: u32| {
            let mut request = flags.to_le_bytes().to_vec();
            request.resize(offset_of!(FILE_RENAME_INFORMATION, FileNameLength), 0);
            [&request[..], &(name.len() as u32).to_le_bytes(), &name, &[0; 2]].concat()
        };
        let flags = replace | FILE_RENAME_POSIX_SEMANTICS | FILE_RENAME_IGNORE_READONLY_ATTRIBUTE;
        match set_information(&file, FileRenameInformationEx, &request(flags)) {
            Err(error) if lacks_posix_semantics(&error) => {
                set_information(&file, FileRenameInformation, &request(replace))
            }
            outcome => outcome,
        }
    }

    /// Makes the names in the directory that holds `path` outlive a power cut.
    pub fn sync_name(&self, path: &Path) -> io::Result<()> {
        self.open_file(path.parent().unwrap_or(path), Access::Write)?.sync_all()
    }
}

/// Returns the permissions that the file had.
fn make_writable(file: &File) -> io::Result<std::fs::Permissions> {
    let before = file.metadata()?.permissions();
    let mut writable = before.clone();
    #[expect(clippy::permissions_set_readonly_false, reason = "on Windows it is one attribute")]
    writable.set_readonly(false);
    file.set_permissions(writable).map(|()| before)
}

fn lacks_posix_semantics(error: &io::Error) -> bool {
    is_among(error, &[ERROR_INVALID_PARAMETER, ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED])
}

fn set_information(file: &File, class: FILE_INFORMATION_CLASS, request: &[u8]) -> io::Result<()> {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
    let aligned: Vec<u64> = request.chunks(8).map(word).collect();
    let (mut status, len) = (IO_STATUS_BLOCK::default(), request.len() as u32);
    // SAFETY: the buffer has at least `len` bytes, and the handle is synchronous.
    check_status(unsafe {
        NtSetInformationFile(file.as_raw_handle(), &mut status, aligned.as_ptr().cast(), len, class)
    })
}

fn listed_name(path: &Path) -> Option<OsString> {
    let mut found = WIN32_FIND_DATAW::default();
    let (path, entry) = (wide(path), (&raw mut found).cast());
    // SAFETY: the path ends in a NUL, and `entry` is the structure that this level fills.
    let search = unsafe {
        FindFirstFileExW(
            path.as_ptr(),
            FindExInfoBasic,
            entry,
            FindExSearchNameMatch,
            ptr::null(),
            0,
        )
    };
    (search != INVALID_HANDLE_VALUE).then(|| {
        // SAFETY: the search is open, and is not used again.
        unsafe { FindClose(search) };
        from_wide(&found.cFileName)
    })
}
