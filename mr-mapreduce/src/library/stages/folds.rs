//! Reducers that keep one running value, and so combine in place.

use anyhow::Result;
use mr_io::{
    DoubleWritable, FloatWritable, IntWritable, LongWritable, VIntWritable, VLongWritable, Writable,
    WritableComparable,
};

use crate::api::{Context, Fold, Reducer, Values};

/// Emits each key with the sum of its values. Integers wrap around, as in Java.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "IntSumReducer", alias = "LongSumReducer")]
pub struct Sum;

/// Emits each key with the least of its values. A NaN that has no order counts only if all are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Min;

/// Emits each key with the greatest of its values. A NaN that has no order counts only if all are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Max;

/// A value that [`Sum`] can add up. Its default is zero.
#[diagnostic::on_unimplemented(
    message = "`Sum` cannot add up values of `{Self}`",
    note = "emit numbers, implement `Summable`, or merge the values with `fold_fn`"
)]
pub trait Summable: Writable {
    /// Whether addition is associative, as it is for integers and not for floats. See [`Fold`].
    const IS_EXACT: bool = false;

    /// Adds `other` to `self`.
    fn add(&mut self, other: &Self);
}

macro_rules! summable {
    ($($type:ty),* => exact: $exact:literal, |$total:ident, $other:ident| $add:expr) => {$(
        impl Summable for $type {
            const IS_EXACT: bool = $exact;

            #[inline(always)]
            fn add(&mut self, $other: &Self) {
                let $total = self;
                $add;
            }
        }
    )*};
}

summable!(IntWritable, LongWritable, VIntWritable, VLongWritable => exact: true, |a, b| a.0 = a.0.wrapping_add(b.0));
summable!(FloatWritable, DoubleWritable => exact: false, |a, b| a.0 += b.0);
summable!(i32, i64, u32, u64 => exact: true, |a, b| *a = a.wrapping_add(*b));
summable!(f32, f64 => exact: false, |a, b| *a += *b);

impl<K: WritableComparable, V: Summable> Reducer<K, V> for Sum {
    type KeyOut = K;
    type ValueOut = V;
    fn folds(&self) -> Fold {
        if V::IS_EXACT { Fold::Exact } else { Fold::Inexact }
    }

    fn keeps_state(&self) -> bool {
        false
    }

    #[inline(always)]
    fn fold(&self, total: &mut V, value: &V) {
        total.add(value);
    }

    #[inline(always)]
    fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<K, V>) -> Result<()> {
        let mut total = V::default();
        while let Some(value) = values.next()? {
            total.add(value);
        }
        cx.write(key, total)
    }
}

macro_rules! extreme {
    ($stage:ident, $beats:tt) => {
        impl<K: WritableComparable, V: Writable + PartialOrd> Reducer<K, V> for $stage {
            type KeyOut = K;
            type ValueOut = V;
            fn folds(&self) -> Fold {
                Fold::Exact
            }

            fn keeps_state(&self) -> bool {
                false
            }

            #[inline(always)]
            fn fold(&self, best: &mut V, value: &V) {
                // A leading NaN would hide the values after it, and which one leads depends on the splits.
                if *value $beats *best || V::partial_cmp(best, best).is_none() {
                    best.clone_from(value);
                }
            }

            fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<K, V>) -> Result<()> {
                cx.write(key, values.merge(|best, value| Reducer::<K, V>::fold(self, best, value))?)
            }
        }
    };
}

extreme!(Min, <);
extreme!(Max, >);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nan_hides_no_value_wherever_it_stands() {
        for place in 0..3 {
            let mut values = vec![1.0, 2.0];
            values.insert(place, f64::NAN);
            let (mut least, mut most) = (values[0], values[0]);
            for value in &values[1..] {
                Reducer::<i32, f64>::fold(&Min, &mut least, value);
                Reducer::<i32, f64>::fold(&Max, &mut most, value);
            }
            assert_eq!((least, most), (1.0, 2.0), "{values:?}");
        }
    }
}
