//! Writing MapFiles.

use std::io;
use std::marker::PhantomData;

use super::bloom::Filter;
use super::{BLOOM, Bloom, DATA, INDEX, out_of_order};
use crate::codec::Codec;
use crate::error::at;
use crate::fs::{FileSystem, FileSystems, Path, WriteFile};
use crate::sequence_file::{self, Compression};
use crate::{LongWritable, Writable, WritableComparable};

/// Settings for a [`Writer`]. By default `data` is not compressed and there is no Bloom filter.
#[derive(Clone, Debug)]
#[must_use]
pub struct WriterBuilder {
    classes: Option<(String, String)>,
    compression: Compression,
    block_size: usize,
    index_interval: u64,
    bloom: Option<Bloom>,
}

impl Default for WriterBuilder {
    fn default() -> Self {
        Self {
            classes: None,
            compression: Compression::None,
            block_size: sequence_file::DEFAULT_BLOCK_SIZE,
            index_interval: 128,
            bloom: None,
        }
    }
}

impl WriterBuilder {
    /// Names the Java classes of the keys and values, which [`AnyWritable`](crate::AnyWritable) cannot.
    pub fn classes(mut self, key_class: impl Into<String>, value_class: impl Into<String>) -> Self {
        self.classes = Some((key_class.into(), value_class.into()));
        self
    }

    /// Sets how the records are compressed.
    pub fn compression(mut self, compression: Compression) -> Self {
        self.compression = compression;
        self
    }

    /// Sets the [size of compressed blocks](sequence_file::WriterBuilder::block_size). A lookup decompresses
    /// a whole block, so smaller is quicker.
    pub fn block_size(mut self, bytes: usize) -> Self {
        self.block_size = bytes;
        self
    }

    /// Sets how many records lie between indexed keys (`io.map.index.interval`), 128 by default.
    pub fn index_interval(mut self, records: u64) -> Self {
        self.index_interval = records;
        self
    }

    /// Makes it a BloomMapFile.
    pub fn bloom(mut self, bloom: Bloom) -> Self {
        self.bloom = Some(bloom);
        self
    }

    /// Creates a MapFile in a local folder, which must not hold one yet.
    pub fn create<K: WritableComparable, V: Writable>(
        &self,
        dir: impl AsRef<std::path::Path>,
    ) -> io::Result<Writer<K, V>> {
        self.create_in(&FileSystems::default(), &Path::from(dir.as_ref()))
    }

    /// Like [`create`](Self::create), on any file system.
    pub fn create_in<K: WritableComparable, V: Writable>(
        &self,
        fs: &dyn FileSystem,
        dir: &Path,
    ) -> io::Result<Writer<K, V>> {
        let filter = self.bloom.map(Filter::new).transpose().map_err(|error| at(dir, error))?;
        let (key_class, value_class) = match &self.classes {
            Some((key, value)) => (key.as_str(), value.as_str()),
            None => (K::java_class(), V::java_class()),
        };
        let create = |name, value_class, compression| {
            let builder = sequence_file::WriterBuilder::new(key_class, value_class);
            let path = dir.join(name);
            // Each index entry needs an offset, which would wait for the worker threads anyway.
            builder
                .compression(compression)
                .block_size(self.block_size)
                .threads(0)
                .build(fs.create(&path)?, &path)
        };
        let index_compression = Compression::Block(Codec::Deflate);
        Ok(Writer {
            data: create(DATA, value_class, self.compression)?,
            index: create(INDEX, LongWritable::java_class(), index_compression)?,
            bloom: filter.map(|filter| io::Result::Ok((filter, fs.create(&dir.join(BLOOM))?))).transpose()?,
            dir: dir.clone(),
            index_interval: self.index_interval,
            records_until_index: 0,
            last_indexed: 0,
            last_sort_key: Vec::new(),
            scratch: Vec::new(),
            types: PhantomData,
        })
    }
}

/// Writes a MapFile. It is whole only once [`finish`](Self::finish) succeeds.
///
/// See the [module](super) for an example.
pub struct Writer<K, V> {
    data: sequence_file::Writer<Box<dyn WriteFile>>,
    index: sequence_file::Writer<Box<dyn WriteFile>>,
    bloom: Option<(Filter, Box<dyn WriteFile>)>,
    dir: Path,
    index_interval: u64,
    records_until_index: u64,
    /// The offset in the last index entry.
    last_indexed: u64,
    last_sort_key: Vec<u8>,
    scratch: Vec<u8>,
    types: PhantomData<fn(K, V)>,
}

impl<K: WritableComparable, V: Writable> Writer<K, V> {
    /// Adds a record. Its key may equal the last one, but may not sort before it.
    pub fn append(&mut self, key: &K, value: &V) -> io::Result<()> {
        let sort_key = key.sort_key(&mut self.scratch).map_err(|error| at(&self.dir, error))?;
        if sort_key < self.last_sort_key.as_slice() {
            return Err(at(&self.dir, out_of_order(key)));
        }
        let position = if self.records_until_index == 0 { self.data.position()? } else { self.last_indexed };
        self.data.append(key, value)?;
        sort_key.clone_into(&mut self.last_sort_key);

        // All the records of a compressed block have one offset, which is indexed once.
        if position > self.last_indexed {
            self.index.append(key, &LongWritable(position as i64))?;
            (self.last_indexed, self.records_until_index) = (position, self.index_interval);
        }
        self.records_until_index = self.records_until_index.saturating_sub(1);

        if let Some((filter, _)) = &mut self.bloom {
            self.scratch.clear();
            key.write(&mut self.scratch)?;
            filter.add(&self.scratch);
        }
        Ok(())
    }

    /// Writes what is still held, and syncs the files.
    pub fn finish(self) -> io::Result<()> {
        self.data.finish()?.finish()?;
        self.index.finish()?.finish()?;
        let Some((filter, file)) = self.bloom else { return Ok(()) };
        let mut buffered = io::BufWriter::new(file);
        filter.write(&mut buffered)?;
        buffered.into_inner()?.finish()
    }
}
