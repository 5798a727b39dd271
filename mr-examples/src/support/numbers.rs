//! An input format without files, for jobs that generate or compute.

use std::ops::Range;

use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

const MAX_MAPS: u64 = 1_000_000;

/// The keys `0..count`, shared evenly among `maps` tasks.
pub(crate) struct Numbers {
    pub(crate) count: u64,
    pub(crate) maps: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Share(Range<u64>);

impl InputSplit for Share {
    fn length(&self) -> u64 {
        self.0.end - self.0.start
    }
}

impl InputFormat for Numbers {
    type Key = u64;
    type Value = NullWritable;
    type Split = Share;

    fn splits(&self, _: &JobContext) -> Result<Vec<Share>> {
        let Self { count, maps } = *self;
        ensure!((1..=MAX_MAPS).contains(&maps), "the number of maps must be 1 to {MAX_MAPS}, not {maps}");
        let start = |map: u64| (u128::from(count) * u128::from(map)).div_ceil(maps.into()) as u64;
        Ok((0..maps).map(|map| Share(start(map)..start(map + 1))).collect())
    }

    fn record_reader(&self, share: &Share, _: &Task) -> Result<Box<dyn RecordReader<u64, NullWritable>>> {
        Ok(Box::new(Counting { left: share.clone(), total: share.length() }))
    }
}

struct Counting {
    left: Share,
    total: u64,
}

impl RecordReader<u64, NullWritable> for Counting {
    fn next(&mut self, key: &mut u64, _: &mut NullWritable) -> Result<bool> {
        Ok(self.left.0.next().map(|number| *key = number).is_some())
    }

    fn progress(&self) -> f32 {
        1.0 - self.left.length() as f32 / self.total.max(1) as f32
    }
}
