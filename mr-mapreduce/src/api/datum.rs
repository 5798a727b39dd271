//! The plain Rust values that can stand for a Writable.

use anyhow::Result;
use mr_io::simd::load_prefix;
use mr_io::{
    BooleanWritable, ByteWritable, BytesWritable, DoubleWritable, FloatWritable, IntWritable, LongWritable,
    NullWritable, ShortWritable, Text, UTF8, VIntWritable, VLongWritable, Writable, vint,
};

use crate::base::{excerpt, permanent};

/// What [`Context::write`](crate::Context::write) accepts for a `T`: a `T`, a `&T`, or its plain
/// contents, such as `&str` or `&[u8]` for `Text` and `i64` for `LongWritable`.
///
/// In a tuple, `&str` stands for `String` or `Text`, and `&[u8]` for `Text`, so a composite key allocates nothing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written as `{T}`",
    label = "this stage's output type here is `{T}`",
    note = "pass a `{T}`, a reference to one, or its plain contents, such as `&str` for `Text` and `i64` for `LongWritable`"
)]
pub trait Datum<T> {
    /// The value as a `T`, built in `scratch` if it is not one already. It fails if a `T` cannot hold it.
    fn resolve<'a>(&'a self, scratch: &'a mut T) -> Result<&'a T>;

    /// The `T`'s [sort key](mr_io::WritableComparable::sort_key) and [serialized length](Writable::wire_len), if they
    /// are known without building it. A fold then hashes the key where it lies.
    #[inline(always)]
    fn bare_key(&self) -> Option<(&[u8], usize)> {
        None
    }
}

impl<T: Writable> Datum<T> for T {
    #[inline(always)]
    fn resolve<'a>(&'a self, _: &'a mut T) -> Result<&'a T> {
        Ok(self)
    }
}

impl<T: Writable> Datum<T> for &T {
    #[inline(always)]
    fn resolve<'a>(&'a self, _: &'a mut T) -> Result<&'a T> {
        Ok(self)
    }
}

impl Datum<NullWritable> for () {
    #[inline(always)]
    fn resolve<'a>(&'a self, scratch: &'a mut NullWritable) -> Result<&'a NullWritable> {
        Ok(scratch)
    }
}

impl Datum<String> for &str {
    #[inline(always)]
    fn resolve<'a>(&'a self, scratch: &'a mut String) -> Result<&'a String> {
        scratch.clear();
        scratch.push_str(self);
        Ok(scratch)
    }
}

macro_rules! numbers {
    ($($plain:ty => $writable:ident),*) => {$(
        impl Datum<$writable> for $plain {
            #[inline(always)]
            fn resolve<'a>(&'a self, scratch: &'a mut $writable) -> Result<&'a $writable> {
                scratch.0 = *self;
                Ok(scratch)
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
            fn resolve<'a>(&'a self, scratch: &'a mut $writable) -> Result<&'a $writable> {
                scratch.set(self);
                Ok(scratch)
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

macro_rules! utf8 {
    ($($plain:ty),*) => {$(
        impl Datum<UTF8> for $plain {
            #[inline(always)]
            fn resolve<'a>(&'a self, scratch: &'a mut UTF8) -> Result<&'a UTF8> {
                encode_utf8(self.as_ref(), scratch)
            }

            #[inline(always)]
            fn bare_key(&self) -> Option<(&[u8], usize)> {
                let bytes: &[u8] = self.as_ref();
                is_own_utf8(bytes).then_some((bytes, 2 + bytes.len()))
            }
        }
    )*};
}

utf8!(&[u8], &str, String, &String);

fn encode_utf8<'a>(bytes: &[u8], scratch: &'a mut UTF8) -> Result<&'a UTF8> {
    let invalid =
        |_| permanent(format!("{} is not valid UTF-8: a UTF8 cannot hold it, a Text can", excerpt(bytes)));
    scratch.set(str::from_utf8(bytes).map_err(invalid)?)?;
    Ok(scratch)
}

/// Whether a `UTF8` certainly holds `bytes` as they are.
#[inline(always)]
fn is_own_utf8(bytes: &[u8]) -> bool {
    match bytes.len() {
        // The queue loads the same prefix, so this costs one test.
        0..16 => load_prefix(bytes) & u128::from_ne_bytes([0x80; 16]) == 0,
        len => len <= UTF8::MAX_LEN && bytes.is_ascii(),
    }
}
