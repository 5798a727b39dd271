//! Lists of Writables of one type.

use std::io;

use serde::{Deserialize, Serialize};

use crate::{Writable, java, wire};

/// A four-byte count and then the elements.
///
/// Java reads such a file through a subclass that fixes the element type. To name that subclass in a
/// file's header, wrap a `Vec` in a [`Record`](crate::Record), which has the same bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ArrayWritable<T>(pub Vec<T>);

/// Rows of any lengths: the number of rows, every row's length, and then the elements.
///
/// It prints as `[[1, 2], [3]]`, where Java prints an object's address.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TwoDArrayWritable<T>(pub Vec<Vec<T>>);

display_as_printed!(ArrayWritable<T>);
display_as_printed!(TwoDArrayWritable<T>);

impl<T: Writable> Writable for ArrayWritable<T> {
    fn java_class() -> &'static str {
        hadoop_class!(ArrayWritable)
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        wire::write_length(out, self.0.len())?;
        write_elements(self.0.iter(), out)
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let count = wire::read_length(input)?;
        let available = input.len();
        wire::check_count(count, available)?;
        read_elements(&mut self.0, count, input)?;
        wire::check_count(count, available - input.len())
    }

    fn print(&self, out: &mut Vec<u8>) {
        for part in ["ArrayWritable [valueClass=class ", T::java_class(), ", values="] {
            out.extend_from_slice(part.as_bytes());
        }
        print_list(&self.0, b"[]", out, print_nested);
        out.push(b']');
    }

    #[inline]
    fn wire_len(&self) -> usize {
        4 + self.0.iter().map(T::wire_len).sum::<usize>()
    }
}

impl<T: Writable> Writable for TwoDArrayWritable<T> {
    fn java_class() -> &'static str {
        hadoop_class!(TwoDArrayWritable)
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        wire::write_length(out, self.0.len())?;
        self.0.iter().try_for_each(|row| wire::write_length(out, row.len()))?;
        write_elements(self.0.iter().flatten(), out)
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let rows = wire::read_length(input)?;
        let mut lengths = wire::take(input, rows.saturating_mul(4))?;
        let (available, mut total) = (input.len(), 0usize);
        self.0.resize_with(rows, Vec::new);
        self.0.iter_mut().try_for_each(|row| {
            let count = wire::read_length(&mut lengths)?;
            total = total.saturating_add(count);
            wire::check_count(total, available)?;
            read_elements(row, count, input)
        })?;
        wire::check_count(total, available - input.len())
    }

    fn print(&self, out: &mut Vec<u8>) {
        print_list(&self.0, b"[]", out, |row, out| print_list(row, b"[]", out, print_nested));
    }

    #[inline]
    fn wire_len(&self) -> usize {
        4 + 4 * self.0.len() + self.0.iter().flatten().map(T::wire_len).sum::<usize>()
    }
}

impl<T> From<Vec<T>> for ArrayWritable<T> {
    fn from(elements: Vec<T>) -> Self {
        Self(elements)
    }
}

impl<T> FromIterator<T> for ArrayWritable<T> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(elements.into_iter().collect())
    }
}

impl<T> From<Vec<Vec<T>>> for TwoDArrayWritable<T> {
    fn from(rows: Vec<Vec<T>>) -> Self {
        Self(rows)
    }
}

fn write_elements<'a, T: Writable>(
    elements: impl Iterator<Item = &'a T>,
    out: &mut Vec<u8>,
) -> io::Result<()> {
    let (start, mut count) = (out.len(), 0);
    for element in elements {
        element.write(out)?;
        count += 1;
    }
    wire::check_count(count, out.len() - start)
}

/// Reuses the elements that are there, and grows only as far as the input really goes.
fn read_elements<T: Writable>(elements: &mut Vec<T>, count: usize, input: &mut &[u8]) -> io::Result<()> {
    elements.truncate(count);
    (0..count).try_for_each(|index| {
        if index == elements.len() {
            elements.push(T::default());
        }
        elements[index].read_fields(input)
    })
}

/// Prints items as Java's collections do, between the two `brackets`.
pub(crate) fn print_list<I: IntoIterator>(
    items: I,
    brackets: &[u8; 2],
    out: &mut Vec<u8>,
    print_item: impl Fn(I::Item, &mut Vec<u8>),
) {
    out.push(brackets[0]);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(b", ");
        }
        print_item(item, out);
    }
    out.push(brackets[1]);
}

/// Appends Java's `toString`, which is how a container shows its contents: a `Text` loses invalid bytes.
pub(super) fn print_nested<T: Writable>(value: &T, out: &mut Vec<u8>) {
    let start = out.len();
    value.print(out);
    if str::from_utf8(&out[start..]).is_err() {
        let printed = out.split_off(start);
        out.extend_from_slice(java::decode_utf8(&printed).as_bytes());
    }
}
