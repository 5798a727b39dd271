//! The stage that changes nothing.

use anyhow::Result;
use mr_io::{Writable, WritableComparable};

use super::{Context, Mapper, Reducer, Values};

/// A mapper or reducer that emits every record as it is.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "IdentityMapper", alias = "IdentityReducer")]
pub struct Identity;

impl<K: Writable, V: Writable> Mapper<K, V> for Identity {
    type KeyOut = K;
    type ValueOut = V;
    #[inline(always)]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<K, V>) -> Result<()> {
        cx.write(key, value)
    }
}

impl<K: WritableComparable, V: Writable> Reducer<K, V> for Identity {
    type KeyOut = K;
    type ValueOut = V;

    fn keeps_state(&self) -> bool {
        false
    }

    #[inline(always)]
    fn reduce(&mut self, key: &K, values: &mut Values<K, V>, cx: &mut Context<K, V>) -> Result<()> {
        // The first value's key is the group's, so most keys are decoded only once.
        if let Some(first) = values.next()? {
            cx.write(key, first)?;
        }
        while let Some((key, value)) = values.next_with_key()? {
            cx.write(key, value)?;
        }
        Ok(())
    }
}
