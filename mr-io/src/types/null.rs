//! The Writable that holds nothing.

use std::io;

use crate::{Writable, WritableComparable, wire};

/// No value: it takes no bytes, and text output leaves it out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NullWritable;

impl Writable for NullWritable {
    const IS_NULL: bool = true;

    fn java_class() -> &'static str {
        hadoop_class!(NullWritable)
    }

    #[inline]
    fn write(&self, _out: &mut Vec<u8>) -> io::Result<()> {
        Ok(())
    }

    #[inline]
    fn read_fields(&mut self, _input: &mut &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn print(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(b"(null)");
    }

    #[inline]
    fn wire_len(&self) -> usize {
        0
    }
}

impl WritableComparable for NullWritable {
    #[inline]
    fn hash_code(&self) -> i32 {
        0
    }

    #[inline]
    fn sort_key<'a>(&'a self, _scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        Ok(&[])
    }

    #[inline]
    fn read_sort_key(&mut self, sort_key: &[u8]) -> io::Result<()> {
        wire::expect_end(sort_key)
    }
}

impl From<()> for NullWritable {
    #[inline]
    fn from((): ()) -> Self {
        Self
    }
}

display_as_printed!(NullWritable);
