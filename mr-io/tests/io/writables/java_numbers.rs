//! Parsing, printing and hashing beyond the recorded cases.

use mr_io::{DoubleWritable, FloatWritable, java};
use proptest::prelude::*;

use super::{printed, seeded};

#[test]
fn integers_follow_javas_rules() {
    for (text, expected) in
        [("+7", 7), ("-0", 0), ("0000000000000000000000012", 12), ("-١٢", -12), ("４2", 42)]
    {
        assert_eq!(java::parse_long(text.as_bytes()), Some(expected), "{text}");
    }
    for text in
        ["", "-", "+", " 1", "1\r", "1.0", "0x1", "--1", "9223372036854775808", "-9223372036854775809"]
    {
        assert_eq!(java::parse_long(text.as_bytes()), None, "{text}");
    }
    assert_eq!(java::parse_long(b"-9223372036854775808"), Some(i64::MIN));
    assert_eq!(java::parse_int(b"-2147483648"), Some(i32::MIN));
    assert_eq!(java::parse_int(b"2147483648"), None);
}

#[test]
fn hexadecimal_floats_round_once_to_even() {
    for (text, expected) in [
        ("0x1.00000000000008p0", 1.0),
        ("0x1.000000000000080000000001p0", 1.0 + f64::EPSILON),
        ("0x1.00000000000018p0", 1.0 + 2.0 * f64::EPSILON),
        ("0x1.fffffffffffff7p1023", f64::MAX),
        ("0x1.fffffffffffff8p1023", f64::INFINITY),
        ("0x0.fffffffffffff8p-1022", f64::MIN_POSITIVE),
        ("0x1p99999999999999999999999", f64::INFINITY),
        ("0x1p-99999999999999999999999", 0.0),
    ] {
        assert_eq!(java::parse_double(text.as_bytes()), Some(expected), "{text}");
    }
}

#[test]
fn strings_hash_by_utf16_units() {
    assert_eq!(java::hash_string(""), 0);
    assert_eq!(java::hash_string("😀"), 0xd83d * 31 + 0xde00);
    assert_eq!(java::hash_string("polygenelubricants"), i32::MIN);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..seeded() })]

    #[test]
    fn printed_numbers_parse_back(double: f64, float: f32, long: i64, digits in 1..99_999i32, power in -12..25) {
        let decimal: f64 = format!("{digits}e{power}").parse().unwrap();
        for double in [double, decimal] {
            let text = printed(&DoubleWritable(double));
            prop_assert_eq!(text.contains('E'), double != 0.0 && !(1e-3..1e7).contains(&double.abs()));
            prop_assert_eq!(java::parse_double(text.as_bytes()), Some(double));
        }
        for float in [float, decimal as f32] {
            prop_assert_eq!(java::parse_float(printed(&FloatWritable(float)).as_bytes()), Some(float));
        }
        prop_assert_eq!(java::parse_long(long.to_string().as_bytes()), Some(long));
    }

    #[test]
    fn hexadecimal_floats_round_as_a_cast_does(mantissa in 0..1u64 << 53, power in -220..100) {
        let text = format!("0x{mantissa:x}p{power}");
        let exact = mantissa as f64 * f64::from_bits(((1023 + power) as u64) << 52);
        prop_assert_eq!(java::parse_double(text.as_bytes()), Some(exact));
        prop_assert_eq!(java::parse_float(text.as_bytes()), Some(exact as f32));
    }
}
