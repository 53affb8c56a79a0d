//! Linux: what a file has besides its content, and must still have after a save.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};

use rustix::buffer::{SpareCapacity, spare_capacity};
use rustix::fs::{self, XattrFlags};
use rustix::io::Errno;

const ACL: &[u8] = b"system.posix_acl_access";

/// The owner, mode and extended attributes of a file, which can outlive it.
#[derive(Clone, Debug)]
pub struct Properties {
    owner: (u32, u32),
    permissions: Permissions,
    attributes: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Properties {
    pub fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let names = match read_attribute(|buffer| fs::flistxattr(file, buffer)) {
            Err(Errno::NOTSUP) => Vec::new(),
            names => names?,
        };
        let mut attributes = Vec::new();
        for name in names.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            let mut value = read_attribute(|buffer| fs::fgetxattr(file, name, buffer))?;
            value.shrink_to_fit();
            attributes.push((name.into(), value));
        }
        let owner = (metadata.uid(), metadata.gid());
        Ok(Self { owner, permissions: metadata.permissions(), attributes })
    }

    /// Sets all that can be set, and returns the first error.
    pub fn give_to(&self, file: &File) -> io::Result<()> {
        let (metadata, mut outcome) = (file.metadata()?, Ok(()));
        if self.owner != (metadata.uid(), metadata.gid()) {
            outcome = fchown(file, Some(self.owner.0), Some(self.owner.1));
        }
        if !self.attributes.iter().any(|(name, _)| name == ACL) {
            // The directory's default list, if it has one, has just been put on a new file.
            _ = fs::fremovexattr(file, ACL);
        }
        for (name, value) in &self.attributes {
            let set = fs::fsetxattr(file, name.as_slice(), value, XattrFlags::empty());
            outcome = outcome.and(set.map_err(Into::into));
        }
        outcome.and(file.set_permissions(self.permissions.clone()))
    }

    /// The bytes that it holds on the heap.
    pub fn memory(&self) -> usize {
        self.attributes.iter().map(|(name, value)| name.len() + value.len()).sum()
    }
}

/// Gives `to` the owner, mode and extended attributes of `from`.
pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    Properties::of(from)?.give_to(to)
}

/// What `get` puts in a buffer that any attribute, or list of them, fits in.
pub fn read_attribute(
    get: impl FnOnce(SpareCapacity<'_, u8>) -> Result<usize, Errno>,
) -> Result<Vec<u8>, Errno> {
    let mut buffer = Vec::with_capacity(64 * 1024);
    get(spare_capacity(&mut buffer))?;
    Ok(buffer)
}
