//! The contents and the bytes that both map classes share.
//!
//! ```text
//! map   = class count (1 byte), class*, entry count (4 bytes), entry*
//! class = id (1 byte), name (2-byte length and bytes)     only for classes without a fixed id
//! entry = class id, key, class id, value
//! ```

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::{io, mem};

use super::any::Class;
use crate::error::invalid;
use crate::{AnyWritable, Writable, WritableComparable, java, wire};

const FIXED_IDS: [(i8, Class); 12] = [
    (-126, Class::Boolean),
    (-125, Class::Bytes),
    (-124, Class::Float),
    (-123, Class::Int),
    (-122, Class::Long),
    (-121, Class::Map),
    (-120, Class::MD5Hash),
    (-119, Class::Null),
    (-117, Class::SortedMap),
    (-116, Class::Text),
    (-114, Class::VInt),
    (-113, Class::VLong),
];

pub(super) type Pair<'a> = (&'a AnyWritable, &'a AnyWritable);

#[derive(Clone, Default)]
pub(super) struct Entries {
    /// Each key's value, after a number that tells the order in which the keys arrived.
    pub(super) by_key: BTreeMap<AnyWritable, (u64, AnyWritable)>,
    arrivals: u64,
    /// The classes without a fixed id, in order of first use. Their ids count from 1.
    extra_classes: Vec<Class>,
}

impl Entries {
    pub(super) fn insert(&mut self, key: AnyWritable, value: AnyWritable) -> Option<AnyWritable> {
        self.register(key.class());
        self.register(value.class());
        self.arrivals += 1;
        match self.by_key.entry(key) {
            Entry::Occupied(entry) => Some(mem::replace(&mut entry.into_mut().1, value)),
            Entry::Vacant(entry) => {
                entry.insert((self.arrivals, value));
                None
            }
        }
    }

    pub(super) fn sorted(&self) -> impl Iterator<Item = Pair<'_>> {
        self.by_key.iter().map(|(key, (_, value))| (key, value))
    }

    /// The order of a Java `HashMap` that was given these keys: by bucket, and then by arrival.
    pub(super) fn hashed(&self) -> impl Iterator<Item = Pair<'_>> {
        let spread = |hash: i32| (hash as u32 ^ hash as u32 >> 16) as usize;
        let mut entries: Vec<_> = self
            .by_key
            .iter()
            .map(|(key, (arrival, value))| (*arrival, spread(key.hash_code()), (key, value)))
            .collect();
        entries.sort_unstable_by_key(|&(arrival, ..)| arrival);
        let mut buckets = 16;
        for (earlier, (_, hash, _)) in entries.iter().enumerate() {
            // A small table also grows when one bucket gets a ninth key.
            let neighbours = entries[..earlier].iter().filter(|other| other.1 % buckets == hash % buckets);
            if earlier >= buckets / 4 * 3 || (buckets < 64 && neighbours.count() >= 8) {
                buckets *= 2;
            }
        }
        entries.sort_by_key(|(_, hash, _)| hash % buckets);
        entries.into_iter().map(|(.., pair)| pair)
    }

    /// The `hashCode` of a Java `Map`.
    pub(super) fn hash_code(&self) -> i32 {
        self.sorted().fold(0, |sum, (key, value)| sum.wrapping_add(key.hash_code() ^ value.hash_code()))
    }

    pub(super) fn wire_len(&self) -> usize {
        let classes: usize = self.extra_classes.iter().map(|class| 3 + class.name().len()).sum();
        5 + classes + self.sorted().map(|(key, value)| 2 + key.wire_len() + value.wire_len()).sum::<usize>()
    }

    pub(super) fn write<'a>(
        &self,
        pairs: impl Iterator<Item = Pair<'a>>,
        depth: u32,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let depth = wire::deeper(depth)?;
        out.push(self.extra_classes.len() as u8);
        for (id, class) in (1..).zip(&self.extra_classes) {
            out.push(id);
            wire::write_short_text(out, class.name().as_bytes())?;
        }
        wire::write_length(out, self.by_key.len())?;
        for item in pairs.flat_map(<[_; 2]>::from) {
            out.push(self.id(item.class()).expect("insert registers every class") as u8);
            match item {
                AnyWritable::Map(map) => map.0.write(map.iter(), depth, out)?,
                AnyWritable::SortedMap(map) => map.0.write(map.iter(), depth, out)?,
                plain => plain.write(out)?,
            }
        }
        Ok(())
    }

    pub(super) fn read(input: &mut &[u8], depth: u32) -> io::Result<Self> {
        let depth = wire::deeper(depth)?;
        let mut entries = Self::default();
        let mut listed = Vec::new();
        for _ in 0..u8::from_be_bytes(wire::take_array(input)?) {
            let id = i8::from_be_bytes(wire::take_array(input)?);
            let class = Class::named(&java::decode_utf8(wire::read_short_text(input)?))?;
            entries.register(class);
            listed.push((id, class));
        }
        for _ in 0..wire::read_length(input)? {
            let key = read_item(input, &listed, depth)?;
            entries.insert(key, read_item(input, &listed, depth)?);
        }
        Ok(entries)
    }

    fn register(&mut self, class: Class) {
        if self.id(class).is_none() {
            self.extra_classes.push(class);
        }
    }

    fn id(&self, class: Class) -> Option<i8> {
        let mut ids = FIXED_IDS.into_iter().chain((1..).zip(self.extra_classes.iter().copied()));
        ids.find(|&(_, known)| known == class).map(|(id, _)| id)
    }
}

fn read_item(input: &mut &[u8], listed: &[(i8, Class)], depth: u32) -> io::Result<AnyWritable> {
    let id = i8::from_be_bytes(wire::take_array(input)?);
    let (_, class) = FIXED_IDS.iter().chain(listed).find(|(known, _)| *known == id).ok_or_else(|| {
        invalid(format_args!("a map entry has the class id {id}, which names no class that can be read"))
    })?;
    let mut item = class.new_value();
    match &mut item {
        AnyWritable::Map(map) => map.0 = Entries::read(input, depth)?,
        AnyWritable::SortedMap(map) => map.0 = Entries::read(input, depth)?,
        plain => plain.read_fields(input)?,
    }
    Ok(item)
}
