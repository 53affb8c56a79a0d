//! WinFsp's operations, each passed to the part of the adapter that serves it.

use std::ffi::c_void;
use std::sync::Arc;

use winfsp::constants::FspCleanupFlags;
use winfsp::filesystem::{
    DirInfo, DirMarker, FileInfo, FileSecurity, FileSystemContext, ModificationDescriptor,
    OpenFileInfo, VolumeInfo,
};
use winfsp::{Result, U16CStr};

use super::adapter::{Adapter, Context, Opened, relative};
use super::links::{encode, put};
use super::metadata::Times;
use super::redirect::finish_redirect;
use super::status;
use crate::disk::Descriptor;
use crate::disk::win32::from_wide;
use crate::overlay::Position;

pub(super) struct Requests(pub Arc<Adapter>);

impl Requests {
    /// Makes a change, and tells the driver what the file is like after it.
    fn change<T>(
        &self,
        context: &Context,
        info: &mut FileInfo,
        change: impl FnOnce(&Adapter, &mut Opened) -> status::Result<T>,
    ) -> Result<T> {
        let opened = &mut context.lock();
        let outcome = change(&self.0, opened)?;
        *info = self.0.info(opened)?;
        Ok(outcome)
    }
}

impl FileSystemContext for Requests {
    type FileContext = Context;

    fn get_security_by_name(
        &self,
        name: &U16CStr,
        descriptor: Option<&mut [c_void]>,
        find_link: impl FnOnce(&U16CStr) -> Option<FileSecurity>,
    ) -> Result<FileSecurity> {
        finish_redirect();
        self.0.check_entry()?;
        // WinFsp takes the size for that of its buffer when it asks again, so it must not shrink.
        let sz_security_descriptor = descriptor.as_ref().map_or(0, |buffer| buffer.len() as u64);
        // With no buffer, WinFsp only wants to know whether the name is taken.
        if let Some(last_part) = descriptor.as_ref().and_then(|_| self.0.begin_redirect()) {
            return Ok(FileSecurity {
                reparse: true,
                sz_security_descriptor,
                attributes: last_part,
            });
        }
        match self.0.security_by_name(&relative(name.as_slice()), descriptor) {
            Ok(attributes) => {
                Ok(FileSecurity { reparse: false, sz_security_descriptor, attributes })
            }
            Err(status) => find_link(name).ok_or(status.into()),
        }
    }

    fn open(&self, name: &U16CStr, _: u32, _: u32, info: &mut OpenFileInfo) -> Result<Context> {
        Ok(self.0.open(&relative(name.as_slice()), info)?.into())
    }

    fn create(
        &self,
        name: &U16CStr,
        _options: u32,
        _granted: u32,
        attributes: u32,
        _inherited: Option<&[c_void]>,
        _allocation: u64,
        extra: Option<&[u8]>,
        extra_is_link: bool,
        info: &mut OpenFileInfo,
    ) -> Result<Context> {
        let link = extra.filter(|_| extra_is_link);
        Ok(self.0.create(&relative(name.as_slice()), attributes, link, info)?.into())
    }

    fn overwrite(
        &self,
        context: &Context,
        attributes: u32,
        replaces: bool,
        _allocation: u64,
        _extra: Option<&[u8]>,
        info: &mut FileInfo,
    ) -> Result<()> {
        self.change(context, info, |adapter, opened| {
            adapter.overwrite(opened, attributes, replaces)
        })
    }

    fn cleanup(&self, context: &Context, name: Option<&U16CStr>, flags: u32) {
        let doomed = name.filter(|_| FspCleanupFlags::FspCleanupDelete.is_flagged(flags));
        let doomed = doomed.map(|name| relative(name.as_slice()));
        self.0.clean_up(&mut context.lock(), doomed.as_deref());
    }

    fn close(&self, context: Context) {
        self.0.close(&mut context.into_inner());
    }

    fn read(&self, context: &Context, buffer: &mut [u8], offset: u64) -> Result<u32> {
        Ok(self.0.read(&context.lock(), buffer, offset)?)
    }

    fn write(
        &self,
        context: &Context,
        data: &[u8],
        offset: u64,
        appends: bool,
        is_paging: bool,
        info: &mut FileInfo,
    ) -> Result<u32> {
        self.change(context, info, |adapter, opened| match (is_paging, appends) {
            (true, _) => adapter.write_pages(opened, offset, data),
            (false, true) => adapter.write(opened, Position::End, data),
            (false, false) => adapter.write(opened, Position::At(offset), data),
        })
    }

    /// With no handle it is for the whole volume, where a save under way is not to be cut in two.
    fn flush(&self, context: Option<&Context>, info: &mut FileInfo) -> Result<()> {
        let Some(context) = context else { return Ok(()) };
        self.change(context, info, |adapter, opened| adapter.sync(opened))
    }

    fn get_file_info(&self, context: &Context, info: &mut FileInfo) -> Result<()> {
        self.change(context, info, |_, _| Ok(()))
    }

    fn set_basic_info(
        &self,
        context: &Context,
        attributes: u32,
        created: u64,
        accessed: u64,
        modified: u64,
        _changed: u64,
        info: &mut FileInfo,
    ) -> Result<()> {
        let times = Times { created, accessed, modified };
        self.change(context, info, |adapter, opened| {
            adapter.set_basic_info(opened, attributes, times)
        })
    }

    fn set_file_size(
        &self,
        context: &Context,
        len: u64,
        is_allocation: bool,
        info: &mut FileInfo,
    ) -> Result<()> {
        self.change(context, info, |adapter, opened| adapter.resize(opened, len, is_allocation))
    }

    fn set_delete(&self, context: &Context, _: &U16CStr, deletes: bool) -> Result<()> {
        let opened = &mut context.lock();
        opened.deletion = None;
        Ok(if deletes { self.0.promise_deletion(opened) } else { Ok(()) }?)
    }

    fn rename(
        &self,
        context: &Context,
        from: &U16CStr,
        to: &U16CStr,
        replaces: bool,
    ) -> Result<()> {
        let (from, to) = (relative(from.as_slice()), relative(to.as_slice()));
        Ok(self.0.rename(&context.lock(), &from, &to, replaces)?)
    }

    fn get_security(&self, context: &Context, descriptor: Option<&mut [c_void]>) -> Result<u64> {
        Ok(self.0.security(&mut context.lock(), descriptor)?)
    }

    fn set_security(
        &self,
        context: &Context,
        parts: u32,
        new: ModificationDescriptor,
    ) -> Result<()> {
        // SAFETY: the driver has validated the descriptor, and passes it in self-relative form.
        let new = unsafe { Descriptor::copy_of(new.as_mut_ptr()) };
        Ok(self.0.set_security(&mut context.lock(), parts, &new)?)
    }

    /// The driver matches the pattern itself.
    fn read_directory(
        &self,
        context: &Context,
        _pattern: Option<&U16CStr>,
        marker: DirMarker<'_>,
        buffer: &mut [u8],
    ) -> Result<u32> {
        Ok(self.0.list(&mut context.lock(), marker.inner().map(from_wide).as_deref(), buffer)?)
    }

    fn get_dir_info_by_name(
        &self,
        context: &Context,
        name: &U16CStr,
        record: &mut DirInfo,
    ) -> Result<()> {
        Ok(self.0.list_one(&context.lock(), &name.to_os_string(), record)?)
    }

    fn get_reparse_point_by_name(
        &self,
        name: &U16CStr,
        has_more_parts: bool,
        buffer: &mut [u8],
    ) -> Result<u64> {
        let link = match finish_redirect() {
            Some(link) => encode(&link),
            None => self.0.followed_link(&relative(name.as_slice()), has_more_parts),
        };
        Ok(put(&link?, buffer)?)
    }

    fn get_reparse_point(&self, context: &Context, _: &U16CStr, buffer: &mut [u8]) -> Result<u64> {
        Ok(put(&self.0.shown_link(&context.lock().node.path())?, buffer)?)
    }

    fn set_reparse_point(&self, context: &Context, _: &U16CStr, link: &[u8]) -> Result<()> {
        Ok(self.0.set_link(&mut context.lock(), link)?)
    }

    fn delete_reparse_point(&self, context: &Context, _: &U16CStr, request: &[u8]) -> Result<()> {
        Ok(self.0.unset_link(&mut context.lock(), request)?)
    }

    fn get_volume_info(&self, info: &mut VolumeInfo) -> Result<()> {
        Ok(self.0.describe_volume(info)?)
    }

    fn control(&self, context: &Context, code: u32, _: &[u8], output: &mut [u8]) -> Result<u32> {
        let answer = self.0.obey(&mut context.lock(), code)?;
        Ok(put(&answer.as_bytes()[..answer.len().min(output.len())], output)? as u32)
    }

    fn dispatcher_stopped(&self, _normally: bool) {
        self.0.ending.begin();
    }
}
