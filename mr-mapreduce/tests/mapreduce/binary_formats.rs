//! Fixed-length records, SequenceFiles and MapFiles, in and out.

use std::io::Write;

use mr_io::AnyWritable;
use mr_io::codec::Codec;
use mr_io::sequence_file::{Compression, Reader};
use mr_mapreduce::prelude::*;
use mr_mapreduce::{FileOutputFormatCounter, HashPartitioner};

use crate::probe::{assert_fails, printed, read};
use crate::sandbox::Sandbox;

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut writer = Codec::Gzip.writer(Vec::new());
    writer.write_all(bytes).unwrap();
    writer.finish().unwrap()
}

/// Sorts two pairs into `out` with three reducers, of which one gets nothing.
fn write_pairs(sandbox: &Sandbox, format: impl OutputFormat<Text, Text>) -> Result<JobReport> {
    sandbox.write("pairs", "a\t1\nb\t2\n");
    let stages = Job::builder(&sandbox.conf, "write").input(KeyValueTextInputFormat).mapper(Identity);
    stages.reducers(3).output(format).build()?.wait_for_completion(false)
}

fn reading(sandbox: &Sandbox, input: &str, output: &str) -> Configuration {
    let mut conf = Configuration::new();
    add_input_path(&mut conf, sandbox.path(input));
    set_output_path(&mut conf, sandbox.path(output));
    conf
}

#[test]
fn fixed_length_records_fill_the_file() {
    let data: Vec<u8> = (0..700_000_u32).map(|n| (n % 251) as u8).collect();
    for (name, bytes, cut) in
        [("a", data.clone(), data[1..].to_vec()), ("a.gz", gzip(&data), gzip(&data[1..]))]
    {
        let mut sandbox = Sandbox::new();
        sandbox.write(name, bytes);
        assert_fails(read(&sandbox.conf, FixedLengthInputFormat), &["fixedlengthinputformat.record.length"]);
        FixedLengthInputFormat::set_record_length(&mut sandbox.conf, 700);
        sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 300_001);
        let expected =
            (0..).step_by(700).map(LongWritable).zip(data.chunks(700).map(|c| BytesWritable(c.into())));
        assert!(read(&sandbox.conf, FixedLengthInputFormat).unwrap().concat().into_iter().eq(expected));
        sandbox.write(name, cut);
        assert_fails(
            read(&sandbox.conf, FixedLengthInputFormat),
            &["in/a", "at byte 699300: 699 of 700 bytes"],
        );
    }
}

#[test]
fn sequence_files_are_read_typed_as_text_and_as_bytes() {
    for compression in
        [Compression::None, Compression::Record(Codec::Gzip), Compression::Block(Codec::Snappy)]
    {
        let mut sandbox = Sandbox::new();
        SequenceFileOutputFormat::set_compression(&mut sandbox.conf, compression);
        write_pairs(&sandbox, SequenceFileOutputFormat).unwrap();
        assert_eq!(Reader::open(sandbox.path("out/part-r-00001")).unwrap().header().compression, compression);
        let conf = reading(&sandbox, "out", "unused");
        assert_eq!(printed(&conf, SequenceFileInputFormat::<Text, Text>::new()), ["b=2", "a=1"]);
        assert_eq!(printed(&conf, SequenceFileAsTextInputFormat), ["b=2", "a=1"]);
        assert_eq!(printed(&conf, SequenceFileAsBinaryInputFormat), ["01 62=01 32", "01 61=01 31"]);
        assert_fails(
            read(&conf, SequenceFileInputFormat::<Text, IntWritable>::new()),
            &["part-r-", "IntWritable"],
        );
    }
}

#[test]
fn copies_keep_their_classes_and_bytes() {
    let sandbox = Sandbox::new();
    write_pairs(&sandbox, SequenceFileOutputFormat).unwrap();
    let mut conf = reading(&sandbox, "out", "any");
    conf.set("mapreduce.job.output.key.class", Text::java_class());
    conf.set("mapreduce.job.output.value.class", Text::java_class());
    let input = Job::builder(&conf, "any").input(SequenceFileInputFormat::<AnyWritable, AnyWritable>::new());
    input
        .mapper(Identity)
        .map_only(SequenceFileOutputFormat)
        .build()
        .unwrap()
        .wait_for_completion(false)
        .unwrap();

    let raw = |conf: &Configuration| {
        let stages = Job::builder(conf, "raw").input(SequenceFileAsBinaryInputFormat).mapper(Identity);
        stages.map_only(SequenceFileAsBinaryOutputFormat).build()?.wait_for_completion(false)
    };
    let mut conf = reading(&sandbox, "out", "raw");
    assert_fails(raw(&conf), &["seqbinaryoutputformat.key.class"]);
    SequenceFileAsBinaryOutputFormat::set_classes(&mut conf, Text::java_class(), Text::java_class());
    raw(&conf).unwrap();
    for (index, original) in sandbox.parts().iter().enumerate() {
        for copy in ["any", "raw"] {
            assert_eq!(
                &std::fs::read(sandbox.path(&format!("{copy}/part-m-0000{index}"))).unwrap(),
                original
            );
        }
    }
}

#[test]
fn map_files_can_be_searched_and_read() {
    let sandbox = Sandbox::new();
    let report = write_pairs(&sandbox, MapFileOutputFormat).unwrap();
    assert!(report.counters.value(FileOutputFormatCounter::BytesWritten) > 400);
    let mut readers = MapFileOutputFormat::readers::<Text, Text>(&sandbox.conf, sandbox.path("out")).unwrap();
    for (key, value) in [("a", Some("1")), ("b", Some("2")), ("c", None)] {
        let found = MapFileOutputFormat::entry(&mut readers, &mut HashPartitioner, &key.into()).unwrap();
        assert_eq!(found, value.map(Text::from));
    }
    assert_eq!(printed(&reading(&sandbox, "out", "unused"), SequenceFileAsTextInputFormat), ["b=2", "a=1"]);
    assert_eq!(
        printed(&reading(&sandbox, "out/part-r-00002", "unused"), SequenceFileAsTextInputFormat),
        ["a=1"]
    );
}

#[test]
fn lazy_and_null_output_leave_no_empty_files() {
    let sandbox = Sandbox::new();
    write_pairs(&sandbox, NullOutputFormat).unwrap();
    assert!(!sandbox.path("out").exists());
    write_pairs(&sandbox, LazyOutputFormat::new(TextOutputFormat)).unwrap();
    assert_eq!(sandbox.parts(), [b"b\t2\n", b"a\t1\n"]);
}

#[test]
fn bad_settings_and_files_are_named() {
    let mut sandbox = Sandbox::new();
    sandbox.conf.set("mapreduce.output.fileoutputformat.compress", true);
    sandbox.conf.set("mapreduce.output.fileoutputformat.compress.type", "BLOK");
    assert_fails(write_pairs(&sandbox, SequenceFileOutputFormat), &["compress.type", "BLOK"]);
    assert_fails(read(&sandbox.conf, SequenceFileAsTextInputFormat), &["in/pairs", "not a SequenceFile"]);
    sandbox.write("a.gz", gzip(b"a\n"));
    assert_fails(read(&sandbox.conf, NLineInputFormat), &["a.gz", "compressed"]);
}
