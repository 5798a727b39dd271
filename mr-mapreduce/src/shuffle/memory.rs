//! Large buffers and prefetching.

use std::any::Any;

use parking_lot::Mutex;

/// The buffers and tables that finished attempts have left for the next ones, since fresh memory is slow to map.
#[derive(Default)]
pub(crate) struct Pool(Mutex<Vec<Box<dyn Any + Send>>>);

impl Pool {
    pub(crate) fn take<T: 'static>(&self) -> Option<T> {
        let mut idle = self.0.lock();
        let place = idle.iter().rposition(|item| item.is::<T>())?;
        idle.remove(place).downcast().ok().map(|item| *item)
    }

    pub(crate) fn put(&self, item: impl Any + Send) {
        self.0.lock().push(Box::new(item));
    }

    pub(crate) fn clear(&self) {
        self.0.lock().clear();
    }
}

const HUGE_PAGE: usize = 2 << 20;

/// The most memory that a [`large_vec`] of `bytes` takes: enough that its end can lie in a huge page too.
pub(crate) fn padded(bytes: usize) -> usize {
    if bytes >= 2 * HUGE_PAGE { bytes + HUGE_PAGE } else { bytes }
}

/// An empty vector on huge pages where the system has them, which saves page faults and TLB misses.
pub(crate) fn large_vec<T>(capacity: usize) -> Vec<T> {
    let bytes = padded(capacity * size_of::<T>());
    #[cfg_attr(not(target_os = "linux"), allow(unused_mut))]
    let mut vec = Vec::<T>::with_capacity(bytes / size_of::<T>());
    #[cfg(target_os = "linux")]
    if bytes >= 2 * HUGE_PAGE {
        use rustix::mm::{Advice, madvise};
        let start = vec.as_mut_ptr().cast::<u8>();
        let [first_page, first_huge_page] = [4096, HUGE_PAGE].map(|size| start.align_offset(size));
        let huge_bytes = (size_of_val(vec.spare_capacity_mut()) - first_huge_page) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: both ranges lie inside the vector's allocation, and neither advice changes any contents.
        _ = unsafe {
            [
                madvise(start.add(first_huge_page).cast(), huge_bytes, Advice::LinuxHugepage),
                madvise(
                    start.add(first_page).cast(),
                    first_huge_page - first_page,
                    Advice::LinuxPopulateWrite,
                ),
            ]
        };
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
