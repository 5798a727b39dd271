use mr_io::typed_bytes::{MAX_DEPTH, TypedBytesWritable, Value, read_writable, value_len, write_writable};
use mr_io::{
    AnyWritable, BooleanWritable, ByteWritable, BytesWritable, DoubleWritable, FloatWritable, IntWritable,
    LongWritable, MapWritable, ShortWritable, Text, VIntWritable, VLongWritable, Writable,
    WritableComparable,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn string(text: &str) -> Value {
    Value::String(text.into())
}

fn encoded(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes).unwrap();
    bytes
}

#[test]
fn each_type_has_its_bytes_and_text() {
    use Value::*;
    for (value, bytes, text) in [
        (Bytes(vec![0, 0xab]), "000000000200ab", "00ab"),
        (Byte(-2), "01fe", "-2"),
        (Bool(true), "0201", "true"),
        (Int(258), "0300000102", "258"),
        (Long(-1), "04ffffffffffffffff", "-1"),
        (Float(1.5), "053fc00000", "1.5"),
        (Double(1e7), "06416312d000000000", "1.0E7"),
        (string("é"), "0700000002c3a9", "é"),
        (Vector(vec![Byte(1), Vector(vec![])]), "080000000201010800000000", "[1, []]"),
        (List(vec![Byte(-1), Bool(false)]), "0901ff0200ff", "[-1, false]"),
        (Map(vec![(Byte(1), string(""))]), "0a0000000101010700000000", "{1=}"),
        (Application(100, vec![15]), "64000000010f", "0f"),
    ] {
        let writable = TypedBytesWritable(encoded(&value));
        assert_eq!(hex::encode(&writable), bytes);
        assert_eq!((value.to_string(), writable.to_string()), (text.into(), text.into()));
        assert_eq!(writable.value().unwrap(), value);
    }
}

#[test]
fn maps_print_in_key_order_with_the_last_of_a_repeated_key() {
    let printed =
        |keys: Vec<Value>| Value::Map(keys.into_iter().zip((0..).map(Value::Int)).collect()).to_string();
    assert_eq!(printed([10, -1, 9, 10].map(Value::Int).into()), "{-1=1, 9=2, 10=3}");
    assert_eq!(printed(["\u{ff21}", "😀", "a"].map(string).into()), "{a=2, 😀=1, \u{ff21}=0}");
    let mixed = vec![Value::List(vec![Value::Int(1)]), string("a"), Value::List(vec![]), Value::Int(5)];
    assert_eq!(printed(mixed), "{5=3, a=1, [1]=0, []=2}");
}

#[test]
fn damage_is_named_without_waiting_for_more() {
    let deep = [9; MAX_DEPTH + 1];
    for (bytes, cause) in [
        (&b"\x0b"[..], "11 is not a typed bytes type code"),
        (b"\xff", "255 is not a typed bytes type code"),
        (b"\x08\0\0\0\x01\xff", "255 is not a typed bytes type code"),
        (b"\x07\xff\xff\xff\xff", "negative length -1"),
        (b"\x0a\x7f\xff\xff\xff", "past the limit"),
        (b"hello\t1\n", "past the limit"),
        (b"a    ", "past the limit"),
        (&deep, "nested more than 128 deep"),
    ] {
        let error = value_len(bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(TypedBytesWritable(vec![3, 0]).to_string(), "03 00");
}

#[test]
fn only_what_can_be_read_is_written() {
    let deepest = (1..MAX_DEPTH).fold(Value::List(vec![]), |inner, _| Value::List(vec![inner]));
    assert_eq!(Value::read(&mut &encoded(&deepest)[..]).unwrap(), deepest);
    for value in [Value::List(vec![deepest]), Value::Application(7, vec![])] {
        let mut out = vec![1];
        assert!(value.write(&mut out).is_err());
        assert_eq!(out, [1]);
    }
}

#[test]
fn writables_convert_to_the_like_types_and_back() {
    let written = |writable: &AnyWritable| {
        let mut bytes = Vec::new();
        write_writable(writable, &mut bytes).unwrap();
        bytes
    };
    let map = MapWritable::from_iter([(Text::from("a"), VIntWritable(1))]);
    let short = b"\0\0\0\x22org.apache.hadoop.io.ShortWritable\0\x05";
    for (writable, value) in [
        (AnyWritable::from(BytesWritable(vec![1])), Value::Bytes(vec![1])),
        (ByteWritable(-1).into(), Value::Byte(-1)),
        (BooleanWritable(true).into(), Value::Bool(true)),
        (VIntWritable(300).into(), Value::Int(300)),
        (VLongWritable(300).into(), Value::Long(300)),
        (FloatWritable(0.5).into(), Value::Float(0.5)),
        (DoubleWritable(0.5).into(), Value::Double(0.5)),
        (Text::from(b"\xff").into(), Value::String(b"\xff".into())),
        (map.into(), Value::Map(vec![(string("a"), Value::Int(1))])),
        (ShortWritable(5).into(), Value::Application(50, short.into())),
        (TypedBytesWritable(vec![9, 255]).into(), Value::List(vec![])),
    ] {
        assert_eq!(written(&writable), encoded(&value));
        assert_eq!(read_writable(&mut &encoded(&value)[..]).unwrap(), writable);
    }
    assert_eq!(written(&IntWritable(7).into()), encoded(&Value::Int(7)));
    assert_eq!(written(&LongWritable(7).into()), encoded(&Value::Long(7)));
}

fn any_value() -> impl Strategy<Value = Value> {
    let bytes = || vec(any::<u8>(), 0..6);
    let leaf = prop_oneof![
        bytes().prop_map(Value::Bytes),
        bytes().prop_map(|bytes| Value::String(bytes.into())),
        (50..=200u8, bytes()).prop_map(|(code, bytes)| Value::Application(code, bytes)),
        any::<i8>().prop_map(Value::Byte),
        any::<bool>().prop_map(Value::Bool),
        any::<i32>().prop_map(Value::Int),
        any::<i64>().prop_map(Value::Long),
        any::<f32>().prop_map(Value::Float),
        any::<f64>().prop_map(Value::Double),
    ];
    leaf.prop_recursive(3, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::Vector),
            vec(inner.clone(), 0..4).prop_map(Value::List),
            vec((inner.clone(), inner), 0..4).prop_map(Value::Map),
        ]
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_value_is_whole_only_at_its_last_byte(value in any_value()) {
        let mut bytes = encoded(&value);
        let length = bytes.len();
        for cut in 0..length {
            prop_assert_eq!(value_len(&bytes[..cut])?, None);
            prop_assert!(Value::read(&mut &bytes[..cut]).is_err());
        }
        bytes.push(0xff);
        prop_assert_eq!(value_len(&bytes)?, Some(length));
        let mut rest = &bytes[..];
        prop_assert_eq!(Value::read(&mut rest)?, value);
        prop_assert_eq!(rest, [0xff]);
    }

    #[test]
    fn scanning_and_reading_agree_on_damage(value in any_value(), at: prop::sample::Index, byte: u8) {
        let mut bytes = encoded(&value);
        *at.get_mut(&mut bytes) = byte;
        let mut rest = &bytes[..];
        let read = Value::read(&mut rest).ok().map(|value| value.print(&mut Vec::new()));
        prop_assert_eq!(value_len(&bytes).ok().flatten(), read.map(|()| bytes.len() - rest.len()));
    }

    #[test]
    fn the_writable_shuffles_as_its_bytes(value in any_value()) {
        let (mut typed, plain) = (TypedBytesWritable::new(), BytesWritable(encoded(&value)));
        typed.set_value(&value)?;
        let (mut typed_wire, mut plain_wire) = (Vec::new(), Vec::new());
        typed.write(&mut typed_wire)?;
        plain.write(&mut plain_wire)?;
        prop_assert_eq!(&typed_wire, &plain_wire);
        prop_assert_eq!(typed.hash_code(), plain.hash_code());
        prop_assert_eq!(typed.sort_key(&mut typed_wire)?, plain.as_bytes());
    }
}
