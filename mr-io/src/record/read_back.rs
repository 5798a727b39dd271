//! Refuses to write a record that would not be read back as itself.
//!
//! Serde tells a format nothing of some attributes that break it, such as `skip` on a variant. So a
//! thread reads a record back when it holds a *shape* that is new to it: the record's type, an enum
//! variant, or a tuple struct with a certain number of fields. Later records cost a compare for each shape.

use std::any::{TypeId, type_name};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::io;

use super::fields::Leaf;
use super::form::Sink;
use super::{Record, ser};
use crate::error::invalid;
use crate::types::scalar::Scalar;

const SLOTS: usize = 256;

thread_local! {
    static PROVEN: RefCell<BTreeSet<Shape>> = const { RefCell::new(BTreeSet::new()) };
    /// A cache in front of `PROVEN`.
    static RECENT: [Cell<Shape>; SLOTS] = const { [const { Cell::new(Shape(0)) }; SLOTS] };
}

/// A digest of names and numbers that are constants once a record's code is inlined.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape(u64);

impl Shape {
    #[inline(always)]
    pub(super) fn new(parts: impl Hash) -> Self {
        Self(foldhash::fast::FixedState::default().hash_one(parts))
    }

    #[inline]
    pub(super) fn is_new(self) -> bool {
        RECENT.with(|recent| recent[self.0 as usize % SLOTS].get()) != self && !self.recall()
    }

    pub(super) fn prove(self) {
        // While the thread's locals are being dropped, the shape just stays new.
        PROVEN.try_with(|proven| proven.borrow_mut().insert(self)).unwrap_or_default();
    }

    #[cold]
    fn recall(self) -> bool {
        // A record may be written while the thread's locals are being dropped.
        let proven = PROVEN.try_with(|proven| proven.borrow().contains(&self)).unwrap_or(false);
        if proven {
            RECENT.with(|recent| recent[self.0 as usize % SLOTS].set(self));
        }
        proven
    }
}

/// Reads `record` back if its type is new, or if writing it met a new shape.
#[inline]
pub(super) fn check<T: Record>(record: &T, met_new_shape: bool) -> io::Result<()> {
    let own = Shape::new(TypeId::of::<T>());
    if met_new_shape || own.is_new() { prove(record, own) } else { Ok(()) }
}

#[cold]
fn prove<T: Record>(record: &T, own: Shape) -> io::Result<()> {
    let refuse = |cause: &str| {
        invalid(format_args!(
            "{} cannot be read back: {cause}. Put a #[serde(skip)] variant last, and skip a field always or never",
            type_name::<T>()
        ))
    };
    let copy: T = super::from_bytes(&super::to_bytes(record)?).map_err(|error| refuse(&error.to_string()))?;
    let written = shapes(record)?;
    if shapes(&copy)? != written {
        return Err(refuse("it comes back with another variant or field"));
    }
    written.into_iter().chain([own]).for_each(Shape::prove);
    Ok(())
}

/// Sorted, because a hash table and its copy differ in order.
fn shapes(record: &impl Record) -> io::Result<Vec<Shape>> {
    let mut sink = ShapeSink(Vec::new());
    ser::serialize(record, &mut sink)?;
    sink.0.sort_unstable();
    Ok(sink.0)
}

struct ShapeSink(Vec<Shape>);

impl Sink for ShapeSink {
    fn scalar<S: Scalar>(&mut self, _value: S) {}

    fn varint<S: Scalar + Into<i64>>(&mut self, _value: S) {}

    fn leaf(&mut self, _leaf: Leaf, _bytes: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn shape(&mut self, shape: Shape) {
        self.0.push(shape);
    }
}
