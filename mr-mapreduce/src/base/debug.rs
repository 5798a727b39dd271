//! `Debug` for public types that hold closures, or settings that may be secret.

#[doc(hidden)]
#[macro_export]
macro_rules! __opaque_debug {
    ($name:ident $(<$($parameter:tt $(: $bound:path)?),*>)?) => {
        impl$(<$($parameter $(: $bound)?),*>)? ::std::fmt::Debug for $name$(<$($parameter),*>)? {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

pub use __opaque_debug as opaque_debug;
