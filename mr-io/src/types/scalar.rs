//! The bytes, order, hash and text of each fixed-width number, for Writables and record fields alike.

use std::io;

use crate::{java, wire};

/// A number of fixed width.
pub(crate) trait Scalar: Copy {
    /// An array as long as the number is wide.
    type Bytes: AsRef<[u8]>;

    /// What Java's `DataOutput` writes.
    fn to_wire(self) -> Self::Bytes;
    fn read_wire(input: &mut &[u8]) -> io::Result<Self>;

    /// Bytes that compare as the numbers do.
    fn to_ordered(self) -> Self::Bytes;
    /// Reads ordered bytes, which were complemented if `descending`.
    fn read_ordered(input: &mut &[u8], descending: bool) -> io::Result<Self>;

    /// The `hashCode` of the Writable that holds this number.
    fn hash_code(self) -> i32;
    fn print(self, out: &mut Vec<u8>);
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Scalar for $integer {
            type Bytes = [u8; size_of::<$integer>()];

            #[inline]
            fn to_wire(self) -> Self::Bytes {
                self.to_be_bytes()
            }

            #[inline]
            fn read_wire(input: &mut &[u8]) -> io::Result<Self> {
                wire::take_array(input).map(Self::from_be_bytes)
            }

            #[inline]
            fn to_ordered(self) -> Self::Bytes {
                (self ^ Self::MIN).to_be_bytes()
            }

            #[inline]
            fn read_ordered(input: &mut &[u8], descending: bool) -> io::Result<Self> {
                Ok(Self::read_wire(input)? ^ if descending { Self::MAX } else { Self::MIN })
            }

            #[inline]
            fn hash_code(self) -> i32 {
                // Java has no unsigned numbers, so the top bit of a narrow one counts as a sign.
                let unused = 32u32.saturating_sub(Self::BITS);
                (self as i32) << unused >> unused
            }

            #[inline]
            fn print(self, out: &mut Vec<u8>) {
                match i64::try_from(self) {
                    Ok(long) => java::print_long(long, out),
                    Err(_) => out.extend_from_slice(itoa::Buffer::new().format(self).as_bytes()),
                }
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128);

macro_rules! float {
    ($float:ty, $bits:ty, $nan:literal, $print:path) => {
        impl Scalar for $float {
            type Bytes = [u8; size_of::<$float>()];

            #[inline]
            fn to_wire(self) -> Self::Bytes {
                // Java writes every NaN alike.
                if self.is_nan() { $nan } else { self.to_bits() }.to_be_bytes()
            }

            #[inline]
            fn read_wire(input: &mut &[u8]) -> io::Result<Self> {
                wire::take_array(input).map(Self::from_be_bytes)
            }

            #[inline]
            fn to_ordered(self) -> Self::Bytes {
                let bits = <$bits>::from_be_bytes(self.to_wire());
                if bits < 0 { bits ^ <$bits>::MAX } else { bits }.to_ordered()
            }

            #[inline]
            fn read_ordered(input: &mut &[u8], descending: bool) -> io::Result<Self> {
                let bits = <$bits>::read_ordered(input, descending)?;
                Ok(Self::from_bits(if bits < 0 { bits ^ <$bits>::MAX } else { bits }.cast_unsigned()))
            }

            #[inline]
            fn hash_code(self) -> i32 {
                <$bits>::from_be_bytes(self.to_wire()).hash_code()
            }

            #[inline]
            fn print(self, out: &mut Vec<u8>) {
                $print(self, out);
            }
        }
    };
}

float!(f32, i32, 0x7fc0_0000, java::print_float);
float!(f64, i64, 0x7ff8_0000_0000_0000, java::print_double);

impl Scalar for bool {
    type Bytes = [u8; 1];

    #[inline]
    fn to_wire(self) -> [u8; 1] {
        [self.into()]
    }

    #[inline]
    fn read_wire(input: &mut &[u8]) -> io::Result<Self> {
        Self::read_ordered(input, false)
    }

    #[inline]
    fn to_ordered(self) -> [u8; 1] {
        self.to_wire()
    }

    #[inline]
    fn read_ordered(input: &mut &[u8], descending: bool) -> io::Result<Self> {
        Ok(u8::read_ordered(input, descending)? != 0)
    }

    #[inline]
    fn hash_code(self) -> i32 {
        (!self).into()
    }

    #[inline]
    fn print(self, out: &mut Vec<u8>) {
        out.extend_from_slice(if self { b"true" } else { b"false" });
    }
}
