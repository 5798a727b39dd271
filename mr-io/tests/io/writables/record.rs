//! The record format's bytes, text, hash, class names and refusals.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher};

use mr_io::*;
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize};

use super::{assert_error, printed, wire};

#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq)]
enum Payment {
    #[default]
    Cash,
    Card(u16),
}

#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq)]
struct Order {
    customer: String,
    total: Desc<f64>,
    items: VIntWritable,
    note: Option<String>,
    payment: Payment,
    sizes: Vec<i8>,
    gift: bool,
}

impl Record for Order {}

fn order() -> Order {
    Order {
        customer: "a".into(),
        total: Desc(1e7),
        items: VIntWritable(300),
        note: None,
        payment: Payment::Card(0xfffe),
        sizes: vec![4, -5],
        gift: true,
    }
}

#[test]
fn bytes_are_those_of_the_fields_in_order() {
    let fields = ["0161", "416312d000000000", "8e012c", "00", "01fffe", "0000000204fb", "01"];
    assert_eq!(hex::encode(wire(&order())), fields.concat());
    assert_eq!(
        hex::encode(record::to_bytes(&BTreeMap::from([('k', Some(2i8))])).unwrap()),
        "00000001016b0102"
    );
    assert_eq!(wire(&vec![1u8, 2]), wire(&BytesWritable(vec![1, 2])));
}

#[test]
fn text_has_a_column_for_each_field() {
    assert_eq!(printed(&order()), "a\t1.0E7\t300\t\tCard\t65534\t4,-5\ttrue");
    assert_eq!(printed(&Order::default()), "\t0.0\t0\t\tCash\t\tfalse");
}

#[test]
fn the_default_hash_is_the_documented_one() {
    let field_hashes = [128, 0, 300, 1, 1, -2, 2, 4, -5, 0];
    let expected = field_hashes.into_iter().fold(0i32, |hash, next| hash.wrapping_mul(31).wrapping_add(next));
    assert_eq!(order().hash_code(), expected);
    assert_eq!(String::from("née").hash_code(), Text::from("née").hash_code());
    assert_eq!((-5i64 << 30).hash_code(), Desc(LongWritable(-5 << 30)).hash_code());
}

#[test]
fn class_names_come_from_serde_or_the_matching_writable() {
    #[derive(Serialize, Deserialize, Default, Clone)]
    #[serde(rename = "com.example.Id")]
    struct Id(u32);
    impl Record for Id {}

    assert_eq!([Order::java_class(), Id::java_class()], ["Order", "com.example.Id"]);
    assert_eq!(
        [String::java_class(), Desc::<i64>::java_class()],
        [Text::java_class(), LongWritable::java_class()]
    );
    assert_eq!(<(Text, i64)>::java_class(), "mr.Record");
}

#[test]
fn attributes_that_cannot_round_trip_are_named() {
    #[derive(Serialize, Deserialize, Default)]
    struct Flattened {
        #[serde(flatten)]
        order: Order,
    }
    #[derive(Serialize, Deserialize, Default, Clone)]
    struct Sparse {
        id: i32,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<i32>,
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Nothing,
    }
    #[derive(Deserialize)]
    #[serde(tag = "kind")]
    enum Tagged {
        Nothing,
    }

    assert_error(record::to_bytes(&Flattened::default()), "serde(flatten)");
    assert_error(record::from_bytes::<Flattened>(&[0, 0, 0, 1, 0]), "serde(flatten)");
    assert_error(record::from_bytes::<Untagged>(&[0]), "serde(untagged)");
    assert_error(record::from_bytes::<Tagged>(&[0]), "serde(tag)");
    let mut out = vec![9];
    assert_error(record::write(&Sparse::default(), &mut out), "skip_serializing_if)], as `note`");
    assert_eq!(out, [9]);
    assert_eq!(printed(&(Sparse::default(), 1)), "0\t\t1");
}

#[test]
fn a_record_that_would_come_back_changed_is_not_written() {
    #[derive(Serialize, Deserialize, Default, Clone)]
    enum Level {
        #[default]
        Low,
        #[serde(skip)]
        Unknown,
        Middle,
        High,
    }
    #[derive(Serialize, Deserialize, Default, Clone)]
    struct Pair(#[serde(skip_serializing_if = "Option::is_none")] Option<i8>, i8);
    #[derive(Serialize, Deserialize, Clone)]
    #[serde(untagged)]
    enum Untagged {
        Number(i32),
    }
    #[derive(Serialize, Deserialize, Clone)]
    #[serde(tag = "kind")]
    enum Tagged {
        Nothing,
    }
    fn refused(record: impl Record, cause: &str) {
        let mut out = vec![9];
        assert_error(record.write(&mut out), cause);
        assert_eq!(out, [9]);
        assert_error(record.sort_key(&mut out), cause);
    }

    assert_eq!(wire(&(Level::Low,)), [0]);
    refused((Level::Middle,), "another variant");
    refused((Level::High,), "serde(skip)] variant last");
    refused((Level::Unknown,), "cannot be serialized");
    assert_eq!(wire(&(Pair(Some(2), 3),)), [1, 2, 3]);
    refused((Pair(None, 0),), "skip a field always or never");
    refused(vec![Untagged::Number(1)], "serde(untagged)");
    refused(Some(Tagged::Nothing), "serde(tag)");
}

#[test]
fn hash_tables_are_values_but_not_keys() {
    let map = (HashMap::from([(1, 2), (3, 4), (5, 6), (7, 8)]),);
    assert_error(map.sort_key(&mut Vec::new()), "use BTreeMap or BTreeSet");
    assert_eq!(map, record::from_bytes(&wire(&map)).unwrap());
}

/// A set that keeps the order in which it was filled, and serializes itself by hand.
#[derive(Default, Clone)]
struct InsertionSet(Vec<u8>);

impl Serialize for InsertionSet {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.0.len()))?;
        self.0.iter().try_for_each(|element| list.serialize_element(element))?;
        list.end()
    }
}

impl<'de> Deserialize<'de> for InsertionSet {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (mut elements, mut seen) = (Vec::<u8>::deserialize(deserializer)?, BTreeSet::new());
        elements.retain(|&element| seen.insert(element));
        Ok(Self(elements))
    }
}

#[test]
fn a_set_in_a_key_is_judged_by_what_it_does() {
    type Unseeded = HashSet<u32, BuildHasherDefault<DefaultHasher>>;
    fn sorts(key: impl Record) -> std::io::Result<()> {
        key.sort_key(&mut Vec::new()).map(drop)
    }
    sorts((vec![2_u8, 1], vec![(); 3], VecDeque::from([1, 1]))).unwrap();
    sorts((BTreeSet::from([Reverse(1), Reverse(2)]), BTreeMap::from([(1, vec![3, 2]), (2, vec![])])))
        .unwrap();
    assert_error(sorts((InsertionSet(vec![1, 2]),)), "has no order");
    assert_error(sorts((7, vec![None, Some(Unseeded::from_iter(0..3))])), "has no order");
    assert_error(sorts((HashSet::from(["a".to_owned(), "b".into(), "c".into()]),)), "has no order");
}

#[test]
fn bad_bytes_name_their_fault() {
    assert_error(record::from_bytes::<String>(b"\x02a\xff"), "not UTF-8 at byte 1");
    assert_error(record::from_bytes::<Payment>(&[2]), "variant index");
    assert_error(record::from_bytes::<i16>(&[0, 1, 2, 3]), "2 bytes are left over");
    assert_error(record::from_bytes::<Vec<i8>>(&[0xff; 4]), "negative length -1");
}

#[test]
fn bytes_after_a_list_do_not_raise_its_limit_on_empty_elements() {
    let list = |count: i32| [&count.to_be_bytes()[..], &[0; 8]].concat();
    let table = |count| [&[0, 0, 0, 1], &list(count)[..]].concat();
    let results = |count| {
        [
            Vec::<()>::new().read_fields(&mut &list(count)[..]),
            ArrayWritable::<NullWritable>::default().read_fields(&mut &list(count)[..]),
            TwoDArrayWritable::<NullWritable>::default().read_fields(&mut &table(count)[..]),
            record::read::<TwoDArrayWritable<()>>(&mut &table(count)[..]).map(drop),
        ]
    };
    results(65_536).into_iter().for_each(Result::unwrap);
    results(65_537).into_iter().for_each(|result| assert_error(result, "cannot be held in 0 bytes"));
}

#[test]
fn whatever_depth_is_written_can_be_read() {
    #[derive(Serialize, Deserialize)]
    struct Chain(Option<Box<Chain>>);
    let chain = |links| (0..links).fold(Chain(None), |rest, _| Chain(Some(Box::new(rest))));

    record::from_bytes::<Chain>(&record::to_bytes(&chain(63)).unwrap()).unwrap();
    assert_error(record::to_bytes(&chain(64)), "limit of 128 levels");
    assert_error(record::from_bytes::<Chain>(&[1; 100_000]), "limit of 128 levels");
}
