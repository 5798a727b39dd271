use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq)]
enum Kind {
    #[default]
    Plain,
    Counted(u16),
    Named { name: String },
}

/// A field of each sort that a record can have.
#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq)]
struct Key {
    flag: bool,
    signed: (i8, i32, i64),
    unsigned: (u8, u64, u128),
    float: f64,
    descending: Desc<String>,
    letter: char,
    maybe: Option<i16>,
    kind: Kind,
    list: Vec<f32>,
    set: BTreeSet<String>,
    map: BTreeMap<u8, bool>,
    text: Text,
    long: LongWritable,
}
impl Record for Key {}

/// Each differs from the first in one field, so that every field decides the order of some pair.
fn keys() -> Vec<Key> {
    let changes: &[fn(&mut Key)] = &[
        |_| {},
        |key| key.flag = true,
        |key| key.signed = (-1, 0, 0),
        |key| key.signed = (0, 70_000, 0),
        |key| key.signed = (0, 0, i64::MIN),
        |key| key.unsigned = (200, 0, 0),
        |key| key.unsigned = (0, u64::MAX, 0),
        |key| key.unsigned = (0, 0, 1 << 100),
        |key| key.float = -2.5,
        |key| key.float = f64::INFINITY,
        |key| key.descending = Desc("a".into()),
        |key| key.descending = Desc("a\0é".into()),
        |key| key.letter = 'é',
        |key| key.maybe = Some(-3),
        |key| key.kind = Kind::Counted(300),
        |key| key.kind = Kind::Named { name: "oak".into() },
        |key| key.list = vec![1.5],
        |key| key.list = vec![-1.0, 9.0],
        |key| key.set = ["b".into(), "a".into()].into(),
        |key| key.map = [(7, true)].into(),
        |key| key.text = Text::from(b"\xff".to_vec()),
        |key| key.long = LongWritable(-9),
    ];
    let changed = |change: &fn(&mut Key)| {
        let mut key = Key::default();
        change(&mut key);
        key
    };
    changes.iter().map(changed).collect()
}
