//! Compression of a file in chunks of a fixed size, which any thread may pack.

use std::io::{self, Write};
use std::mem;

use super::bzip2_join::{self, Joiner};
use super::deflate::{self, Wrapper};
use super::{Codec, Compressor, OrderedPool};

/// A compressing writer, from [`Codec::writer`] or [`Codec::parallel_writer`].
///
/// The output is complete only after [`finish`](Self::finish). It depends on nothing but the bytes
/// written, so `flush` flushes the sink and does not cut a chunk short. Deflate, gzip and bzip2 output
/// is a single stream; zstd output has a frame for each chunk.
pub struct Encoder<W> {
    sink: W,
    pool: OrderedPool<Chunk>,
    framing: Framing,
    chunk_size: usize,
    filling: Chunk,
    spare: Chunk,
    /// Bytes that go out before the next chunk's own.
    staged: Vec<u8>,
    /// Set once a chunk may have been lost, so that `finish` cannot succeed.
    failed: bool,
}

#[derive(Default)]
struct Chunk {
    /// The end of the chunk before, which deflate data may refer to.
    history: Vec<u8>,
    plain: Vec<u8>,
    packed: Vec<u8>,
    last: bool,
}

/// How packed chunks become one file.
enum Framing {
    Flate(Wrapper),
    Bzip2(Joiner),
    BackToBack,
}

impl<W: Write> Encoder<W> {
    pub(super) fn new(codec: Codec, sink: W, threads: usize) -> Self {
        let (header, framing, chunk_size): (&[u8], _, _) = match codec {
            Codec::Deflate | Codec::Gzip => {
                let wrapper = Wrapper::new(codec);
                (wrapper.header(), Framing::Flate(wrapper), 512 << 10)
            }
            Codec::Bzip2 => (bzip2_join::HEADER, Framing::Bzip2(Joiner::default()), bzip2_join::ONE_BLOCK),
            Codec::Snappy | Codec::Lz4 => (&[], Framing::BackToBack, 256 << 10),
            Codec::Zstd => (&[], Framing::BackToBack, 1 << 20),
        };
        let pool = OrderedPool::new(threads, move || {
            let mut compressor = None;
            move |chunk: &mut Chunk| chunk.pack(codec, &mut compressor)
        });
        let (filling, spare) = Default::default();
        Self { sink, pool, framing, chunk_size, filling, spare, staged: header.to_vec(), failed: false }
    }

    /// The sink, which has not yet received the latest chunks.
    pub fn get_ref(&self) -> &W {
        &self.sink
    }

    /// Writes what is left, flushes the sink and returns it.
    pub fn finish(mut self) -> io::Result<W> {
        self.submit(true)?;
        while let Some(chunk) = self.pool.pop()? {
            self.emit(chunk)?;
        }
        match &mut self.framing {
            Framing::Flate(wrapper) => wrapper.append_trailer(&mut self.staged),
            Framing::Bzip2(joiner) => joiner.append_trailer(&mut self.staged),
            Framing::BackToBack => {}
        }
        self.sink.write_all(&self.staged)?;
        self.sink.flush()?;
        Ok(self.sink)
    }

    fn submit(&mut self, last: bool) -> io::Result<()> {
        if mem::replace(&mut self.failed, true) {
            return Err(io::Error::other("an earlier write of compressed data failed"));
        }
        let mut chunk = mem::replace(&mut self.filling, mem::take(&mut self.spare));
        chunk.last = last;
        if let Framing::Flate(wrapper) = &mut self.framing {
            wrapper.update(&chunk.plain);
            let history = &chunk.plain[chunk.plain.len().saturating_sub(deflate::WINDOW)..];
            history.clone_into(&mut self.filling.history);
        }
        if let Some(packed) = self.pool.push(chunk)? {
            self.emit(packed)?;
        }
        self.failed = false;
        Ok(())
    }

    fn emit(&mut self, mut chunk: Chunk) -> io::Result<()> {
        if let Framing::Bzip2(joiner) = &mut self.framing {
            joiner.append(&chunk.packed, &mut self.staged)?;
            chunk.packed.clear();
        }
        self.sink.write_all(&self.staged)?;
        self.sink.write_all(&chunk.packed)?;
        self.staged.clear();
        chunk.plain.clear();
        chunk.packed.clear();
        self.spare = chunk;
        Ok(())
    }
}

impl Chunk {
    fn pack(&mut self, codec: Codec, compressor: &mut Option<Compressor>) -> io::Result<()> {
        if !matches!(codec, Codec::Deflate | Codec::Gzip) {
            let compressor = compressor.get_or_insert_with(|| Compressor::new(codec));
            return compressor.compress(&self.plain, &mut self.packed);
        }
        // A new engine costs little beside a chunk, and holds no trace of what this thread packed before.
        let mut engine = deflate::engine();
        if !self.history.is_empty() {
            engine.set_dictionary(&self.history)?;
        }
        deflate::pack(&mut engine, &self.plain, self.last, &mut self.packed)
    }
}

impl<W: Write> Write for Encoder<W> {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A full chunk waits for more bytes, so that only an empty file ends in an empty chunk.
        if self.filling.plain.len() == self.chunk_size && !bytes.is_empty() {
            self.submit(false)?;
        }
        let count = bytes.len().min(self.chunk_size - self.filling.plain.len());
        self.filling.plain.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}
