//! The mapper that swaps keys and values.

use anyhow::Result;
use mr_io::Writable;

use crate::api::{Context, Mapper};

/// A mapper that emits each value as the key, and its key as the value.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "InverseMapper")]
pub struct Inverse;

impl<K: Writable, V: Writable> Mapper<K, V> for Inverse {
    type KeyOut = V;
    type ValueOut = K;
    #[inline(always)]
    fn map(&mut self, key: &K, value: &V, cx: &mut Context<V, K>) -> Result<()> {
        cx.write(value, key)
    }
}
