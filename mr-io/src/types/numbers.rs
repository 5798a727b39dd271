//! Writables that hold one number.

use std::cmp::Ordering;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use super::scalar::Scalar;
use crate::writable::{builds_sort_key, packs_in_place};
use crate::{Writable, WritableComparable, vint, wire};

/// Defines a Writable around a [`Scalar`]; the last argument is the macro that supplies its wire form.
macro_rules! number {
    ($(#[$attribute:meta])* $name:ident($inner:ty), $wire_form:ident) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $name(pub $inner);

        impl Writable for $name {
            fn java_class() -> &'static str {
                hadoop_class!($name)
            }

            $wire_form!($inner);
            packs_in_place!();

            #[inline]
            fn print(&self, out: &mut Vec<u8>) {
                self.0.print(out);
            }
        }

        impl WritableComparable for $name {
            const PREFIX_FREE: bool = true;

            #[inline]
            fn hash_code(&self) -> i32 {
                self.0.hash_code()
            }

            builds_sort_key!();

            #[inline]
            fn append_sort_key(&self, out: &mut Vec<u8>, _: &mut Vec<u8>) -> io::Result<()> {
                out.extend_from_slice(&self.0.to_ordered());
                Ok(())
            }

            #[inline]
            fn read_sort_key(&mut self, mut sort_key: &[u8]) -> io::Result<()> {
                self.0 = Scalar::read_ordered(&mut sort_key, false)?;
                wire::expect_end(sort_key)
            }
        }

        impl From<$inner> for $name {
            #[inline]
            fn from(value: $inner) -> Self {
                Self(value)
            }
        }

        impl From<$name> for $inner {
            #[inline]
            fn from(value: $name) -> Self {
                value.0
            }
        }
    };
}

macro_rules! fixed_width {
    ($inner:ty) => {
        #[inline]
        fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
            out.extend_from_slice(&self.0.to_wire());
            Ok(())
        }

        #[inline]
        fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
            self.0 = Scalar::read_wire(input)?;
            Ok(())
        }

        #[inline]
        fn wire_len(&self) -> usize {
            size_of::<$inner>()
        }
    };
}

macro_rules! variable_width {
    ($inner:ty) => {
        #[inline]
        fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
            vint::write(out, self.0.into());
            Ok(())
        }

        #[inline]
        fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
            self.0 = vint::read_as(input)?;
            Ok(())
        }

        #[inline]
        fn wire_len(&self) -> usize {
            vint::size(self.0.into())
        }
    };
}

/// Defines a Writable whose number has a total order and prints as Rust prints it.
macro_rules! exact {
    ($(#[$doc:meta])* $name:ident($inner:ty), $wire_form:ident) => {
        number!($(#[$doc])* #[derive(Eq, Ord, Hash)] $name($inner), $wire_form);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    };
}

macro_rules! float {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        number!(
            $(#[$doc])*
            ///
            /// `==` and `<` follow IEEE 754. Keys sort by [`compare_to`](Self::compare_to).
            $name($inner),
            fixed_width
        );

        impl $name {
            /// Java's total order: -0.0 is below 0.0, and every NaN is above infinity.
            #[inline]
            pub fn compare_to(&self, other: &Self) -> Ordering {
                self.0.to_ordered().cmp(&other.0.to_ordered())
            }
        }

        /// Java's `toString`, unless the format asks for a precision.
        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                if formatter.precision().is_some() {
                    return self.0.fmt(formatter);
                }
                let mut printed = Vec::new();
                self.print(&mut printed);
                formatter.pad(&String::from_utf8_lossy(&printed))
            }
        }
    };
}

exact! {
    /// A truth value in one byte.
    BooleanWritable(bool), fixed_width
}
exact! {
    /// A signed byte.
    ByteWritable(i8), fixed_width
}
exact! {
    /// An integer in two big-endian bytes.
    ShortWritable(i16), fixed_width
}
exact! {
    /// An integer in four big-endian bytes.
    IntWritable(i32), fixed_width
}
exact! {
    /// An integer in eight big-endian bytes.
    ///
    /// ```
    /// use mr_io::{LongWritable, Writable};
    ///
    /// let mut wire = Vec::new();
    /// LongWritable(258).write(&mut wire)?;
    /// assert_eq!(wire, [0, 0, 0, 0, 0, 0, 1, 2]);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    LongWritable(i64), fixed_width
}
exact! {
    /// A 32-bit integer in one to five bytes: see [`vint`].
    #[serde(rename = "org.apache.hadoop.io.VIntWritable")]
    VIntWritable(i32), variable_width
}
exact! {
    /// A 64-bit integer in one to nine bytes: see [`vint`].
    #[serde(rename = "org.apache.hadoop.io.VLongWritable")]
    VLongWritable(i64), variable_width
}
float! {
    /// A 32-bit floating-point number.
    FloatWritable(f32)
}
float! {
    /// A 64-bit floating-point number.
    DoubleWritable(f64)
}
