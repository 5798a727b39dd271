//! Large buffers, and the account of memory that finished runs may hold.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Bytes that the runs of all jobs in a cluster may occupy.
pub(crate) struct Budget {
    free: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self { free: AtomicUsize::new(bytes) })
    }

    pub(crate) fn reserve(self: &Arc<Self>, bytes: usize) -> Option<Reservation> {
        self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok()?;
        Some(Reservation { budget: Arc::clone(self), bytes })
    }
}

/// Returns its bytes to the budget when dropped.
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.free.fetch_add(self.bytes, Relaxed);
    }
}

/// An empty vector on huge pages where the system has them, which saves page faults and TLB misses.
pub(crate) fn large_vec<T>(capacity: usize) -> Vec<T> {
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    let mut vec = Vec::<T>::with_capacity(capacity);
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = vec.as_mut_ptr().cast::<u8>();
        let skip = start.align_offset(HUGE_PAGE);
        let len = (capacity * size_of::<T>()).saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            let advice = rustix::mm::Advice::LinuxHugepage;
            // SAFETY: the range lies inside the vector's allocation, and this advice changes no contents.
            let _only_a_hint = unsafe { rustix::mm::madvise(start.add(skip).cast(), len, advice) };
        }
    }
    vec
}

/// Makes room for `more` items, growing eightfold up to `ceiling` so that small jobs stay small.
#[inline(always)]
pub(crate) fn make_room<T>(vec: &mut Vec<T>, more: usize, ceiling: usize) {
    #[cold]
    fn grow<T>(vec: &mut Vec<T>, more: usize, ceiling: usize) {
        let usual = (vec.capacity().max(512) * 8).min(ceiling).max(vec.len() + vec.len() / 4);
        let mut larger = large_vec(usual.max(vec.len() + more));
        larger.append(vec);
        *vec = larger;
    }
    if vec.capacity() - vec.len() < more {
        grow(vec, more, ceiling);
    }
}

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and SSE is part of every x86-64 processor.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
