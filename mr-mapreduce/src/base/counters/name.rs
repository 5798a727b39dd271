//! The ways to name a counter.

use std::any::Any;
use std::borrow::Cow;
use std::fmt::Debug;

/// Names one counter: a `(group, name)` pair of strings, a [`CounterEnum`], or the result of
/// [`FileSystemCounter::of`](super::FileSystemCounter::of).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a counter",
    note = "pass a `(group, name)` pair of strings, or a variant of an enum that has `impl CounterEnum`"
)]
pub trait CounterName {
    /// The group that the counter belongs to.
    fn group(&self) -> Cow<'_, str>;

    /// The counter's name within its group.
    fn name(&self) -> Cow<'_, str>;

    /// A copy by which [`is`](Self::is) knows this counter again without formatting its name.
    #[doc(hidden)]
    fn variant(&self) -> Option<Box<dyn Any + Send>> {
        None
    }

    #[doc(hidden)]
    #[inline]
    fn is(&self, _variant: Option<&dyn Any>, group: &str, name: &str) -> bool {
        self.name() == name && self.group() == group
    }
}

/// Marks an enum whose variants are the counters of one group.
///
/// ```
/// use mr_mapreduce::{CounterEnum, Counters};
///
/// #[derive(Debug, Clone, Copy, PartialEq)]
/// enum Rows {
///     Malformed,
/// }
/// impl CounterEnum for Rows {}
///
/// let mut counters = Counters::new();
/// counters.increment(Rows::Malformed, 2);
/// assert_eq!(counters.value(("Rows", "Malformed")), 2);
/// ```
pub trait CounterEnum: Copy + Debug + PartialEq + Send + 'static {
    /// The group's name: by default the type's name without its module path.
    fn group_name() -> &'static str {
        let full = std::any::type_name::<Self>();
        let path = full.split_once('<').map_or(full, |(path, _parameters)| path);
        path.rsplit_once(':').map_or(path, |(_module, name)| name)
    }

    /// This counter's name: by default its `Debug` form.
    fn counter_name(self) -> Cow<'static, str> {
        format!("{self:?}").into()
    }
}

#[diagnostic::do_not_recommend]
impl<E: CounterEnum> CounterName for E {
    fn group(&self) -> Cow<'_, str> {
        E::group_name().into()
    }

    fn name(&self) -> Cow<'_, str> {
        self.counter_name()
    }

    fn variant(&self) -> Option<Box<dyn Any + Send>> {
        Some(Box::new(*self))
    }

    #[inline]
    fn is(&self, variant: Option<&dyn Any>, _: &str, _: &str) -> bool {
        variant.and_then(|variant| variant.downcast_ref()) == Some(self)
    }
}

impl<G: AsRef<str>, N: AsRef<str>> CounterName for (G, N) {
    fn group(&self) -> Cow<'_, str> {
        self.0.as_ref().into()
    }

    fn name(&self) -> Cow<'_, str> {
        self.1.as_ref().into()
    }
}
