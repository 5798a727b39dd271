//! What `Text` and `BytesWritable` share: both are a reusable buffer that sorts and hashes by its bytes.

/// Implements everything but the wire and printed forms for a tuple struct around a `Vec<u8>`.
macro_rules! byte_string {
    ($name:ident) => {
        impl $name {
            /// An empty value, which allocates nothing.
            pub const fn new() -> Self {
                Self(Vec::new())
            }

            /// Replaces the contents, reusing the buffer.
            #[inline]
            pub fn set(&mut self, bytes: impl AsRef<[u8]>) {
                self.clear();
                self.append(bytes);
            }

            /// Empties the value and keeps its buffer.
            #[inline]
            pub fn clear(&mut self) {
                self.0.clear();
            }

            /// Adds one byte at the end.
            #[inline]
            pub fn push(&mut self, byte: u8) {
                self.0.push(byte);
            }

            /// Adds bytes at the end.
            #[inline]
            pub fn append(&mut self, bytes: impl AsRef<[u8]>) {
                crate::simd::append(&mut self.0, bytes.as_ref());
            }

            /// The contents.
            #[inline]
            pub fn as_bytes(&self) -> &[u8] {
                &self.0
            }

            /// The buffer, to fill or edit in place.
            #[inline]
            pub fn as_mut_vec(&mut self) -> &mut Vec<u8> {
                &mut self.0
            }
        }

        impl $crate::WritableComparable for $name {
            #[inline]
            fn hash_code(&self) -> i32 {
                $crate::java::hash_bytes(self)
            }

            #[inline]
            fn sort_key<'a>(&'a self, _scratch: &'a mut Vec<u8>) -> std::io::Result<&'a [u8]> {
                Ok(self)
            }

            #[inline]
            fn read_sort_key(&mut self, sort_key: &[u8]) -> std::io::Result<()> {
                self.set(sort_key);
                Ok(())
            }
        }

        impl Clone for $name {
            #[inline]
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }

            #[inline]
            fn clone_from(&mut self, source: &Self) {
                self.set(source);
            }
        }

        impl std::ops::Deref for $name {
            type Target = [u8];

            #[inline]
            fn deref(&self) -> &[u8] {
                &self.0
            }
        }

        impl AsRef<[u8]> for $name {
            #[inline]
            fn as_ref(&self) -> &[u8] {
                self
            }
        }

        impl std::borrow::Borrow<[u8]> for $name {
            #[inline]
            fn borrow(&self) -> &[u8] {
                self
            }
        }

        impl From<Vec<u8>> for $name {
            #[inline]
            fn from(bytes: Vec<u8>) -> Self {
                Self(bytes)
            }
        }

        impl From<&[u8]> for $name {
            #[inline]
            fn from(bytes: &[u8]) -> Self {
                Self(bytes.to_vec())
            }
        }

        impl<const N: usize> From<&[u8; N]> for $name {
            #[inline]
            fn from(bytes: &[u8; N]) -> Self {
                Self(bytes.to_vec())
            }
        }

        impl From<$name> for Vec<u8> {
            #[inline]
            fn from(value: $name) -> Self {
                value.0
            }
        }
    };
}

/// The `pack` and `unpack` of a byte string, which are its bare bytes.
macro_rules! packs_bare_bytes {
    () => {
        #[inline]
        fn pack<'a>(&'a self, _scratch: &'a mut Vec<u8>) -> std::io::Result<&'a [u8]> {
            Ok(self)
        }

        #[inline]
        fn unpack(&mut self, packed: &[u8]) -> std::io::Result<()> {
            self.set(packed);
            Ok(())
        }
    };
}

pub(crate) use {byte_string, packs_bare_bytes};
