//! The driver's requests about an open file.

use utf8fs::disk::Descriptor;
use windows_sys::Wdk::Storage::FileSystem::{
    FileAllocationInformation, FileBasicInformation, FileDispositionInformation,
    FileEndOfFileInformation, FileRenameInformation,
};
use windows_sys::Win32::Foundation::{NTSTATUS, STATUS_END_OF_FILE};
use winfsp_sys::{FSP_FSCTL_FILE_INFO as FileInfo, FSP_FSCTL_TRANSACT_BUF as Span};

use super::{Request, Response, Simulated, driver_name, text};

pub type Answer<T> = Result<T, NTSTATUS>;

/// The offset of a write that appends.
pub const END: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub enum Kind {
    Create = 1,
    Overwrite = 2,
    Cleanup = 3,
    Close = 4,
    Read = 5,
    Write = 6,
    QueryInformation = 7,
    SetInformation = 8,
    Flush = 11,
    QueryVolume = 12,
    QueryDirectory = 14,
    DeviceControl = 16,
    QuerySecurity = 19,
    SetSecurity = 20,
}

#[derive(Debug)]
pub struct Handle {
    pub context: u64,
    /// As the file system normalized it.
    pub name: String,
    /// At the time of the open.
    pub info: FileInfo,
}

impl Simulated {
    pub fn on(
        &self,
        handle: &Handle,
        kind: Kind,
        tail: &[u8],
        fill: impl FnOnce(&mut Request),
    ) -> Answer<(Response, Vec<u8>)> {
        let (response, rest) = self.send(kind, tail, |request| {
            // Every such request has it in the same place.
            request.Req.Close.UserContext2 = handle.context;
            fill(request);
        });
        match response.IoStatus.Status as NTSTATUS {
            0 => Ok((response, rest)),
            status => Err(status),
        }
    }

    pub fn info(&self, handle: &Handle) -> FileInfo {
        let (response, _) = self.on(handle, Kind::QueryInformation, &[], |_| ()).unwrap();
        // SAFETY: any bytes are valid for each member.
        unsafe { response.Rsp.QueryInformation.FileInfo }
    }

    pub fn read_all(&self, handle: &Handle) -> Answer<Vec<u8>> {
        let (mut all, mut buffer) = (Vec::new(), vec![0u8; 64 * 1024]);
        loop {
            match self.on(handle, Kind::Read, &[], |request| {
                request.Req.Read.Address = buffer.as_mut_ptr() as u64;
                request.Req.Read.Offset = all.len() as u64;
                request.Req.Read.Length = buffer.len() as u32;
            }) {
                Err(STATUS_END_OF_FILE) => return Ok(all),
                read => all.extend(&buffer[..read?.0.IoStatus.Information as usize]),
            }
        }
    }

    pub fn write_at(&self, handle: &Handle, offset: u64, data: &[u8]) -> Answer<()> {
        let written = self.write_request(handle, offset, data, false)?;
        assert_eq!(written, data.len());
        Ok(())
    }

    /// Writes the first page of a mapping, and returns how much of it was taken.
    pub fn write_page(&self, handle: &Handle, start: &[u8]) -> Answer<usize> {
        let mut page = start.to_vec();
        page.resize(4096, 0);
        self.write_request(handle, 0, &page, true)
    }

    fn write_request(
        &self,
        handle: &Handle,
        at: u64,
        data: &[u8],
        is_paging: bool,
    ) -> Answer<usize> {
        let (response, _) = self.on(handle, Kind::Write, &[], |request| {
            // SAFETY: any bytes are valid for each member.
            let write = unsafe { &mut request.Req.Write };
            (write.Address, write.Offset, write.Length) =
                (data.as_ptr() as u64, at, data.len() as u32);
            write.set_ConstrainedIo(is_paging.into());
        })?;
        Ok(response.IoStatus.Information as usize)
    }

    fn set(
        &self,
        handle: &Handle,
        class: i32,
        tail: &[u8],
        fill: impl FnOnce(&mut Request),
    ) -> Answer<()> {
        let fill = |request: &mut Request| {
            request.Req.SetInformation.FileInformationClass = class as u32;
            fill(request);
        };
        self.on(handle, Kind::SetInformation, tail, fill).map(drop)
    }

    pub fn set_len(&self, handle: &Handle, len: u64) -> Answer<()> {
        self.set(handle, FileEndOfFileInformation, &[], |request| {
            request.Req.SetInformation.Info.EndOfFile.FileSize = len;
        })
    }

    pub fn set_allocation(&self, handle: &Handle, len: u64) -> Answer<()> {
        self.set(handle, FileAllocationInformation, &[], |request| {
            request.Req.SetInformation.Info.Allocation.AllocationSize = len;
        })
    }

    pub fn set_modified(&self, handle: &Handle, ticks: u64) -> Answer<()> {
        self.set(handle, FileBasicInformation, &[], |request| {
            request.Req.SetInformation.Info.Basic.FileAttributes = u32::MAX;
            request.Req.SetInformation.Info.Basic.LastWriteTime = ticks;
        })
    }

    pub fn set_name(&self, handle: &Handle, to: &str, replaces: bool) -> Answer<()> {
        let (from, to) = (driver_name(&handle.name), driver_name(to));
        self.set(handle, FileRenameInformation, &[&from[..], &to].concat(), |request| {
            request.FileName.Size = from.len() as u16;
            request.Req.SetInformation.Info.Rename.NewFileName =
                Span { Offset: from.len() as u16, Size: to.len() as u16 };
            request.Req.SetInformation.Info.Rename.AccessToken =
                if replaces { self.token_and_process() } else { 0 };
        })
    }

    pub fn set_delete(&self, handle: &Handle) -> Answer<()> {
        self.set(handle, FileDispositionInformation, &driver_name(&handle.name), |request| {
            request.Req.SetInformation.Info.DispositionEx.Flags = 1;
        })
    }

    pub fn flush(&self, handle: &Handle) -> Answer<()> {
        self.on(handle, Kind::Flush, &[], |_| ()).map(drop)
    }

    pub fn clean_up(&self, handle: &Handle, deletes: bool) {
        let name = if deletes { driver_name(&handle.name) } else { Vec::new() };
        let fill = |request: &mut Request| {
            request.FileName.Size = name.len() as u16;
            // SAFETY: any bytes are valid for each member.
            unsafe { request.Req.Cleanup.set_Delete(deletes.into()) };
        };
        self.on(handle, Kind::Cleanup, &name, fill).unwrap();
    }

    pub fn close_only(&self, handle: Handle) {
        self.on(&handle, Kind::Close, &[], |_| ()).unwrap();
    }

    /// As `CloseHandle` does it.
    pub fn finish(&self, handle: Handle) {
        self.clean_up(&handle, false);
        self.close_only(handle);
    }

    /// The names and sizes in a directory, or that of the one name `only`, a few in each request.
    pub fn list(&self, dir: &Handle, only: Option<&str>) -> Vec<(String, u64)> {
        let mut entries: Vec<(String, u64)> = Vec::new();
        loop {
            let word = only.or(entries.last().map(|(marker, _)| &**marker));
            let tail = word.map_or_else(Vec::new, |word| driver_name(word)[2..].to_vec());
            let mut buffer = [0u64; 64];
            let fill = |request: &mut Request| {
                // SAFETY: any bytes are valid for each member.
                let query = unsafe { &mut request.Req.QueryDirectory };
                (query.Address, query.Length) = (buffer.as_mut_ptr() as u64, 512);
                let span = if only.is_some() { &mut query.Pattern } else { &mut query.Marker };
                span.Size = tail.len() as u16;
                query.set_PatternIsFileName(only.is_some().into());
            };
            let (response, _) = self.on(dir, Kind::QueryDirectory, &tail, fill).unwrap();
            let bytes: Vec<u8> = buffer.iter().flat_map(|word| word.to_le_bytes()).collect();
            let mut records = &bytes[..response.IoStatus.Information as usize];
            while let Some(len) = records.first_chunk().map(|len| u16::from_le_bytes(*len) as usize)
            {
                if len == 0 {
                    return entries;
                }
                let size = u64::from_le_bytes(*records[24..].first_chunk().unwrap());
                entries.push((text(&records[104..len]), size));
                records = &records[len.next_multiple_of(8)..];
            }
        }
    }

    pub fn descriptor(&self, handle: &Handle) -> Descriptor {
        let (_, mut bytes) = self.on(handle, Kind::QuerySecurity, &[], |_| ()).unwrap();
        // SAFETY: that is what the response holds.
        unsafe { Descriptor::copy_of(bytes.as_mut_ptr().cast()) }
    }

    pub fn set_descriptor(&self, handle: &Handle, parts: u32, new: &Descriptor) -> Answer<()> {
        // SAFETY: a descriptor has that many bytes.
        let bytes = unsafe { std::slice::from_raw_parts(new.as_ptr().cast(), new.size()) };
        let fill = |request: &mut Request| {
            request.Req.SetSecurity.SecurityInformation = parts;
            request.Req.SetSecurity.SecurityDescriptor.Size = bytes.len() as u16;
        };
        self.on(handle, Kind::SetSecurity, bytes, fill).map(drop)
    }

    pub fn control(&self, handle: &Handle, code: u32) -> Answer<String> {
        let (response, mut answer) = self.on(handle, Kind::DeviceControl, &[0], |request| {
            request.Req.DeviceControl.IoControlCode = code;
            request.Req.DeviceControl.Buffer.Size = 1;
            request.Req.DeviceControl.OutputLength = 4096;
        })?;
        // SAFETY: any bytes are valid for each member.
        answer.truncate(unsafe { response.Rsp.DeviceControl.Buffer.Size }.into());
        Ok(String::from_utf8(answer).unwrap())
    }
}
