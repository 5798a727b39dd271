//! The mapper and the reducer of [`Source::top`](super::Source::top).

use std::collections::BinaryHeap;

use crate::api::{Context, Mapper, Reducer, Values};
use anyhow::Result;
use mr_io::{Desc, Writable, WritableComparable};

/// Emits a record only if it is among the best that the task has seen so far.
#[derive(Clone)]
pub(super) struct Best<F> {
    count: usize,
    rank: F,
    /// The sort keys of their descending ranks, so the worst is on top.
    best: BinaryHeap<Vec<u8>>,
    scratch: Vec<u8>,
}

impl<F> Best<F> {
    pub(super) fn new(count: usize, rank: F) -> Self {
        Self { count, rank, best: BinaryHeap::new(), scratch: Vec::new() }
    }
}

impl<K: Clone, V: Clone, R, F: Fn(&K, &V) -> R + Clone + Send + 'static> Mapper<K, V> for Best<F>
where
    Desc<R>: WritableComparable,
    (K, V): Writable,
{
    type KeyOut = Desc<R>;
    type ValueOut = (K, V);

    fn map(&mut self, key: &K, value: &V, cx: &mut Context<Desc<R>, (K, V)>) -> Result<()> {
        let rank = Desc((self.rank)(key, value));
        let sort_key = rank.sort_key(&mut self.scratch)?;
        if self.best.len() == self.count {
            if self.best.peek().is_none_or(|worst| sort_key >= worst.as_slice()) {
                return Ok(());
            }
            self.best.pop();
        }
        self.best.push(sort_key.to_vec());
        cx.write(&rank, (key.clone(), value.clone()))
    }
}

/// Emits the first records that it gets.
#[derive(Clone)]
pub(super) struct First {
    pub(super) left: usize,
}

impl<R: WritableComparable, K: Writable, V: Writable> Reducer<R, (K, V)> for First
where
    (K, V): Writable,
{
    type KeyOut = K;
    type ValueOut = V;

    fn reduce(&mut self, _: &R, records: &mut Values<R, (K, V)>, cx: &mut Context<K, V>) -> Result<()> {
        while self.left > 0
            && let Some((key, value)) = records.next()?
        {
            self.left -= 1;
            cx.write(key, value)?;
        }
        Ok(())
    }
}
