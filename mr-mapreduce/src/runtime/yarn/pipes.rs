//! The task's end of Hadoop Pipes: a loopback socket to the JVM that started it.
//!
//! ```text
//! message = vint code, fields
//! field   = vint | big-endian f32 | vint length and that many bytes
//! ```

use std::collections::HashMap;
use std::io::{BufReader, BufWriter, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use anyhow::{Context as _, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use byteorder::ReadBytesExt;
use hmac::digest::KeyInit;
use hmac::{Hmac, Mac};
use mr_io::vint;

use crate::base::{CounterEnum, Counters, FileSystemCounter, JobCounter, TaskCounter};

const START: i64 = 0;
const SET_JOB_CONF: i64 = 1;
const RUN_MAP: i64 = 3;
const RUN_REDUCE: i64 = 5;
const REDUCE_KEY: i64 = 6;
const REDUCE_VALUE: i64 = 7;
const CLOSE: i64 = 8;
const AUTHENTICATION_REQUEST: i64 = 10;
const PARTITIONED_OUTPUT: i64 = 51;
const STATUS: i64 = 52;
const PROGRESS: i64 = 53;
const DONE: i64 = 54;
const REGISTER_COUNTER: i64 = 55;
const INCREMENT_COUNTER: i64 = 56;
const AUTHENTICATION_RESPONSE: i64 = 57;

const BUFFER_BYTES: usize = 64 << 10;

/// What Hadoop asks of this process.
pub(super) struct Instruction {
    /// The attempt's Java settings, unexpanded.
    pub(super) conf: HashMap<String, String>,
    /// A map's serialized `FileSplit`, or `None` in a reduce.
    pub(super) split: Option<Vec<u8>>,
}

/// Connects to the JVM, proves that it started us, and reads the order.
pub(super) fn connect() -> Result<(Downlink, Uplink, Instruction)> {
    // Releases before 3.5 spell these with dots.
    let variable = |name: &str| {
        let value = std::env::var(name).or_else(|_| std::env::var(name.replace('_', ".")));
        value.with_context(|| format!("{name} is not set: only Hadoop starts a program this way"))
    };
    let port: u16 = variable("mapreduce_pipes_command_port")?.parse()?;
    let socket = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).context("cannot reach the task's JVM")?;
    socket.set_nodelay(true)?;
    let secret = std::fs::read(variable("hadoop_pipes_shared_secret_location")?)?;
    let mut down = Downlink(BufReader::with_capacity(BUFFER_BYTES, socket.try_clone()?));
    let mut up = Uplink::new(socket);

    down.expect(AUTHENTICATION_REQUEST)?;
    let (digest, challenge) = (down.text()?, down.text()?);
    up.send(&[AUTHENTICATION_RESPONSE], &[answer(&secret, &challenge, &digest)?.as_bytes()])?;
    up.socket.flush()?;

    down.expect(START)?;
    ensure!(down.number()? == 0, "this version of Hadoop Pipes is not supported");
    down.expect(SET_JOB_CONF)?;
    let conf = (0..down.number()? / 2).map(|_| Ok((down.text()?, down.text()?))).collect::<Result<_>>()?;
    let split = match down.number()? {
        RUN_MAP => Some(down.bytes()?),
        RUN_REDUCE => None,
        code => bail!("Hadoop Pipes sent message {code} in place of a task"),
    };
    // These are in the settings too.
    _ = (down.number()?, down.number()?);
    up.is_map = split.is_some();
    Ok((down, up, Instruction { conf, split }))
}

/// Signs the JVM's digest. Which hash the cluster uses shows in how the JVM signed the challenge.
fn answer(secret: &[u8], challenge: &str, digest: &str) -> Result<String> {
    fn sign<M: Mac + KeyInit>(secret: &[u8], text: &str) -> Option<String> {
        let mac = <M as Mac>::new_from_slice(secret).ok()?;
        Some(BASE64_STANDARD.encode(mac.chain_update(text).finalize().into_bytes()))
    }
    [sign::<Hmac<sha1::Sha1>>, sign::<Hmac<sha2::Sha256>>]
        .into_iter()
        .find(|sign| sign(secret, challenge).is_some_and(|signed| signed == digest))
        .and_then(|sign| sign(secret, digest))
        .context(
            "the task's JVM did not sign its challenge with the job's token, in HMAC-SHA1 or HMAC-SHA256",
        )
}

pub(super) struct Downlink(BufReader<TcpStream>);

impl Downlink {
    /// Appends a reducer's next value to `value`, and returns its key. Every key has one value.
    pub(super) fn next_record(&mut self, value: &mut Vec<u8>) -> Result<Option<Vec<u8>>> {
        match self.number()? {
            CLOSE => Ok(None),
            REDUCE_KEY => {
                let key = self.bytes()?;
                self.expect(REDUCE_VALUE)?;
                self.append_to(value)?;
                Ok(Some(key))
            }
            code => bail!("Hadoop Pipes sent message {code} in place of a key"),
        }
    }

    fn expect(&mut self, wanted: i64) -> Result<()> {
        let code = self.number()?;
        ensure!(code == wanted, "Hadoop Pipes sent message {code} in place of {wanted}");
        Ok(())
    }

    fn number(&mut self) -> Result<i64> {
        // As a plain message, so that an early end is not taken for bad input, which is never retried.
        let lost = |error| anyhow::anyhow!("lost the task's JVM: {error}");
        let mut bytes = [self.0.read_u8().map_err(lost)?; 9];
        let size = vint::size_from_first_byte(bytes[0]);
        self.0.read_exact(&mut bytes[1..size]).map_err(lost)?;
        Ok(vint::read(&mut &bytes[..size])?)
    }

    fn append_to(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let length = u64::try_from(self.number()?)?;
        let read = self.0.by_ref().take(length).read_to_end(out)?;
        ensure!(read as u64 == length, "lost the task's JVM");
        Ok(())
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes)?;
        Ok(bytes)
    }

    fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }
}

pub(super) struct Uplink {
    socket: BufWriter<TcpStream>,
    is_map: bool,
    /// What the JVM's counters hold by now: what we have sent, and its own count of blocks as records.
    counted: Counters,
    counter_ids: HashMap<(String, String), i64>,
}

impl Uplink {
    fn new(socket: TcpStream) -> Self {
        let socket = BufWriter::with_capacity(BUFFER_BYTES, socket);
        Self { socket, is_map: false, counted: Counters::new(), counter_ids: HashMap::new() }
    }

    pub(super) fn output(&mut self, partition: usize, key: &[u8], value: &[u8]) -> Result<()> {
        self.counted.increment(TaskCounter::MapOutputRecords, 1);
        let lengths = 2 * size_of::<u32>();
        self.counted.increment(TaskCounter::MapOutputBytes, (lengths + key.len() + value.len()) as i64);
        self.send(&[PARTITIONED_OUTPUT, partition as i64], &[key, value])
    }

    /// Notes how many records the JVM has passed to a reducer.
    pub(super) fn count_received(&mut self, records: i64) {
        self.counted.increment(TaskCounter::ReduceInputGroups, records);
        self.counted.increment(TaskCounter::ReduceInputRecords, records);
    }

    /// Gives a sign of life, and brings the JVM's counters to the values in `counters`.
    pub(super) fn report(&mut self, progress: f32, status: &str, counters: &Counters) -> Result<()> {
        if !status.is_empty() {
            self.send(&[STATUS], &[status.as_bytes()])?;
        }
        self.send(&[PROGRESS], &[])?;
        self.socket.write_all(&progress.to_be_bytes())?;
        self.counted.increment(TaskCounter::MapInputRecords, i64::from(self.is_map));

        let mut names = counters.clone();
        names.merge(&self.counted);
        for group in names.groups() {
            for counter in
                group.counters().iter().filter(|it| !is_measured_by_hadoop(group.name(), it.name()))
            {
                let name = (group.name(), counter.name());
                let difference = counters.value(name).wrapping_sub(self.counted.value(name));
                let id = self.counter_id(name)?;
                self.send(&[INCREMENT_COUNTER, id, difference], &[])?;
                self.counted.set(name, counters.value(name));
            }
        }
        Ok(self.socket.flush()?)
    }

    /// Tells Hadoop that the attempt has succeeded. To fail, a process just ends without this.
    pub(super) fn done(&mut self) -> Result<()> {
        self.send(&[DONE], &[])?;
        Ok(self.socket.flush()?)
    }

    fn counter_id(&mut self, (group, name): (&str, &str)) -> Result<i64> {
        let next = self.counter_ids.len() as i64;
        let id = *self.counter_ids.entry((group.into(), name.into())).or_insert(next);
        if id == next {
            self.send(&[REGISTER_COUNTER, id], &[group.as_bytes(), name.as_bytes()])?;
        }
        Ok(id)
    }

    fn send(&mut self, numbers: &[i64], strings: &[&[u8]]) -> Result<()> {
        let mut header = Vec::new();
        numbers.iter().for_each(|&number| vint::write(&mut header, number));
        for string in strings {
            vint::write(&mut header, string.len() as i64);
            self.socket.write_all(&header)?;
            self.socket.write_all(string)?;
            header.clear();
        }
        Ok(self.socket.write_all(&header)?)
    }
}

/// Hadoop sets these itself, from what it stores and moves.
fn is_measured_by_hadoop(group: &str, name: &str) -> bool {
    use TaskCounter::{MapOutputMaterializedBytes, ReduceShuffleBytes, SpilledRecords};
    let measured = [MapOutputMaterializedBytes, ReduceShuffleBytes, SpilledRecords];
    group == crate::base::CounterName::group(&FileSystemCounter::BytesRead.of("file"))
        || group == JobCounter::group_name()
        || group == TaskCounter::group_name() && measured.iter().any(|counter| counter.counter_name() == name)
}

#[cfg(test)]
mod tests {
    use super::answer;

    /// The digests are those of RFC 2202 and RFC 4231, test case 2.
    #[test]
    fn answers_in_the_hash_that_signed_the_challenge() {
        let reply = |digest| answer(b"Jefe", "what do ya want for nothing?", digest).map(|text| text.len());
        assert_eq!(reply("7/zfauXrL6LSdBbV8YTfnCWafHk=").unwrap(), 28);
        assert_eq!(reply("W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=").unwrap(), 44);
        assert!(reply("8/zfauXrL6LSdBbV8YTfnCWafHk=").is_err());
    }
}
