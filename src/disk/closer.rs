//! Closes replaced files in the background.
//!
//! The last close of a file that has lost its name frees its blocks, which can mean waiting for
//! the device, and takes longer than all the rest of a small save.

use std::fs::File;
use std::sync::LazyLock;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

/// With less room than this, the next save may need the very blocks that the file holds.
const AMPLE_ROOM: u64 = 8 << 30;

/// `file` may be the last descriptor of a file that has just been replaced.
pub fn close_later(file: File) {
    static CLOSER: LazyLock<SyncSender<File>> = LazyLock::new(|| {
        let (closer, files) = sync_channel::<File>(64);
        let close = move || {
            while files.recv().is_ok() {
                // Asleep here, the thread need not be woken for each file.
                thread::sleep(Duration::from_millis(10));
                files.try_iter().for_each(drop);
            }
        };
        // Without the thread, sending fails and the file is closed on the spot.
        drop(thread::Builder::new().name("closer".into()).spawn(close));
        closer
    });
    let room = rustix::fs::fstatvfs(&file)
        .map_or(0, |system| system.f_bavail.saturating_mul(system.f_frsize));
    // Over a network, a removed file that is still open lingers under another name.
    if room > AMPLE_ROOM && super::orders_replacement(&file) {
        _ = CLOSER.try_send(file);
    }
}
