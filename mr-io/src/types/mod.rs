//! Hadoop's own Writable types.

/// Implements `Display`, as Java's `toString`, for types whose `print` writes that.
macro_rules! display_as_printed {
    ($name:ident $(<$element:ident>)?) => {
        impl$(<$element: $crate::Writable>)? std::fmt::Display for $name$(<$element>)? {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut printed = Vec::new();
                $crate::Writable::print(self, &mut printed);
                formatter.pad(&$crate::java::decode_utf8(&printed))
            }
        }
    };
}

pub(crate) use display_as_printed;

/// The full name of a class in Hadoop's `io` package.
macro_rules! hadoop_class {
    ($name:ident) => {
        concat!("org.apache.hadoop.io.", stringify!($name))
    };
}
pub(crate) use hadoop_class;

mod any;
pub(crate) mod array;
pub(crate) mod byte_string;
pub(crate) mod bytes;
mod map;
mod map_entries;
mod md5;
mod null;
mod numbers;
pub(crate) mod scalar;
mod text;
mod tokens;
mod utf8;

pub use any::AnyWritable;
pub use array::{ArrayWritable, TwoDArrayWritable};
pub use bytes::BytesWritable;
pub(crate) use bytes::print_hex;
pub use map::{MapWritable, SortedMapWritable};
pub use md5::MD5Hash;
pub use null::NullWritable;
pub use numbers::{
    BooleanWritable, ByteWritable, DoubleWritable, FloatWritable, IntWritable, LongWritable, ShortWritable,
    VIntWritable, VLongWritable,
};
pub use text::Text;
pub use tokens::{Fields, Words};
pub use utf8::UTF8;
pub(crate) use utf8::print_utf8;
