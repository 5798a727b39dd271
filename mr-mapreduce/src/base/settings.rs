//! The settings that the engine and the tracker read, parsed and checked once.

use std::num::NonZero;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::{Result, bail};
use mr_conf::Configuration;
use mr_io::codec::Codec;

use super::TaskType;
use crate::base::machine;

pub(crate) const REDUCES: &str = "mapreduce.job.reduces";
pub(crate) const SPLITS: &str = "mr.splits";
pub(crate) const RESUME: &str = "mr.resume";
pub(crate) const JOB_NAME: &str = "mapreduce.job.name";

/// Every key under `mr.` that some crate of this project reads.
const OWN_KEYS: &[&str] = &[
    "mr.api",
    "mr.combine.passes",
    "mr.csv.decimal",
    "mr.csv.encoding",
    "mr.csv.escape",
    "mr.csv.field.maxlength",
    "mr.csv.null",
    "mr.csv.quotes",
    "mr.csv.separator",
    "mr.history",
    "mr.memory",
    "mr.pipeline.answers",
    "mr.resume",
    "mr.resume.files",
    "mr.skip.malformed.max",
    "mr.slots",
    "mr.splits",
    "mr.streaming.show.stderr",
    "mr.table.append",
    "mr.table.columns",
    "mr.table.partition.by",
    "mr.table.schema",
    "mr.table.where",
    "mr.task.isolation",
    "mr.yarn.dir",
];

const MAX_REDUCERS: usize = 1_000_000;
/// Sort buffers hold 32-bit offsets.
const MAX_BUFFER_BYTES: usize = 1 << 30;
/// Enough to combine one of the even splits whole.
const MAX_COMBINE_BYTES: usize = 128 << 20;

/// What a cluster shares among its jobs.
#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Resources {
    pub(crate) slots: usize,
    pub(crate) memory: usize,
}

impl Resources {
    pub(crate) fn read(conf: &Configuration) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let slots = machine::slots_that_fit(number(conf, "mr.slots", cores, 1..=4096)?);
        let memory = match conf.contains("mr.memory") {
            true => conf.get_bytes("mr.memory", 0)?,
            false => machine::default_memory(),
        };
        if memory < 4096 {
            bail!(mr_conf::Error::invalid("mr.memory", memory, "a size such as 256m or 4g"));
        }
        Ok(Self { slots, memory: usize::try_from(memory).unwrap_or(usize::MAX) })
    }

    /// Half of the memory holds finished runs; the slots share the other half equally.
    pub(crate) fn held_run_bytes(self) -> usize {
        self.memory / 2
    }
}

pub(crate) struct Settings {
    pub(crate) slots: usize,
    pub(crate) reducers: usize,
    /// One attempt's buffers.
    pub(crate) task_bytes: usize,
    /// The part of that which a map may fill before it must write a run.
    pub(crate) map_buffer_bytes: usize,
    /// What takes the place of that under an inexact combiner. It is the same on any number of slots.
    pub(crate) combine_bytes: usize,
    pub(crate) block_bytes: usize,
    pub(crate) always_spill: bool,
    pub(crate) resumes: bool,
    pub(crate) spill_codec: Option<Codec>,
    pub(crate) merge_factor: usize,
    pub(crate) combine_passes: usize,
    pub(crate) conventions: Conventions,
    /// `None` leaves the choice to the job.
    pub(crate) even_splits: Option<bool>,
    map_retries: Retries,
    reduce_retries: Retries,
    pub(crate) max_counters: usize,
    pub(crate) max_counter_groups: usize,
    pub(crate) timeout: Option<Duration>,
    pub(crate) in_processes: bool,
    pub(crate) attempts_per_process: usize,
}

impl Settings {
    pub(crate) fn read(conf: &Configuration, resources: Resources) -> Result<Self> {
        refuse_unknown_keys(conf)?;
        let task_bytes = (resources.memory - resources.held_run_bytes()) / resources.slots;
        let sort_bytes = number(conf, "mapreduce.task.io.sort.mb", 0, 1..=1 << 20)? << 20;
        let most_buffered = if sort_bytes > 0 { sort_bytes.min(MAX_BUFFER_BYTES) } else { MAX_BUFFER_BYTES };
        let resumes = conf.get_bool(RESUME, false)?;
        let in_processes = choice(conf, "mr.task.isolation", ["thread", "process"])?;
        const SPILL_CODEC: &str = "mapreduce.map.output.compress.codec";
        let spill_codec = match conf.get_bool("mapreduce.map.output.compress", false)? {
            // Nothing but the job reads its spills, so a codec of the same kind serves for a site's LZO.
            true if conf.get_or(SPILL_CODEC, "")?.contains(".Lzo") => Some(Codec::Lz4),
            true => Some(codec(conf, SPILL_CODEC)?),
            false => None,
        };
        let timeout = conf.get_long("mapreduce.task.timeout", 600_000)?;
        Ok(Self {
            slots: resources.slots,
            reducers: reducers(conf)?,
            task_bytes,
            map_buffer_bytes: task_bytes.min(most_buffered),
            combine_bytes: (resources.memory / 16).min(MAX_COMBINE_BYTES).min(most_buffered),
            block_bytes: (task_bytes / 512).clamp(256, 256 << 10),
            always_spill: sort_bytes > 0 || in_processes || resumes,
            resumes,
            spill_codec,
            merge_factor: number(conf, "mapreduce.task.io.sort.factor", usize::MAX, 2..=usize::MAX)?,
            combine_passes: number(conf, "mr.combine.passes", 1, 0..=16)?,
            conventions: Conventions::read(conf)?,
            even_splits: conf
                .contains("mr.splits")
                .then(|| choice(conf, "mr.splits", ["hadoop", "even"]))
                .transpose()?,
            map_retries: Retries::read(conf, "mapreduce.map.maxattempts", "mapreduce.map.skip.maxrecords")?,
            reduce_retries: Retries::read(
                conf,
                "mapreduce.reduce.maxattempts",
                "mapreduce.reduce.skip.maxgroups",
            )?,
            max_counters: number(conf, "mapreduce.job.counters.max", 120, 1..=usize::MAX)?,
            max_counter_groups: number(conf, "mapreduce.job.counters.groups.max", 50, 1..=usize::MAX)?,
            timeout: u64::try_from(timeout).ok().filter(|&millis| millis > 0).map(Duration::from_millis),
            in_processes,
            attempts_per_process: match conf.get_int("mapreduce.job.jvm.numtasks", -1)? {
                limit @ 1.. => limit as usize,
                _ => usize::MAX,
            },
        })
    }

    pub(crate) fn retries(&self, task_type: TaskType) -> Retries {
        if task_type == TaskType::Map { self.map_retries } else { self.reduce_retries }
    }
}

/// Where Hadoop's `mapreduce` and `mapred` packages differ. `mr.api` chooses.
pub(crate) struct Conventions {
    /// `part-r-00000`, and not `part-00000`.
    pub(crate) names_task_type: bool,
    /// Splits aim at `mapreduce.job.maps`, and have no maximum size.
    pub(crate) cuts_by_count: bool,
    /// The setting that turns on counters for extra outputs, and their group.
    pub(crate) output_counters: (&'static str, &'static str),
}

impl Conventions {
    fn read(conf: &Configuration) -> Result<Self> {
        let is_mapred = choice(conf, "mr.api", ["new", "old"])?;
        let output_counters = match is_mapred {
            true => ("mo.counters", "org.apache.hadoop.mapred.lib.MultipleOutputs"),
            false => (
                "mapreduce.multipleoutputs.counters",
                "org.apache.hadoop.mapreduce.lib.output.MultipleOutputs",
            ),
        };
        Ok(Self { names_task_type: !is_mapred, cuts_by_count: is_mapred, output_counters })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Retries {
    pub(crate) max_attempts: usize,
    pub(crate) attempts_before_skipping: usize,
    /// How many records may be skipped around a bad one; zero turns skipping off.
    pub(crate) skip_tolerance: u64,
}

impl Retries {
    fn read(conf: &Configuration, attempts_key: &str, skip_key: &str) -> Result<Self> {
        Ok(Self {
            max_attempts: number(conf, attempts_key, 4, 1..=usize::MAX)?,
            attempts_before_skipping: number(conf, "mapreduce.task.skip.start.attempts", 2, 0..=usize::MAX)?,
            skip_tolerance: number(conf, skip_key, 0, 0..=usize::MAX)? as u64,
        })
    }
}

pub(crate) fn reducers(conf: &Configuration) -> Result<usize> {
    number(conf, REDUCES, 1, 0..=MAX_REDUCERS)
}

/// The codec of `mapreduce.output.fileoutputformat.compress`, if that is on.
pub fn output_codec(conf: &Configuration) -> Result<Option<Codec>> {
    let compress = conf.get_bool("mapreduce.output.fileoutputformat.compress", false)?;
    compress.then(|| codec(conf, "mapreduce.output.fileoutputformat.compress.codec")).transpose()
}

/// The codec that `key` names; Hadoop's default is deflate.
pub(crate) fn codec(conf: &Configuration, key: &str) -> Result<Codec> {
    let Some(name) = conf.get_trimmed(key)? else { return Ok(Codec::Deflate) };
    Codec::from_name(&name).map_err(|error| crate::base::permanent(format!("{key}: {error}")))
}

pub(crate) fn number(
    conf: &Configuration,
    key: &str,
    default: usize,
    range: RangeInclusive<usize>,
) -> Result<usize> {
    if !conf.contains(key) {
        return Ok(default);
    }
    let value = conf.get_long(key, 0)?;
    usize::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(|| {
        let expected = match range.into_inner() {
            (low, usize::MAX) => format!("a whole number of {low} or more"),
            (low, high) => format!("a whole number from {low} to {high}"),
        };
        mr_conf::Error::invalid(key, value, &expected).into()
    })
}

/// Whether `key` holds the second word rather than the first, which is its default.
fn choice(conf: &Configuration, key: &str, [default, other]: [&str; 2]) -> Result<bool> {
    match conf.get_trimmed(key)? {
        Some(word) if word == other => Ok(true),
        Some(word) if word != default => {
            bail!(mr_conf::Error::invalid(key, word, &format!("{default} or {other}")))
        }
        _ => Ok(false),
    }
}

fn refuse_unknown_keys(conf: &Configuration) -> Result<()> {
    let Some((key, _)) = conf.iter().find(|(key, _)| key.starts_with("mr.") && !OWN_KEYS.contains(key))
    else {
        return Ok(());
    };
    match mr_conf::closest_name(key, OWN_KEYS.iter().copied()) {
        Some(nearest) => bail!("there is no setting {key}; did you mean {nearest}?"),
        None => bail!("there is no setting {key}; ours are {}", OWN_KEYS.join(", ")),
    }
}
