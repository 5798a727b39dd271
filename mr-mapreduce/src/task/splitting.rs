//! Small splits of equal size, which keep many cores busy.
//!
//! Their size follows from the input and the settings, never from the machine, because a sum of floats
//! is added split by split.

use super::JobContext;

/// A smaller split is done before another thread has started.
const LEAST_BYTES: u64 = 1 << 20;
/// The records of a larger one do not sort within the processor's cache.
const MOST_BYTES: u64 = 16 << 20;
/// More splits would suit more cores, but leave a combiner less to combine in each.
const SPLITS_WANTED: u64 = 32;
/// A job that sets one of these has chosen its splits.
const SPLIT_KEYS: [&str; 4] = [
    "mapreduce.job.maps",
    "mapreduce.input.fileinputformat.split.minsize",
    "mapreduce.input.fileinputformat.split.maxsize",
    "fs.local.block.size",
];

/// How a job's files are cut.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Splitting {
    Hadoop,
    Even { least_bytes: u64 },
}

impl Splitting {
    /// For a job on this machine. A combiner that `starts_per_partition` may be a script, and needs more to do each time.
    pub(crate) fn local(job: &JobContext, starts_per_partition: bool) -> Self {
        // Without reducers, each split has an output file of its own.
        let unasked = job.reducers() > 0 && !SPLIT_KEYS.iter().any(|key| job.conf().contains(key));
        let starts = if starts_per_partition { job.reducers().max(1) } else { 1 };
        match job.settings().even_splits.unwrap_or(unasked) {
            true => Self::Even { least_bytes: LEAST_BYTES * starts as u64 },
            false => Self::Hadoop,
        }
    }

    /// The size of even splits of `total` bytes.
    pub(crate) fn size(self, total: u64) -> Option<u64> {
        let Self::Even { least_bytes } = self else { return None };
        let count = total.div_ceil(MOST_BYTES).next_multiple_of(SPLITS_WANTED).max(1);
        Some(total.div_ceil(count).max(least_bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_come_in_whole_waves_and_within_their_limits() {
        const MB: u64 = 1 << 20;
        let size = |total| Splitting::Even { least_bytes: MB }.size(total).unwrap();
        assert_eq!([0, 6 * MB, 160 * MB, 512 * MB, 640 * MB].map(size), [MB, MB, 5 * MB, 16 * MB, 10 * MB]);
    }
}
