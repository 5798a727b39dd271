//! Samplers, total order and the binary partitioner.

use mr_io::sequence_file::{Reader, Writer};
use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

/// Four files of 100 one-byte lines, whose keys are the offsets 0, 2 and so on.
fn four_files() -> Sandbox {
    let sandbox = Sandbox::new();
    ["a", "b", "c", "d"].iter().for_each(|name| sandbox.write(name, "x\n".repeat(100)));
    sandbox
}

fn sample(sampler: InputSampler) -> Result<Vec<i64>> {
    Ok(sampler.sample(&four_files().conf, &TextInputFormat)?.iter().map(|offset| offset.0).collect())
}

fn sort(sandbox: &Sandbox, ranges: TotalOrderPartitioner<Text>) -> Result<Vec<Vec<u8>>> {
    let lines =
        map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, NullWritable>| cx.write(line, ()));
    let stages = Job::builder(&sandbox.conf, "sort").input(TextInputFormat).mapper(lines).partitioner(ranges);
    stages.output(TextOutputFormat).build()?.wait_for_completion(false)?;
    Ok(sandbox.parts())
}

fn letters(reducers: usize) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write("letters", "d\nb\na\nc\nb\n");
    sandbox.conf.set("mapreduce.job.reduces", reducers);
    let cuts = sandbox.path("cuts");
    set_partition_file(&mut sandbox.conf, cuts);
    sandbox
}

fn write_cuts(sandbox: &Sandbox, cuts: &[&str]) -> Result<()> {
    let mut file = Writer::builder::<Text, NullWritable>().create(sandbox.path("cuts"))?;
    cuts.iter().try_for_each(|&cut| file.append(&Text::from(cut), &NullWritable))?;
    Ok(file.finish().map(drop)?)
}

#[test]
fn each_sampler_takes_its_keys() -> Result<()> {
    assert_eq!(sample(InputSampler::Split { samples: 7, max_splits: 2 })?, [0, 2, 4, 0, 2, 4]);
    assert_eq!(sample(InputSampler::Interval { frequency: 0.025, max_splits: 2 })?, [0, 80, 160, 40, 120]);

    let random = InputSampler::Random { frequency: 0.5, samples: 120, max_splits: 1 };
    assert_eq!(sample(random)?.len(), 120, "one split has too few keys, so it reads on");
    assert_eq!(sample(random)?, sample(random)?);
    let kept = sample(InputSampler::Random { frequency: 1.0, samples: 20, max_splits: 1 })?;
    assert!(kept.iter().filter(|&&offset| offset >= 100).count() > 4, "late keys are kept too: {kept:?}");
    assert!(sample(InputSampler::Interval { frequency: f64::NAN, max_splits: 1 }).is_err());
    Ok(())
}

#[test]
fn any_sample_gives_a_total_order() -> Result<()> {
    for (keys, expected) in [
        ("dcab", ["a\n", "b\nb\nc\n", "d\n"]),
        ("bbbb", ["a\n", "", "b\nb\nc\nd\n"]),
        ("c", ["a\nb\nb\n", "", "c\nd\n"]),
        ("", ["a\nb\nb\nc\nd\n", "", ""]),
    ] {
        let mut sandbox = letters(3);
        write_cuts(&sandbox, &["stale"])?;
        let ranges = TotalOrderPartitioner::new();
        ranges
            .write_partition_file(&mut sandbox.conf, keys.bytes().map(|key| Text::from(&[key])).collect())?;
        assert_eq!(sort(&sandbox, ranges)?, expected.map(str::as_bytes), "{keys}");
    }
    Ok(())
}

#[test]
fn cuts_follow_the_comparator() -> Result<()> {
    let mut sandbox = letters(4);
    let descending = TotalOrderPartitioner::sorted_by(|a: &IntWritable, b| b.cmp(a));
    descending.write_partition_file(&mut sandbox.conf, (1..=8).map(IntWritable).collect())?;
    let (mut file, mut cut) = (Reader::open(sandbox.path("cuts"))?, IntWritable(0));
    let cuts = std::iter::from_fn(|| file.next(&mut cut, &mut NullWritable).unwrap().then_some(cut.0));
    assert_eq!(cuts.collect::<Vec<_>>(), [6, 4, 2]);
    Ok(())
}

#[test]
fn the_default_partition_file_may_be_a_side_file() -> Result<()> {
    let mut sandbox = letters(2);
    write_cuts(&sandbox, &["c"])?;
    sandbox.conf.unset("mapreduce.totalorderpartitioner.path");
    let uri = format!("{}#_partition.lst", sandbox.path("cuts").display());
    mr_mapreduce::add_cache_file(&mut sandbox.conf, &uri);
    assert_eq!(sort(&sandbox, TotalOrderPartitioner::new())?, [&b"a\nb\nb\n"[..], b"c\nd\n"]);
    Ok(())
}

#[test]
fn a_wrong_partition_file_fails_the_job() -> Result<()> {
    for (cuts, said) in
        [(&["b"][..], "for 3 reducers"), (&["a", "b", "c"], "for 3 reducers"), (&["c", "b"], "out of order")]
    {
        let sandbox = letters(3);
        write_cuts(&sandbox, cuts)?;
        let error = format!("{:#}", sort(&sandbox, TotalOrderPartitioner::new()).unwrap_err());
        assert!(error.contains(said) && error.contains("/cuts"), "{error}");
    }
    Ok(())
}

#[test]
fn the_binary_partitioner_hashes_the_chosen_bytes() {
    for (key, left, right, hashed) in [
        ("abcde", 0, -1, "abcde"),
        ("abcde", 1, -2, "bcd"),
        ("abc", -1, 5, "c"),
        ("abc", 2, 0, ""),
        ("", 0, -1, ""),
    ] {
        let partition = BinaryPartitioner::new(left, right).partition(&Text::from(key), &NullWritable, 1009);
        assert_eq!(partition, hash_partition(&Text::from(hashed), 1009), "{key} {left} {right}");
    }
}
