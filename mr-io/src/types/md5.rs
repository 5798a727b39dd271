//! A Writable for MD5 digests.

use std::io;

use super::print_hex;
use crate::{Writable, WritableComparable, wire};

/// The sixteen bytes of an MD5 digest. It prints as 32 hex digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MD5Hash(pub [u8; 16]);

display_as_printed!(MD5Hash);

impl Writable for MD5Hash {
    fn java_class() -> &'static str {
        hadoop_class!(MD5Hash)
    }

    #[inline]
    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        out.extend_from_slice(&self.0);
        Ok(())
    }

    #[inline]
    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        self.0 = wire::take_array(input)?;
        Ok(())
    }

    fn print(&self, out: &mut Vec<u8>) {
        print_hex(&self.0, b"", out);
    }

    #[inline]
    fn wire_len(&self) -> usize {
        self.0.len()
    }
}

impl WritableComparable for MD5Hash {
    const PREFIX_FREE: bool = true;

    #[inline]
    fn hash_code(&self) -> i32 {
        let [a, b, c, d, ..] = self.0;
        i32::from_be_bytes([a, b, c, d])
    }

    #[inline]
    fn sort_key<'a>(&'a self, _scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        Ok(&self.0)
    }

    #[inline]
    fn read_sort_key(&mut self, mut sort_key: &[u8]) -> io::Result<()> {
        self.read_fields(&mut sort_key)?;
        wire::expect_end(sort_key)
    }
}

impl From<[u8; 16]> for MD5Hash {
    fn from(digest: [u8; 16]) -> Self {
        Self(digest)
    }
}

impl From<MD5Hash> for [u8; 16] {
    fn from(hash: MD5Hash) -> Self {
        hash.0
    }
}
