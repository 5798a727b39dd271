//! Reading short lines from memory, with each kind of line end.

use std::hint::black_box;
use std::io::Cursor;
use std::sync::Arc;

use criterion::{Criterion, Throughput};
use mr_io::lines::{LineOptions, LineReader};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for (name, end, is_custom) in [("lf", "\n", false), ("crlf", "\r\n", false), ("custom", "</r>", true)] {
        // Lengths from 10 to 50 bytes, in no order that a branch predictor could learn.
        let line = |n: u64| "x".repeat(10 + (n * n % 1_000_003 % 41) as usize) + end;
        let text: Arc<[u8]> = (0..500_000).map(line).collect::<String>().into_bytes().into();
        let options = LineOptions { delimiter: is_custom.then(|| end.into()), ..LineOptions::default() };
        let open = || LineReader::new(Cursor::new(Arc::clone(&text)), &options).unwrap();

        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function("next_line", |bencher| {
            bencher.iter(|| {
                let mut reader = open();
                while black_box(reader.next_line().unwrap()).is_some() {}
            })
        });
        group.bench_function("read_line", |bencher| {
            bencher.iter(|| {
                let (mut reader, mut line) = (open(), Vec::new());
                while reader.read_line(black_box(&mut line)).unwrap().is_some() {}
            })
        });
        group.finish();
    }
    criterion.final_summary();
}
