//! The values that a join found for a key.
//!
//! ```text
//! tuple = vint:slots  vlong:first-64-presence-bits  byte:8-more-bits*  text:class (each slot)  value (each present)
//! ```

use std::any::Any;
use std::io;

use byteorder::ReadBytesExt;
use mr_io::{AnyWritable, Text, Writable, vint};

use crate::library::output::class_of;

/// A slot for each source of a join, with a value in those that have the key. It prints as `[a,,c]`.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let tuple = TupleWritable::from_iter([Some(IntWritable(1)), None]);
/// assert_eq!((tuple.get(0), tuple.get(1), tuple.len()), (Some(&IntWritable(1)), None, 2));
/// ```
#[derive(Clone, Debug, Default)]
pub struct TupleWritable<V = AnyWritable> {
    /// An empty slot still has a value, whose class is written.
    pub(super) slots: Vec<(bool, V)>,
}

impl<V> TupleWritable<V> {
    /// The number of slots.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Whether there are no slots.
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// The value from the source that was added in this place.
    pub fn get(&self, source: usize) -> Option<&V> {
        self.slots.get(source).and_then(|(present, value)| present.then_some(value))
    }

    /// The values that are there.
    pub fn iter(&self) -> impl Iterator<Item = &V> {
        (0..self.len()).filter_map(|source| self.get(source))
    }
}

impl<V: Default> FromIterator<Option<V>> for TupleWritable<V> {
    fn from_iter<I: IntoIterator<Item = Option<V>>>(values: I) -> Self {
        Self { slots: values.into_iter().map(|value| (value.is_some(), value.unwrap_or_default())).collect() }
    }
}

impl<V: PartialEq> PartialEq for TupleWritable<V> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && (0..self.len()).all(|source| self.get(source) == other.get(source))
    }
}

impl<V: Writable> Writable for TupleWritable<V> {
    fn java_class() -> &'static str {
        "org.apache.hadoop.mapreduce.lib.join.TupleWritable"
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let bits = |slots: &[(bool, V)]| slots.iter().rfold(0, |bits, slot| bits << 1 | i64::from(slot.0));
        let (first, rest) = self.slots.split_at(self.len().min(64));
        vint::write(out, self.len() as i64);
        vint::write(out, bits(first));
        out.extend(rest.chunks(8).map(|slots| bits(slots) as u8));
        for class in self.slots.iter().map(|(_, value)| class_of(value)) {
            vint::write(out, class.len() as i64);
            out.extend_from_slice(class.as_bytes());
        }
        self.iter().try_for_each(|value| value.write(out))
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let claimed = vint::read(input)?;
        let count = usize::try_from(claimed).ok().filter(|&count| count <= input.len());
        let count = count.ok_or_else(|| invalid(format!("a tuple cannot have {claimed} slots here")))?;
        let (mut bits, mut class) = (vint::read(input)? as u64, Text::default());
        self.slots.truncate(count);
        for index in 0..count {
            if index >= 64 && index % 8 == 0 {
                bits = input.read_u8()?.into();
            }
            if index == self.len() {
                self.slots.push(Default::default());
            }
            (self.slots[index].0, bits) = (bits & 1 == 1, bits >> 1);
        }
        for (present, value) in &mut self.slots {
            class.read_fields(input)?;
            let (stored, own) = (class.to_str()?, class_of(value));
            match (value as &mut dyn Any).downcast_mut() {
                _ if stored == own => {}
                Some(any) => *any = AnyWritable::for_class(stored)?,
                None if *present => {
                    return Err(invalid(format!("a tuple holds a {stored:.200}, not a {own}")));
                }
                None => {}
            }
        }
        self.slots.iter_mut().filter(|slot| slot.0).try_for_each(|(_, value)| value.read_fields(input))
    }

    fn print(&self, out: &mut Vec<u8>) {
        out.push(b'[');
        for source in 0..self.len() {
            if source > 0 {
                out.push(b',');
            }
            self.get(source).inspect(|value| value.print(out));
        }
        out.push(b']');
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
