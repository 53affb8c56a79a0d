//! Symbolic links and junctions, as the bytes of a `REPARSE_DATA_BUFFER`.

use std::ffi::{OsStr, OsString};

use windows_sys::Wdk::Storage::FileSystem::SYMLINK_FLAG_RELATIVE;
use windows_sys::Win32::System::SystemServices::{
    IO_REPARSE_TAG_MOUNT_POINT, IO_REPARSE_TAG_SYMLINK,
};

use crate::disk::{self, win32};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Junction,
    Absolute,
    /// To the link's directory or, with a backslash first, to the root of its volume.
    Relative,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Link {
    pub form: Form,
    /// As the kernel spells it.
    pub target: OsString,
}

pub(super) fn tag(buffer: &[u8]) -> u32 {
    buffer.first_chunk().map_or(0, |tag| u32::from_le_bytes(*tag))
}

impl Link {
    /// None for any other kind of reparse point.
    pub fn parse(buffer: &[u8]) -> Option<Self> {
        let number = |at: usize| Some(u16::from_le_bytes(*buffer.get(at..)?.first_chunk()?));
        let (form, names) = match tag(buffer) {
            IO_REPARSE_TAG_MOUNT_POINT => (Form::Junction, 16),
            IO_REPARSE_TAG_SYMLINK if u32::from(number(16)?) & SYMLINK_FLAG_RELATIVE != 0 => {
                (Form::Relative, 20)
            }
            IO_REPARSE_TAG_SYMLINK => (Form::Absolute, 20),
            _ => return None,
        };
        let target = buffer.get(names + usize::from(number(8)?)..)?.get(..number(10)?.into())?;
        Some(Self { form, target: win32::from_wide_bytes(target) })
    }

    /// None if the target is too long.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let ordinary = disk::path_of_nt(&self.target);
        let shown: &OsStr = ordinary.as_ref().map_or(&self.target, |path| path.as_os_str());
        let (target, shown) = (win32::wide_bytes(&self.target), win32::wide_bytes(shown));
        let (tag, flags) = match self.form {
            Form::Junction => (IO_REPARSE_TAG_MOUNT_POINT, None),
            Form::Absolute => (IO_REPARSE_TAG_SYMLINK, Some(0)),
            Form::Relative => (IO_REPARSE_TAG_SYMLINK, Some(SYMLINK_FLAG_RELATIVE)),
        };
        let mut data = Vec::new();
        for number in [0, target.len(), target.len() + 2, shown.len()] {
            data.extend(u16::try_from(number).ok()?.to_le_bytes());
        }
        data.extend(flags.into_iter().flat_map(u32::to_le_bytes));
        data.extend([&target[..], &[0; 2], &shown, &[0; 2]].concat());
        let len = u16::try_from(data.len()).ok()?;
        Some([&tag.to_le_bytes()[..], &len.to_le_bytes(), &[0; 2], &data].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_reads_back_and_a_cut_one_is_refused() {
        for (form, target) in [
            (Form::Junction, r"\??\D:\工程\src"),
            (Form::Absolute, r"\??\UNC\server\share\a.c"),
            (Form::Relative, r"..\a.c"),
        ] {
            let link = Link { form, target: target.into() };
            let bytes = link.to_bytes().unwrap();
            assert_eq!(Link::parse(&bytes[..22]), None);
            assert_eq!(Link::parse(&bytes), Some(link));
        }
    }
}
