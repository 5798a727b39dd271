//! Refuses a key that holds a set or map whose order does not follow from its contents.
//!
//! Two equal keys of that kind would have different bytes, and so fall into different groups. Serde shows
//! every collection as a plain list, so each is told by what it does: the key is rebuilt with the list's
//! elements repeated, forwards and backwards. A sequence keeps the repeats. A set drops them, and must then
//! give the bytes it had, although it was filled in another order and sized for more elements.

use std::any::type_name;
use std::io;

use super::fields::Leaf;
use super::form::Sink;
use super::read_back::Shape;
use super::wire_form::WireSink;
use super::{Record, from_bytes, ser, to_bytes};
use crate::error::invalid;
use crate::types::scalar::Scalar;

/// A list is repeated at least twice, and then doubled up to this many elements or bytes.
const MOST_ELEMENTS: usize = 1 << 12;
const MOST_BYTES: usize = 1 << 20;

/// The shape of a list that `site` serializes, unless it is too short to have an order.
///
/// A few elements can keep their order by chance, so each small count is a shape of its own.
#[inline]
pub(super) fn list_shape(site: usize, count: usize) -> Option<Shape> {
    (count > 1).then(|| Shape::new((site, count.min(8))))
}

/// Tries each list of `key` whose shape is new to this thread.
#[cold]
pub(super) fn check<T: Record>(key: &T) -> io::Result<()> {
    let mut sink = ListSink::default();
    ser::serialize(key, &mut sink)?;
    for List { shape, bounds } in sink.closed {
        let Some(shape) = shape.filter(|shape| shape.is_new()) else { continue };
        if !keeps_order::<T>(&sink.bytes, &bounds) {
            return Err(invalid(format_args!(
                "{} holds a set or map that has no order, so equal keys would not meet: in a key, use BTreeMap or BTreeSet",
                type_name::<T>()
            )));
        }
        shape.prove();
    }
    Ok(())
}

fn keeps_order<T: Record>(bytes: &[u8], bounds: &[usize]) -> bool {
    let (start, end) = (bounds[0], bounds[bounds.len() - 1]);
    let mut elements: Vec<&[u8]> = bounds.windows(2).map(|pair| &bytes[pair[0]..pair[1]]).collect();
    let mut repeats = 2;
    loop {
        elements.reverse();
        let count = elements.len() * repeats;
        let list = [&(count as i32).to_be_bytes()[..], &elements.concat().repeat(repeats)].concat();
        let changed = [&bytes[..start - size_of::<i32>()], &list, &bytes[end..]].concat();
        match from_bytes::<T>(&changed).and_then(|copy| to_bytes(&copy)) {
            Ok(copy) if copy.len() == bytes.len() && copy != bytes && copy != changed => return false,
            Ok(copy) if copy == bytes && count < MOST_ELEMENTS && list.len() < MOST_BYTES => repeats *= 2,
            _ => return true,
        }
    }
}

struct List {
    shape: Option<Shape>,
    /// Where each element starts, and where the last ends.
    bounds: Vec<usize>,
}

/// Writes a record's bytes, and notes where its lists lie.
#[derive(Default)]
struct ListSink {
    bytes: Vec<u8>,
    open: Vec<List>,
    closed: Vec<List>,
}

impl Sink for ListSink {
    fn scalar<S: Scalar>(&mut self, value: S) {
        WireSink::new(&mut self.bytes).scalar(value);
    }

    fn varint<S: Scalar + Into<i64>>(&mut self, value: S) {
        WireSink::new(&mut self.bytes).varint(value);
    }

    fn leaf(&mut self, leaf: Leaf, bytes: &[u8]) -> io::Result<()> {
        WireSink::new(&mut self.bytes).leaf(leaf, bytes)
    }

    fn begin_list(&mut self, count: i32, site: usize) {
        self.scalar(count);
        self.open.push(List { shape: list_shape(site, count as usize), bounds: Vec::new() });
    }

    fn element(&mut self) {
        self.open.last_mut().expect("an element is in a list").bounds.push(self.bytes.len());
    }

    fn end_list(&mut self, _count: usize, _start: usize) -> io::Result<()> {
        self.element();
        self.closed.extend(self.open.pop());
        Ok(())
    }
}
