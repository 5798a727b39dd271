//! The engine against a naive MapReduce in memory.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::BTreeMap;

use mr_mapreduce::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::sandbox::Sandbox;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Combiner {
    None,
    Fold,
    Reduce,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    Natural,
    ReversedByComparator,
    ReversedByKey,
    /// Sorted naturally, but grouped and partitioned by the first byte.
    Grouped,
}

#[derive(Clone, Debug)]
struct Case {
    files: Vec<Vec<Vec<u8>>>,
    split_bytes: usize,
    slots: usize,
    reducers: usize,
    memory: usize,
    merge_factor: Option<usize>,
    compress: bool,
    combiner: Combiner,
    order: Order,
}

/// Hashes a sequence of numbers so that it can be merged in any grouping, but only in the right order.
type Digest = (u64, u64);

fn digest_of(offset: u64) -> Digest {
    (offset + 1, 1_000_003)
}

fn extend(left: &mut Digest, right: &Digest) {
    *left = (left.0.wrapping_mul(right.1).wrapping_add(right.0), left.1.wrapping_mul(right.1));
}

fn first_byte_partition(key: &[u8], partitions: usize) -> usize {
    key.first().map_or(0, |&byte| usize::from(byte)) % partitions
}

fn job(case: &Case, conf: &Configuration) -> Result<Job> {
    let mapper = map_fn(|offset: &LongWritable, line: &Text, cx: &mut Context<Text, Digest>| {
        // Bare bytes and a `Text` take different paths.
        let digest = digest_of(offset.0 as u64);
        if offset.0 % 2 == 0 { cx.write(&line[..], digest) } else { cx.write(line, digest) }
    });
    let reduce =
        reduce_fn(|key: &Text, values: &mut Values<Text, Digest>, cx: &mut Context<Text, Digest>| {
            cx.write(key, values.merge(extend)?)
        });
    let stages = Job::builder(conf, "model").input(TextInputFormat).mapper(mapper);
    let stages = match case.combiner {
        Combiner::None => stages,
        Combiner::Fold => stages.combiner(fold_fn(extend)),
        Combiner::Reduce => stages.combiner(reduce.clone()),
    };
    let stages = match case.order {
        Order::Natural => stages,
        Order::ReversedByComparator => stages.sort_by(|a, b| b.cmp(a)),
        Order::ReversedByKey => stages.sort_by_key(|key| Desc(key.clone())),
        Order::Grouped => stages
            .group_by(|a, b| a.first().cmp(&b.first()))
            .partitioner(|key: &Text, _: &Digest, partitions| first_byte_partition(key, partitions)),
    };
    stages.reducer(reduce).output(TextOutputFormat).build()
}

fn model(case: &Case) -> Vec<Vec<u8>> {
    let mut partitions = vec![Vec::new(); case.reducers];
    for lines in &case.files {
        let mut offset = 0;
        for line in lines {
            let partition = match case.order {
                Order::Grouped => first_byte_partition(line, case.reducers),
                _ => hash_partition(&Text::from(line.clone()), case.reducers),
            };
            partitions[partition].push((line, digest_of(offset)));
            offset += line.len() as u64 + 1;
        }
    }
    let reversed = matches!(case.order, Order::ReversedByComparator | Order::ReversedByKey);
    let part_file = |mut records: Vec<(&Vec<u8>, Digest)>| {
        records.sort_by(|a, b| if reversed { b.0.cmp(a.0) } else { a.0.cmp(b.0) });
        let compare = |a: &[u8], b: &[u8]| {
            if case.order == Order::Grouped { a.first().cmp(&b.first()) } else { a.cmp(b) }
        };
        let mut file = Vec::new();
        for group in records.chunk_by(|a, b| compare(a.0, b.0) == Ordering::Equal) {
            let mut total = group[0].1;
            group[1..].iter().for_each(|record| extend(&mut total, &record.1));
            file.extend_from_slice(group[0].0);
            file.extend_from_slice(format!("\t{}\t{}\n", total.0, total.1).as_bytes());
        }
        file
    };
    partitions.into_iter().map(part_file).collect()
}

fn run(case: &Case) -> (Vec<Vec<u8>>, Counters) {
    run_with(case, |conf| job(case, conf))
}

fn run_with(case: &Case, job: impl Fn(&Configuration) -> Result<Job>) -> (Vec<Vec<u8>>, Counters) {
    let mut sandbox = Sandbox::new();
    for (number, lines) in case.files.iter().enumerate() {
        sandbox.write(
            &format!("{number}.txt"),
            lines.iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect::<Vec<_>>(),
        );
    }
    let conf = &mut sandbox.conf;
    conf.set("mapreduce.input.fileinputformat.split.maxsize", case.split_bytes);
    conf.set("mr.slots", case.slots);
    conf.set("mr.memory", case.memory);
    conf.set("mapreduce.job.reduces", case.reducers);
    conf.set("mapreduce.map.output.compress", case.compress);
    conf.set("mapreduce.map.output.compress.codec", "lz4");
    case.merge_factor.inspect(|factor| conf.set("mapreduce.task.io.sort.factor", factor));
    let report = job(conf).unwrap().wait_for_completion(false).unwrap();
    (sandbox.parts(), report.counters)
}

/// Keys that repeat, share long prefixes, hold zeros, and straddle every length at which the engine changes form.
fn key() -> impl Strategy<Value = Vec<u8>> {
    let prefix = prop::sample::select(vec![0, 0, 0, 4, 9, 13, 20, 252]);
    let tail = prop::collection::vec(prop::sample::select(vec![0, b'a', b'b', 0x80, 0xfd]), 0..5);
    (prefix, tail).prop_map(|(prefix, tail)| [vec![b'a'; prefix], tail].concat())
}

fn case() -> impl Strategy<Value = Case> {
    use prop::sample::select;
    let files = prop::collection::vec(prop::collection::vec(key(), 0..500), 1..4);
    let sizes =
        (select(vec![300, 4000, 1 << 20]), 1..=64usize, 1..6usize, select(vec![4 << 10, 40 << 10, 64 << 20]));
    let combiner = select(vec![Combiner::None, Combiner::Fold, Combiner::Reduce]);
    let order =
        select(vec![Order::Natural, Order::ReversedByComparator, Order::ReversedByKey, Order::Grouped]);
    (files, sizes, prop::option::of(2..5usize), any::<bool>(), combiner, order).prop_map(
        |(files, (split_bytes, slots, reducers, memory), merge_factor, compress, combiner, order)| Case {
            files,
            split_bytes,
            slots,
            reducers,
            memory,
            merge_factor,
            compress,
            combiner,
            order,
        },
    )
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    })
}

#[test]
fn the_engine_agrees_with_the_model() {
    let (spilled, merged_in_passes, held) = (Cell::new(0), Cell::new(0), Cell::new(0));
    let check = |case: Case| {
        let (parts, counters) = run(&case);
        prop_assert!(parts == model(&case));
        let records = case.files.iter().map(Vec::len).sum::<usize>() as i64;
        let value = |counter| counters.value(counter);
        prop_assert_eq!(value(TaskCounter::MapInputRecords), records);
        prop_assert_eq!(value(TaskCounter::MapOutputRecords), records);
        let combined_away =
            value(TaskCounter::CombineInputRecords) - value(TaskCounter::CombineOutputRecords);
        prop_assert_eq!(value(TaskCounter::ReduceInputRecords), records - combined_away);
        prop_assert_eq!(value(TaskCounter::ReduceInputGroups), value(TaskCounter::ReduceOutputRecords));
        let tally = if value(TaskCounter::SpilledRecords) > 0 { &spilled } else { &held };
        tally.update(|n| n + 1);
        merged_in_passes
            .update(|n| n + u32::from(counters.value(("Engine", "Intermediate merge passes")) > 1));
        Ok(())
    };
    runner(120).run(&case(), check).unwrap();
    let seen = [spilled.get(), merged_in_passes.get(), held.get()];
    assert!(seen.iter().all(|&cases| cases >= 10), "spilled, merged in passes, held: {seen:?}");
}

#[test]
fn a_float_sum_has_the_same_bytes_on_any_number_of_slots_and_after_retries() {
    let sum = |case: &Case, fails: bool| {
        run_with(case, |conf| {
            let mapper = map_fn(move |offset: &LongWritable, line: &Text, cx: &mut Context<Text, f64>| {
                ensure!(!fails || cx.partition() % 5 != 3 || cx.attempt_id().attempt() > 0, "not yet");
                cx.write(line, 1.0 / (offset.0 + 3) as f64)
            });
            let add = reduce_fn(|key: &Text, values: &mut Values<Text, f64>, cx: &mut Context<Text, f64>| {
                cx.write(key, values.sum::<f64>())
            });
            let stages = Job::builder(conf, "floats").input(TextInputFormat).mapper(mapper);
            let stages = match case.combiner {
                Combiner::None => stages,
                Combiner::Fold => stages.combiner(Sum),
                Combiner::Reduce => stages.combiner(add),
            };
            stages.reducer(Sum).output(TextOutputFormat).build()
        })
        .0
    };
    let check = |case: Case| {
        let on_one = sum(&Case { slots: 1, ..case.clone() }, false);
        for (slots, fails) in [(2, true), (case.slots, false), (64, false)] {
            prop_assert!(sum(&Case { slots, ..case.clone() }, fails) == on_one, "{slots} slots");
        }
        Ok(())
    };
    runner(18).run(&case(), check).unwrap();
}

/// The keys after the first 65,536 come again, so the values that pass unhashed must follow the totals.
#[test]
fn a_fold_that_stops_hashing_agrees_with_the_model() {
    let files = vec![(0..100_000).map(|n| (n % 70_000).to_string().into_bytes()).collect()];
    let case = Case {
        files,
        split_bytes: 1 << 20,
        slots: 2,
        reducers: 1,
        memory: 1 << 30,
        merge_factor: None,
        compress: false,
        combiner: Combiner::Fold,
        order: Order::Natural,
    };
    let (parts, counters) = run(&case);
    assert!(parts == model(&case));
    assert!(counters.value(TaskCounter::CombineInputRecords) < 70_000);
}

/// Enough records for deep radix passes, growing hash tables and ranges of keys on spare threads.
#[test]
fn a_larger_job_agrees_with_the_model() {
    let key = |n: u64| {
        format!("{:0width$}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15) % 40_000, width = (n % 3 * 9) as usize)
    };
    let files = vec![(0..60_000).map(|n| key(n).into_bytes()).collect()];
    for (combiner, order) in [
        (Combiner::None, Order::Natural),
        (Combiner::Fold, Order::Natural),
        (Combiner::Reduce, Order::Grouped),
        (Combiner::None, Order::ReversedByComparator),
        (Combiner::None, Order::ReversedByKey),
    ] {
        let case = Case {
            files: files.clone(),
            split_bytes: 100_000,
            slots: 4,
            reducers: 1,
            memory: 64 << 20,
            merge_factor: None,
            compress: false,
            combiner,
            order,
        };
        assert!(run(&case).0 == model(&case), "{combiner:?} {order:?}");
    }
}

#[test]
fn keys_that_differ_only_after_many_kilobytes_are_ordered() {
    let tails: BTreeMap<u8, usize> = [(b'c', 60_000), (b'a', 60_000), (b'b', 49_140), (b'd', 49_139)].into();
    let lines: Vec<_> = tails.iter().map(|(&tail, &len)| [vec![b'k'; len], vec![tail]].concat()).collect();
    let files = vec![lines.iter().rev().cloned().collect(), lines.clone(), lines[1..].to_vec()];
    let case = Case {
        files,
        split_bytes: 1 << 20,
        slots: 3,
        reducers: 1,
        memory: 1 << 20,
        merge_factor: None,
        compress: false,
        combiner: Combiner::None,
        order: Order::Natural,
    };
    assert!(run(&case).0 == model(&case));
}
