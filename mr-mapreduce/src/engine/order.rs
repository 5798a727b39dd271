//! The three ways in which a job can order its keys.

use std::cmp::Ordering;
use std::io;
use std::sync::Arc;

use mr_io::WritableComparable;
use mr_io::simd::load_prefix;

pub(crate) type Comparator<K> = Arc<dyn Fn(&K, &K) -> Ordering + Send + Sync>;
pub(crate) type Derivation<K> = Arc<dyn Fn(&K, &mut Vec<u8>) -> io::Result<()> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Order<K> {
    /// The byte order of the key's own sort form.
    Natural,
    /// The byte order of bytes computed from the key. The key itself travels in front of its value.
    Derived(Derivation<K>),
    Compared(Comparator<K>),
}

impl<K: WritableComparable> Order<K> {
    /// `None` where byte order is the order.
    pub(crate) fn key_table(&self) -> Option<Box<dyn KeyTable>> {
        let Self::Compared(comparator) = self else { return None };
        Some(Box::new(DecodedKeys { keys: Vec::new(), comparator: Arc::clone(comparator) }))
    }
}

/// Numbered keys, decoded once, for sorting and merging under a comparator.
pub(crate) trait KeyTable: Send {
    fn load(&mut self, index: usize, sort_key: &[u8]) -> io::Result<()>;
    fn compare(&self, a: usize, b: usize) -> Ordering;
}

struct DecodedKeys<K> {
    keys: Vec<K>,
    comparator: Comparator<K>,
}

impl<K: WritableComparable> KeyTable for DecodedKeys<K> {
    fn load(&mut self, index: usize, sort_key: &[u8]) -> io::Result<()> {
        if index >= self.keys.len() {
            self.keys.resize_with(index + 1, K::default);
        }
        self.keys[index].read_sort_key(sort_key)
    }

    fn compare(&self, a: usize, b: usize) -> Ordering {
        (self.comparator)(&self.keys[a], &self.keys[b])
    }
}

/// The number of leading bytes that `a` and `b` share.
#[inline(always)]
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let shorter = a.len().min(b.len());
    let mut shared = 0;
    loop {
        let difference = load_prefix(&a[shared..]) ^ load_prefix(&b[shared..]);
        shared += difference.trailing_zeros() as usize / 8;
        if difference != 0 || shared >= shorter {
            return shared.min(shorter);
        }
    }
}
