//! A cluster's size and load.

use std::io;

use byteorder::{BigEndian, ReadBytesExt, WriteBytesExt};
use mr_io::Writable;
use serde::{Deserialize, Serialize};

/// A cluster's size and load at one moment.
///
/// A slot is room for one task, and a tracker is a machine that runs tasks. One slot can run either
/// kind of task, so it counts in both `map_slots` and `reduce_slots`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClusterMetrics {
    /// Map attempts that have started and not ended.
    pub running_maps: i32,
    /// Reduce attempts that have started and not ended.
    pub running_reduces: i32,
    /// Slots that map attempts are using.
    pub occupied_map_slots: i32,
    /// Slots that reduce attempts are using.
    pub occupied_reduce_slots: i32,
    /// Idle slots held back for map attempts that cannot start yet.
    pub reserved_map_slots: i32,
    /// Idle slots held back for reduce attempts that cannot start yet.
    pub reserved_reduce_slots: i32,
    /// The most map attempts that can run at once.
    pub map_slots: i32,
    /// The most reduce attempts that can run at once.
    pub reduce_slots: i32,
    /// Jobs submitted since the cluster started, whatever became of them.
    pub total_job_submissions: i32,
    /// Machines that accept tasks.
    pub trackers: i32,
    /// Machines that get no tasks because they are failing.
    pub blacklisted_trackers: i32,
    /// Machines that are suspected of failing but still get tasks.
    pub graylisted_trackers: i32,
    /// Machines that an administrator has taken out of service.
    pub decommissioned_trackers: i32,
}

impl ClusterMetrics {
    /// The fields with their names, in the order they are serialized.
    fn fields(&mut self) -> [(&'static str, &mut i32); 13] {
        [
            ("running_maps", &mut self.running_maps),
            ("running_reduces", &mut self.running_reduces),
            ("occupied_map_slots", &mut self.occupied_map_slots),
            ("occupied_reduce_slots", &mut self.occupied_reduce_slots),
            ("reserved_map_slots", &mut self.reserved_map_slots),
            ("reserved_reduce_slots", &mut self.reserved_reduce_slots),
            ("map_slots", &mut self.map_slots),
            ("reduce_slots", &mut self.reduce_slots),
            ("total_job_submissions", &mut self.total_job_submissions),
            ("trackers", &mut self.trackers),
            ("blacklisted_trackers", &mut self.blacklisted_trackers),
            ("graylisted_trackers", &mut self.graylisted_trackers),
            ("decommissioned_trackers", &mut self.decommissioned_trackers),
        ]
    }
}

impl Writable for ClusterMetrics {
    fn java_class() -> &'static str {
        "org.apache.hadoop.mapreduce.ClusterMetrics"
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        { *self }.fields().into_iter().try_for_each(|(_, count)| out.write_i32::<BigEndian>(*count))
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        for (_, count) in self.fields() {
            *count = input.read_i32::<BigEndian>()?;
        }
        Ok(())
    }

    /// Java prints only an address for this class, so we print `name=count` pairs.
    fn print(&self, out: &mut Vec<u8>) {
        let pairs = { *self }.fields().map(|(name, count)| format!("{name}={count}"));
        out.extend_from_slice(pairs.join(" ").as_bytes());
    }
}
