//! The Writable types' own behaviour and limits.

use std::fmt::Write;

use mr_io::*;

use super::{assert_error, printed, wire};

#[test]
fn words_and_fields_split_as_documented() {
    let line = Text::from(" a\tb\x0b\x0c\r\nc\u{a0}d ");
    assert_eq!(line.words().collect::<Vec<_>>(), ["a", "b\x0b", "c\u{a0}d"].map(str::as_bytes));
    assert_eq!(Text::from(",a,,").fields(b',').collect::<Vec<_>>(), ["", "a", "", ""].map(str::as_bytes));
    assert_eq!((Text::new().words().count(), Text::new().fields(b',').count()), (0, 1));
}

#[test]
fn text_keeps_invalid_bytes_until_asked_for_a_string() {
    let mut text = Text::from(b"a\xff");
    write!(text, "{:.2}|{:>5}", DoubleWritable(0.125), DoubleWritable(1.0)).unwrap();
    assert_eq!(text.as_bytes(), b"a\xff0.12|  1.0");
    assert_eq!(text.to_string(), "a\u{fffd}0.12|  1.0");
    assert_error(text.to_str(), "not UTF-8 at byte 1");
}

#[test]
fn a_long_utf8_is_refused_rather_than_cut() {
    assert_eq!(wire(&UTF8::from(&*"x".repeat(65_535))).len(), 65_537);
    assert_error(UTF8::from(&*"x".repeat(65_536)).write(&mut Vec::new()), "at most 65535 bytes");
}

#[test]
fn an_unknown_class_lists_the_known_ones() {
    assert_error(AnyWritable::for_class("com.example.Point"), "\"com.example.Point\"; the known classes");
    assert_error(AnyWritable::for_class("Text"), "DoubleWritable, Text, BytesWritable");
}

#[test]
fn a_map_is_not_a_key() {
    assert_error(AnyWritable::from(MapWritable::new()).sort_key(&mut Vec::new()), "cannot be a key");
    assert_error((1, MapWritable::new()).sort_key(&mut Vec::new()), "cannot be part of a key");
}

#[test]
fn a_reused_map_reads_one_with_other_classes() {
    let mut reused = MapWritable::from_iter([(ByteWritable(1), ShortWritable(2))]);
    let other = MapWritable::from_iter([(DoubleWritable(1.5), ByteWritable(2))]);
    reused.read_fields(&mut &wire(&other)[..]).unwrap();
    assert_eq!((printed(&reused), wire(&reused)), ("{1.5=2}".into(), wire(&other)));
}

#[test]
fn maps_nest_only_to_the_limit() {
    let nest = |levels| {
        (1..levels).fold(MapWritable::new(), |inner, _| [(NullWritable, inner)].into_iter().collect())
    };
    let deepest = wire(&nest(128));
    MapWritable::new().read_fields(&mut &deepest[..]).unwrap();
    assert_error(nest(129).write(&mut Vec::new()), "limit of 128 levels");
    let endless = b"\0\0\0\0\x01\x89\x87".repeat(100_000);
    assert_error(MapWritable::new().read_fields(&mut &endless[..]), "limit of 128 levels");
}

#[test]
fn huge_counts_are_refused_at_once() {
    let (count, row) = (b"\x7f\xff\xff\xff", b"\0\0\0\x01\x7f\xff\xff\xff");
    assert_error(ArrayWritable::<NullWritable>::default().unpack(count), "2147483647 elements");
    assert_error(TwoDArrayWritable::<NullWritable>::default().unpack(row), "2147483647 elements");
    assert_error(TwoDArrayWritable::<Text>::default().unpack(count), "ends inside a value");
    assert_error(record::from_bytes::<Vec<()>>(count), "2147483647 elements");
    assert_error(record::from_bytes::<TwoDArrayWritable<()>>(row), "2147483647 elements");

    // What could not be read back is not written either.
    assert_error(ArrayWritable(vec![NullWritable; 65_537]).write(&mut Vec::new()), "65537 elements");
    assert_error(record::to_bytes(&vec![(); 65_537]), "65537 elements");
}

#[test]
fn writables_pass_through_other_serde_formats() {
    let table = TwoDArrayWritable(vec![vec![IntWritable(1)], vec![]]);
    let value = (Text::from("é"), Text::from(b"\xff"), Desc(VIntWritable(3)), NullWritable, table);
    let json = serde_json::to_string(&value).unwrap();
    assert_eq!(json, r#"["é",[255],3,null,[[1,0],[1]]]"#);
    assert_eq!(value, serde_json::from_str(&json).unwrap());
}
