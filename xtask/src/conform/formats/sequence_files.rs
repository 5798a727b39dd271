//! Every Writable, and every mode and codec, in SequenceFiles.

use std::fmt::Debug;
use std::path::Path;

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::sequence_file::{Compression, Reader, Writer};
use mr_io::*;

use super::{BLOCK_SIZE, CODECS, Case, Sample, compression_words, expect, read_splits};

pub(super) fn cases(samples: &[Sample]) -> Vec<Box<dyn Case>> {
    let of_type = Shape { samples, compression: Compression::None };
    let mut cases = vec![
        of_type.case("Null", |_| NullWritable),
        of_type.case("Boolean", |sample| BooleanWritable(sample.number < 0)),
        of_type.case("Byte", |sample| ByteWritable(sample.number as i8)),
        of_type.case("Short", |sample| ShortWritable(sample.number as i16)),
        of_type.case("Int", |sample| IntWritable(sample.number as i32)),
        of_type.case("Long", |sample| LongWritable(sample.number)),
        of_type.case("VInt", |sample| VIntWritable(sample.number as i32)),
        of_type.case("VLong", |sample| VLongWritable(sample.number)),
        of_type.case("Float", |sample| FloatWritable(sample.number as f32 / 7.0)),
        of_type.case("Double", Sample::double),
        of_type.case("Text", Sample::text),
        of_type.case("UTF8", |sample| UTF8::from(sample.text.as_str())),
        of_type.case("Bytes", Sample::bytes),
        of_type.case("MD5Hash", |sample| MD5Hash(i128::from(sample.number).to_be_bytes())),
        of_type.case("Array", |sample| ArrayWritable(sample.code_points())),
        of_type.case("TwoDArray", |sample| {
            TwoDArrayWritable(vec![sample.code_points(), vec![], vec![IntWritable(sample.number as i32)]])
        }),
        of_type.case("Map", Sample::map),
        of_type.case("SortedMap", Sample::sorted_map),
        of_type.case("Record", Sample::visit),
        of_type.case("LongText", long_text),
    ];
    for compression in
        CODECS.into_iter().flat_map(|codec| [Compression::Record(codec), Compression::Block(codec)])
    {
        // Hadoop takes milliseconds to start each bzip2 stream.
        let count = if compression == Compression::Record(Codec::Bzip2) { 100 } else { samples.len() };
        let compressed = Shape { samples: &samples[..count], compression };
        cases.extend([compressed.case("LongText", long_text), compressed.case("Null", |_| NullWritable)]);
    }
    cases
}

/// One value is longer than any codec's buffer.
fn long_text(sample: &Sample) -> Text {
    Text::from(sample.text.repeat(if sample.number == 0 { 40_000 } else { 1 }))
}

struct Shape<'a> {
    samples: &'a [Sample],
    compression: Compression,
}

impl Shape<'_> {
    fn case<V: Writable + PartialEq + Debug>(&self, name: &str, value: fn(&Sample) -> V) -> Box<dyn Case> {
        Box::new(SequenceFile {
            name: format!("seq-{}-{name}-{}", self.samples.len(), compression_words(self.compression)),
            compression: self.compression,
            note: self.samples[0].text.clone(),
            records: self.samples.iter().map(|sample| (LongWritable(sample.number), value(sample))).collect(),
        })
    }
}

struct SequenceFile<V> {
    name: String,
    compression: Compression,
    note: String,
    records: Vec<(LongWritable, V)>,
}

impl<V: Writable + PartialEq + Debug> Case for SequenceFile<V> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn write(&self, path: &Path) -> Result<()> {
        let builder = Writer::builder::<LongWritable, V>().compression(self.compression);
        let mut writer =
            builder.metadata("note", &self.note).sync_interval(500).block_size(BLOCK_SIZE).create(path)?;
        self.records.iter().try_for_each(|(key, value)| writer.append(key, value))?;
        Ok(writer.finish().map(drop)?)
    }

    fn check(&self, path: &Path) -> Result<()> {
        let header = Reader::open(path)?.header().clone();
        expect("compression", self.compression, header.compression)?;
        expect("metadata", [("note".into(), self.note.clone())].into(), header.metadata)?;
        let records = read_splits(path, |bytes| {
            let mut reader = Reader::open(path)?.split(bytes)?;
            let (mut key, mut value, mut records) = (LongWritable(0), V::default(), Vec::new());
            while reader.next(&mut key, &mut value)? {
                records.push((key, value.clone()));
            }
            Ok(records)
        })?;
        expect("the number of records", self.records.len(), records.len())?;
        self.records.iter().zip(&records).try_for_each(|(wanted, found)| expect("a record", wanted, found))
    }
}
