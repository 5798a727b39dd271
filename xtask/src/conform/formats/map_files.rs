//! Lookups in MapFiles and BloomMapFiles.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::map_file::{Bloom, BloomHash, Reader, WriterBuilder};
use mr_io::sequence_file::Compression;
use mr_io::{LongWritable, Text};

use super::{BLOCK_SIZE, Case, Sample, compression_words, expect};

pub(super) fn cases(samples: &[Sample]) -> Vec<Box<dyn Case>> {
    let case = |(kind, hash, compression)| -> Box<dyn Case> {
        Box::new(MapFile {
            name: format!("map-{}-{kind}-{}", samples.len(), compression_words(compression)),
            hash,
            compression,
            // Every other sample stays out, to be looked for in vain.
            records: samples
                .iter()
                .step_by(2)
                .map(|sample| (sample.text(), LongWritable(sample.number)))
                .collect(),
            probes: samples.iter().map(Sample::text).collect(),
        })
    };
    let shapes = [
        ("plain", None, Compression::None),
        ("plain", None, Compression::Block(Codec::Snappy)),
        ("murmur", Some(BloomHash::Murmur), Compression::Record(Codec::Deflate)),
        ("jenkins", Some(BloomHash::Jenkins), Compression::Block(Codec::Deflate)),
    ];
    shapes.map(case).into()
}

struct MapFile {
    name: String,
    hash: Option<BloomHash>,
    compression: Compression,
    records: BTreeMap<Text, LongWritable>,
    probes: Vec<Text>,
}

impl Case for MapFile {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn write(&self, path: &Path) -> Result<()> {
        let mut builder = WriterBuilder::default().compression(self.compression).block_size(BLOCK_SIZE);
        if let Some(hash) = self.hash {
            builder = builder.bloom(Bloom { keys_per_row: 200, hash, ..Bloom::default() });
        }
        let mut writer = builder.create(path)?;
        self.records.iter().try_for_each(|(key, value)| writer.append(key, value))?;
        Ok(writer.finish()?)
    }

    fn check(&self, path: &Path) -> Result<()> {
        let mut reader = Reader::<Text, LongWritable>::open(path)?;
        expect("final key", self.records.keys().next_back(), reader.final_key()?.as_ref())?;
        let owned = |record: Option<(&Text, &LongWritable)>| record.map(|(key, value)| (key.clone(), *value));
        let mut ruled_out = false;
        for key in &self.probes {
            let (after, before) =
                (self.records.range::<Text, _>(key..), self.records.range::<Text, _>(..=key));
            expect("get", self.records.get(key).copied(), reader.get(key)?)?;
            expect("closest", owned(after.into_iter().next()), reader.closest(key)?)?;
            expect("closest before", owned(before.into_iter().next_back()), reader.closest_before(key)?)?;
            ruled_out |= !reader.probably_has(key)?;
        }
        expect("a filter rules keys out", self.hash.is_some(), ruled_out)
    }
}
