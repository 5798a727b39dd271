//! The engine's inner loops, each as a one-slot job on generated records with no input or output files.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use mr_mapreduce::Stages;
use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

const RECORDS: u64 = 1_000_000;

/// Pseudo-random keys out of this many.
#[derive(Clone, Serialize, Deserialize)]
struct Keys(u64);

impl InputSplit for Keys {
    fn length(&self) -> u64 {
        RECORDS
    }
}

impl InputFormat for Keys {
    type Key = Text;
    type Value = LongWritable;
    type Split = Self;

    fn splits(&self, _: &JobContext) -> Result<Vec<Self>> {
        Ok(vec![self.clone()])
    }

    fn record_reader(&self, split: &Self, _: &Task) -> Result<Box<dyn RecordReader<Text, LongWritable>>> {
        Ok(Box::new(Generator { keys: split.0, numbers: 0..RECORDS }))
    }
}

struct Generator {
    keys: u64,
    numbers: std::ops::Range<u64>,
}

impl RecordReader<Text, LongWritable> for Generator {
    fn next(&mut self, key: &mut Text, value: &mut LongWritable) -> Result<bool> {
        let Some(number) = self.numbers.next() else { return Ok(false) };
        key.set(itoa::Buffer::new().format((number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20) % self.keys));
        value.0 = 1;
        Ok(true)
    }
}

type Shape = fn(Stages<Text, LongWritable>) -> Stages<Text, LongWritable>;

fn engine(criterion: &mut Criterion) {
    let shapes: [(&str, Shape); 4] = [
        ("sort", |stages| stages),
        ("comparator", |stages| stages.sort_by(|a, b| b.cmp(a))),
        ("fold", |stages| stages.combiner(Sum)),
        ("combine", |stages| stages.combiner(Sum.boxed())),
    ];
    let mut conf = Configuration::new();
    conf.set("mr.slots", 1);
    conf.set("mr.history", false);
    let mut group = criterion.benchmark_group("engine");
    group.throughput(Throughput::Elements(RECORDS)).sample_size(10);
    for (name, shape) in shapes {
        for keys in [1000, RECORDS] {
            let stages = shape(Job::builder(&conf, name).input(Keys(keys)).mapper(Identity));
            let job = stages.reducer(Sum).output(NullOutputFormat).build().unwrap();
            group.bench_function(format!("{name}/{keys} keys"), |b| {
                b.iter(|| job.wait_for_completion(false).unwrap())
            });
        }
    }
}

criterion_group!(benches, engine);
criterion_main!(benches);
