//! Partition folders, in the formats that need no feature.

use std::fs;

use mr_mapreduce::prelude::*;

use super::{row, rows, tree, write, written};
use crate::probe::assert_fails;
use crate::sandbox::Sandbox;

row!(Visit { page: String, month: u8, city: Option<String> });

fn visit(page: &str, month: u8, city: Option<&str>) -> Visit {
    Visit { page: page.into(), month, city: city.map(Into::into) }
}

fn visits() -> Vec<Visit> {
    vec![visit("a", 10, Some("Oslo")), visit("b", 9, None), visit("c", 9, Some("a=b/c%"))]
}

#[test]
fn rows_go_to_folders_and_come_back() {
    let by = ["month", "city"];
    let json = written(&visits(), PartitionedOutputFormat::new(JsonLinesOutputFormat, by), &[]);
    let folders =
        ["month=10/city=Oslo", "month=9/city=__HIVE_DEFAULT_PARTITION__", "month=9/city=a%3Db%2Fc%25"];
    assert_eq!(tree(&json.path("in")), folders.map(|folder| format!("{folder}/part-m-00000")));
    assert_eq!(fs::read(json.path("in/month=10/city=Oslo/part-m-00000")).unwrap(), b"{\"page\":\"a\"}\n");
    assert_eq!(rows(&json, JsonLinesInputFormat::<Visit>::new()).unwrap(), visits());

    let csv = written(&visits(), PartitionedOutputFormat::new(CsvOutputFormat::new(), by), &[]);
    assert_eq!(fs::read(csv.path("in/month=10/city=Oslo/part-m-00000")).unwrap(), b"page\na\n");
    assert_eq!(rows(&csv, CsvInputFormat::<Visit>::new()).unwrap(), visits());

    let bare =
        written(&visits(), PartitionedOutputFormat::new(CsvOutputFormat::new().without_header(), by), &[]);
    assert_eq!(rows(&bare, CsvInputFormat::<Visit>::new().without_header()).unwrap(), visits());

    let unknown = PartitionedOutputFormat::new(JsonLinesOutputFormat, ["day"]);
    assert_fails(write(&Sandbox::new(), &visits(), unknown), &["fields to partition by: day"]);
}

fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        fs::create_dir_all(sandbox.path("in").join(name).parent().unwrap()).unwrap();
        sandbox.write(name, text);
    }
    sandbox
}

#[test]
fn a_condition_skips_folders_unlisted() {
    // Listing the second folder would fail at the one inside it.
    let mut sandbox = with_files(&[("Month=09/rows", "{\"page\": \"a\"}"), ("Month=10/stray/rows", "")]);
    assert_fails(rows(&sandbox, JsonLinesInputFormat::<Visit>::new()), &["stray is a directory"]);
    let early = JsonLinesInputFormat::<Visit>::new().filter(Condition::lt("month", 10));
    assert_eq!(rows(&sandbox, early.clone()).unwrap(), [visit("a", 9, None)]);
    sandbox.conf.set("mr.table.where", "page = a");
    assert_fails(rows(&sandbox, early), &["is in no folder page=VALUE"]);
}

#[test]
fn a_files_own_column_wins() {
    let sandbox = with_files(&[("month=1/rows", "{\"page\": \"a\", \"month\": 2}\n{\"page\": \"b\"}")]);
    assert_eq!(
        rows(&sandbox, JsonLinesInputFormat::<Visit>::new()).unwrap(),
        [visit("a", 2, None), visit("b", 1, None)]
    );
    let sandbox = with_files(&[("month=1/rows", "month,page\n2,a\n")]);
    assert_eq!(rows(&sandbox, CsvInputFormat::<Visit>::new()).unwrap(), [visit("a", 2, None)]);
}

#[test]
fn folders_that_would_give_wrong_rows_are_errors() {
    let sandbox = with_files(&[("month=May/rows", "page\na\n")]);
    assert_fails(rows(&sandbox, CsvInputFormat::<Visit>::new()), &["month", "\"May\""]);
    let sandbox = with_files(&[("_delta_log/0.json", ""), ("month=1/rows", "page\na\n")]);
    assert_fails(rows(&sandbox, CsvInputFormat::<Visit>::new()), &["Delta Lake"]);
}

#[test]
fn partitions_are_added_whole_and_none_is_replaced() {
    let by = |fields: &[&str]| PartitionedOutputFormat::new(JsonLinesOutputFormat, fields.iter().copied());
    let (mut sandbox, both) = (Sandbox::new(), ["month", "city"]);
    write(&sandbox, &visits(), by(&both)).unwrap();
    let added = [visit("d", 10, Some("Rome")), visit("e", 11, Some("Oslo"))];
    assert_fails(write(&sandbox, &added, by(&both)), &["already exists"]);

    sandbox.conf.set("mr.table.append", true);
    write(&sandbox, &added, by(&both)).unwrap();
    let files = tree(&sandbox.path("out"));
    assert_eq!(files.len(), 5);

    let clashing = [visit("f", 1, None), visit("g", 11, Some("Oslo"))];
    assert_fails(write(&sandbox, &clashing, by(&both)), &["month=11/city=Oslo already exists"]);
    assert_fails(write(&sandbox, &clashing, by(&["month"])), &["is not partitioned by month:"]);
    assert_fails(write(&sandbox, &clashing, by(&["city", "month"])), &["is not partitioned by city, month"]);
    assert_eq!(tree(&sandbox.path("out")), files);
    assert_eq!(fs::read(sandbox.path("out/month=11/city=Oslo/part-m-00000")).unwrap(), b"{\"page\":\"e\"}\n");
    assert_eq!(sandbox.litter().iter().filter(|name| name.starts_with('.')).count(), 0);
}
