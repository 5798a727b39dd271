//! `Debug` for the readers and writers, whose buffers and library state would tell nothing.

use std::fmt;

use crate::{codec, lines, map_file, sequence_file};

macro_rules! by_name {
    ($($module:ident::$name:ident $(<$($parameter:ident),+>)?),*) => {$(
        impl$(<$($parameter),+>)? fmt::Debug for $module::$name$(<$($parameter),+>)? {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

by_name! {
    codec::Compressor, codec::Decompressor, codec::Encoder<W>, codec::ReadAhead, lines::LineReader,
    map_file::Reader<K, V>, map_file::Writer<K, V>, sequence_file::Reader<R>, sequence_file::Writer<W>
}
