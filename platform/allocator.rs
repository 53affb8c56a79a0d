//! glibc's allocator, with fewer page faults. A save takes and frees a few buffers of the file's
//! size, and faulting those in costs more than converting the text does.

use std::alloc::{GlobalAlloc, Layout, System};

/// From this size on, an allocation is a mapping of its own.
const LARGE: usize = 8 << 20;

#[global_allocator]
static ALLOCATOR: HugeWhenLarge = HugeWhenLarge;

struct HugeWhenLarge;

/// Call it before any thread is started.
pub fn keep_freed_memory() {
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, LARGE), (libc::M_TRIM_THRESHOLD, 2 * LARGE)] {
        // SAFETY: `mallopt` only sets a limit.
        unsafe { libc::mallopt(setting, bytes as i32) };
    }
}

fn ask_for_huge_pages(memory: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !memory.is_null() {
        let into_page = memory.addr() % rustix::param::page_size();
        // SAFETY: the range is this allocation's own mapping, and the advice changes no content.
        unsafe {
            libc::madvise(
                memory.wrapping_sub(into_page).cast(),
                size + into_page,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    memory
}

// SAFETY: every call is passed on to the system's allocator, and its result is returned as it is.
unsafe impl GlobalAlloc for HugeWhenLarge {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        ask_for_huge_pages(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        ask_for_huge_pages(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        ask_for_huge_pages(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(memory, layout) }
    }
}
