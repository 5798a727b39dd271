//! What `randomwriter` and `randomtextwriter` share: maps that each write a number of random bytes.

use std::ops::RangeInclusive;

use fastrand::Rng;
use mr_mapreduce::prelude::*;

use super::numbers::Numbers;

const COUNTERS: &str = "org.apache.hadoop.examples.RandomWriter$Counters";
const MAX_SIZE: usize = 1 << 24;

/// The sizes from the setting `PREFIX.minNAME` up to `PREFIX.maxNAME`, which is left out unless they are equal.
pub(crate) fn sizes(
    conf: &Configuration,
    prefix: &str,
    name: &str,
    default: [usize; 2],
) -> Result<RangeInclusive<usize>> {
    let [min_key, max_key] = ["min", "max"].map(|end| format!("{prefix}.{end}{name}"));
    let least = conf.get_parsed(&min_key)?.unwrap_or(default[0]);
    let most = conf.get_parsed(&max_key)?.unwrap_or(default[1]);
    ensure!(
        (least..=MAX_SIZE).contains(&most),
        "{max_key} is {most}, but must be {min_key} ({least}) to {MAX_SIZE}"
    );
    Ok(least..=most.saturating_sub(1).max(least))
}

/// A record for each map, and how many bytes each is to write.
pub(crate) fn maps(conf: &Configuration, prefix: &str) -> Result<(Numbers, u64)> {
    let bytes_per_map = conf.get_bytes(&format!("{prefix}.bytespermap"), 1 << 30)?;
    ensure!(bytes_per_map > 0, conf.invalid(&format!("{prefix}.bytespermap"), "1 or more"));
    let maps_per_host = conf.get_parsed(&format!("{prefix}.mapsperhost"))?.unwrap_or(10);
    let total =
        conf.get_bytes(&format!("{prefix}.totalbytes"), bytes_per_map.saturating_mul(maps_per_host))?;
    let maps = (total / bytes_per_map).max(1);
    Ok((Numbers { count: maps, maps }, bytes_per_map.min(total)))
}

#[derive(Clone)]
pub(crate) struct RandomRecords<T> {
    pub(crate) bytes: u64,
    pub(crate) key_sizes: RangeInclusive<usize>,
    pub(crate) value_sizes: RangeInclusive<usize>,
    /// Overwrites a key or value with a random one of a size.
    pub(crate) fill: fn(&mut T, usize, &mut Rng),
}

impl<T: Writable + AsRef<[u8]>> Mapper<u64, NullWritable> for RandomRecords<T> {
    type KeyOut = T;
    type ValueOut = T;

    fn map(&mut self, &map: &u64, _: &NullWritable, cx: &mut Context<T, T>) -> Result<()> {
        ensure!(
            self.key_sizes.end() + self.value_sizes.end() > 0,
            permanent("keys and values cannot both be empty")
        );
        // Seeded by the map's number, so that a retry writes the same records.
        let mut random = Rng::with_seed(map);
        let (mut key, mut value) = (T::default(), T::default());
        let (mut bytes, mut records) = (0, 0);
        while bytes < self.bytes {
            (self.fill)(&mut key, random.usize(self.key_sizes.clone()), &mut random);
            (self.fill)(&mut value, random.usize(self.value_sizes.clone()), &mut random);
            cx.write(&key, &value)?;
            bytes += (key.as_ref().len() + value.as_ref().len()) as u64;
            records += 1;
        }
        cx.increment((COUNTERS, "BYTES_WRITTEN"), bytes as i64);
        cx.increment((COUNTERS, "RECORDS_WRITTEN"), records);
        Ok(())
    }
}
