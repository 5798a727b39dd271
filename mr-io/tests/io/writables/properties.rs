//! Round trips, order, damage and allocation, on generated values.

use std::collections::BTreeMap;
use std::fmt::Debug;

use mr_io::*;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde::{Deserialize, Serialize};

use super::{seeded, sort_key, wire};
use crate::allocations::bytes_allocated;

#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    #[default]
    Dot,
    Named(Desc<String>),
    Pair(i8, u128),
    Nested {
        inner: Desc<(Desc<Text>, Vec<Option<i16>>)>,
    },
}

#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: Text,
    shapes: Vec<Shape>,
    count: Desc<VLongWritable>,
    tags: BTreeMap<char, BytesWritable>,
}

impl Record for Key {}

/// Few distinct bytes, around those that sort keys escape, so that ties and prefixes are common.
fn tricky_bytes() -> impl Strategy<Value = Vec<u8>> {
    vec(select(&[0, 1, 2, 0xfe, 0xff][..]), 0..3)
}

fn text() -> impl Strategy<Value = Text> {
    tricky_bytes().prop_map(Text)
}

fn string() -> impl Strategy<Value = String> {
    vec(select(&['\0', '\x01', 'a', '\u{ffff}', '😀'][..]), 0..3).prop_map(String::from_iter)
}

fn long() -> impl Strategy<Value = i64> {
    prop_oneof![-1..2i64, (any::<i64>(), 0..64).prop_map(|(bits, shift)| bits >> shift)]
}

fn double() -> impl Strategy<Value = DoubleWritable> {
    (prop::num::f64::ANY).prop_map(DoubleWritable)
}

fn shape() -> impl Strategy<Value = Shape> {
    prop_oneof![
        Just(Shape::Dot),
        string().prop_map(|name| Shape::Named(Desc(name))),
        (-1..2i8, any::<u128>()).prop_map(|(left, right)| Shape::Pair(left, right)),
        (text(), vec(prop::option::of(-1..2i16), 0..3))
            .prop_map(|(text, list)| Shape::Nested { inner: Desc((Desc(text), list)) }),
    ]
}

fn key() -> impl Strategy<Value = Key> {
    let tags = btree_map(select(&['\0', 'é'][..]), tricky_bytes().prop_map(BytesWritable), 0..2);
    (text(), vec(shape(), 0..3), long(), tags).prop_map(|(name, shapes, count, tags)| Key {
        name,
        shapes,
        count: Desc(count.into()),
        tags,
    })
}

fn comparable() -> impl Strategy<Value = AnyWritable> {
    prop_oneof![
        Just(NullWritable.into()),
        any::<bool>().prop_map(|value| BooleanWritable(value).into()),
        any::<i8>().prop_map(|value| ByteWritable(value).into()),
        any::<i16>().prop_map(|value| ShortWritable(value).into()),
        any::<i32>().prop_map(|value| IntWritable(value).into()),
        long().prop_map(|value| LongWritable(value).into()),
        long().prop_map(|value| VIntWritable(value as i32).into()),
        long().prop_map(|value| VLongWritable(value).into()),
        (prop::num::f32::ANY).prop_map(|value| FloatWritable(value).into()),
        double().prop_map_into(),
        text().prop_map_into(),
        tricky_bytes().prop_map(|bytes| BytesWritable(bytes).into()),
        string().prop_map(|text| UTF8::from(&*text).into()),
        any::<[u8; 16]>().prop_map(|digest| MD5Hash(digest).into()),
    ]
}

fn map() -> impl Strategy<Value = MapWritable> {
    let sorted =
        vec((text(), comparable()), 0..3).prop_map(|entries| SortedMapWritable::from_iter(entries).into());
    vec((comparable(), prop_oneof![comparable(), sorted]), 0..5).prop_map(MapWritable::from_iter)
}

/// Reads each value back into the remains of the one before.
fn check_values<T: Writable + PartialEq + Debug>(values: &[T]) {
    let mut reused = T::default();
    for value in values {
        reused.unpack(value.pack(&mut b"stale".to_vec()).unwrap()).unwrap();
        assert_eq!(&reused, value);
        let followed = [wire(value), vec![7]].concat();
        let mut input = &followed[..];
        reused.read_fields(&mut input).unwrap();
        assert_eq!((&reused, input), (value, &[7][..]));
    }
}

fn check_keys<T: WritableComparable + Ord + Debug>(values: &[T]) {
    check_values(values);
    let keys: Vec<_> = values.iter().map(sort_key).collect();
    let mut reused = T::default();
    for (value, key) in values.iter().zip(&keys) {
        reused.read_sort_key(key).unwrap();
        assert_eq!(&reused, value);
        for (other, other_key) in values.iter().zip(&keys) {
            assert_eq!(key.cmp(other_key), value.cmp(other), "{value:?} and {other:?}");
        }
    }
}

fn check_both_directions<T: WritableComparable + Ord + Debug>(values: Vec<T>) {
    check_keys(&values);
    check_keys(&values.into_iter().map(Desc).collect::<Vec<_>>());
}

/// Every truncation must fail, and overwritten bytes may give any result but a panic or a large allocation.
fn check_damage<T: Default>(
    bytes: &[u8],
    (place, patch): &(Index, Vec<u8>),
    read: impl Fn(&mut T, &[u8]) -> std::io::Result<()>,
) {
    for end in 0..bytes.len() {
        assert!(read(&mut T::default(), &bytes[..end]).is_err(), "cut at {end} of {bytes:?}");
    }
    let mut damaged = bytes.to_vec();
    damaged[place.index(bytes.len())..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = *new);
    assert!(bytes_allocated(|| drop(read(&mut T::default(), &damaged))) < 64 << 10);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn writables_round_trip_and_sort(values in vec(comparable(), 24), texts in vec(text(), 8), longs in vec(long(), 8)) {
        check_both_directions(values);
        check_both_directions(texts);
        check_both_directions(longs.into_iter().map(LongWritable).collect());
    }

    #[test]
    fn records_round_trip_and_sort(keys in vec(key(), 8), pairs in vec((shape(), string()), 12)) {
        check_both_directions(keys);
        check_both_directions(pairs);
    }

    #[test]
    fn float_fields_sort_in_javas_order(a in double(), b in double()) {
        prop_assert_eq!(sort_key(&a.0).cmp(&sort_key(&b.0)), a.compare_to(&b));
        prop_assert_eq!(sort_key(&(Desc(a),)).cmp(&sort_key(&(Desc(b),))), b.compare_to(&a));
        let mut read = (Desc(b),);
        read.read_sort_key(&sort_key(&(Desc(a),))).unwrap();
        prop_assert!(read.0.0.compare_to(&a).is_eq());
    }

    #[test]
    fn containers_round_trip(maps in vec(map(), 3), tables in vec(vec(vec(text(), 0..3), 0..3), 3)) {
        check_values(&maps);
        check_values(&maps.into_iter().map(AnyWritable::from).collect::<Vec<_>>());
        check_values(&tables.concat().into_iter().map(ArrayWritable).collect::<Vec<_>>());
        check_values(&tables.into_iter().map(TwoDArrayWritable).collect::<Vec<_>>());
    }

    #[test]
    fn damage_is_survived(
        key in key(),
        map in map(),
        table in vec(vec(text(), 0..3), 0..3).prop_map(TwoDArrayWritable),
        damage in (any::<Index>(), vec(prop_oneof![Just(0x7f), Just(0x8c), any::<u8>()], 1..5)),
    ) {
        check_damage(&wire(&key), &damage, Key::unpack);
        check_damage(&sort_key(&key), &damage, Key::read_sort_key);
        check_damage(&sort_key(&Desc(key.name)), &damage, Desc::<Text>::read_sort_key);
        check_damage(&wire(&map), &damage, MapWritable::unpack);
        check_damage(&wire(&table), &damage, TwoDArrayWritable::<Text>::unpack);
        check_damage(&wire(&table), &damage, <(TwoDArrayWritable<Text>,)>::unpack);
        check_damage(&wire(&table.0), &damage, ArrayWritable::<ArrayWritable<Text>>::unpack);
    }
}

#[test]
fn a_warm_record_allocates_nothing() {
    #[derive(Serialize, Deserialize, Default, Clone)]
    struct Row {
        name: String,
        note: Desc<Text>,
        scores: Vec<f64>,
    }
    impl Record for Row {}

    let row = Row { name: "a\0b".into(), note: Desc("note".into()), scores: vec![0.5, 1e21] };
    let (mut reused, mut scratch) = (Row::default(), Vec::new());
    let mut cycle = || {
        reused.read_sort_key(row.sort_key(&mut scratch).unwrap()).unwrap();
        reused.unpack(row.pack(&mut scratch).unwrap()).unwrap();
        assert_eq!((reused.hash_code(), reused.wire_len()), (row.hash_code(), scratch.len()));
        reused.print(&mut scratch);
    };
    assert!(bytes_allocated(&mut cycle) > 0);
    assert_eq!(bytes_allocated(&mut cycle), 0);
}
