//! Rows through the three file formats.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use mr_mapreduce::FileInputFormatCounter;
use mr_mapreduce::prelude::*;

use super::{row, rows, tree, write, written};
use crate::probe::{CutAt, assert_fails, read};
use crate::sandbox::Sandbox;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Colour {
    #[default]
    Red,
    Blue,
}

row!(Point { x: f32, label: Option<String> });
row!(Everything {
    flag: bool,
    small: u8,
    big: u64,
    ratio: f64,
    name: String,
    text: Text,
    bytes: Vec<u8>,
    colour: Colour,
    day: Date,
    at: Option<Timestamp>,
    price: Decimal<10, 2>,
    huge: Decimal<38, 9>,
    point: Option<Point>,
    path: Vec<Point>,
    grid: Vec<Option<Vec<i32>>>,
    tags: BTreeMap<String, Option<i64>>,
});
row!(Item { id: i64, name: String });

fn everything() -> Vec<Everything> {
    let full = Everything {
        flag: true,
        small: 255,
        big: 1 << 62,
        ratio: f64::NEG_INFINITY,
        name: "a \"café\"\n".into(),
        text: "plain".into(),
        bytes: vec![0, 255],
        colour: Colour::Blue,
        day: "2027-01-04".parse().unwrap(),
        at: Some("9999-12-31T23:59:59.999999Z".parse().unwrap()),
        price: Decimal(-128),
        huge: Decimal(10_i128.pow(38) - 1),
        point: Some(Point { x: 0.1, label: None }),
        path: vec![Point::default(), Point { x: -2.0, label: Some("b".into()) }],
        grid: vec![None, Some(vec![]), Some(vec![1, -2])],
        tags: [("k".into(), Some(7)), ("none".into(), None)].into(),
    };
    vec![full.clone(), Everything::default(), full]
}

const FULL_JSON: &str = concat!(
    r#"{"flag": true, "small": 255, "big": 4611686018427387904, "ratio": "-Infinity", "name": "a \"café\"\n", "#,
    r#""text": "plain", "bytes": "\u0000ÿ", "colour": "Blue", "day": "2027-01-04", "#,
    r#""at": "9999-12-31T23:59:59.999999Z", "price": "-1.28", "huge": "99999999999999999999999999999.999999999", "#,
    r#""point": {"x": 0.1, "label": null}, "path": [{"x": 0.0, "label": null}, {"x": -2.0, "label": "b"}], "#,
    r#""grid": [null, [], [1, -2]], "tags": {"k": 7, "none": null}}"#
);

fn items(count: i64) -> Vec<Item> {
    (0..count).map(|id| Item { id, name: format!("name {id:05}") }).collect()
}

/// Parquet, Avro and ORC, each in many pieces.
pub(super) fn item_files(count: i64) -> [Sandbox; 3] {
    let (items, orc) = (items(count), Sandbox::new());
    let batch = |items: &[Item]| {
        let ids = Arc::new(Int64Array::from_iter_values(items.iter().map(|item| item.id))) as ArrayRef;
        let names = Arc::new(StringArray::from_iter_values(items.iter().map(|item| &item.name)));
        RecordBatch::try_from_iter([("id", ids), ("name", names)]).unwrap()
    };
    let file = fs::File::create(orc.path("in/items.orc")).unwrap();
    let mut writer = orc_rust::ArrowWriterBuilder::new(file, batch(&[]).schema()).try_build().unwrap();
    for stripe in items.chunks(1000) {
        writer.write(&batch(stripe)).unwrap();
        writer.flush_stripe().unwrap();
    }
    writer.close().unwrap();
    [
        written(&items, ParquetOutputFormat, &[("parquet.block.size", "16k")]),
        written(&items, AvroOutputFormat, &[]),
        orc,
    ]
}

fn json(sandbox: &Sandbox) -> Result<Vec<String>> {
    let seen = read(&sandbox.conf, TableAsTextInputFormat::new())?;
    Ok(seen.into_iter().flatten().map(|(json, _)| json.to_string()).collect())
}

#[test]
fn every_type_comes_back_with_every_codec() {
    for codec in [None, Some("snappy"), Some("gzip"), Some("zstd"), Some("lz4"), Some("bzip2")] {
        let on = codec.is_some().to_string();
        let settings = [
            ("mapreduce.output.fileoutputformat.compress", &*on),
            ("mapreduce.output.fileoutputformat.compress.codec", codec.unwrap_or("deflate")),
        ];
        if codec != Some("bzip2") {
            let sandbox = written(&everything(), ParquetOutputFormat, &settings);
            assert_eq!(rows(&sandbox, ParquetInputFormat::<Everything>::new()).unwrap(), everything());
            assert_eq!(json(&sandbox).unwrap()[0], FULL_JSON);
        }
        if codec != Some("lz4") {
            let sandbox = written(&everything(), AvroOutputFormat, &settings);
            assert_eq!(rows(&sandbox, AvroInputFormat::<Everything>::new()).unwrap(), everything());
            assert_eq!(json(&sandbox).unwrap()[0], FULL_JSON);
        }
    }
}

#[test]
fn json_lines_and_a_schema_become_the_same_rows() {
    let schema = "flag boolean, small smallint, big bigint, ratio double, name string not null, text string, \
        bytes binary, colour string, day date, at timestamp, price decimal(10,2), huge decimal(38,9), \
        point struct<x:float,label:string>, path array<struct<x:float,label:string>>, grid array<array<int>>, \
        tags map<string,bigint>";
    let as_numbers = FULL_JSON
        .replace("\"-1.28\"", "-1.28")
        .replace("\"9999999", "9999999")
        .replace("999\", \"p", "999, \"p");
    for format in [TextAsTableOutputFormat::PARQUET, TextAsTableOutputFormat::AVRO] {
        let sandbox =
            written(&[FULL_JSON, &as_numbers].map(Text::from), format, &[("mr.table.schema", schema)]);
        assert_eq!(json(&sandbox).unwrap(), [FULL_JSON; 2]);

        let mut sandbox = Sandbox::new();
        sandbox.conf.set("mr.table.schema", schema);
        for (line, cause) in [
            (r#"{"name": "", "price": 1.005}"#, "column price: its type"),
            (r#"{"name": "", "small": 40000}"#, "column small: its type"),
            (r#"{"name": "", "point": {"z": 1}}"#, "column point.z: the schema has no such column"),
            (r#"{"name": "", "name": ""}"#, "column name: it is given twice"),
            (r#"{"flag": true}"#, "column name: it needs a value"),
            ("key\t{}", "in the line \"key\\t{}\""),
        ] {
            assert_fails(write(&sandbox, &[Text::from(line)], format), &[cause]);
        }
    }
}

#[test]
fn fields_are_found_by_name() {
    row!(Newer { #[serde(rename = "NAME")] name: Text, added: Option<i32>, #[serde(alias = "id")] number: u16 });
    for sandbox in item_files(2) {
        let wanted = Newer { name: "name 00001".into(), added: None, number: 1 };
        assert_eq!(typed::<Newer>(&sandbox, None).unwrap()[1], wanted);
        assert_eq!(typed::<(i64, String)>(&sandbox, None).unwrap()[1], (1, "name 00001".into()));
        assert_eq!(typed::<serde_json::Value>(&sandbox, None).unwrap()[1]["id"], 1);

        let mut sandbox = sandbox;
        sandbox.conf.set("mr.table.columns", "name,id");
        sandbox.conf.set("mr.table.where", "id > 0");
        assert_eq!(json(&sandbox).unwrap(), [r#"{"name": "name 00001", "id": 1}"#]);
        sandbox.conf.set("mr.table.columns", "id,nmae");
        assert_fails(json(&sandbox), &["no input file has a column nmae", "has id, name"]);
    }
}

/// Reads a sandbox in the format that its first file's name tells, with a split for each 20 kB.
pub(super) fn typed<T>(sandbox: &Sandbox, condition: Option<Condition>) -> Result<Vec<T>>
where
    T: serde::de::DeserializeOwned + Default + Clone + Send + 'static,
{
    let mut conf = sandbox.conf.clone();
    conf.set("mapreduce.input.fileinputformat.split.maxsize", 20_000);
    let conditions = condition.into_iter();
    let seen = match tree(&sandbox.path("in"))[0].rsplit('.').next() {
        Some("avro") => read(&conf, conditions.fold(AvroInputFormat::new(), AvroInputFormat::filter)),
        Some("orc") => read(&conf, conditions.fold(OrcInputFormat::new(), OrcInputFormat::filter)),
        _ => read(&conf, conditions.fold(ParquetInputFormat::new(), ParquetInputFormat::filter)),
    };
    Ok(seen?.into_iter().flatten().map(|(_, row)| row).collect())
}

#[test]
fn a_misfit_names_its_file_row_and_column() {
    row!(Narrow { id: u8 });
    row!(Required { id: i64, price: i64 });
    row!(Labelled { label: String });
    row!(Strict { point: Option<Labelled> });
    for sandbox in item_files(300) {
        assert_fails(typed::<Narrow>(&sandbox, None), &["/in/", "in row 257: column id:", "256", "u8"]);
        assert_fails(
            typed::<Required>(&sandbox, None),
            &["in row 1: column price: the file has no such column"],
        );
    }
    let sandbox = written(&everything(), ParquetOutputFormat, &[]);
    assert_fails(
        typed::<Strict>(&sandbox, None),
        &["part-m-00000.parquet", "in row 1: column point.label: it is null"],
    );
    assert_fails(rows(&sandbox, AvroInputFormat::<Strict>::new()), &["it is Parquet, not Avro"]);

    row!(Late { id: i16 });
    for sandbox in item_files(33_000) {
        let late = typed::<Late>(&sandbox, Some(Condition::le("id", 32_768)));
        assert_fails(late, &["in row 32769: column id"]);
    }
}

#[test]
fn any_cut_yields_each_row_once() {
    let mut random = fastrand::Rng::with_seed(3);
    for sandbox in item_files(13_000) {
        let bytes = fs::read(sandbox.path("in").join(&tree(&sandbox.path("in"))[0])).unwrap();
        // Around each of Avro's markers, and anywhere else.
        let marks = memchr::memmem::find_iter(&bytes, &bytes[bytes.len() - 16..]).map(|at| at as u64);
        let mut cuts: Vec<_> =
            marks.flat_map(|at| [at - 1, at, at + 1, at + 15, at + 16, at + 17]).chain(1..6).collect();
        cuts.extend((0..30).map(|_| random.u64(..bytes.len() as u64)));
        for _ in 0..2 {
            cuts.sort_unstable();
            cuts.dedup();
            let seen = read(&sandbox.conf, CutAt(TableAsTextInputFormat::new(), cuts.clone())).unwrap();
            assert!(seen.iter().filter(|split| !split.is_empty()).count() > 1);
            let wanted = items(13_000)
                .into_iter()
                .map(|Item { id, name }| format!(r#"{{"id": {id}, "name": "{name}"}}"#));
            assert!(seen.into_iter().flatten().map(|(json, _)| json.to_string()).eq(wanted));
            cuts.retain(|_| random.bool());
        }
    }
}

#[test]
fn conditions_keep_exactly_the_rows_that_pass() {
    for sandbox in item_files(3000) {
        let ids = |condition| {
            Vec::from_iter(typed::<Item>(&sandbox, Some(condition)).unwrap().iter().map(|item| item.id))
        };
        assert_eq!(ids(Condition::lt("id", 1.5)), [0, 1]);
        assert_eq!(ids(Condition::gt("name", "name 02997")), [2998, 2999]);
        assert_eq!(ids(Condition::is_in("id", [2000, 5, -1])), [5, 2000]);
        assert_eq!(ids(Condition::ne("id", 7)).len(), 2999);
        assert_eq!(ids(Condition::is_null("id")), [0; 0]);
        assert_fails(
            typed::<Item>(&sandbox, Some(Condition::eq("id", "x"))),
            &["column id", "is not a number"],
        );
    }
    for sandbox in
        [written(&everything(), ParquetOutputFormat, &[]), written(&everything(), AvroOutputFormat, &[])]
    {
        let count = |condition| typed::<Everything>(&sandbox, Some(condition)).unwrap().len();
        assert_eq!(count(Condition::ge("day", "2027-01-04")), 2);
        assert_eq!(count(Condition::gt("at", "9999-12-31 23:59:59.999998")), 2);
        assert_eq!(count(Condition::is_null("at")), 1);
        assert_eq!(count(Condition::gt("price", -1.275)), 1);
        assert_eq!(count(Condition::le("price", -1.28)), 2);
        assert_eq!(count(Condition::eq("flag", false)), 1);
        assert_eq!(count(Condition::lt("ratio", 0)), 2);
    }
}

#[test]
fn only_the_wanted_columns_and_row_groups_are_read() {
    row!(Id { id: i64 });
    fn bytes_read(sandbox: &Sandbox, format: impl InputFormat<Key = NullWritable, Value: Record>) -> i64 {
        let job =
            Job::builder(&sandbox.conf, "read").input(format).mapper(Identity).map_only(NullOutputFormat);
        job.build()
            .unwrap()
            .wait_for_completion(false)
            .unwrap()
            .counters
            .value(FileInputFormatCounter::BytesRead)
    }
    let [parquet, _, orc] = item_files(10_000);
    let all = bytes_read(&parquet, ParquetInputFormat::<Item>::new());
    assert!(bytes_read(&parquet, ParquetInputFormat::<Id>::new()) < all * 2 / 3);
    assert!(
        bytes_read(&parquet, ParquetInputFormat::<Item>::new().filter(Condition::eq("id", 5000))) < all / 10
    );
    assert!(
        bytes_read(&orc, OrcInputFormat::<Id>::new()) < bytes_read(&orc, OrcInputFormat::<Item>::new()) / 2
    );
}

#[test]
fn the_bytes_written_do_not_depend_on_the_slots() {
    fn file(format: impl OutputFormat<NullWritable, Item>, slots: &str) -> Vec<u8> {
        let sandbox = written(&items(20_000), format, &[("parquet.block.size", "32k"), ("mr.slots", slots)]);
        fs::read(sandbox.path("in").join(&tree(&sandbox.path("in"))[0])).unwrap()
    }
    assert!(file(ParquetOutputFormat, "1") == file(ParquetOutputFormat, "4"));
    assert!(file(AvroOutputFormat, "1") == file(AvroOutputFormat, "4"));
}

#[test]
fn a_type_that_no_column_holds_is_refused_before_the_job_runs() {
    row!(Pair { both: (i32, i32) });
    row!(Tree { children: Vec<Tree> });
    row!(Aliased { #[serde(alias = "b")] a: Option<i32> });
    row!(ByNumber { names: BTreeMap<i32, String> });
    let sandbox = Sandbox::new();
    assert_fails(write::<Pair>(&sandbox, &[], ParquetOutputFormat), &["column both", "tuple"]);
    assert_fails(write::<Tree>(&sandbox, &[], ParquetOutputFormat), &["holds itself"]);
    assert_fails(write::<Aliased>(&sandbox, &[], AvroOutputFormat), &["alias"]);
    assert_fails(write::<ByNumber>(&sandbox, &[], AvroOutputFormat), &["column names", "must be strings"]);
    assert_fails(write::<i64>(&sandbox, &[], ParquetOutputFormat), &["must be structs"]);
    let numbered = [ByNumber { names: [(1, "one".into())].into() }];
    assert_eq!(typed::<ByNumber>(&written(&numbered, ParquetOutputFormat, &[]), None).unwrap(), numbered);
}

#[test]
fn dates_and_decimals_are_text_for_people_and_numbers_in_the_shuffle() {
    row!(Sale { day: Date, price: Decimal<5, 2> });
    let sale = Sale { day: Date(1), price: Decimal(1250) };
    let mut printed = Vec::new();
    sale.print(&mut printed);
    assert_eq!(printed, b"1970-01-02\t12.50");
    assert_eq!(mr_io::record::from_bytes::<Sale>(&mr_io::record::to_bytes(&sale).unwrap()).unwrap(), sale);
    assert_eq!(serde_json::from_str::<Sale>(r#"{"day": "1970-01-02", "price": 12.5}"#).unwrap(), sale);
    let sandbox = written(std::slice::from_ref(&sale), CsvOutputFormat::new(), &[]);
    assert_eq!(rows(&sandbox, CsvInputFormat::<Sale>::new()).unwrap(), [sale]);
}

#[test]
fn partitions_leave_the_files_and_come_back_from_the_folders() {
    row!(Sale { day: Date, city: Option<String>, cents: i64 });
    let sale = |cents: i64| Sale {
        day: Date(cents as i32 % 7),
        city: (cents % 2 == 0).then(|| "a/b".into()),
        cents,
    };
    let sales: Vec<_> = (0..100).map(sale).collect();
    for sandbox in [
        written(&sales, PartitionedOutputFormat::new(ParquetOutputFormat, ["day", "city"]), &[]),
        written(&sales, PartitionedOutputFormat::new(AvroOutputFormat, ["day", "city"]), &[]),
    ] {
        let mut back = typed::<Sale>(&sandbox, None).unwrap();
        back.sort_by_key(|sale| sale.cents);
        assert_eq!(back, sales);
        assert_eq!(typed::<Sale>(&sandbox, Some(Condition::lt("day", Date(1)))).unwrap().len(), 15);
        assert_eq!(json(&sandbox).unwrap()[0], r#"{"cents": 7, "day": "1970-01-01", "city": null}"#);
    }
}
