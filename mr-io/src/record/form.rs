//! What each form of a record supplies to the one serializer and the one deserializer.

use std::io;

use super::fields::Leaf;
use super::read_back::Shape;
use crate::types::scalar::Scalar;

/// Takes the parts of a record. The provided methods break a part into the Writables it is written as.
pub(super) trait Sink {
    /// Whether the form is only for people, and so need not be possible to read back.
    const IS_TEXT: bool = false;

    fn scalar<S: Scalar>(&mut self, value: S);
    fn varint<S: Scalar + Into<i64>>(&mut self, value: S);
    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()>;

    /// Comes before a part that serde may read differently from how it writes it.
    #[inline]
    fn shape(&mut self, _shape: Shape) {}

    #[inline]
    fn null(&mut self) {}

    #[inline]
    fn option(&mut self, present: bool) {
        self.scalar(present);
    }

    #[inline]
    fn variant(&mut self, index: u32, _name: &str) {
        self.varint(index);
    }

    /// Lists with the same `site` are of the same kind of collection.
    #[inline]
    fn begin_list(&mut self, count: i32, _site: usize) {
        self.scalar(count);
    }

    /// Comes before each element of a list.
    #[inline]
    fn element(&mut self) {}

    /// Ends a list whose elements began at the [`position`](Self::position) `start`.
    #[inline]
    fn end_list(&mut self, _count: usize, _start: usize) -> io::Result<()> {
        Ok(())
    }

    #[inline]
    fn position(&self) -> usize {
        0
    }

    /// Reverses the order of the value that began at the [`position`](Self::position) `start`.
    #[inline]
    fn reverse_since(&mut self, _start: usize) {}
}

/// Gives back the parts that a [`Sink`] took.
pub(super) trait Source<'a> {
    /// The bytes not yet read.
    fn rest(&self) -> &'a [u8];

    fn scalar<S: Scalar>(&mut self) -> io::Result<S>;
    fn varint<S: Scalar + TryFrom<i64>>(&mut self) -> io::Result<S>;
    fn leaf<R>(&mut self, leaf: Leaf, visit: impl FnOnce(&[u8]) -> R) -> io::Result<R>;
    fn variant(&mut self) -> io::Result<u32>;

    /// A list's count, or `None` if a `true` comes before each element and a `false` after the last.
    fn begin_list(&mut self) -> io::Result<Option<usize>>;

    /// Comes before and after a descending value.
    #[inline]
    fn reverse(&mut self) {}
}
