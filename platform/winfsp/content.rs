//! Reads, writes and changes of size.

use windows_sys::Win32::Foundation::{STATUS_END_OF_FILE, STATUS_INVALID_DEVICE_REQUEST};
use windows_sys::Win32::Storage::FileSystem::{FILE_ATTRIBUTE_ARCHIVE, FILE_BASIC_INFO};

use super::adapter::{Adapter, Opened};
use super::status::{Result, Status};
use crate::disk::Access;
use crate::overlay::{Error, Handle, Kind, Mode, Position, Side};
use crate::project::SaveError;

impl Adapter {
    pub fn read(&self, opened: &Opened, buffer: &mut [u8], offset: u64) -> Result<u32> {
        let read = |handle| self.overlay.read(handle, offset, buffer.len());
        let chunk = match &opened.handle {
            Some(handle) => read(handle),
            // For a mapping that has outlived its handle, as that of every running program does.
            None => {
                let handle = self.open_again(opened, Access::Read)?;
                let chunk = read(&handle);
                self.overlay.release(&handle);
                chunk
            }
        }?;
        if chunk.is_empty() && !buffer.is_empty() {
            return Err(Status(STATUS_END_OF_FILE));
        }
        buffer[..chunk.len()].copy_from_slice(&chunk);
        Ok(chunk.len() as u32)
    }

    pub fn write(&self, opened: &mut Opened, position: Position, data: &[u8]) -> Result<u32> {
        self.overlay.write(self.writer(opened)?, position, data, 0)?;
        if let Position::At(offset) = position {
            opened.unfilled_len.take_if(|len| offset.saturating_add(data.len() as u64) >= *len);
        }
        // No other Cleanup will come to save it, and Close may be long in coming.
        if opened.is_cleaned_up && opened.unfilled_len.is_none() {
            self.overlay.flush(self.writer(opened)?)?;
        }
        Ok(data.len() as u32)
    }

    /// Writes whole pages of a mapping, which must not make the file longer.
    pub fn write_pages(&self, opened: &mut Opened, offset: u64, pages: &[u8]) -> Result<u32> {
        if let Some(left) = opened.left_as.as_ref().filter(|_| opened.handle.is_none()) {
            let now = self.overlay.stat(&opened.node).ok();
            let fits = now.is_some_and(|now| {
                now.size == left.size && (now.is_same_for_all || now.version == left.version)
            });
            // The pages are of a text that has since moved under them.
            if !fits && opened.side == Side::View {
                let own = &pages[..within(left.size, offset, pages)];
                self.overlay.project().keep_refused(&opened.node.path(), &SaveError::Conflict, own);
                return Err(Error::from(SaveError::Conflict).into());
            }
        }
        let size = self.overlay.stat_open(self.writer(opened)?)?.size;
        match within(size, offset, pages) {
            0 => Ok(0),
            len => self.write(opened, Position::At(offset), &pages[..len]),
        }
    }

    /// An allocation only matters if it is less than the size, which it then cuts.
    pub fn resize(&self, opened: &mut Opened, len: u64, is_allocation: bool) -> Result<()> {
        let handle = self.writer(opened)?;
        let size = self.overlay.stat_open(handle)?.size;
        if !is_allocation || len < size {
            self.overlay.truncate(handle, len)?;
            let stays_unfilled = len == size && opened.unfilled_len.is_some();
            opened.unfilled_len = (len > size || stays_unfilled).then_some(len);
        }
        Ok(())
    }

    /// Empties the view. The stored file keeps its bytes until the new text is saved.
    pub fn overwrite(&self, opened: &mut Opened, attributes: u32, replaces: bool) -> Result<()> {
        let old = self.info(opened)?.file_attributes;
        let new = attributes | FILE_ATTRIBUTE_ARCHIVE | if replaces { 0 } else { old };
        if new != old {
            let info = FILE_BASIC_INFO { FileAttributes: new, ..FILE_BASIC_INFO::default() };
            self.change_basic_info(&mut opened.node, &info)?;
        }
        Ok(self.overlay.truncate(self.writer(opened)?, 0)?)
    }

    pub fn sync(&self, opened: &Opened) -> Result<()> {
        Ok(opened.writer().map_or(Ok(()), |handle| self.overlay.sync(handle))?)
    }

    /// There is none yet after Cleanup, or for a caller that asked for "whatever is allowed".
    fn writer<'a>(&self, opened: &'a mut Opened) -> Result<&'a Handle> {
        if opened.writer().is_none() {
            self.check_writable()?;
            let writer = self.open_again(opened, Access::ReadWrite)?;
            opened.handle.replace(writer).iter().for_each(|reader| self.overlay.release(reader));
        }
        opened.writer().ok_or(Status(STATUS_INVALID_DEVICE_REQUEST))
    }

    fn open_again(&self, opened: &Opened, access: Access) -> Result<Handle> {
        let mode = Mode { side: opened.side, access, process: opened.caller.process };
        let (handle, _) = match &opened.handle {
            _ if opened.node.kind() != Kind::File => Err(Status(STATUS_INVALID_DEVICE_REQUEST))?,
            Some(handle) => self.overlay.reopen(handle, mode)?,
            None => self.overlay.open(&opened.node, mode)?,
        };
        Ok(handle)
    }
}

/// How much of `pages`, which start at `offset`, lies in a file of `size` bytes.
fn within(size: u64, offset: u64, pages: &[u8]) -> usize {
    size.saturating_sub(offset).min(pages.len() as u64) as usize
}
