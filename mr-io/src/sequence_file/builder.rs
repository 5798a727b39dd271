//! The choices made before a SequenceFile is written.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use super::{
    Compression, DEFAULT_BLOCK_SIZE, Header, MARKER_LEN, MAX_RECORD_LEN, Writer, at, default_threads,
};

/// Settings for a [`Writer`]. The defaults are Hadoop's, except that nothing is compressed.
#[derive(Clone, Debug)]
#[must_use]
pub struct WriterBuilder {
    pub(super) header: Header,
    pub(super) sync_marker: Option<[u8; MARKER_LEN]>,
    pub(super) sync_interval: u64,
    pub(super) block_size: usize,
    pub(super) threads: usize,
}

impl WriterBuilder {
    /// Starts from the names of Java classes. [`Writer::builder`] takes them from Rust types.
    pub fn new(key_class: impl Into<String>, value_class: impl Into<String>) -> Self {
        let header = Header {
            key_class: key_class.into(),
            value_class: value_class.into(),
            compression: Compression::None,
            metadata: Default::default(),
            sync_marker: [0; MARKER_LEN],
        };
        Self {
            header,
            sync_marker: None,
            sync_interval: 100 << 10,
            block_size: DEFAULT_BLOCK_SIZE,
            threads: default_threads(),
        }
    }

    /// Sets what is compressed, and how.
    pub fn compression(mut self, compression: Compression) -> Self {
        self.header.compression = compression;
        self
    }

    /// Adds a name and a value to the header.
    pub fn metadata(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.header.metadata.insert(name.into(), value.into());
        self
    }

    /// Sets the bytes between syncs, 102,400 by default. Blocks each have their own sync instead.
    pub fn sync_interval(mut self, bytes: u64) -> Self {
        self.sync_interval = bytes;
        self
    }

    /// Sets how many bytes of keys and values fill a block: 1,000,000 by default and at most 512 MiB.
    pub fn block_size(mut self, bytes: usize) -> Self {
        self.block_size = bytes.min(MAX_RECORD_LEN / 2);
        self
    }

    /// Sets how many worker threads compress, which does not change the bytes written.
    ///
    /// The default is one for each core, up to four. With 0, the calling thread does the work.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Sets the sync marker, which no record may contain.
    ///
    /// By default it is a digest of the start of the file. The same records then give the same bytes
    /// on every run, while a SequenceFile stored inside another has a marker of its own.
    pub fn sync_marker(mut self, marker: [u8; 16]) -> Self {
        self.sync_marker = Some(marker);
        self
    }

    /// Creates a local file, which must not exist yet.
    pub fn create(&self, path: impl AsRef<Path>) -> io::Result<Writer> {
        let name = path.as_ref().display();
        self.build(File::create_new(&path).map_err(|error| at(&name, error))?, name)
    }

    /// Writes to `sink`, which needs no buffer. Errors call it `name`.
    pub fn build<W: Write>(&self, sink: W, name: impl Display) -> io::Result<Writer<W>> {
        Writer::new(self, sink, name.to_string())
    }
}
