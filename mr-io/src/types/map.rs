//! Maps whose keys and values are Writables of any classes.

use std::cmp::Ordering;
use std::{fmt, io};

use super::array::{print_list, print_nested};
use super::map_entries::Entries;
use crate::{AnyWritable, Writable};

/// Defines a map that iterates in the order of the `Entries` method `$order`.
macro_rules! map_writable {
    ($(#[$doc:meta])* $name:ident, $order:ident, $print:ident, hash_offset: $hash_offset:literal) => {
        $(#[$doc])*
        #[derive(Clone, Default)]
        pub struct $name(pub(super) Entries);

        display_as_printed!($name);

        impl $name {
            /// An empty map.
            pub fn new() -> Self {
                Self::default()
            }

            /// Sets the value of `key` and returns the one it had.
            pub fn insert(
                &mut self,
                key: impl Into<AnyWritable>,
                value: impl Into<AnyWritable>,
            ) -> Option<AnyWritable> {
                self.0.insert(key.into(), value.into())
            }

            /// The value of `key`.
            pub fn get(&self, key: &AnyWritable) -> Option<&AnyWritable> {
                self.0.by_key.get(key).map(|(_, value)| value)
            }

            /// Takes `key` out of the map and returns its value.
            pub fn remove(&mut self, key: &AnyWritable) -> Option<AnyWritable> {
                self.0.by_key.remove(key).map(|(_, value)| value)
            }

            /// The number of entries.
            pub fn len(&self) -> usize {
                self.0.by_key.len()
            }

            /// Whether there are no entries.
            pub fn is_empty(&self) -> bool {
                self.0.by_key.is_empty()
            }

            /// The entries, in the order in which they are written.
            pub fn iter(&self) -> impl Iterator<Item = (&AnyWritable, &AnyWritable)> {
                self.0.$order()
            }

            /// Java's `hashCode`.
            pub fn hash_code(&self) -> i32 {
                self.0.hash_code().wrapping_add($hash_offset)
            }

            pub(super) fn compare_entries(&self, other: &Self) -> Ordering {
                self.0.sorted().cmp(other.0.sorted())
            }
        }

        impl Writable for $name {
            fn java_class() -> &'static str {
                hadoop_class!($name)
            }

            fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
                self.0.write(self.iter(), 0, out)
            }

            fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
                self.0 = Entries::read(input, 0)?;
                Ok(())
            }

            fn print(&self, out: &mut Vec<u8>) {
                $print(self, out);
            }

            fn wire_len(&self) -> usize {
                self.0.wire_len()
            }
        }

        impl<K: Into<AnyWritable>, V: Into<AnyWritable>> FromIterator<(K, V)> for $name {
            fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
                let mut map = Self::new();
                for (key, value) in entries {
                    map.insert(key, value);
                }
                map
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                self.compare_entries(other).is_eq()
            }
        }

        impl Eq for $name {}

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_map().entries(self.iter()).finish()
            }
        }
    };
}

map_writable! {
    /// A map that is written and printed in the order of a new Java `HashMap` given the same keys.
    ///
    /// Keys that crowd one bucket, which Java would put in a tree, stay in the order they arrived.
    ///
    /// ```
    /// use mr_io::{IntWritable, MapWritable, Text};
    ///
    /// let mut map = MapWritable::new();
    /// map.insert(Text::from("age"), IntWritable(7));
    /// assert_eq!(map.get(&Text::from("age").into()), Some(&IntWritable(7).into()));
    /// assert_eq!(map.to_string(), "{age=7}");
    /// ```
    MapWritable, hashed, print_entries, hash_offset: 1
}

map_writable! {
    /// A map that is written in key order. Java can read it if all keys are of one class.
    ///
    /// As in Java, it prints as its class name and hash. `Debug` shows the entries.
    SortedMapWritable, sorted, print_class_and_hash, hash_offset: 0
}

fn print_entries(map: &MapWritable, out: &mut Vec<u8>) {
    print_list(map.iter(), b"{}", out, |(key, value), out| {
        print_nested(key, out);
        out.push(b'=');
        print_nested(value, out);
    });
}

fn print_class_and_hash(map: &SortedMapWritable, out: &mut Vec<u8>) {
    out.extend_from_slice(format!("{}@{:x}", SortedMapWritable::java_class(), map.hash_code()).as_bytes());
}
