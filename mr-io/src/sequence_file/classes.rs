//! Matches Rust types with the Java classes that a header names.

use std::any::{Any, TypeId};
use std::io;

use super::{Header, invalid};
use crate::{AnyWritable, Writable};

#[derive(Default)]
pub(super) struct ClassCheck {
    /// A pair of types that is known to fit, whatever their values.
    passed: Option<TypeId>,
}

impl ClassCheck {
    #[inline]
    pub(super) fn check<K: Writable, V: Writable>(
        &mut self,
        header: &Header,
        key: &K,
        value: &V,
    ) -> io::Result<()> {
        if self.passed == Some(TypeId::of::<(K, V)>()) {
            return Ok(());
        }
        let (key_class, value_class) = (dynamic_class(key), dynamic_class(value));
        expect("keys", &header.key_class, key_class.unwrap_or_else(K::java_class))?;
        expect("values", &header.value_class, value_class.unwrap_or_else(V::java_class))?;
        self.passed = key_class.or(value_class).is_none().then(TypeId::of::<(K, V)>);
        Ok(())
    }

    /// Like [`check`](Self::check), but first gives an [`AnyWritable`] the header's class.
    #[inline]
    pub(super) fn adapt<K: Writable, V: Writable>(
        &mut self,
        header: &Header,
        key: &mut K,
        value: &mut V,
    ) -> io::Result<()> {
        take_on(key, &header.key_class)?;
        take_on(value, &header.value_class)?;
        self.check(header, key, value)
    }
}

#[inline]
fn dynamic_class(value: &impl Writable) -> Option<&'static str> {
    (value as &dyn Any).downcast_ref().map(AnyWritable::class_name)
}

#[inline]
fn take_on(value: &mut impl Writable, class: &str) -> io::Result<()> {
    if let Some(any) = (value as &mut dyn Any).downcast_mut::<AnyWritable>()
        && any.class_name() != class
    {
        *any = AnyWritable::for_class(class)?;
    }
    Ok(())
}

fn expect(what: &str, stored: &str, given: &str) -> io::Result<()> {
    if stored == given {
        Ok(())
    } else {
        Err(invalid(format_args!("its {what} are {stored:.200}, not {given}")))
    }
}
