use mr_io::Writable;
use mr_mapreduce::{
    CounterEnum, CounterName, Counters, FileInputFormatCounter, FileOutputFormatCounter, FileSystemCounter,
    JobCounter, TaskCounter,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::vectors::{check_wire, rows};

#[test]
fn counters_have_hadoops_bytes_and_strings() {
    let mut compared = 0;
    for row in rows("counters.jsonl") {
        let increments: Vec<(String, String, i64)> =
            serde_json::from_value(row["increments"].clone()).unwrap();
        let mut counters = Counters::new();
        increments.iter().for_each(|(group, name, amount)| counters.increment((group, name), *amount));

        let units = |name: &str| name.encode_utf16().count();
        let hadoop_cuts_a_name =
            increments.iter().any(|(group, name, _)| units(group) > 128 || units(name) > 64);
        let expected = &row["old_api"];
        if expected.get("error").is_some() {
            assert!(counters.check_limits(120, 50).unwrap_err().to_string().contains("has no counter"));
            assert!(counters.write(&mut Vec::new()).is_err());
        } else if hadoop_cuts_a_name {
            let text = counters.to_string();
            assert!(increments.iter().all(|(group, name, _)| text.contains(group) && text.contains(name)));
        } else {
            assert!(row["new_api"].get("error").is_some() || row["new_api"]["bytes"] == expected["bytes"]);
            check_wire(&counters, &expected["bytes"]);
            assert_eq!(counters.len(), expected["count"]);
            assert_eq!(counters.to_string(), expected["string"]);
            assert_eq!(counters.to_compact_string(), expected["compact"]);
            assert_eq!(counters.to_escaped_compact_string(), expected["escaped"]);
            compared += 1;
        }
    }
    assert!(compared >= 10, "{compared}");
}

#[test]
fn built_in_counters_have_hadoops_names_and_numbers() {
    fn describe(ordinal: usize, name: impl CounterName) -> serde_json::Value {
        let mut counters = Counters::new();
        counters.increment(name, 1);
        let group = counters.groups().next().unwrap();
        let counter = &group.counters()[0];
        serde_json::json!({
            "group": group.name(), "group_display": group.display_name(),
            "ordinal": ordinal, "name": counter.name(), "display": counter.display_name(),
        })
    }
    let ours = [
        &TaskCounter::ALL.map(|name| describe(name as usize, name))[..],
        &JobCounter::ALL.map(|name| describe(name as usize, name)),
        &FileInputFormatCounter::ALL.map(|name| describe(name as usize, name)),
        &FileOutputFormatCounter::ALL.map(|name| describe(name as usize, name)),
        &FileSystemCounter::ALL.map(|name| describe(name as usize, name.of("file"))),
    ];
    assert_eq!(ours.concat(), rows("counters-builtin.jsonl"));
}

#[test]
fn limits_fail_at_the_counter_where_hadoops_do() {
    for row in rows("counters-limits.jsonl") {
        let number = |field: &str| row[field].as_u64().unwrap();
        let mut counters = Counters::new();
        if row["task_counters_first"] == true {
            TaskCounter::ALL.into_iter().for_each(|name| counters.increment(name, 1));
        }
        let mut names =
            (0..number("groups")).flat_map(|g| (0..number("counters_per_group")).map(move |c| (g, c)));
        let mut created = 0;
        let outcome = names.try_for_each(|(group, counter)| {
            counters.increment((format!("g{group}"), format!("c{counter}")), 1);
            counters.check_limits(120, 50).map(|()| created += 1)
        });
        assert_eq!(created, number("created"));
        let expected = row["message"].as_str().map(|message| match message.contains("groups") {
            true => "too many counter groups: 51, and mapreduce.job.counters.groups.max is 50",
            false => "too many counters: 121, and mapreduce.job.counters.max is 120",
        });
        assert_eq!(outcome.err().map(|error| error.to_string()).as_deref(), expected);
    }
}

#[test]
fn an_enum_can_choose_its_group() {
    #[derive(Debug, Clone, Copy, PartialEq)]
    enum Rows {
        Blank,
    }
    impl CounterEnum for Rows {
        fn group_name() -> &'static str {
            "Input rows"
        }
    }
    let mut counters = Counters::new();
    assert_eq!(counters.find_counter(Rows::Blank).value(), 0);
    assert!(counters.is_empty());
    counters.increment(Rows::Blank, 5);
    counters.set(Rows::Blank, 2);
    assert_eq!(counters.to_compact_string(), "Input rows.Blank:2");
}

#[test]
fn merging_sums_all_but_peaks_and_keeps_display_names() {
    let mut task = Counters::from_escaped_compact_string("{(g)(Group)[(n)(Name)(3)]}").unwrap();
    task.increment(TaskCounter::MapPhysicalMemoryBytesMax, 7);
    task.increment(("g", "wraps"), i64::MAX);
    let mut job = Counters::new();
    job.merge(&task);
    job.merge(&task);
    assert_eq!(job.value(("org.apache.hadoop.mapred.Task$Counter", "MAP_PHYSICAL_MEMORY_BYTES_MAX")), 7);
    assert!(job.to_compact_string().ends_with(",Group.Name:6,Group.wraps:-2"));
    assert_eq!(job.group("g").unwrap().display_name(), "Group");
}

#[test]
fn a_name_cannot_forge_a_line() {
    let mut counters = Counters::new();
    counters.increment(("g\r\u{1b}[A", "a=1\n\t\tb\u{2028}"), 2);
    assert_eq!(counters.to_string(), "Counters: 1\n\tg\\r\\u{1b}[A\n\t\ta=1\\n\\t\\tb\\u{2028}=2");
    assert!(!counters.to_compact_string().contains(char::is_control));
}

#[test]
fn a_malformed_string_is_refused_with_its_offset() {
    let error = Counters::from_escaped_compact_string("{(g)(g)[(n)(n)(1)}").unwrap_err();
    assert_eq!(error.to_string(), "the counters string is malformed at byte 17");
}

fn any_counters() -> impl Strategy<Value = Counters> {
    let name = || "[a(){}\\[\\]\\\\\n😀\u{ff21}]{0,3}";
    prop::collection::vec((name(), name(), any::<i64>(), 0..27usize), 0..6).prop_map(|increments| {
        let mut counters = Counters::new();
        for (group, name, amount, ordinal) in increments {
            counters.increment((group, name), amount);
            counters.increment(TaskCounter::ALL[ordinal], amount);
            counters.increment(JobCounter::ALL[ordinal], amount);
            counters.increment(FileSystemCounter::ALL[ordinal % 6].of(["s3", "s3a"][ordinal / 14]), amount);
        }
        counters
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_form_reads_back(counters in any_counters()) {
        let escaped = counters.to_escaped_compact_string();
        prop_assert_eq!(&Counters::from_escaped_compact_string(&escaped).unwrap(), &counters);
        prop_assert_eq!(&serde_json::from_str::<Counters>(&serde_json::to_string(&counters)?)?, &counters);
        let (mut bytes, mut read) = (Vec::new(), Counters::new());
        counters.write(&mut bytes)?;
        read.read_fields(&mut &bytes[..])?;
        prop_assert_eq!(read, counters);
    }

    #[test]
    fn a_failed_read_changes_nothing(counters in any_counters(), at: prop::sample::Index, byte: u8) {
        let (mut bytes, mut read) = (Vec::new(), counters.clone());
        counters.write(&mut bytes)?;
        *at.get_mut(&mut bytes) = byte;
        prop_assert!(read.read_fields(&mut &bytes[..]).is_ok() || read == counters);
    }
}
