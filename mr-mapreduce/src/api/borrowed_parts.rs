//! Tuples with borrowed parts, which stand for tuples that own them.

use anyhow::Result;
use mr_io::Text;

use super::Datum;

/// What can be copied into a tuple's `T`, reusing its memory.
pub trait Part<T> {
    /// Overwrites `owned`.
    fn copy_to(&self, owned: &mut T);
}

impl<T: Clone> Part<T> for T {
    #[inline(always)]
    fn copy_to(&self, owned: &mut T) {
        owned.clone_from(self);
    }
}

impl Part<String> for &str {
    #[inline(always)]
    fn copy_to(&self, owned: &mut String) {
        owned.clear();
        owned.push_str(self);
    }
}

impl Part<Text> for &str {
    #[inline(always)]
    fn copy_to(&self, owned: &mut Text) {
        owned.set(self);
    }
}

impl Part<Text> for &[u8] {
    #[inline(always)]
    fn copy_to(&self, owned: &mut Text) {
        owned.set(self);
    }
}

/// An impl is named by its first borrowed part, which keeps it apart from the others and from `Datum<T> for T`.
macro_rules! tuple {
    ($before:tt $after:tt $places:tt) => {
        tuple!(&str => String, $before $after $places);
        tuple!(&str => Text, $before $after $places);
        tuple!(&[u8] => Text, $before $after $places);
    };
    ($first:ty => $own:ty, [$($before:ident)*] [$($after:ident $owned:ident)*] [$($place:tt)*]) => {
        impl<$($before: Clone,)* $($after: Part<$owned>, $owned,)*> Datum<($($before,)* $own, $($owned,)*)>
            for ($($before,)* $first, $($after,)*)
        {
            #[inline(always)]
            fn resolve<'a>(
                &'a self,
                scratch: &'a mut ($($before,)* $own, $($owned,)*),
            ) -> Result<&'a ($($before,)* $own, $($owned,)*)> {
                $(Part::copy_to(&self.$place, &mut scratch.$place);)*
                Ok(scratch)
            }
        }
    };
}

tuple!([] [B Y] [0 1]);
tuple!([A] [] [0 1]);
tuple!([] [B X C Y] [0 1 2]);
tuple!([A] [C Y] [0 1 2]);
tuple!([A B] [] [0 1 2]);
tuple!([] [B X C Y D Z] [0 1 2 3]);
tuple!([A] [C Y D Z] [0 1 2 3]);
tuple!([A B] [D Z] [0 1 2 3]);
tuple!([A B C] [] [0 1 2 3]);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn borrowed_parts_are_copied_into_the_memory_of_the_last_key() {
        let mut key = <(i64, String, Text)>::default();
        (7, "a longer one", "a longer one").resolve(&mut key).unwrap();
        let places = (key.1.as_ptr(), key.2.as_ptr());
        assert_eq!((1, "to", &b"be"[..]).resolve(&mut key).unwrap(), &(1, "to".to_owned(), Text::from("be")));
        assert_eq!((key.1.as_ptr(), key.2.as_ptr()), places);
    }
}
