//! Splits of equal size, enough to keep every slot busy, for jobs that cannot tell them from Hadoop's.

/// A smaller split is done before another thread has started.
const LEAST_BYTES: u64 = 1 << 20;
/// Several splits for each slot let one that finishes early take over from another.
const SPLITS_PER_SLOT: u64 = 8;

/// How a job's files are cut.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Splitting {
    #[default]
    Hadoop,
    Even,
    /// While each of Hadoop's splits has a slot to itself, a float sum is added in Hadoop's order.
    EvenIfBatched,
}

impl Splitting {
    /// The size of even splits of `total` bytes, which Hadoop would cut into `hadoop_splits`.
    pub(super) fn size(self, total: u64, hadoop_splits: usize, slots: usize) -> Option<u64> {
        let applies =
            slots > 1 && (self == Self::Even || self == Self::EvenIfBatched && hadoop_splits > slots);
        let slots = slots as u64;
        let worthwhile = (total / LEAST_BYTES / slots).clamp(1, SPLITS_PER_SLOT);
        let count = (hadoop_splits as u64).div_ceil(slots).max(worthwhile) * slots;
        applies.then(|| total.div_ceil(count).max(LEAST_BYTES))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1 << 20;

    #[test]
    fn every_slot_gets_as_many_splits() {
        assert_eq!(Splitting::Even.size(160 * MB, 5, 2), Some(10 * MB));
        assert_eq!(Splitting::Even.size(6 * MB, 1, 2), Some(MB));
        assert_eq!(Splitting::Even.size(1020 * MB, 33, 2), Some(30 * MB));
        assert_eq!(Splitting::Even.size(100, 1, 8), Some(MB));
    }

    #[test]
    fn hadoops_splits_stay_where_nothing_is_gained_or_a_sum_could_change() {
        assert_eq!(Splitting::Even.size(160 * MB, 5, 1), None);
        assert_eq!(Splitting::Hadoop.size(160 * MB, 5, 2), None);
        assert_eq!(Splitting::EvenIfBatched.size(64 * MB, 2, 2), None);
        assert_eq!(Splitting::EvenIfBatched.size(96 * MB, 3, 2), Some(6 * MB));
    }
}
