//! Looking keys up in MapFiles.

use std::cmp::Ordering;
use std::io::{self, Read};
use std::marker::PhantomData;

use super::bloom::Filter;
use super::{BLOOM, DATA, INDEX, out_of_order};
use crate::error::{at, invalid};
use crate::fs::{self, FileSystem, FileSystems, Path, ReadFile};
use crate::sequence_file::{self, Bookmark, Header};
use crate::{LongWritable, Writable, WritableComparable};

type Part = sequence_file::Reader<Box<dyn ReadFile>>;

/// Reads a MapFile or a BloomMapFile, whose index and filter it holds in memory.
///
/// Where a key repeats, lookups find its first record. See the [module](super) for an example.
pub struct Reader<K, V> {
    data: Part,
    index: Vec<Entry<K>>,
    filter: Option<Filter>,
    /// The key that a scan last read.
    scanned: K,
    scratch: [Vec<u8>; 2],
    types: PhantomData<fn() -> V>,
}

struct Entry<K> {
    key: K,
    sort_key: Vec<u8>,
    position: u64,
}

/// What a scan for a key learned. It leaves the reader in front of the first key that is not smaller.
struct Scan {
    exact: bool,
    /// The place in front of the last smaller key.
    before: Option<Bookmark>,
}

impl<K: WritableComparable, V: Writable> Reader<K, V> {
    /// Opens the MapFile in a local folder.
    pub fn open(dir: impl AsRef<std::path::Path>) -> io::Result<Self> {
        Self::open_in(&FileSystems::default(), &Path::from(dir.as_ref()))
    }

    /// Like [`open`](Self::open), on any file system.
    pub fn open_in(fs: &dyn FileSystem, dir: &Path) -> io::Result<Self> {
        let (data_path, index_path) = (dir.join(DATA), dir.join(INDEX));
        let mut data = Part::new(fs.open(&data_path)?, &data_path)?;
        let mut scanned = K::default();
        data.check_types(&mut scanned, &mut V::default())?;
        let index = read_index(Part::new(fs.open(&index_path)?, &index_path)?, &index_path)?;
        let filter = read_filter(fs, &dir.join(BLOOM))?;
        Ok(Self { data, index, filter, scanned, scratch: Default::default(), types: PhantomData })
    }

    /// The header of the `data` file.
    pub fn header(&self) -> &Header {
        self.data.header()
    }

    /// The value of `key`. If there is one, [`next`](Self::next) carries on after it.
    pub fn get(&mut self, key: &K) -> io::Result<Option<V>> {
        if !self.probably_has(key)? || !self.seek(key)? {
            return Ok(None);
        }
        Ok(self.take()?.map(|(_, value)| value))
    }

    /// The record of `key`, or else the first one after it.
    pub fn closest(&mut self, key: &K) -> io::Result<Option<(K, V)>> {
        self.seek(key)?;
        self.take()
    }

    /// The record of `key`, or else the last one before it.
    pub fn closest_before(&mut self, key: &K) -> io::Result<Option<(K, V)>> {
        match self.scan(key)? {
            Scan { exact: true, .. } => {}
            Scan { before: Some(before), .. } => self.data.return_to(before)?,
            Scan { before: None, .. } => return Ok(None),
        }
        self.take()
    }

    /// Whether the Bloom filter allows that `key` is present. Without a filter, it always does.
    pub fn probably_has(&mut self, key: &K) -> io::Result<bool> {
        let Some(filter) = &self.filter else { return Ok(true) };
        let [wire, _] = &mut self.scratch;
        wire.clear();
        key.write(wire)?;
        Ok(filter.may_contain(wire))
    }

    /// The indexed key nearest the middle, unless the file is empty.
    pub fn mid_key(&self) -> Option<&K> {
        self.index.get(self.index.len().checked_sub(1)? / 2).map(|entry| &entry.key)
    }

    /// The last key, unless the file is empty. The reader keeps its place.
    pub fn final_key(&mut self) -> io::Result<Option<K>> {
        let place = self.data.bookmark();
        self.start_after_entries(self.index.len())?;
        let mut any = false;
        while self.data.next_key(&mut self.scanned)? {
            any = true;
        }
        self.data.return_to(place)?;
        Ok(any.then(|| self.scanned.clone()))
    }

    /// Moves in front of the first record whose key is not smaller than `key`, and says if it is equal.
    pub fn seek(&mut self, key: &K) -> io::Result<bool> {
        Ok(self.scan(key)?.exact)
    }

    /// Moves in front of the first record.
    pub fn rewind(&mut self) -> io::Result<()> {
        self.data.sync(0)
    }

    /// Reads the next record into `key` and `value`, or returns `false` at the end.
    pub fn next(&mut self, key: &mut K, value: &mut V) -> io::Result<bool> {
        self.data.next(key, value)
    }

    fn take(&mut self) -> io::Result<Option<(K, V)>> {
        let (mut key, mut value) = Default::default();
        Ok(self.next(&mut key, &mut value)?.then_some((key, value)))
    }

    /// Moves to the offset in the last of the first `count` index entries.
    fn start_after_entries(&mut self, count: usize) -> io::Result<()> {
        match self.index[..count].last() {
            Some(entry) => self.data.seek(entry.position),
            None => self.rewind(),
        }
    }

    fn scan(&mut self, key: &K) -> io::Result<Scan> {
        // Starting from a smaller key, not an equal one, finds the first of a run of equal keys.
        let wanted = key.sort_key(&mut self.scratch[0])?;
        let smaller = self.index.partition_point(|entry| entry.sort_key.as_slice() < wanted);
        self.start_after_entries(smaller)?;

        let [wanted, found] = &mut self.scratch;
        let wanted = key.sort_key(wanted)?;
        let mut before = None;
        loop {
            let here = self.data.bookmark();
            if !self.data.next_key(&mut self.scanned)? {
                return Ok(Scan { exact: false, before });
            }
            match self.scanned.sort_key(found)?.cmp(wanted) {
                Ordering::Less => before = Some(here),
                order => return self.data.return_to(here).map(|()| Scan { exact: order.is_eq(), before }),
            }
        }
    }
}

fn read_index<K: WritableComparable>(mut file: Part, path: &Path) -> io::Result<Vec<Entry<K>>> {
    let mut index: Vec<Entry<K>> = Vec::new();
    let (mut key, mut position, mut scratch) = (K::default(), LongWritable(0), Vec::new());
    while file.next(&mut key, &mut position)? {
        let sort_key = key.sort_key(&mut scratch)?.to_vec();
        if index.last().is_some_and(|last| sort_key < last.sort_key) {
            return Err(at(path, out_of_order(&key)));
        }
        index.push(Entry { key: key.clone(), sort_key, position: position.0 as u64 });
    }
    Ok(index)
}

fn read_filter(fs: &dyn FileSystem, path: &Path) -> io::Result<Option<Filter>> {
    let mut bytes = Vec::new();
    match fs.open(path) {
        Err(error) if fs::is_missing(&error) => return Ok(None),
        file => file?.read_to_end(&mut bytes)?,
    };
    let mut rest = bytes.as_slice();
    Filter::read(&mut rest).map(Some).ok_or_else(|| {
        let message = format!(
            "{path} at offset {}: the Bloom filter is cut short or damaged",
            bytes.len() - rest.len()
        );
        invalid(message)
    })
}
