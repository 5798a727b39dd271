//! Records held as columns: a block of a block-compressed file, or a batch of values to compress.

use std::io::{self, Read, Seek};
use std::mem;
use std::ops::Range;

use super::input::Input;
use super::{Append, MAX_RECORD_LEN, checked_len, invalid};
use crate::codec::{Compressor, Decompressor};
use crate::vint;

/// The most bytes that the vint of a length takes.
const MAX_LEN_SIZE: usize = 5;
const HUGE_LEN: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Block {
    pub(super) records: usize,
    keys: Column,
    values: Column,
    /// The four parts, compressed, in the file's order.
    packed: [Vec<u8>; 4],
}

#[derive(Default)]
struct Column {
    lengths: Vec<u8>,
    bytes: Vec<u8>,
}

/// A place in a [`Block`].
#[derive(Clone, Copy, Default)]
pub(super) struct BlockCursor {
    pub(super) records_left: usize,
    keys: ColumnCursor,
    values: ColumnCursor,
}

#[derive(Clone, Copy, Default)]
struct ColumnCursor {
    lengths: usize,
    bytes: usize,
}

impl Block {
    /// The bytes of keys and values.
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.keys.bytes.len() + self.values.bytes.len()
    }

    /// Whether blocks like this one are too large to keep several in flight.
    pub(super) fn is_huge(&self) -> bool {
        self.len() > HUGE_LEN
    }

    /// Adds the record that `key` and `value` append, or nothing if either fails.
    #[inline]
    pub(super) fn push(&mut self, key: impl Append, value: impl Append) -> io::Result<()> {
        let (keys, values) = (self.keys.bytes.len(), self.values.bytes.len());
        key(&mut self.keys.bytes)
            .and_then(|()| value(&mut self.values.bytes))
            .and_then(|()| checked_len("the length of the record's block", self.len() as i64))
            .inspect_err(|_| {
                self.keys.bytes.truncate(keys);
                self.values.bytes.truncate(values);
            })?;
        self.keys.end_item(keys);
        self.values.end_item(values);
        self.records += 1;
        Ok(())
    }

    pub(super) fn start(&self) -> BlockCursor {
        BlockCursor { records_left: self.records, ..BlockCursor::default() }
    }

    /// Where the key and value at `cursor` lie. Moves `cursor`, which must have records left, past them.
    #[inline]
    pub(super) fn next(&self, cursor: &mut BlockCursor) -> io::Result<(Range<usize>, Range<usize>)> {
        cursor.records_left -= 1;
        Ok((self.keys.next(&mut cursor.keys)?, self.values.next(&mut cursor.values)?))
    }

    #[inline]
    pub(super) fn record(&self, key: Range<usize>, value: Range<usize>) -> (&[u8], &[u8]) {
        (&self.keys.bytes[key], &self.values.bytes[value])
    }

    /// Replaces each value with its compressed form.
    pub(super) fn compress_values(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        let [lengths, bytes, ..] = &mut self.packed;
        mem::swap(lengths, &mut self.values.lengths);
        mem::swap(bytes, &mut self.values.bytes);
        self.values.clear();
        let (mut lengths, mut bytes) = (lengths.as_slice(), bytes.as_slice());
        while !lengths.is_empty() {
            let (value, rest) = bytes.split_at(vint::read(&mut lengths)? as usize);
            let start = self.values.bytes.len();
            compressor.compress(value, &mut self.values.bytes)?;
            self.values.end_item(start);
            bytes = rest;
        }
        Ok(())
    }

    pub(super) fn clear(&mut self) {
        self.records = 0;
        self.keys.clear();
        self.values.clear();
    }

    pub(super) fn compress(&mut self, compressor: &mut Compressor) -> io::Result<()> {
        let parts = [&self.keys.lengths, &self.keys.bytes, &self.values.lengths, &self.values.bytes];
        for (plain, packed) in parts.into_iter().zip(&mut self.packed) {
            packed.clear();
            compressor.compress(plain, packed)?;
            checked_len("a block's compressed length", packed.len() as i64)?;
        }
        Ok(())
    }

    /// Appends what [`compress`](Self::compress) made.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        vint::write(out, self.records as i64);
        for packed in &self.packed {
            vint::write(out, packed.len() as i64);
            out.extend_from_slice(packed);
        }
    }

    /// Fetches what [`decompress`](Self::decompress) needs.
    pub(super) fn read<R: Read + Seek>(&mut self, input: &mut Input<R>) -> io::Result<()> {
        self.records = input.take_len("a block's record count")?;
        for packed in &mut self.packed {
            let len = input.take_len("a block's compressed length")?;
            packed.clear();
            packed.extend_from_slice(input.take(len)?);
        }
        Ok(())
    }

    pub(super) fn decompress(&mut self, decompressor: &mut Decompressor) -> io::Result<()> {
        let [key_lengths, keys, value_lengths, values] = &self.packed;
        self.keys.decompress(decompressor, self.records, key_lengths, keys)?;
        self.values.decompress(decompressor, self.records, value_lengths, values)
    }
}

impl Column {
    fn clear(&mut self) {
        self.lengths.clear();
        self.bytes.clear();
    }

    /// Makes an item of the bytes from `start` on.
    #[inline]
    fn end_item(&mut self, start: usize) {
        vint::write(&mut self.lengths, (self.bytes.len() - start) as i64);
    }

    /// Where the item at `cursor` lies in `bytes`. Moves `cursor` past it.
    #[inline]
    fn next(&self, cursor: &mut ColumnCursor) -> io::Result<Range<usize>> {
        let mut lengths = &self.lengths[cursor.lengths..];
        let start = cursor.bytes;
        cursor.bytes += vint::read(&mut lengths)? as usize;
        cursor.lengths = self.lengths.len() - lengths.len();
        Ok(start..cursor.bytes)
    }

    /// The count bounds the lengths and the lengths bound the bytes, so damage never inflates far.
    fn decompress(
        &mut self,
        decompressor: &mut Decompressor,
        count: usize,
        packed_lengths: &[u8],
        packed_bytes: &[u8],
    ) -> io::Result<()> {
        self.clear();
        let limit = count.saturating_mul(MAX_LEN_SIZE).min(MAX_RECORD_LEN);
        decompressor.decompress(packed_lengths, &mut self.lengths, limit)?;

        let (mut lengths, mut found, mut total) = (&self.lengths[..], 0, 0);
        while !lengths.is_empty() {
            total += checked_len("a length in a block", vint::read(&mut lengths)?)? as i64;
            found += 1;
        }
        if found != count {
            return Err(invalid(format_args!("a block claims {count} records and holds {found}")));
        }

        let total = checked_len("a block's length", total)?;
        decompressor.decompress(packed_bytes, &mut self.bytes, total)?;
        if self.bytes.len() != total {
            return Err(invalid(format_args!("a block claims {total} bytes and holds {}", self.bytes.len())));
        }
        Ok(())
    }
}
