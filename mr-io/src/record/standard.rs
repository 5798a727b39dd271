//! The standard types that are records.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Record;
use crate::types::hadoop_class;

macro_rules! named {
    ($($($standard:ty),+ => $class:ident;)*) => {$($(
        impl Record for $standard {
            fn class_name() -> &'static str {
                hadoop_class!($class)
            }
        }
    )+)*};
}

named! {
    bool => BooleanWritable;
    i8, u8 => ByteWritable;
    i16, u16 => ShortWritable;
    i32, u32 => IntWritable;
    i64, u64, isize, usize => LongWritable;
    f32 => FloatWritable;
    f64 => DoubleWritable;
    String, char => Text;
}

impl Record for i128 {}
impl Record for u128 {}

impl<T: Serialize + DeserializeOwned + Clone + Send + 'static> Record for Vec<T> {}
impl<T: Serialize + DeserializeOwned + Clone + Send + 'static> Record for Option<T> {}

macro_rules! tuples {
    ($(($($field:ident),+);)*) => {$(
        impl<$($field: Serialize + DeserializeOwned + Default + Clone + Send + 'static),+> Record for ($($field,)+) {}
    )*};
}

tuples! {
    (A);
    (A, B);
    (A, B, C);
    (A, B, C, D);
}
