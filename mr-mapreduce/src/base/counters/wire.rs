//! Hadoop's serialized form of counters. Numbers are variable-length unless marked.
//!
//! ```text
//! counters  = 1 (the version)  count framework…  count ordinary…
//! framework = 0  (0 for tasks | 1 for the job)  numbered
//!           | 1  count (length:i32 scheme numbered)…
//! numbered  = count (ordinal value)…
//! ordinary  = name display-name  count (name (0:u8 | 1:u8 display-name) value)…
//! ```

use std::io;

use byteorder::{BigEndian, ReadBytesExt};
use mr_io::{Writable, vint};

use super::built_in::{FILE_SYSTEM, JOB, TASK, Table};
use super::{framework_table, is_framework};
use crate::base::strings::{invalid, read_string, take_string, write_string};
use crate::base::{Counter, CounterGroup, Counters, FileSystemCounter, JobCounter, TaskCounter};

const VERSION: i64 = 1;
const NUMBERED_GROUP: i64 = 0;
const FILE_SYSTEM_GROUP: i64 = 1;

impl Writable for Counters {
    fn java_class() -> &'static str {
        "org.apache.hadoop.mapreduce.Counters"
    }

    fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        self.check_framework_names().map_err(invalid)?;
        let (framework, ordinary): (Vec<_>, Vec<_>) =
            self.groups().partition(|group| is_framework(&group.name));
        vint::write(out, VERSION);
        vint::write(out, framework.len() as i64);
        framework.iter().for_each(|group| write_framework(group, out));
        vint::write(out, ordinary.len() as i64);
        ordinary.iter().for_each(|group| write_ordinary(group, out));
        Ok(())
    }

    fn read_fields(&mut self, input: &mut &[u8]) -> io::Result<()> {
        let version = vint::read(input)?;
        if version != VERSION {
            return Err(invalid(format!("the counters have format version {version}, not {VERSION}")));
        }
        let mut counters = Self::new();
        for _ in 0..read_count(input)? {
            read_framework(&mut counters, input)?;
        }
        for _ in 0..read_count(input)? {
            counters.insert(read_ordinary(input)?);
        }
        *self = counters;
        Ok(())
    }

    fn print(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.to_string().as_bytes());
    }
}

fn write_framework(group: &CounterGroup, out: &mut Vec<u8>) {
    let table: Option<&Table> = framework_table(&group.name);
    let placed: Vec<_> =
        group.into_iter().filter_map(|counter| Some((table?.place(&counter.name)?, counter.value))).collect();
    let write_numbered = |counters: &[((&str, usize), i64)], out: &mut Vec<u8>| {
        vint::write(out, counters.len() as i64);
        for &((_, ordinal), value) in counters {
            vint::write(out, ordinal as i64);
            vint::write(out, value);
        }
    };
    if group.name != FILE_SYSTEM {
        vint::write(out, NUMBERED_GROUP);
        vint::write(out, i64::from(group.name == JOB));
        return write_numbered(&placed, out);
    }
    let schemes = || placed.chunk_by(|((a, _), _), ((b, _), _)| a == b);
    vint::write(out, FILE_SYSTEM_GROUP);
    vint::write(out, schemes().count() as i64);
    for counters in schemes() {
        let ((scheme, _), _) = counters[0];
        out.extend_from_slice(&(scheme.len() as u32).to_be_bytes());
        out.extend_from_slice(scheme.as_bytes());
        write_numbered(counters, out);
    }
}

fn read_framework(counters: &mut Counters, input: &mut &[u8]) -> io::Result<()> {
    match vint::read(input)? {
        NUMBERED_GROUP => match vint::read(input)? {
            0 => {
                counters.stored_group(TASK);
                read_numbered(input, &TaskCounter::ALL, |name, value| counters.set(name, value))
            }
            1 => {
                counters.stored_group(JOB);
                read_numbered(input, &JobCounter::ALL, |name, value| counters.set(name, value))
            }
            other => Err(invalid(format!("no built-in counter group has the number {other}"))),
        },
        FILE_SYSTEM_GROUP => {
            counters.stored_group(FILE_SYSTEM);
            (0..read_count(input)?).try_for_each(|_| {
                let length = input.read_i32::<BigEndian>()?;
                let scheme = take_string(input, length.into())?;
                read_numbered(input, &FileSystemCounter::ALL, |name, value| {
                    counters.set(name.of(scheme), value)
                })
            })
        }
        other => Err(invalid(format!("no kind of counter group has the number {other}"))),
    }
}

fn read_numbered<T: Copy>(input: &mut &[u8], all: &[T], mut set: impl FnMut(T, i64)) -> io::Result<()> {
    for _ in 0..read_count(input)? {
        let ordinal = vint::read(input)?;
        let name = usize::try_from(ordinal).ok().and_then(|ordinal| all.get(ordinal));
        let name = name.ok_or_else(|| invalid(format!("no built-in counter has the number {ordinal}")))?;
        set(*name, vint::read(input)?);
    }
    Ok(())
}

fn write_ordinary(group: &CounterGroup, out: &mut Vec<u8>) {
    write_string(out, &group.name);
    write_string(out, &group.display_name);
    vint::write(out, group.counters.len() as i64);
    for counter in group {
        write_string(out, &counter.name);
        let has_display_name = counter.display_name != counter.name;
        out.push(has_display_name.into());
        if has_display_name {
            write_string(out, &counter.display_name);
        }
        vint::write(out, counter.value);
    }
}

fn read_ordinary(input: &mut &[u8]) -> io::Result<CounterGroup> {
    let (name, display_name) = (read_string(input)?.to_owned(), read_string(input)?.to_owned());
    let mut counters = Vec::new();
    for _ in 0..read_count(input)? {
        let name = read_string(input)?;
        let display_name = if input.read_u8()? == 0 { name } else { read_string(input)? };
        counters.push(Counter {
            name: name.into(),
            display_name: display_name.into(),
            value: vint::read(input)?,
        });
    }
    Ok(CounterGroup { name, display_name, counters })
}

fn read_count(input: &mut &[u8]) -> io::Result<u64> {
    let count = vint::read(input)?;
    u64::try_from(count).map_err(|_| invalid(format!("the counters hold a list of {count} items")))
}
