//! The plain Rust values that can stand for a Writable.

use mr_io::{
    BooleanWritable, ByteWritable, BytesWritable, DoubleWritable, FloatWritable, IntWritable, LongWritable,
    NullWritable, ShortWritable, Text, VIntWritable, VLongWritable, Writable, vint,
};

/// What [`Context::write`](crate::Context::write) accepts for a `T`: a `T`, a `&T`, or its plain
/// contents, such as `&str` or `&[u8]` for `Text` and `i64` for `LongWritable`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written as `{T}`",
    label = "this stage's output type here is `{T}`",
    note = "pass a `{T}`, a reference to one, or its plain contents"
)]
pub trait Datum<T> {
    /// The value as a `T`, built in `scratch` if it is not one already.
    fn resolve<'a>(&'a self, scratch: &'a mut T) -> &'a T;

    /// The `T`'s sort key and serialized length, if they are at hand without building it.
    #[doc(hidden)]
    #[inline(always)]
    fn bare_key(&self) -> Option<(&[u8], usize)> {
        None
    }
}

impl<T: Writable> Datum<T> for T {
    #[inline(always)]
    fn resolve<'a>(&'a self, _: &'a mut T) -> &'a T {
        self
    }
}

impl<T: Writable> Datum<T> for &T {
    #[inline(always)]
    fn resolve<'a>(&'a self, _: &'a mut T) -> &'a T {
        self
    }
}

impl Datum<NullWritable> for () {
    #[inline(always)]
    fn resolve<'a>(&'a self, scratch: &'a mut NullWritable) -> &'a NullWritable {
        scratch
    }
}

impl Datum<String> for &str {
    #[inline(always)]
    fn resolve<'a>(&'a self, scratch: &'a mut String) -> &'a String {
        scratch.clear();
        scratch.push_str(self);
        scratch
    }
}

macro_rules! numbers {
    ($($plain:ty => $writable:ident),*) => {$(
        impl Datum<$writable> for $plain {
            #[inline(always)]
            fn resolve<'a>(&'a self, scratch: &'a mut $writable) -> &'a $writable {
                scratch.0 = *self;
                scratch
            }
        }
    )*};
}

numbers!(
    bool => BooleanWritable, i8 => ByteWritable, i16 => ShortWritable, i32 => IntWritable, i32 => VIntWritable,
    i64 => LongWritable, i64 => VLongWritable, f32 => FloatWritable, f64 => DoubleWritable
);

macro_rules! bytes {
    ($writable:ident, $length_size:expr, $($plain:ty),*) => {$(
        impl Datum<$writable> for $plain {
            #[inline(always)]
            fn resolve<'a>(&'a self, scratch: &'a mut $writable) -> &'a $writable {
                scratch.set(self);
                scratch
            }

            #[inline(always)]
            fn bare_key(&self) -> Option<(&[u8], usize)> {
                let bytes: &[u8] = self.as_ref();
                Some((bytes, $length_size(bytes.len() as i64) + bytes.len()))
            }
        }
    )*};
}

bytes!(Text, vint::size, &[u8], Vec<u8>, &Vec<u8>, &str, String, &String);
bytes!(BytesWritable, |_| 4, &[u8], Vec<u8>, &Vec<u8>);
