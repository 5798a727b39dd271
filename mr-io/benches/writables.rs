//! The work done for each record: sort keys, hashes, serialization, splitting and number formats.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use mr_io::{Desc, LongWritable, Record, Text, WritableComparable, java};
use serde::{Deserialize, Serialize};

const VALUES: i64 = 1024;

#[derive(Serialize, Deserialize, Default, Clone)]
struct Visit {
    user: String,
    time: Desc<i64>,
    revenue: f64,
}

impl Record for Visit {}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    forms(&mut criterion, "Text", |n| Text::from(format!("word{n}")));
    forms(&mut criterion, "LongWritable", LongWritable);
    forms(&mut criterion, "Desc<LongWritable>", |n| Desc(LongWritable(n)));
    forms(&mut criterion, "Record", |n| Visit { user: format!("user{n}"), time: Desc(n), revenue: price(n) });
    text(&mut criterion);
    criterion.final_summary();
}

fn price(n: i64) -> f64 {
    n as f64 / 100.0
}

fn values<T>(make: impl Fn(i64) -> T) -> Vec<T> {
    (0..VALUES).map(|n| make(n * 7919 % 100_003)).collect()
}

fn each<T, R>(
    criterion: &mut Criterion,
    group: &str,
    name: &str,
    values: &[T],
    mut work: impl FnMut(&T) -> R,
) {
    criterion.benchmark_group(group).throughput(Throughput::Elements(values.len() as u64)).bench_function(
        name,
        |bencher| {
            bencher.iter(|| {
                for value in values {
                    black_box(work(black_box(value)));
                }
            });
        },
    );
}

fn forms<K: WritableComparable>(criterion: &mut Criterion, group: &str, make: impl Fn(i64) -> K) {
    let keys = values(make);
    let (mut reused, mut scratch) = (K::default(), Vec::new());
    each(criterion, group, "hash", &keys, K::hash_code);
    each(criterion, group, "sort key and back", &keys, |key| {
        black_box(&mut reused).read_sort_key(black_box(key.sort_key(&mut scratch)?))
    });
    each(criterion, group, "write and read", &keys, |key| {
        scratch.clear();
        key.write(&mut scratch)?;
        black_box(&mut reused).read_fields(&mut black_box(&scratch[..]))
    });
    each(criterion, group, "print", &keys, |key| {
        scratch.clear();
        key.print(black_box(&mut scratch));
    });
}

fn text(criterion: &mut Criterion) {
    let lines =
        values(|n| Text::from(format!("on day {n}, the shop by the river sold tea, bread and {n} eggs")));
    each(criterion, "split", "words", &lines, |line| line.words().map(<[u8]>::len).sum::<usize>());
    each(criterion, "split", "fields", &lines, |line| line.fields(b',').map(<[u8]>::len).sum::<usize>());
    each(criterion, "parse", "long", &values(|n| n.to_string()), |text| java::parse_long(text.as_bytes()));
    let prices = values(|n| price(n).to_string());
    each(criterion, "parse", "double", &prices, |text| java::parse_double(text.as_bytes()));
}
