//! The three ways in which a job can order its keys.

use std::cmp::Ordering;
use std::io;
use std::sync::Arc;

use mr_io::WritableComparable;
use mr_io::simd::load_prefix;

pub(crate) type Comparator<K> = Arc<dyn Fn(&K, &K) -> Ordering + Send + Sync>;
pub(crate) type Derivation<K> = Arc<dyn Fn(&K, &mut Vec<u8>) -> io::Result<()> + Send + Sync>;

/// An order with its key type hidden: what makes tables that have the comparator compiled in, or `None` for byte order.
#[derive(Clone, Default)]
pub(crate) struct KeyOrder(Option<Arc<dyn Fn() -> Box<dyn KeyTable> + Send + Sync>>);

impl KeyOrder {
    pub(crate) fn table(&self) -> Option<Box<dyn KeyTable>> {
        self.0.as_ref().map(|new_table| new_table())
    }
}

#[derive(Clone)]
pub(crate) enum Order<K> {
    /// The byte order of the key's own sort form.
    Natural,
    /// The byte order of bytes computed from the key. The key itself travels in front of its value.
    Derived(Derivation<K>),
    /// That of a comparator.
    Compared(Comparator<K>, KeyOrder),
}

impl<K: WritableComparable> Order<K> {
    pub(crate) fn compared(compare: impl Fn(&K, &K) -> Ordering + Send + Sync + 'static) -> Self {
        let compare = Arc::new(compare);
        let shared = Arc::clone(&compare);
        let new_table = move || Box::new(DecodedKeys { keys: Vec::new(), compare: Arc::clone(&shared) }) as _;
        Self::Compared(compare, KeyOrder(Some(Arc::new(new_table))))
    }

    pub(crate) fn of_sort_keys(&self) -> KeyOrder {
        let Self::Compared(_, order) = self else { return KeyOrder::default() };
        order.clone()
    }
}

/// Numbered keys, decoded once, for sorting and merging under a comparator.
pub(crate) trait KeyTable: Send {
    fn load(&mut self, index: usize, sort_key: &[u8]) -> io::Result<()>;
    fn compare(&self, a: usize, b: usize) -> Ordering;

    /// A stable sort of entries whose upper halves are numbers of keys.
    fn sort(&self, entries: &mut [u128]) {
        entries.sort_by(|a, b| self.compare((a >> 64) as usize, (b >> 64) as usize));
    }
}

struct DecodedKeys<K, F> {
    keys: Vec<K>,
    compare: Arc<F>,
}

impl<K: WritableComparable, F: Fn(&K, &K) -> Ordering + Send + Sync> KeyTable for DecodedKeys<K, F> {
    fn load(&mut self, index: usize, sort_key: &[u8]) -> io::Result<()> {
        if index >= self.keys.len() {
            self.keys.resize_with(index + 1, K::default);
        }
        self.keys[index].read_sort_key(sort_key)
    }

    #[inline(always)]
    fn compare(&self, a: usize, b: usize) -> Ordering {
        (self.compare)(&self.keys[a], &self.keys[b])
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
