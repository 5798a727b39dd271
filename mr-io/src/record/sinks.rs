//! A record's default hash and text.

use std::io;

use super::fields::Leaf;
use super::form::Sink;
use crate::types::scalar::Scalar;
use crate::types::{print_hex, print_utf8};
use crate::{MD5Hash, MapWritable, NullWritable, SortedMapWritable, Writable, WritableComparable, java};

pub(super) struct HashSink(pub(super) i32);

impl Sink for HashSink {
    #[inline]
    fn scalar<S: Scalar>(&mut self, value: S) {
        self.0 = java::mix_hash(self.0, value.hash_code());
    }

    #[inline]
    fn varint<S: Scalar + Into<i64>>(&mut self, value: S) {
        self.scalar(value);
    }

    #[inline]
    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()> {
        self.scalar(match leaf {
            Leaf::Text | Leaf::Bytes | Leaf::Utf8 => java::hash_bytes(bytes),
            Leaf::Md5 => unpacked::<MD5Hash>(bytes)?.hash_code(),
            Leaf::Map => unpacked::<MapWritable>(bytes)?.hash_code(),
            Leaf::SortedMap => unpacked::<SortedMapWritable>(bytes)?.hash_code(),
        });
        Ok(())
    }

    #[inline]
    fn null(&mut self) {
        self.scalar(NullWritable.hash_code());
    }
}

pub(super) struct PrintSink<'a> {
    out: &'a mut Vec<u8>,
    needs_separator: bool,
    open_lists: u32,
}

impl<'a> PrintSink<'a> {
    #[inline]
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, needs_separator: false, open_lists: 0 }
    }

    /// Starts the next field.
    #[inline]
    fn field(&mut self) -> &mut Vec<u8> {
        if self.needs_separator {
            self.out.push(if self.open_lists == 0 { b'\t' } else { b',' });
        }
        self.needs_separator = true;
        self.out
    }
}

impl Sink for PrintSink<'_> {
    const IS_TEXT: bool = true;

    #[inline]
    fn scalar<S: Scalar>(&mut self, value: S) {
        value.print(self.field());
    }

    #[inline]
    fn varint<S: Scalar + Into<i64>>(&mut self, value: S) {
        self.scalar(value);
    }

    #[inline]
    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()> {
        let out = self.field();
        match leaf {
            Leaf::Text => crate::simd::append(out, bytes),
            Leaf::Bytes => print_hex(bytes, b" ", out),
            Leaf::Utf8 => print_utf8(bytes, out),
            Leaf::Md5 => print_hex(bytes, b"", out),
            Leaf::Map => unpacked::<MapWritable>(bytes)?.print(out),
            Leaf::SortedMap => unpacked::<SortedMapWritable>(bytes)?.print(out),
        }
        Ok(())
    }

    fn null(&mut self) {
        NullWritable.print(self.field());
    }

    #[inline]
    fn option(&mut self, present: bool) {
        if !present {
            self.field();
        }
    }

    #[inline]
    fn variant(&mut self, _index: u32, name: &str) {
        self.field().extend_from_slice(name.as_bytes());
    }

    #[inline]
    fn begin_list(&mut self, _count: i32, _site: usize) {
        self.field();
        self.needs_separator = false;
        self.open_lists += 1;
    }

    #[inline]
    fn end_list(&mut self, _count: usize, _start: usize) -> io::Result<()> {
        self.needs_separator = true;
        self.open_lists -= 1;
        Ok(())
    }
}

fn unpacked<T: Writable>(bytes: &[u8]) -> io::Result<T> {
    let mut value = T::default();
    value.unpack(bytes)?;
    Ok(value)
}
