use std::cmp::Ordering;

use mr_mapreduce::{FieldSelection, KeyFields};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::vectors::rows;

fn sort_key(fields: &KeyFields, key: &str) -> Vec<u8> {
    let mut out = vec![7];
    fields.write_sort_key(key.as_bytes(), &mut out);
    assert_eq!(out.remove(0), 7);
    out
}

/// Options that Hadoop accepts and then ignores or misreads.
const REFUSED: [&str; 5] = ["-k", "-k1.0", "-k-1", "-x", "k2,2"];

#[test]
fn order_and_partitions_are_hadoops() {
    let (mut pairs, mut partitions) = (0, 0);
    for row in rows("keyfield.jsonl") {
        let (options, separator) = (row["options"].as_str().unwrap(), row["separator"].as_str().unwrap());
        let result = &row["result"];
        let parsed = KeyFields::parse(options, separator);
        assert_eq!(parsed.is_err(), result.get("error").is_some() || REFUSED.contains(&options), "{options}");
        let Ok(fields) = parsed else { continue };
        // Hadoop misplaces every field after the first when the separator is several bytes long.
        if separator.len() > 1 && options != "-k1,1" {
            continue;
        }
        let keys: Vec<String> = serde_json::from_value(row["keys"].clone()).unwrap();
        for (index, key) in keys.iter().enumerate() {
            assert_eq!(fields.partition(key.as_bytes(), 7), result["partition7"][index], "{options} {key:?}");
            assert_eq!(fields.partition(key.as_bytes(), 1000), result["partition1000"][index]);
            partitions += 1;
        }
        // Hadoop ignores `-rn`, and compares odd numbers erratically.
        if options == "-rn" || options.contains('n') && result["sorted"].is_null() {
            continue;
        }
        let hadoop = |a: usize, b: usize| result["matrix"][a].as_str().unwrap().as_bytes()[b].cmp(&b'=');
        for (a, b) in (0..keys.len()).flat_map(|a| (0..keys.len()).map(move |b| (a, b))) {
            if hadoop(a, b) == hadoop(b, a).reverse() {
                let ours = sort_key(&fields, &keys[a]).cmp(&sort_key(&fields, &keys[b]));
                assert_eq!(ours, hadoop(a, b), "{options}: {:?} and {:?}", keys[a], keys[b]);
                pairs += 1;
            }
        }
    }
    assert!(pairs > 500 && partitions > 50, "{pairs} pairs, {partitions} partitions");
}

/// `ranks` ascend, and the keys within one, which `|` separates, are equal.
fn check_order(options: &str, separator: &str, ranks: &[&str]) {
    let fields = KeyFields::parse(options, separator).unwrap();
    let ranked =
        || ranks.iter().enumerate().flat_map(|(rank, keys)| keys.split('|').map(move |key| (rank, key)));
    for ((a_rank, a), (b_rank, b)) in ranked().flat_map(|a| ranked().map(move |b| (a, b))) {
        assert_eq!(sort_key(&fields, a).cmp(&sort_key(&fields, b)), a_rank.cmp(&b_rank), "{a:?} and {b:?}");
    }
}

#[test]
fn numbers_of_any_size_and_spelling_sort_by_value() {
    let mut ranks = [
        "",
        "-1e99999999999999999999",
        "-1e60",
        "-1e59",
        "-10|-1e1",
        "-1e-70",
        "é",
        "0|-0|0.0|00|-|.|0e9",
        "abc|abd",
        "e5",
        "1e-70",
        "1e-62",
        "1e-61",
        ".05|5e-2",
        "1|01|1.|1.0|1,000|1e|1e+",
        "5|+5| 5|5 |5a",
        "1000|1e3|10.0E+2",
        "99999999999999999998",
        "99999999999999999999",
        "1e59",
        "1e60",
        "1e400",
    ];
    check_order("-n", "\t", &ranks);
    ranks.reverse();
    check_order("-rn", "\t", &ranks);
}

#[test]
fn fields_are_found_where_hadoop_loses_them() {
    check_order("-k2,2 -k1,1", r"\t", &["a|a\t", "b", "a\t\tc", "a\tb"]);
    check_order("-k2n", "\t", &["a\t\t5", "a\t0", "a\t 1"]);
    check_order("-k3,3", "→", &["z→z→a|y→y→a→z", "a→a→b"]);
}

#[test]
fn sort_keys_are_compact() {
    let fields = KeyFields::parse("-k1,1 -k2,2nr", ",").unwrap();
    assert_eq!(sort_key(&fields, "abc,1234,ignored").len(), 4 + 3);
}

#[test]
fn bad_options_are_named() {
    let error = |options, separator| format!("{:#}", KeyFields::parse(options, separator).unwrap_err());
    assert!(error("-k1 -k2,x", ",").contains("-k2,x does not have the form"));
    assert!(error("-k1 -u", ",").contains("\"-u\" is not one of"));
    assert!(error("-k1", "").contains("separator is empty"));
}

#[derive(Debug, Clone)]
struct Part {
    start: (usize, usize),
    end: Option<(usize, usize)>,
    numeric: bool,
    reverse: bool,
}

impl Part {
    fn option(&self) -> String {
        let end = self.end.map(|(field, byte)| format!(",{field}.{byte}")).unwrap_or_default();
        let flags = "n".repeat(self.numeric.into()) + &"r".repeat(self.reverse.into());
        format!("-k{}.{}{end}{flags} ", self.start.0, self.start.1)
    }

    fn text<'a>(&self, key: &'a str, separator: &str) -> Option<&'a str> {
        let fields: Vec<_> = key.split(separator).collect();
        let offset =
            |field: usize| fields[..field - 1].iter().map(|f| f.len() + separator.len()).sum::<usize>();
        let start = (self.start.0 <= fields.len()).then(|| offset(self.start.0) + self.start.1 - 1)?;
        let end = match self.end.filter(|&(field, _)| field <= fields.len()) {
            Some((field, 0)) => offset(field) + fields[field - 1].len(),
            Some((field, byte)) => key.len().min(offset(field) + byte),
            None => key.len(),
        };
        (start < key.len()).then(|| key.get(start..end).unwrap_or(""))
    }

    fn compare(&self, a: &str, b: &str, separator: &str) -> Ordering {
        let (a, b) = (self.text(a, separator), self.text(b, separator));
        let number = |text: &str| {
            let text = text.trim_start();
            match (1..=text.len()).rev().find_map(|end| text[..end].parse::<f64>().ok()) {
                Some(number) => (number, '0'),
                None if text.starts_with(['+', '-', '.']) => (0.0, '0'),
                None => (0.0, text.chars().next().unwrap_or('\0')),
            }
        };
        let order = if self.numeric { a.map(number).partial_cmp(&b.map(number)).unwrap() } else { a.cmp(&b) };
        if self.reverse { order.reverse() } else { order }
    }
}

fn any_part() -> impl Strategy<Value = Part> {
    ((1..4usize, 1..3usize), prop::option::of((1..4usize, 0..3usize)), any::<[bool; 2]>())
        .prop_map(|(start, end, [numeric, reverse])| Part { start, end, numeric, reverse })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn sort_keys_agree_with_a_plain_comparator(
        parts in vec(any_part(), 1..4),
        separator in ",|::",
        keys in vec(vec("[-+ ]?[019]{0,3}(\\.[019]{0,3})?(e-?[0167]{1,2}x)?|[\\x00-\\x03a:]{0,3}", 0..4), 12),
    ) {
        let fields = KeyFields::parse(&parts.iter().map(Part::option).collect::<String>(), &separator).unwrap();
        let keys: Vec<_> = keys.iter().map(|fields| fields.join(&separator)).collect();
        for (a, b) in keys.iter().flat_map(|a| keys.iter().map(move |b| (a, b))) {
            let plain = parts.iter().fold(Ordering::Equal, |order, part| order.then(part.compare(a, b, &separator)));
            let (a_key, b_key) = (sort_key(&fields, a), sort_key(&fields, b));
            prop_assert_eq!(a_key.cmp(&b_key), plain, "{:?} and {:?}", a, b);
            prop_assert_eq!(a_key.starts_with(&b_key), plain.is_eq());
        }
    }
}

fn select(mut selection: FieldSelection, record: &str) -> [String; 2] {
    let (mut key, mut value) = (b"stale".to_vec(), b"stale".to_vec());
    selection.select(record.as_bytes(), &mut key, &mut value);
    [key, value].map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn selection_picks_and_joins_fields() {
    for (spec, separator, record, expected) in [
        ("2,0:1,3-", ",", "id00,gull,cedar,26,blue", ["cedar,id00", "gull,26,blue"]),
        ("-1:3-,0", ",", "a,b,c,d", ["a,b", "a,d"]),
        ("0,5,1:9-", ",", "a,b", ["a,,b", ""]),
        ("0:1-", ",", "a,,b,,", ["a", ",b"]),
        ("0,1-:2", ",", "a,b,c", ["a", "c"]),
        ("0-:", ",", "a,b", ["a,b", ""]),
        ("1,0:2-", "||", "a||b||c||d", ["b||a", "c||d"]),
        ("1:0", ".", "a.b", ["b", "a"]),
        ("0:0-", ",", "", ["", ""]),
    ] {
        assert_eq!(select(FieldSelection::parse(spec, separator).unwrap(), record), expected, "{spec}");
    }
}

#[test]
fn a_mapper_without_key_fields_makes_the_value_its_key() {
    let selection = FieldSelection::parse(":1-", ",").unwrap();
    assert!(!selection.has_key() && selection.has_value());
    assert_eq!(select(selection.for_mapper(), "a,b,c"), ["b,c", ""]);
}

#[test]
fn bad_selections_are_named() {
    for (spec, cause) in [
        ("0:x", "\"x\" is not"),
        ("0:1:2", "\"1:2\" is not"),
        ("3-1", "backwards"),
        ("0-2000000000", "over 65536"),
    ] {
        let error = format!("{:#}", FieldSelection::parse(spec, ",").unwrap_err());
        assert!(error.contains(cause), "{error}");
    }
}
