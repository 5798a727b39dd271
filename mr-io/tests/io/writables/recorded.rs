//! Results recorded from Hadoop.

use std::fmt::Display;

use mr_io::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{printed, rows, sort_key, wire};

fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn empty(class: &Value) -> AnyWritable {
    AnyWritable::for_class(&format!("org.apache.hadoop.io.{}", class.as_str().unwrap())).unwrap()
}

fn build(class: &Value, value: &Value) -> AnyWritable {
    let integer = || value.as_i64().unwrap();
    let side = |side: &Value| build(&side["type"], &side["value"]);
    let entries = || items(value).map(|entry| (side(&entry[0]), side(&entry[1])));
    match class.as_str().unwrap() {
        "NullWritable" => NullWritable.into(),
        "BooleanWritable" => BooleanWritable(value.as_bool().unwrap()).into(),
        "ByteWritable" => ByteWritable(integer() as i8).into(),
        "ShortWritable" => ShortWritable(integer() as i16).into(),
        "IntWritable" => IntWritable(integer() as i32).into(),
        "LongWritable" => LongWritable(integer()).into(),
        "VIntWritable" => VIntWritable(integer() as i32).into(),
        "VLongWritable" => VLongWritable(integer()).into(),
        "FloatWritable" => FloatWritable(f32::from_be_bytes(bytes(value).try_into().unwrap())).into(),
        "DoubleWritable" => DoubleWritable(f64::from_be_bytes(bytes(value).try_into().unwrap())).into(),
        "Text" => Text(bytes(value)).into(),
        "BytesWritable" => BytesWritable(bytes(value)).into(),
        "MD5Hash" => MD5Hash(bytes(value).try_into().unwrap()).into(),
        "UTF8" => UTF8::from(value.as_str().unwrap()).into(),
        "MapWritable" => entries().collect::<MapWritable>().into(),
        "SortedMapWritable" => entries().collect::<SortedMapWritable>().into(),
        other => panic!("unexpected type {other}"),
    }
}

/// Calls a generic function with the value inside an `AnyWritable`.
macro_rules! with_inner {
    ($any:expr, $check:ident($row:expr)) => {
        with_inner!($any, $check($row), Null Boolean Byte Short Int Long VInt VLong Float Double Text Bytes UTF8 MD5Hash Map SortedMap)
    };
    ($any:expr, $check:ident($row:expr), $($variant:ident)*) => {
        match $any {
            $(AnyWritable::$variant(inner) => $check(inner, $row),)*
            other => panic!("unexpected {other:?}"),
        }
    };
}

/// The vectors hold JDK 17's text, which for some floats is longer than the shortest that we print.
fn assert_string(ours: &str, row: &Value) {
    let Some(theirs) = row["string"].as_str().filter(|&theirs| theirs != ours) else { return };
    let tokens =
        |text: &str| text.split(['[', ']', '{', '}', ',', '=', ' ']).map(String::from).collect::<Vec<_>>();
    let (ours, theirs) = (tokens(ours), tokens(theirs));
    assert_eq!(ours.len(), theirs.len(), "{row}");
    for (ours, theirs) in ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs) {
        let (short, long) = (ours.parse::<f32>().unwrap(), theirs.parse::<f32>().unwrap());
        assert!(short == long && ours.contains('E') && ours.len() < theirs.len(), "{ours} for {row}");
    }
}

/// Checks the bytes and text of a value, alone and as the field of a record.
fn check_value<T: Writable + Display + Serialize + DeserializeOwned>(value: T, row: &Value) {
    let expected = bytes(&row["bytes"]);
    assert_eq!(T::java_class().rsplit('.').next(), row["type"].as_str());
    assert_eq!(wire(&value), expected, "{row}");
    assert_string(&value.to_string(), row);

    let (mut read, mut input) = (T::default(), &expected[..]);
    read.read_fields(&mut input).unwrap();
    assert_eq!((wire(&read), input.len()), (expected.clone(), 0), "{row}");

    let as_field = [&expected[..], &[7]].concat();
    assert_eq!(wire(&(value, 7u8)), as_field, "{row}");
    assert_eq!(wire(&record::from_bytes::<(T, u8)>(&as_field).unwrap().0), expected, "{row}");
}

fn check_array<T: Writable + Serialize + DeserializeOwned>(_element: T, row: &Value) {
    let element = |value| record::from_bytes::<T>(&wire(&build(&row["element"], value))).unwrap();
    let list = |values| items(values).map(element).collect::<Vec<T>>();
    if row["type"] == "ArrayWritable" {
        check_value(ArrayWritable(list(&row["value"])), row);
    } else {
        check_value(TwoDArrayWritable(items(&row["value"]).map(list).collect()), row);
    }
}

fn check_as_only_field<T: Writable + Serialize + DeserializeOwned>(value: T, row: &Value) {
    let (mut alone, mut as_field) = (Vec::new(), Vec::new());
    value.print(&mut alone);
    let record = (value,);
    record.print(&mut as_field);
    assert_eq!(as_field, alone, "{row}");
    assert_eq!(record.hash_code(), row["hash"], "{row}");
}

#[test]
fn values_have_hadoops_bytes_hash_and_text() {
    for row in &rows("writables.jsonl") {
        if row["element"].is_string() {
            with_inner!(empty(&row["element"]), check_array(row));
            continue;
        }
        let value = build(&row["type"], &row["value"]);
        assert_eq!(wire(&value), bytes(&row["bytes"]), "{row}");
        assert_eq!(value.hash_code(), row["hash"], "{row}");
        assert_eq!(value.is_null(), row["type"] == "NullWritable");
        assert_eq!((value.hash_code() & i32::MAX) % 7, row["partition7"], "{row}");
        let mut java_string = Vec::new();
        value.print_java_string(&mut java_string);
        assert_string(str::from_utf8(&java_string).unwrap(), row);
        with_inner!(value.clone(), check_as_only_field(row));
        with_inner!(value, check_value(row));
    }
}

#[test]
fn values_compare_as_in_hadoop() {
    for row in &rows("writables-compare.jsonl") {
        let [a, b] = ["a", "b"].map(|side| {
            let mut value = empty(&row["type"]);
            value.read_fields(&mut &bytes(&row[side])[..]).unwrap();
            value
        });
        assert_eq!(sort_key(&a).cmp(&sort_key(&b)) as i32, row["raw"], "{row}");
        assert_eq!(a.cmp(&b) as i32, row["compare_to"], "{row}");
        let equal = match (&a, &b) {
            (AnyWritable::Float(a), AnyWritable::Float(b)) => a == b,
            (AnyWritable::Double(a), AnyWritable::Double(b)) => a == b,
            _ => a == b,
        };
        assert_eq!(equal, row["equals"], "{row}");
    }
}

#[test]
fn odd_bytes_read_as_in_hadoop() {
    for row in &rows("writables-read.jsonl") {
        let (mut value, expected) = (empty(&row["type"]), &row["result"]);
        let mut input = &bytes(&row["bytes"])[..];
        let result = value.read_fields(&mut input);
        assert_eq!(result.is_err(), expected["error"].is_string(), "{row}");
        if result.is_ok() {
            assert_eq!(printed(&value), printed(&build(&row["type"], &expected["value"])), "{row}");
            assert_eq!(input.len(), expected["unread"], "{row}");
        }
    }
}

#[test]
fn floats_print_as_in_jdk_25() {
    for row in &rows("float-format.jsonl") {
        let class = if row["type"] == "double" { "DoubleWritable" } else { "FloatWritable" };
        assert_eq!(printed(&build(&class.into(), &row["bits"])), row["jdk25"], "{row}");
    }
}

#[test]
fn floats_parse_as_in_java() {
    for row in &rows("float-parse.jsonl") {
        let text = row["text"].as_str().unwrap().as_bytes();
        let double = java::parse_double(text).map(|value| hex::encode(value.to_be_bytes()));
        let float = java::parse_float(text).map(|value| hex::encode(value.to_be_bytes()));
        assert_eq!(double.as_deref(), row["double"].as_str(), "{row}");
        assert_eq!(float.as_deref(), row["float"].as_str(), "{row}");
    }
}
