//! The counters that Hadoop defines, in the order that gives each its number on the wire.

use std::borrow::Cow;

use crate::base::{CounterEnum, CounterName};

macro_rules! built_in {
    (
        $(#[$doc:meta])*
        $type:ident($group:literal, $group_display:literal) {
            $($variant:ident($name:literal, $display:literal),)*
        }
    ) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`, printed as \"", $display, "\".")] $variant,)*
        }

        impl $type {
            /// Every variant. Its place here is its value `as usize`.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            pub(super) const TABLE: Table =
                Table { group: $group, display_name: $group_display, counters: &[$(($name, $display)),*] };
        }
    };
}

built_in! {
    /// What the engine counts in each task. Those that end in `Max` keep the largest amount, not the sum.
    TaskCounter(
        "org.apache.hadoop.mapreduce.TaskCounter",
        "Map-Reduce Framework"
    ) {
        MapInputRecords("MAP_INPUT_RECORDS", "Map input records"),
        MapOutputRecords("MAP_OUTPUT_RECORDS", "Map output records"),
        MapSkippedRecords("MAP_SKIPPED_RECORDS", "Map skipped records"),
        MapOutputBytes("MAP_OUTPUT_BYTES", "Map output bytes"),
        MapOutputMaterializedBytes("MAP_OUTPUT_MATERIALIZED_BYTES", "Map output materialized bytes"),
        SplitRawBytes("SPLIT_RAW_BYTES", "Input split bytes"),
        CombineInputRecords("COMBINE_INPUT_RECORDS", "Combine input records"),
        CombineOutputRecords("COMBINE_OUTPUT_RECORDS", "Combine output records"),
        ReduceInputGroups("REDUCE_INPUT_GROUPS", "Reduce input groups"),
        ReduceShuffleBytes("REDUCE_SHUFFLE_BYTES", "Reduce shuffle bytes"),
        ReduceInputRecords("REDUCE_INPUT_RECORDS", "Reduce input records"),
        ReduceOutputRecords("REDUCE_OUTPUT_RECORDS", "Reduce output records"),
        ReduceSkippedGroups("REDUCE_SKIPPED_GROUPS", "Reduce skipped groups"),
        ReduceSkippedRecords("REDUCE_SKIPPED_RECORDS", "Reduce skipped records"),
        SpilledRecords("SPILLED_RECORDS", "Spilled Records"),
        ShuffledMaps("SHUFFLED_MAPS", "Shuffled Maps "),
        FailedShuffle("FAILED_SHUFFLE", "Failed Shuffles"),
        MergedMapOutputs("MERGED_MAP_OUTPUTS", "Merged Map outputs"),
        GcTimeMillis("GC_TIME_MILLIS", "GC time elapsed (ms)"),
        CpuMilliseconds("CPU_MILLISECONDS", "CPU time spent (ms)"),
        PhysicalMemoryBytes("PHYSICAL_MEMORY_BYTES", "Physical memory (bytes) snapshot"),
        VirtualMemoryBytes("VIRTUAL_MEMORY_BYTES", "Virtual memory (bytes) snapshot"),
        CommittedHeapBytes("COMMITTED_HEAP_BYTES", "Total committed heap usage (bytes)"),
        MapPhysicalMemoryBytesMax("MAP_PHYSICAL_MEMORY_BYTES_MAX", "Peak Map Physical memory (bytes)"),
        MapVirtualMemoryBytesMax("MAP_VIRTUAL_MEMORY_BYTES_MAX", "Peak Map Virtual memory (bytes)"),
        ReducePhysicalMemoryBytesMax(
            "REDUCE_PHYSICAL_MEMORY_BYTES_MAX",
            "Peak Reduce Physical memory (bytes)"
        ),
        ReduceVirtualMemoryBytesMax("REDUCE_VIRTUAL_MEMORY_BYTES_MAX", "Peak Reduce Virtual memory (bytes)"),
    }
}

built_in! {
    /// What the scheduler counts for a whole job.
    JobCounter(
        "org.apache.hadoop.mapreduce.JobCounter",
        "Job Counters "
    ) {
        NumFailedMaps("NUM_FAILED_MAPS", "Failed map tasks"),
        NumFailedReduces("NUM_FAILED_REDUCES", "Failed reduce tasks"),
        NumKilledMaps("NUM_KILLED_MAPS", "Killed map tasks"),
        NumKilledReduces("NUM_KILLED_REDUCES", "Killed reduce tasks"),
        TotalLaunchedMaps("TOTAL_LAUNCHED_MAPS", "Launched map tasks"),
        TotalLaunchedReduces("TOTAL_LAUNCHED_REDUCES", "Launched reduce tasks"),
        OtherLocalMaps("OTHER_LOCAL_MAPS", "Other local map tasks"),
        DataLocalMaps("DATA_LOCAL_MAPS", "Data-local map tasks"),
        RackLocalMaps("RACK_LOCAL_MAPS", "Rack-local map tasks"),
        SlotsMillisMaps("SLOTS_MILLIS_MAPS", "Total time spent by all maps in occupied slots (ms)"),
        SlotsMillisReduces("SLOTS_MILLIS_REDUCES", "Total time spent by all reduces in occupied slots (ms)"),
        FallowSlotsMillisMaps(
            "FALLOW_SLOTS_MILLIS_MAPS",
            "Total time spent by all maps waiting after reserving slots (ms)"
        ),
        FallowSlotsMillisReduces(
            "FALLOW_SLOTS_MILLIS_REDUCES",
            "Total time spent by all reduces waiting after reserving slots (ms)"
        ),
        TotalLaunchedUbertasks("TOTAL_LAUNCHED_UBERTASKS", "TOTAL_LAUNCHED_UBERTASKS"),
        NumUberSubmaps("NUM_UBER_SUBMAPS", "NUM_UBER_SUBMAPS"),
        NumUberSubreduces("NUM_UBER_SUBREDUCES", "NUM_UBER_SUBREDUCES"),
        NumFailedUbertasks("NUM_FAILED_UBERTASKS", "NUM_FAILED_UBERTASKS"),
        TasksReqPreempt("TASKS_REQ_PREEMPT", "Tasks that have been asked to preempt"),
        Checkpoints("CHECKPOINTS", "Number of checkpoints reported"),
        CheckpointBytes("CHECKPOINT_BYTES", "Total amount of bytes in checkpoints"),
        CheckpointTime("CHECKPOINT_TIME", "Total time spent checkpointing (ms)"),
        MillisMaps("MILLIS_MAPS", "Total time spent by all map tasks (ms)"),
        MillisReduces("MILLIS_REDUCES", "Total time spent by all reduce tasks (ms)"),
        VcoresMillisMaps("VCORES_MILLIS_MAPS", "Total vcore-milliseconds taken by all map tasks"),
        VcoresMillisReduces("VCORES_MILLIS_REDUCES", "Total vcore-milliseconds taken by all reduce tasks"),
        MbMillisMaps("MB_MILLIS_MAPS", "Total megabyte-milliseconds taken by all map tasks"),
        MbMillisReduces("MB_MILLIS_REDUCES", "Total megabyte-milliseconds taken by all reduce tasks"),
    }
}

built_in! {
    /// What file input formats count.
    FileInputFormatCounter(
        "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter",
        "File Input Format Counters "
    ) {
        BytesRead("BYTES_READ", "Bytes Read"),
    }
}

built_in! {
    /// What file output formats count.
    FileOutputFormatCounter(
        "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter",
        "File Output Format Counters "
    ) {
        BytesWritten("BYTES_WRITTEN", "Bytes Written"),
    }
}

built_in! {
    /// What is counted for each file system. [`of`](Self::of) names the file system.
    FileSystemCounter(
        "org.apache.hadoop.mapreduce.FileSystemCounter",
        "File System Counters"
    ) {
        BytesRead("BYTES_READ", "Number of bytes read"),
        BytesWritten("BYTES_WRITTEN", "Number of bytes written"),
        ReadOps("READ_OPS", "Number of read operations"),
        LargeReadOps("LARGE_READ_OPS", "Number of large read operations"),
        WriteOps("WRITE_OPS", "Number of write operations"),
        BytesReadEc("BYTES_READ_EC", "Number of bytes read erasure-coded"),
    }
}

macro_rules! named_by_table {
    ($($type:ident),*) => {$(
        impl CounterEnum for $type {
            fn group_name() -> &'static str {
                Self::TABLE.group
            }

            fn counter_name(self) -> Cow<'static, str> {
                Self::TABLE.counters[self as usize].0.into()
            }
        }
    )*};
}

named_by_table!(TaskCounter, JobCounter, FileInputFormatCounter, FileOutputFormatCounter);

impl FileSystemCounter {
    /// This counter for the file system with URI scheme `scheme`, such as `file` or `hdfs`.
    pub fn of(self, scheme: &str) -> impl CounterName + Clone + use<> {
        (Self::TABLE.group, format!("{}_{}", scheme.to_uppercase(), Self::TABLE.counters[self as usize].0))
    }
}

/// The names of a built-in group and of its counters.
pub(super) struct Table {
    pub(super) group: &'static str,
    pub(super) display_name: &'static str,
    /// Each counter's name and display name.
    pub(super) counters: &'static [(&'static str, &'static str)],
}

impl Table {
    pub(super) fn of(group: &str) -> Option<&'static Self> {
        const ALL: &[Table] = &[
            TaskCounter::TABLE,
            JobCounter::TABLE,
            FileSystemCounter::TABLE,
            FileInputFormatCounter::TABLE,
            FileOutputFormatCounter::TABLE,
        ];
        ALL.iter().find(|table| table.group == group)
    }

    /// The scheme (empty outside the file-system group) and number of the counter called `name`.
    pub(super) fn place<'a>(&self, name: &'a str) -> Option<(&'a str, usize)> {
        let (scheme, name) = if self.group == FILE_SYSTEM { name.split_once('_')? } else { ("", name) };
        Some((scheme, self.counters.iter().position(|counter| counter.0 == name)?))
    }

    pub(super) fn counter_display_name(&self, name: &str) -> Option<String> {
        let (scheme, ordinal) = self.place(name)?;
        let separator = if self.group == FILE_SYSTEM { ": " } else { "" };
        Some([scheme, separator, self.counters[ordinal].1].concat())
    }
}

pub(super) const TASK: &str = TaskCounter::TABLE.group;
pub(super) const JOB: &str = JobCounter::TABLE.group;
pub(super) const FILE_SYSTEM: &str = FileSystemCounter::TABLE.group;

/// Whether `group` has a fixed set of counters. Such groups come first and are exempt from the limits.
pub(super) fn is_framework(group: &str) -> bool {
    matches!(group, TASK | JOB | FILE_SYSTEM)
}

/// Today's name for a group that may be spelled as in Hadoop 1.
pub(super) fn current_group(group: &str) -> &str {
    match group {
        "org.apache.hadoop.mapred.Task$Counter" => TASK,
        "org.apache.hadoop.mapred.JobInProgress$Counter" => JOB,
        "FileSystemCounters" => FILE_SYSTEM,
        other => other,
    }
}

/// The group and name under which a counter is stored.
pub(super) fn canonical<'a>(group: &'a str, name: &'a str) -> (&'a str, Cow<'a, str>) {
    match (current_group(group), name) {
        (TASK, "MAP_INPUT_BYTES") => {
            (FileInputFormatCounter::group_name(), FileInputFormatCounter::BytesRead.counter_name())
        }
        (FILE_SYSTEM, _) => match name.split_once('_') {
            Some((scheme, rest)) => (FILE_SYSTEM, format!("{}_{rest}", scheme.to_uppercase()).into()),
            None => (FILE_SYSTEM, name.into()),
        },
        (group, _) => (group, name.into()),
    }
}
