//! However a file is cut into splits, each record is read once.

use std::fmt::Debug;

use mr_io::codec::Codec;
use mr_io::sequence_file::{Compression, Writer};
use mr_mapreduce::prelude::*;
use proptest::collection::{btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::probe::{CutAt, read};
use crate::sandbox::Sandbox;

fn check<F>(mut sandbox: Sandbox, bytes: &[u8], format: F, cuts: &[u64], expected: Vec<F::Value>)
where
    F: FileInputFormat<Key: Clone + Send, Value: Clone + Send + PartialEq + Debug>,
{
    sandbox.write("data", bytes);
    sandbox.conf.set("mr.csv.field.maxlength", 24);
    let mut cuts: Vec<u64> = cuts.iter().map(|cut| cut * bytes.len() as u64 / 1000).collect();
    cuts.dedup();
    let seen = read(&sandbox.conf, CutAt(format, cuts)).unwrap();
    assert_eq!(seen.into_iter().flatten().map(|(_, value)| value).collect::<Vec<_>>(), expected);
}

fn cuts() -> impl Strategy<Value = Vec<u64>> {
    btree_set(0..1000_u64, 0..20).prop_map(Vec::from_iter)
}

fn text(alphabet: &'static str) -> impl Strategy<Value = String> {
    vec(select(Vec::from_iter(alphabet.chars())), 0..8).prop_map(String::from_iter)
}

fn line_end() -> impl Strategy<Value = &'static str> {
    select(vec!["\n", "\r\n", "\r"])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn of_lines(lines in vec(text("aé "), 0..30), end in line_end(), cuts in cuts(), per_map in 1..4_usize) {
        let texts = || lines.iter().map(|line| Text::from(line.as_str())).collect::<Vec<_>>();
        let file = |key: &str| lines.iter().map(|line| format!("{key}{line}{end}")).collect::<String>();
        check(Sandbox::new(), file("").as_bytes(), TextInputFormat, &cuts, texts());
        check(Sandbox::new(), file("k\t").as_bytes(), KeyValueTextInputFormat, &cuts, texts());

        let mut sandbox = Sandbox::new();
        sandbox.write("data", file(""));
        NLineInputFormat::set_lines_per_split(&mut sandbox.conf, per_map);
        let seen = read(&sandbox.conf, NLineInputFormat).unwrap().into_iter();
        let seen: Vec<Vec<Text>> = seen.map(|split| split.into_iter().map(|(_, line)| line).collect()).collect();
        assert_eq!(seen, texts().chunks(per_map).collect::<Vec<_>>());
    }

    #[test]
    fn of_csv(fields in vec((text("a,\"\n\r"), any::<bool>()), 0..40), end in line_end(), cuts in cuts()) {
        let mut file = format!("text,n{end}");
        for (number, (field, always_quoted)) in fields.iter().enumerate() {
            let quoted = *always_quoted || field.starts_with('"') || field.contains([',', '\n', '\r']);
            let field = if quoted { format!("\"{}\"", field.replace('"', "\"\"")) } else { field.clone() };
            file += &format!("{field},{number}{end}");
        }
        let rows = fields.into_iter().map(|(field, _)| field).zip(0_u32..).collect();
        check(Sandbox::new(), file.as_bytes(), CsvInputFormat::new(), &cuts, rows);
    }

    #[test]
    fn of_json_lines(values in vec(vec(text("a\"\n"), 0..3), 0..30), end in line_end(), cuts in cuts()) {
        let file: String = values.iter().map(|value| serde_json::to_string(value).unwrap() + end).collect();
        check(Sandbox::new(), file.as_bytes(), JsonLinesInputFormat::new(), &cuts, values);
    }

    #[test]
    fn of_fixed_length_records(length in 1..9_usize, count in 0..28_usize, cuts in cuts()) {
        let (mut sandbox, file) = (Sandbox::new(), Vec::from_iter(0..(length * count) as u8));
        FixedLengthInputFormat::set_record_length(&mut sandbox.conf, length);
        let records = file.chunks(length).map(|record| BytesWritable(record.into())).collect();
        check(sandbox, &file, FixedLengthInputFormat, &cuts, records);
    }

    #[test]
    fn of_sequence_files(
        values in vec(text("ab"), 0..60),
        compression in select(vec![Compression::None, Compression::Record(Codec::Snappy), Compression::Block(Codec::Snappy)]),
        cuts in cuts(),
    ) {
        let builder = Writer::builder::<NullWritable, String>().compression(compression);
        let mut writer = builder.sync_interval(40).block_size(20).threads(0).build(Vec::new(), "data").unwrap();
        values.iter().for_each(|value| writer.append(&NullWritable, value).unwrap());
        let format = SequenceFileInputFormat::<NullWritable, String>::new();
        check(Sandbox::new(), &writer.finish().unwrap(), format, &cuts, values);
    }
}

/// Files long enough for a split to find its first row from some way before it, with quotes dense, rare or absent.
#[test]
fn of_long_csv() {
    let mut random = fastrand::Rng::with_seed(7);
    for (alphabet, escape, rarity) in [
        ("a,\"\n\r", "\"", 1),
        ("\"\n", "\"", 1),
        ("a,\"\\\n", "\\", 1),
        ("a\"\n", "\"", 400),
        ("a", "\"", 1),
    ] {
        let (mut file, mut rows) = (String::new(), Vec::new());
        while file.len() < 100_000 {
            let mut field = String::new();
            if random.u32(..rarity) == 0 {
                field.extend(
                    (0..random.usize(..140)).map(|_| char::from(random.choice(alphabet.bytes()).unwrap())),
                );
            }
            if field.starts_with('"') || field.contains([',', '\n', '\r', '\\']) {
                file += &format!("\"{}\"", field.replace('\\', "\\\\").replace('"', &format!("{escape}\"")));
            } else {
                file += &field;
            }
            file += &format!(",{}\n", rows.len());
            rows.push((field, rows.len()));
        }
        let mut sandbox = Sandbox::new();
        sandbox.write("data", &file);
        sandbox.conf.set("mr.csv.field.maxlength", 282);
        if escape != "\"" {
            sandbox.conf.set("mr.csv.escape", escape);
        }
        let cuts = std::collections::BTreeSet::from_iter((0..60).map(|_| random.u64(..100_000)));
        let format = CsvInputFormat::<(String, usize)>::new().without_header();
        let seen = read(&sandbox.conf, CutAt(format, cuts.into_iter().collect())).unwrap();
        assert!(seen.into_iter().flatten().map(|(_, row)| row).eq(rows), "{alphabet:?}");
    }
}
