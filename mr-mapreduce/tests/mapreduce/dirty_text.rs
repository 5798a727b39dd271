//! Delimited text as other programs and people leave it, and rows that are skipped.

use std::collections::BTreeMap;
use std::fs;

use mr_mapreduce::prelude::*;

use crate::probe::{CutAt, assert_fails, read};
use crate::sandbox::Sandbox;

#[derive(Deserialize, Default, Clone, Debug, PartialEq)]
struct Sale {
    city: String,
    count: u32,
    price: Option<f64>,
    paid: bool,
}

fn sale(city: &str, count: u32, price: Option<f64>, paid: bool) -> Sale {
    Sale { city: city.into(), count, price, paid }
}

fn parse_as<T>(
    bytes: impl AsRef<[u8]>,
    settings: &[(&str, &str)],
    format: CsvInputFormat<T>,
) -> Result<Vec<T>>
where
    T: serde::de::DeserializeOwned + Default + Clone + Send + 'static,
{
    let mut sandbox = Sandbox::new();
    sandbox.write("a", bytes);
    settings.iter().for_each(|(key, value)| sandbox.conf.set(key, value));
    let splits = read(&sandbox.conf, CutAt(format, vec![9, 40, 41, 70]))?;
    Ok(splits.into_iter().flatten().map(|(_, value)| value).collect())
}

fn parse(bytes: impl AsRef<[u8]>, settings: &[(&str, &str)]) -> Result<Vec<Sale>> {
    parse_as(bytes, settings, CsvInputFormat::new())
}

#[test]
fn everyday_files_read_as_the_clean_one() {
    let clean = [sale("Oslo", 3, Some(1234.5), true), sale("Ås", 4, None, false)];
    for text in [
        "city,count,price,paid\nOslo,3,1234.5,true\nÅs,4,,false\n",
        "\"Sales\" by city; 2027, Q1\n# city,x,y,z\n\ncity,count,price,paid\nOslo,3,1234.5,true\nÅs,4,,false",
        "City,,,\r\n,,,\r\nCity,Count,Price,Paid\r\nOslo,3.0,\"1,234.50\",TRUE\r\nÅs,4.00,,FALSE\r\n",
        ",city,,count,price,paid,\n,Oslo,,3,1234.5,True,\n,Ås,,4,,False,\n",
        "city;count;price;paid\nOslo;3,0;1234,5;true\nÅs;4;;false\n",
        "city;count;price;paid\nOslo;3;1.234,50;true\nÅs;4;;false\n",
        "city\x01count\x01price\x01paid\nOslo\x013\x011234.5\x01true\nÅs\x014\x01\\N\x01false\n",
    ] {
        assert_eq!(parse(text, &[]).unwrap(), clean, "{text:?}");
    }
}

#[test]
fn what_needs_a_setting_names_it() {
    let (commas, semicolons) = ("city,count,price,paid\n", "city;count;price;paid\n");
    let late_comma = format!("{}a;1;1,5;true", ";\n".repeat(10_000));
    for (header, row, key, value, expected) in [
        (
            commas,
            &br#""a \"b\", c\\",1,,true"#[..],
            "mr.csv.escape",
            "\\",
            sale("a \"b\", c\\", 1, None, true),
        ),
        (commas, br#""a\",b",1,,true"#, "mr.csv.escape", "\\", sale("a\",b", 1, None, true)),
        (commas, br"a,1,\N,true", "mr.csv.null", r"\N", sale("a", 1, None, true)),
        (commas, b"\xc5s,1,,true", "mr.csv.encoding", "latin1", sale("Ås", 1, None, true)),
        (commas, b"\"a,1,,true", "mr.csv.quotes", "false", sale("\"a", 1, None, true)),
        (semicolons, b"a;1;1,234;true", "mr.csv.decimal", ",", sale("a", 1, Some(1.234), true)),
        (semicolons, b"a;1;1,234;true", "mr.csv.decimal", ".", sale("a", 1, Some(1234.0), true)),
        (semicolons, b"a;1.000;;true", "mr.csv.decimal", ",", sale("a", 1000, None, true)),
        (semicolons, late_comma.as_bytes(), "mr.csv.decimal", ",", sale("a", 1, Some(1.5), true)),
    ] {
        let file = [header.as_bytes(), row].concat();
        assert_fails(parse(&file, &[]), &[key]);
        assert_eq!(parse(&file, &[(key, value)]).unwrap(), [expected]);
    }
    assert_fails(
        parse(format!("{semicolons}a;1;0,5;true\na;1;1.234;true"), &[]),
        &["1.234", "mr.csv.decimal"],
    );
    assert_fails(parse(format!("{commas}a,1.5,,true"), &[]), &["column \"count\" is \"1.5\""]);
    assert_fails(parse(format!("{commas}a,1,5f,true"), &[]), &["column \"price\" is \"5f\""]);
    assert_fails(parse(format!("a,1,2,true\n{commas}"), &[]), &["above the header, and looks like data"]);
    assert_fails(parse(b"PAR1\x15\0", &[]), &["ParquetInputFormat"]);
}

#[test]
fn a_file_without_a_header_can_be_read_by_name() {
    let format = || CsvInputFormat::new().columns(["id", "paid", "city", "note", "count"]);
    for text in ["7|true|Oslo|a|3|\n", "7\x01true\x01Oslo\x01\"a, b\x013\n"] {
        assert_eq!(parse_as::<Sale>(text, &[], format()).unwrap(), [sale("Oslo", 3, None, true)]);
    }
    assert_fails(parse_as("7|true|Oslo\n", &[], format()), &["3 fields, but the job names 5"]);
}

#[test]
fn serde_attributes_and_other_shapes_work() {
    #[derive(Deserialize, Default, Clone, Debug, PartialEq)]
    struct Renamed {
        #[serde(alias = "bee")]
        b: u8,
        #[serde(skip)]
        unread: u8,
        #[serde(rename = "a", deserialize_with = "csv::invalid_option")]
        lenient: Option<char>,
    }
    #[derive(Deserialize, Default, Clone, Debug, PartialEq)]
    #[serde(deny_unknown_fields)]
    struct Strict {
        a: String,
    }
    #[derive(Deserialize, Default, Clone, Debug, PartialEq)]
    struct Flat {
        a: String,
        #[serde(flatten)]
        rest: BTreeMap<String, i64>,
    }
    let text = "a,bee\nx,1\nxy,0x1f\n";
    let renamed = |b, lenient| Renamed { b, unread: 0, lenient };
    assert_eq!(
        parse_as::<Renamed>(text, &[], <_>::default()).unwrap(),
        [renamed(1, Some('x')), renamed(31, None)]
    );
    assert_fails(parse_as::<Renamed>("a,b,bee\n1,1,1\n", &[], <_>::default()), &["alias"]);
    assert_fails(parse_as::<Strict>(text, &[], <_>::default()), &["unknown field `bee`"]);
    assert_eq!(parse_as::<Flat>("a,b\nx,-1", &[], <_>::default()).unwrap()[0].rest["b"], -1);
    assert_eq!(parse_as::<BTreeMap<String, String>>(text, &[], <_>::default()).unwrap()[1]["bee"], "0x1f");
    let nested =
        parse_as::<(Text, (), Vec<Option<u8>>)>("a,b,1,,3", &[], CsvInputFormat::new().without_header());
    assert_eq!(nested.unwrap(), [("a".into(), (), vec![Some(1), None, Some(3)])]);
}

#[test]
fn rows_and_headers_longer_than_a_buffer_read_whole() {
    let (long, lines) = ("x".repeat(200_000), "a,\"\"\n".repeat(40_000));
    let rows = parse_as::<(String, String)>(
        format!("\"{lines}\",{long}\nb,c"),
        &[],
        CsvInputFormat::new().without_header(),
    );
    assert!(rows.unwrap() == [(lines.replace("\"\"", "\""), long.clone()), ("b".into(), "c".into())]);
    assert_eq!(parse(format!("{long},city,count,paid\n,a,1,true"), &[]).unwrap(), [sale("a", 1, None, true)]);
}

fn count_cities(
    sandbox: &Sandbox,
    format: impl InputFormat<Key = NullWritable, Value = Sale>,
) -> Result<JobReport> {
    let cities =
        map_fn(|_: &NullWritable, sale: &Sale, cx: &mut Context<Text, u32>| cx.write(&sale.city, sale.count));
    let stages = Job::builder(&sandbox.conf, "cities").input(format).mapper(cities).reducer(Sum);
    stages.output(TextOutputFormat).build()?.wait_for_completion(false)
}

#[test]
fn malformed_rows_are_skipped_counted_and_saved_in_one_pass() {
    let csv = "city,count,paid\na,1,true\nb,oops,true\nc\na,2,true\n";
    let json = r#"{"city":"a","count":1,"paid":true}
{"city":"b","count":"oops"}
{
{"city":"a","count":2,"paid":true}"#;
    for text in [csv, json] {
        let mut sandbox = Sandbox::new();
        ["x", "y"].iter().for_each(|name| sandbox.write(name, text));
        sandbox.conf.set("mapreduce.map.skip.maxrecords", 1);
        let report = match text == csv {
            true => count_cities(&sandbox, CombineFileInputFormat(CsvInputFormat::new())),
            false => count_cities(&sandbox, JsonLinesInputFormat::new()),
        };
        let counters = report.unwrap().counters;
        assert_eq!(sandbox.parts(), [b"a\t6\n"]);
        assert_eq!(counters.value(TaskCounter::MapSkippedRecords), 4);
        assert_eq!(counters.value(JobCounter::NumFailedMaps), 0);
        let files = fs::read_dir(sandbox.path("out/_logs/skip")).unwrap();
        let saved: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
        assert_eq!(saved.lines().count(), 4);
        assert!(
            saved.contains("in/y in the")
                && saved.contains(text.lines().find(|line| line.contains("oops")).unwrap())
        );
    }
}

#[test]
fn a_wrong_schema_does_not_pass_for_dirt() {
    for (rows, limit, cause) in [
        ("a,1,true\nb,x,true\nb,x,true\n", Some(1), "column \"count\" is \"x\""),
        ("a,1,true\nb,x,true\n", Some(1), "2 records are malformed"),
        ("b,x,true\n", None, "2 records are malformed and 0 are not"),
    ] {
        let mut sandbox = Sandbox::new();
        ["x", "y"].iter().for_each(|name| sandbox.write(name, format!("city,count,paid\n{rows}")));
        sandbox.conf.set("mapreduce.map.skip.maxrecords", 1);
        limit.inspect(|limit| sandbox.conf.set("mr.skip.malformed.max", limit));
        assert_fails(count_cities(&sandbox, CsvInputFormat::new()), &["mr.skip.malformed.max", cause]);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn json_without_a_schema_is_shuffled() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a",
        "{\"k\":{\"b\":1,\"a\":null},\"v\":[1.5,\"\\n\"]}\n{\"k\":{\"a\":null,\"b\":1},\"v\":{}}\n",
    );
    let split = map_fn(|_: &NullWritable, event: &Json, cx: &mut Context<Json, (u8, Json)>| {
        cx.write(Json(event.0["k"].clone()), (7, Json(event.0["v"].clone())))
    });
    let stages = Job::builder(&sandbox.conf, "json").input(JsonLinesInputFormat::new()).mapper(split);
    let report = stages.output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
    assert_eq!(report.counters.value(TaskCounter::ReduceInputGroups), 1);
    let key = r#"{"a":null,"b":1}"#;
    assert_eq!(sandbox.parts(), [format!("{key}\t7\t[1.5,\"\\n\"]\n{key}\t7\t{{}}\n").as_bytes()]);
}

#[test]
fn no_cell_for_a_spreadsheet_runs_as_a_formula() {
    let sandbox = Sandbox::new();
    sandbox.write("a", r#"[["=1+1"," @x","\t-2+3","a;\"+b","a-b=c","é"],-1.5]"#);
    let input = Job::builder(&sandbox.conf, "sheet").input(JsonLinesInputFormat::<(Vec<String>, f64)>::new());
    let job = input.mapper(Identity).map_only(CsvOutputFormat::new().for_spreadsheets());
    job.build().unwrap().wait_for_completion(false).unwrap();
    let expected = "\u{feff}\"'=1+1\",\" '@x\",\"\t'-2+3\",\"a;\"\"'+b\",\"a-b=c\",\"é\",-1.5\n";
    assert_eq!(sandbox.parts(), [expected.as_bytes()]);
}
