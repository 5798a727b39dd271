//! The two traits that every key and value implements.

use std::io;

/// A key or value with Hadoop's serialized form.
///
/// For your own struct, derive serde's traits and implement [`Record`](crate::Record) instead.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key or value",
    label = "not a `Writable`",
    note = "for a type of your own, derive `Serialize, Deserialize, Default, Clone` and add `impl Record for {Self} {{}}`"
)]
pub trait Writable: Default + Clone + Send + 'static {
    /// Whether text output leaves this type out, separator included. True of `NullWritable` alone.
    const IS_NULL: bool = false;

    /// The Java class that file headers name for this type.
    fn java_class() -> &'static str;

    /// Appends the bytes that Java's `write` produces.
    fn write(&self, out: &mut Vec<u8>) -> io::Result<()>;

    /// Replaces `self` with the value at the front of `input`, and advances `input` past it.
    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()>;

    /// Appends what `TextOutputFormat` writes: Java's `toString`, except that `Text` keeps its bytes.
    fn print(&self, out: &mut Vec<u8>);

    /// The number of bytes that [`write`](Self::write) appends. Override it where that is cheap to tell.
    fn wire_len(&self) -> usize {
        crate::wire::with_spare(|wire| self.write(wire).map_or(0, |()| wire.len()))
    }

    /// [`IS_NULL`](Self::IS_NULL) for this value, which also finds a `NullWritable` in an `AnyWritable`.
    #[inline]
    fn is_null(&self) -> bool {
        Self::IS_NULL
    }

    /// The value's bytes for a container that stores lengths itself, so that `Text` needs no copy.
    ///
    /// `scratch` may hold anything on entry. Override this together with [`unpack`](Self::unpack).
    #[inline]
    fn pack<'a>(&'a self, scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
        scratch.clear();
        self.write(scratch)?;
        Ok(scratch)
    }

    /// Appends what [`pack`](Self::pack) gives. Overriding it saves a copy through `scratch`.
    #[inline(always)]
    fn append_packed(&self, out: &mut Vec<u8>, scratch: &mut Vec<u8>) -> io::Result<()> {
        self.pack(scratch).map(|packed| crate::simd::append(out, packed))
    }

    /// The inverse of [`pack`](Self::pack).
    #[inline]
    fn unpack(&mut self, mut packed: &[u8]) -> io::Result<()> {
        self.read_fields(&mut packed)
    }
}

/// A [`Writable`] that can be shuffled as a key: it has an order and a partition hash.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the key of a job that sorts",
    label = "not a `WritableComparable`",
    note = "a key needs an order and a hash: use `Text`, a number or a `Record`, or end the job with `map_only`"
)]
pub trait WritableComparable: Writable {
    /// Whether no sort key is a prefix of another, which lets [`Desc`](crate::Desc) keep its keys short.
    const PREFIX_FREE: bool = false;

    /// Java's `hashCode`, which picks the key's reducer. It must never change.
    fn hash_code(&self) -> i32;

    /// Bytes that hold the whole value and compare, as plain slices, the way the values do.
    ///
    /// `scratch` may hold anything on entry.
    fn sort_key<'a>(&'a self, scratch: &'a mut Vec<u8>) -> io::Result<&'a [u8]>;

    /// Whether [`sort_key`](Self::sort_key) writes to `scratch`. The engine then calls
    /// [`append_sort_key`](Self::append_sort_key), since loading fresh stores is a store-forwarding stall.
    const BUILDS_SORT_KEY: bool = false;

    /// Appends what [`sort_key`](Self::sort_key) gives. Overriding it saves a copy through `scratch`.
    #[inline(always)]
    fn append_sort_key(&self, out: &mut Vec<u8>, scratch: &mut Vec<u8>) -> io::Result<()> {
        self.sort_key(scratch).map(|sort_key| crate::simd::append(out, sort_key))
    }

    /// The inverse of [`sort_key`](Self::sort_key).
    fn read_sort_key(&mut self, sort_key: &[u8]) -> io::Result<()>;
}

/// For a type that packs as it is written.
macro_rules! packs_in_place {
    () => {
        #[inline(always)]
        fn append_packed(&self, out: &mut Vec<u8>, _: &mut Vec<u8>) -> std::io::Result<()> {
            self.write(out)
        }
    };
}

/// The `sort_key` of a type that has its own `append_sort_key`.
macro_rules! builds_sort_key {
    () => {
        const BUILDS_SORT_KEY: bool = true;

        #[inline]
        fn sort_key<'a>(&'a self, scratch: &'a mut Vec<u8>) -> std::io::Result<&'a [u8]> {
            scratch.clear();
            self.append_sort_key(scratch, &mut Vec::new())?;
            Ok(scratch)
        }
    };
}

pub(crate) use {builds_sort_key, packs_in_place};
