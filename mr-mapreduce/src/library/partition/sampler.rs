//! Picks keys from a job's input, from which to choose the cuts of a total order.

use anyhow::{Result, ensure};
use mr_conf::Configuration;

use crate::api::InputFormat;
use crate::library::input::DriverInput;

/// A way to sample input keys. Each reads at most `max_splits` splits unless it says otherwise.
///
/// The same input always gives the same sample. [`TotalOrderPartitioner`](super::TotalOrderPartitioner)
/// has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputSampler {
    /// The first keys of the first splits: the cheapest, for input in random order.
    #[doc(alias = "SplitSampler")]
    Split {
        /// How many keys to take in all.
        samples: usize,
        /// How many splits to take them from.
        max_splits: usize,
    },
    /// Random keys of random splits, for any input. It reads more splits while it lacks `samples` keys.
    #[doc(alias = "RandomSampler")]
    Random {
        /// The chance that a key is picked, above 0 and up to 1.
        frequency: f64,
        /// How many of the picked keys to keep.
        samples: usize,
        /// How many splits to read.
        max_splits: usize,
    },
    /// Keys at regular intervals through the first splits, for sorted input.
    #[doc(alias = "IntervalSampler")]
    Interval {
        /// The share of the keys to take, above 0 and up to 1.
        frequency: f64,
        /// How many splits to read.
        max_splits: usize,
    },
}

impl InputSampler {
    /// Reads keys from the input that `conf` names, in this process.
    pub fn sample<I: InputFormat<Key: Clone>>(self, conf: &Configuration, format: &I) -> Result<Vec<I::Key>> {
        if let Self::Random { frequency, .. } | Self::Interval { frequency, .. } = self {
            ensure!(
                frequency > 0.0 && frequency <= 1.0,
                "a sampling frequency must be above 0 and at most 1, not {frequency}"
            );
        }
        let mut input = DriverInput::open(conf, format)?;
        let mut keys = Vec::new();
        match self {
            Self::Split { samples, max_splits } => {
                let splits = input.splits.len().min(max_splits);
                for (index, split) in input.splits[..splits].iter().enumerate() {
                    input.read_while(split, |key, _| {
                        keys.push(key.clone());
                        Ok(keys.len() < (index + 1) * (samples / splits))
                    })?;
                }
            }
            Self::Random { frequency, samples, max_splits } => {
                let mut random = fastrand::Rng::with_seed(0);
                random.shuffle(&mut input.splits);
                let mut picked = 0;
                for (index, split) in input.splits.iter().enumerate() {
                    if index >= max_splits && keys.len() >= samples {
                        break;
                    }
                    input.read_while(split, |key, _| {
                        if random.f64() < frequency {
                            picked += 1;
                            // A reservoir: every picked key is equally likely to stay.
                            if keys.len() < samples {
                                keys.push(key.clone());
                            } else if let Some(kept) = keys.get_mut(random.usize(..picked)) {
                                kept.clone_from(key);
                            }
                        }
                        Ok(true)
                    })?;
                }
            }
            Self::Interval { frequency, max_splits } => {
                let mut records = 0_u64;
                for split in input.splits.iter().take(max_splits) {
                    input.read_while(split, |key, _| {
                        records += 1;
                        if (keys.len() as f64 / records as f64) < frequency {
                            keys.push(key.clone());
                        }
                        Ok(true)
                    })?;
                }
            }
        }
        Ok(keys)
    }
}
