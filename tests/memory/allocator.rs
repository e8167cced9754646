//! An allocator that counts the bytes in use.
#![expect(
    unsafe_code,
    reason = "only an allocator can see all of a job's memory"
)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// It has no `realloc` of its own, so a block that grows counts twice while it is copied.
struct Counting;

// SAFETY: Each call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let before = IN_USE.fetch_add(layout.size(), Relaxed);
        PEAK.fetch_max(before + layout.size(), Relaxed);
        // SAFETY: The caller vouches for the layout.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        // SAFETY: The block came from `alloc`, and so from the system, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn in_use() -> usize {
    IN_USE.load(Relaxed)
}

/// The most that was in use since the last call.
pub fn take_peak() -> usize {
    PEAK.swap(in_use(), Relaxed)
}
