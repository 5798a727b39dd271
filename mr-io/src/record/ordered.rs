//! The sort key of a record: bytes that compare as the fields do, in order.
//!
//! ```text
//! number  big-endian, with the sign bit flipped; a negative float has all its bits flipped
//! string  its bytes, with 00 as 01 01 and 01 as 01 02, and then 00
//! Option  00, or 01 and the value
//! list    01 before each element, and then 00
//! enum    the variant's position in one byte, or ff and four bytes, and then its fields
//! Desc    the complement of the value's bytes
//! ```
//!
//! No value's bytes are a prefix of another's, which is why fields can be joined and complemented.

use std::io;

use super::fields::Leaf;
use super::form::{Sink, Source};
use super::read_back::Shape;
use super::sets::list_shape;
use crate::error::invalid;
use crate::simd::{append, match_mask};
use crate::types::scalar::Scalar;
use crate::wire;

const END: u8 = 0;
const ESCAPE: u8 = 1;
const WIDE_VARIANT: u8 = 0xff;

pub(super) struct OrderedSink<'a> {
    out: &'a mut Vec<u8>,
    pub(super) met_new_shape: bool,
    pub(super) met_new_list: bool,
}

impl<'a> OrderedSink<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, met_new_shape: false, met_new_list: false }
    }
}

impl Sink for OrderedSink<'_> {
    #[inline]
    fn shape(&mut self, shape: Shape) {
        self.met_new_shape |= shape.is_new();
    }

    #[inline]
    fn scalar<S: Scalar>(&mut self, value: S) {
        self.out.extend_from_slice(value.to_ordered().as_ref());
    }

    #[inline]
    fn varint<S: Scalar + Into<i64>>(&mut self, value: S) {
        self.scalar(value);
    }

    #[inline]
    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()> {
        match leaf {
            Leaf::Map | Leaf::SortedMap => {
                return Err(invalid("a map Writable has no order, so it cannot be part of a key"));
            }
            _ => write_terminated(bytes, self.out),
        }
        Ok(())
    }

    #[inline]
    fn variant(&mut self, index: u32, _name: &str) {
        let narrow = u8::try_from(index).unwrap_or(WIDE_VARIANT);
        self.scalar(narrow);
        if narrow == WIDE_VARIANT {
            self.scalar(index);
        }
    }

    #[inline]
    fn begin_list(&mut self, count: i32, site: usize) {
        self.met_new_list |= list_shape(site, count as usize).is_some_and(Shape::is_new);
    }

    #[inline]
    fn element(&mut self) {
        self.scalar(true);
    }

    #[inline]
    fn end_list(&mut self, _count: usize, _start: usize) -> io::Result<()> {
        self.scalar(false);
        Ok(())
    }

    #[inline]
    fn position(&self) -> usize {
        self.out.len()
    }

    #[inline]
    fn reverse_since(&mut self, start: usize) {
        complement(&mut self.out[start..]);
    }
}

pub(super) struct OrderedSource<'a> {
    rest: &'a [u8],
    descending: bool,
}

impl<'a> OrderedSource<'a> {
    #[inline]
    pub(super) fn new(sort_key: &'a [u8]) -> Self {
        Self { rest: sort_key, descending: false }
    }
}

impl<'a> Source<'a> for OrderedSource<'a> {
    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    fn scalar<S: Scalar>(&mut self) -> io::Result<S> {
        S::read_ordered(&mut self.rest, self.descending)
    }

    #[inline]
    fn varint<S: Scalar + TryFrom<i64>>(&mut self) -> io::Result<S> {
        self.scalar()
    }

    #[inline]
    fn leaf<R>(&mut self, _leaf: Leaf, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R> {
        read_terminated(&mut self.rest, self.descending, visit)
    }

    #[inline]
    fn variant(&mut self) -> io::Result<u32> {
        match self.scalar()? {
            WIDE_VARIANT => self.scalar(),
            narrow => Ok(narrow.into()),
        }
    }

    #[inline]
    fn begin_list(&mut self) -> io::Result<Option<usize>> {
        Ok(None)
    }

    #[inline]
    fn reverse(&mut self) {
        self.descending = !self.descending;
    }
}

#[inline]
pub(super) fn complement(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Appends a string so that it ends by itself and keeps its order.
#[inline(always)]
pub(super) fn write_terminated(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.len() <= 64 && match_mask(bytes, [END, ESCAPE]) == 0 {
        append(out, bytes);
    } else {
        write_escaped(bytes, out);
    }
    out.push(END);
}

fn write_escaped(mut bytes: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr2(END, ESCAPE, bytes) {
        out.extend_from_slice(&bytes[..at]);
        out.extend_from_slice(&[ESCAPE, bytes[at] + 1]);
        bytes = &bytes[at + 1..];
    }
    out.extend_from_slice(bytes);
}

/// Reads what [`write_terminated`] wrote, complemented if `descending`, and lends it to `visit`.
#[inline(always)]
pub(super) fn read_terminated<R>(
    input: &mut &[u8],
    descending: bool,
    visit: impl FnOnce(&[u8]) -> R,
) -> io::Result<R> {
    let special = match_mask(input, [END, ESCAPE]).trailing_zeros() as usize;
    if !descending && special < 64 && input[special] == END {
        let (plain, rest) = input.split_at(special);
        *input = &rest[1..];
        return Ok(visit(plain));
    }
    read_escaped(input, descending, visit)
}

#[inline(never)]
fn read_escaped<R>(input: &mut &[u8], descending: bool, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R> {
    let mask = if descending { 0xff } else { 0 };
    let length =
        memchr::memchr(END ^ mask, input).ok_or_else(|| invalid("a sort key ends inside a string"))?;
    let stored = &input[..length];
    *input = &input[length + 1..];
    let escaped = stored.iter().fold(false, |escaped, &byte| escaped | (byte == ESCAPE ^ mask));
    if !descending && !escaped {
        return Ok(visit(stored));
    }
    wire::with_spare(|plain| {
        plain.extend(stored.iter().map(|byte| byte ^ mask));
        if escaped {
            unescape(plain);
        }
        Ok(visit(plain))
    })
}

fn unescape(bytes: &mut Vec<u8>) {
    let mut after_escape = false;
    bytes.retain_mut(|byte| {
        let is_escape = !after_escape && *byte == ESCAPE;
        *byte -= u8::from(after_escape);
        after_escape = is_escape;
        !is_escape
    });
}
