//! A record's bytes as Java writes them.

use std::io;

use super::fields::Leaf;
use super::form::{Sink, Source};
use super::read_back::Shape;
use crate::types::scalar::Scalar;
use crate::{MapWritable, Writable, vint, wire};

pub(super) struct WireSink<'a> {
    out: &'a mut Vec<u8>,
    pub(super) met_new_shape: bool,
}

impl<'a> WireSink<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, met_new_shape: false }
    }
}

impl Sink for WireSink<'_> {
    #[inline]
    fn shape(&mut self, shape: Shape) {
        self.met_new_shape |= shape.is_new();
    }

    #[inline]
    fn scalar<S: Scalar>(&mut self, value: S) {
        self.out.extend_from_slice(value.to_wire().as_ref());
    }

    #[inline]
    fn varint<S: Scalar + Into<i64>>(&mut self, value: S) {
        vint::write(self.out, value.into());
    }

    #[inline]
    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()> {
        match leaf {
            Leaf::Text => wire::write_text(self.out, bytes),
            Leaf::Bytes => wire::write_bytes(self.out, bytes),
            Leaf::Utf8 => wire::write_short_text(self.out, bytes),
            Leaf::Md5 | Leaf::Map | Leaf::SortedMap => {
                crate::simd::append(self.out, bytes);
                Ok(())
            }
        }
    }

    #[inline]
    fn end_list(&mut self, count: usize, start: usize) -> io::Result<()> {
        wire::check_count(count, self.out.len() - start)
    }

    #[inline]
    fn position(&self) -> usize {
        self.out.len()
    }
}

/// Counts the bytes that [`WireSink`] would write.
pub(super) struct LengthSink(pub(super) usize);

impl Sink for LengthSink {
    #[inline]
    fn scalar<S: Scalar>(&mut self, _value: S) {
        self.0 += size_of::<S::Bytes>();
    }

    #[inline]
    fn varint<S: Scalar + Into<i64>>(&mut self, value: S) {
        self.0 += vint::size(value.into());
    }

    #[inline]
    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()> {
        let prefix = match leaf {
            Leaf::Text => vint::size(bytes.len() as i64),
            Leaf::Bytes => 4,
            Leaf::Utf8 => 2,
            Leaf::Md5 | Leaf::Map | Leaf::SortedMap => 0,
        };
        self.0 += prefix + bytes.len();
        Ok(())
    }
}

pub(super) struct WireSource<'a>(pub(super) &'a [u8]);

impl<'a> Source<'a> for WireSource<'a> {
    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.0
    }

    #[inline]
    fn scalar<S: Scalar>(&mut self) -> io::Result<S> {
        S::read_wire(&mut self.0)
    }

    #[inline]
    fn varint<S: Scalar + TryFrom<i64>>(&mut self) -> io::Result<S> {
        vint::read_as(&mut self.0)
    }

    #[inline]
    fn leaf<R>(&mut self, leaf: Leaf, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R> {
        let input = &mut self.0;
        Ok(visit(match leaf {
            Leaf::Text => wire::read_text(input)?,
            Leaf::Bytes => wire::read_bytes(input)?,
            Leaf::Utf8 => wire::read_short_text(input)?,
            Leaf::Md5 => wire::take(input, 16)?,
            Leaf::Map | Leaf::SortedMap => {
                // Only reading a map tells where it ends.
                let whole = *input;
                MapWritable::new().read_fields(input)?;
                &whole[..whole.len() - input.len()]
            }
        }))
    }

    #[inline]
    fn variant(&mut self) -> io::Result<u32> {
        self.varint()
    }

    #[inline]
    fn begin_list(&mut self) -> io::Result<Option<usize>> {
        wire::read_length(&mut self.0).map(Some)
    }
}
