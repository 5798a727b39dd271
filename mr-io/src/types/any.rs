//! A value whose class is known only at run time, and the table of class names.

use std::cmp::Ordering;
use std::io;

use super::array::print_nested;
use super::*;
use crate::error::invalid;
use crate::typed_bytes::TypedBytesWritable;
use crate::{Writable, WritableComparable, wire};

/// Takes every class as `Variant(Type)`, with the method that compares two of its values.
macro_rules! any_writable {
    (keys { $($key:ident($key_type:ident) by $compare:ident,)* } maps { $($map:ident($map_type:ident),)* }) => {
        any_writable!(all { $($key($key_type) by $compare,)* $($map($map_type) by compare_entries,)* });

        impl WritableComparable for AnyWritable {
            fn hash_code(&self) -> i32 {
                match self {
                    $(Self::$key(value) => value.hash_code(),)*
                    $(Self::$map(value) => value.hash_code(),)*
                }
            }

            fn sort_key<'a>(&'a self, scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
                scratch.clear();
                scratch.push(self.class() as u8);
                wire::with_spare(|spare| match self {
                    $(Self::$key(value) => value.sort_key(spare).map(|key| scratch.extend_from_slice(key)),)*
                    _ => Err(self.not_a_key()),
                })?;
                Ok(scratch)
            }

            fn read_sort_key(&mut self, mut sort_key: &[u8]) -> io::Result<()> {
                self.read_tag(&mut sort_key)?;
                match self {
                    $(Self::$key(value) => value.read_sort_key(sort_key),)*
                    _ => Err(self.not_a_key()),
                }
            }
        }
    };
    (all { $($variant:ident($name:ident) by $compare:ident,)* }) => {
        /// Any of Hadoop's own Writables, for files whose classes are known only at run time.
        ///
        /// The bytes in a file do not say which class they are, so `read_fields` reads into the current
        /// variant. `pack` and `sort_key` start with a tag, so values of mixed classes can be shuffled.
        /// They compare by class and then in Java's order, which `==` follows too: NaN equals NaN.
        ///
        /// ```
        /// use mr_io::{AnyWritable, IntWritable, Writable};
        ///
        /// let mut value = AnyWritable::for_class("org.apache.hadoop.io.IntWritable")?;
        /// value.read_fields(&mut &[0, 0, 0, 7][..])?;
        /// assert_eq!(value, IntWritable(7).into());
        /// assert_eq!(value.to_string(), "7");
        /// # Ok::<(), std::io::Error>(())
        /// ```
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum AnyWritable {
            $(#[doc = concat!("A [`", stringify!($name), "`].")] $variant($name),)*
        }

        /// The class of an [`AnyWritable`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(super) enum Class {
            $($variant,)*
        }

        impl Class {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(super) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name::java_class(),)*
                }
            }

            pub(super) fn new_value(self) -> AnyWritable {
                match self {
                    $(Self::$variant => AnyWritable::$variant(Default::default()),)*
                }
            }
        }

        impl AnyWritable {
            pub(super) fn class(&self) -> Class {
                match self {
                    $(Self::$variant(_) => Class::$variant,)*
                }
            }
        }

        impl Writable for AnyWritable {
            /// A placeholder that Java does not know. A value's own class is its `class_name`.
            fn java_class() -> &'static str {
                "mr.AnyWritable"
            }

            fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
                match self {
                    $(Self::$variant(value) => value.write(out),)*
                }
            }

            fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
                match self {
                    $(Self::$variant(value) => value.read_fields(input),)*
                }
            }

            fn print(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant(value) => value.print(out),)*
                }
            }

            fn wire_len(&self) -> usize {
                match self {
                    $(Self::$variant(value) => value.wire_len(),)*
                }
            }

            fn is_null(&self) -> bool {
                matches!(self, Self::Null(_))
            }

            fn pack<'a>(&'a self, scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
                scratch.clear();
                scratch.push(self.class() as u8);
                self.write(scratch)?;
                Ok(scratch)
            }

            fn unpack(&mut self, mut packed: &[u8]) -> io::Result<()> {
                self.read_tag(&mut packed)?;
                self.read_fields(&mut packed)
            }
        }

        impl Ord for AnyWritable {
            fn cmp(&self, other: &Self) -> Ordering {
                match (self, other) {
                    $((Self::$variant(left), Self::$variant(right)) => left.$compare(right),)*
                    _ => self.class().cmp(&other.class()),
                }
            }
        }

        $(impl From<$name> for AnyWritable {
            fn from(value: $name) -> Self {
                Self::$variant(value)
            }
        })*

        $(impl TryFrom<AnyWritable> for $name {
            /// The value, which is of another class.
            type Error = AnyWritable;

            fn try_from(any: AnyWritable) -> Result<Self, AnyWritable> {
                if let AnyWritable::$variant(value) = any { Ok(value) } else { Err(any) }
            }
        })*
    };
}

any_writable! {
    keys {
        Null(NullWritable) by cmp,
        Boolean(BooleanWritable) by cmp,
        Byte(ByteWritable) by cmp,
        Short(ShortWritable) by cmp,
        Int(IntWritable) by cmp,
        Long(LongWritable) by cmp,
        VInt(VIntWritable) by cmp,
        VLong(VLongWritable) by cmp,
        Float(FloatWritable) by compare_to,
        Double(DoubleWritable) by compare_to,
        Text(Text) by cmp,
        Bytes(BytesWritable) by cmp,
        UTF8(UTF8) by cmp,
        MD5Hash(MD5Hash) by cmp,
        TypedBytes(TypedBytesWritable) by cmp,
    }
    maps {
        Map(MapWritable),
        SortedMap(SortedMapWritable),
    }
}

display_as_printed!(AnyWritable);

impl AnyWritable {
    /// An empty value of the class with this full Java name. The error lists the known classes.
    pub fn for_class(name: &str) -> io::Result<Self> {
        Class::named(name).map(Class::new_value)
    }

    /// The full Java name of this value's class.
    pub fn class_name(&self) -> &'static str {
        self.class().name()
    }

    /// Appends Java's `toString`, as `hadoop fs -text` shows it and `Display` gives it.
    ///
    /// It differs from `print` only in that a `Text` shows invalid bytes as U+FFFD.
    pub fn print_java_string(&self, out: &mut Vec<u8>) {
        print_nested(self, out);
    }

    /// Becomes the variant that the first byte of `input` names, keeping its buffer if it is that already.
    fn read_tag(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let [tag] = wire::take_array(input)?;
        if tag != self.class() as u8 {
            let class = Class::ALL.get(usize::from(tag));
            *self = class.ok_or_else(|| invalid(format_args!("no class has the tag {tag}")))?.new_value();
        }
        Ok(())
    }

    fn not_a_key(&self) -> io::Error {
        invalid(format_args!("{} has no order, so it cannot be a key", self.class_name()))
    }
}

impl Class {
    pub(super) fn named(name: &str) -> io::Result<Self> {
        Self::ALL.iter().copied().find(|class| class.name() == name).ok_or_else(|| {
            let known: Vec<_> = Self::ALL
                .iter()
                .filter_map(|class| class.name().strip_prefix("org.apache.hadoop.io."))
                .collect();
            invalid(format_args!(
                "unknown class {name:?}; the known classes are org.apache.hadoop.io.{{{}}} and {}",
                known.join(", "),
                Self::TypedBytes.name()
            ))
        })
    }
}

impl Default for AnyWritable {
    fn default() -> Self {
        NullWritable.into()
    }
}

impl PartialOrd for AnyWritable {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for AnyWritable {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for AnyWritable {}
