//! The layout of shuffled records, the same in sort buffers, in memory and on disk.
//!
//! ```text
//! record = length(key) + 1, length(value), key, value
//!        | 0,               length(value),      value    the key is that of the record before
//! length = one byte below 255 | 255 and a little-endian u32
//! block  = whole records, of which the first has its key
//! ```

use std::hint::select_unpredictable;
use std::io;
use std::ops::Range;

use anyhow::Result;
use bytes::Bytes;
use mr_io::simd;

use crate::base::permanent;

/// The most that a key and its value may take together, which keeps offsets within 32 bits.
const MAX_RECORD_BYTES: usize = (1 << 31) - 1;
/// What appending a record may take beyond its key and value.
pub(crate) const MAX_HEADER_BYTES: usize = 10 + simd::APPEND_SLACK;

#[inline(always)]
pub(super) fn check_size(size: usize) -> Result<()> {
    anyhow::ensure!(
        size <= MAX_RECORD_BYTES,
        permanent(format!("a record of {size} bytes is past the shuffle's limit of 2 GiB"))
    );
    Ok(())
}

/// A sorted stream of non-empty blocks.
pub(crate) trait Blocks: Send {
    fn next_block(&mut self) -> Result<Option<Bytes>>;
}

/// A stream of one block.
impl Blocks for Option<Bytes> {
    fn next_block(&mut self) -> Result<Option<Bytes>> {
        Ok(self.take())
    }
}

/// Where a record's parts lie in its block. `key` is `None` for a repeated key.
pub(crate) struct Layout {
    pub(crate) key: Option<Range<usize>>,
    pub(crate) value: Range<usize>,
}

#[inline(always)]
pub(crate) fn parse(block: &[u8], mut at: usize) -> Layout {
    let key_tag = read_length(block, &mut at);
    let value_len = read_length(block, &mut at);
    let value_start = at + key_tag.saturating_sub(1);
    Layout { key: (key_tag != 0).then_some(at..value_start), value: value_start..value_start + value_len }
}

/// The key of a record that is known to have one.
#[inline(always)]
pub(crate) fn key_at(block: &[u8], at: usize) -> &[u8] {
    &block[parse(block, at).key.unwrap_or_default()]
}

#[inline(always)]
pub(crate) fn append(block: &mut Vec<u8>, key: &[u8], value: &[u8]) {
    write_header(block, key.len() + 1, value.len());
    simd::append(block, key);
    simd::append(block, value);
}

#[inline(always)]
pub(crate) fn append_repeat(block: &mut Vec<u8>, value: &[u8]) {
    write_header(block, 0, value.len());
    simd::append(block, value);
}

/// Appends the record at the front of `records`, with no branch on whether it `drops_key` as a repeat.
#[inline(always)]
pub(crate) fn copy(block: &mut Vec<u8>, records: &[u8], drops_key: bool) {
    let Layout { key, value } = parse(records, 0);
    let key = key.unwrap_or_default();
    write_header(block, select_unpredictable(drops_key, 0, key.len() + 1), value.len());
    simd::append(block, &records[select_unpredictable(drops_key, value.start, key.start)..value.end]);
}

/// Appends a record whose parts are written straight into the block. After an error the block is as it was.
#[inline(always)]
pub(crate) fn append_with(
    block: &mut Vec<u8>,
    key: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    value: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    append_parts(block, 1, key, value)
}

/// Like [`append_with`], for a record with a repeated key.
#[inline(always)]
pub(crate) fn append_repeat_with(
    block: &mut Vec<u8>,
    value: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    append_parts(block, 0, |_| Ok(()), value)
}

#[inline(always)]
fn append_parts(
    block: &mut Vec<u8>,
    keys: usize,
    key: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
    value: impl FnOnce(&mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    let start = block.len();
    block.extend_from_slice(&[0; 2]);
    key(block).inspect_err(|_| block.truncate(start))?;
    let value_start = block.len();
    value(block).inspect_err(|_| block.truncate(start))?;
    let (key_tag, value_len) = (value_start - start - 2 + keys, block.len() - value_start);
    if key_tag < 255 && value_len < 255 {
        block[start..start + 2].copy_from_slice(&[key_tag as u8, value_len as u8]);
    } else {
        widen_header(block, start, key_tag, value_len);
    }
    Ok(())
}

#[cold]
fn widen_header(block: &mut Vec<u8>, start: usize, key_tag: usize, value_len: usize) {
    let mut header = Vec::new();
    write_header(&mut header, key_tag, value_len);
    block.splice(start..start + 2, header);
}

/// Appends `key` so that [`split_carried_key`] can tell it from the value that will follow.
pub(crate) fn carry_key(value: &mut Vec<u8>, key: &[u8]) {
    write_length(value, key.len());
    simd::append(value, key);
}

/// Under a derived order the value starts with the real key: returns that key and the real value.
#[inline]
pub(crate) fn split_carried_key(value: &[u8]) -> (&[u8], &[u8]) {
    let mut at = 0;
    let key_len = read_length(value, &mut at);
    value[at..].split_at(key_len)
}

#[inline(always)]
fn write_header(block: &mut Vec<u8>, key_tag: usize, value_len: usize) {
    if key_tag < 255 && value_len < 255 {
        block.extend_from_slice(&[key_tag as u8, value_len as u8]);
    } else {
        write_length(block, key_tag);
        write_length(block, value_len);
    }
}

fn write_length(block: &mut Vec<u8>, length: usize) {
    block.push(length.min(255) as u8);
    if length >= 255 {
        block.extend_from_slice(&(length as u32).to_le_bytes());
    }
}

#[inline(always)]
fn read_length(block: &[u8], at: &mut usize) -> usize {
    let first = block[*at];
    *at += 1;
    if first < 255 {
        return usize::from(first);
    }
    *at += 4;
    <byteorder::LittleEndian as byteorder::ByteOrder>::read_u32(&block[*at - 4..]) as usize
}
