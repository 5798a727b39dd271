//! Values as Java prints them.

use std::cmp::Ordering;
use std::fmt;

use super::{Value, code};
use crate::types::array::print_list;
use crate::types::bytes::print_hex;
use crate::{DoubleWritable, FloatWritable, java};

impl Value {
    /// Appends Java's `toString`, except that strings keep their bytes.
    ///
    /// Binary data is hex, vectors and lists are `[a, b]`, and maps are `{a=1, b=2}` in key order.
    pub fn print(&self, out: &mut Vec<u8>) {
        match self {
            Self::Bytes(bytes) | Self::Application(_, bytes) => print_hex(bytes, b"", out),
            Self::Byte(number) => java::print_long((*number).into(), out),
            Self::Bool(truth) => out.extend_from_slice(if *truth { b"true" } else { b"false" }),
            Self::Int(number) => java::print_long((*number).into(), out),
            Self::Long(number) => java::print_long(*number, out),
            Self::Float(number) => java::print_float(*number, out),
            Self::Double(number) => java::print_double(*number, out),
            Self::String(text) => out.extend_from_slice(text),
            Self::Vector(items) | Self::List(items) => print_list(items, b"[]", out, Self::print),
            Self::Map(entries) => print_map(entries, out),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printed = Vec::new();
        self.print(&mut printed);
        formatter.pad(&java::decode_utf8(&printed))
    }
}

/// Hadoop decodes into a sorted map, where a repeated key keeps its last value.
fn print_map(entries: &[(Value, Value)], out: &mut Vec<u8>) {
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by(|(a, _), (b, _)| compare_keys(a, b).unwrap_or(Ordering::Equal));
    sorted.reverse();
    sorted.dedup_by(|(a, _), (b, _)| compare_keys(a, b) == Some(Ordering::Equal));
    sorted.reverse();
    print_list(sorted, b"{}", out, |(key, value), out| {
        key.print(out);
        out.push(b'=');
        value.print(out);
    });
}

/// Java's order. Where Java throws, unlike types go by their codes and collections have no order.
fn compare_keys(a: &Value, b: &Value) -> Option<Ordering> {
    use Value::{Application, Bool, Byte, Bytes, Double, Float, Int, Long, String};
    let kind = |key: &Value| if matches!(key, Application(..)) { code::BYTES } else { key.code() };
    Some(match (a, b) {
        (Bytes(a) | Application(_, a), Bytes(b) | Application(_, b)) => a.cmp(b),
        (Byte(a), Byte(b)) => a.cmp(b),
        (Bool(a), Bool(b)) => a.cmp(b),
        (Int(a), Int(b)) => a.cmp(b),
        (Long(a), Long(b)) => a.cmp(b),
        (Float(a), Float(b)) => FloatWritable(*a).compare_to(&FloatWritable(*b)),
        (Double(a), Double(b)) => DoubleWritable(*a).compare_to(&DoubleWritable(*b)),
        (String(a), String(b)) => {
            java::decode_utf8(a).encode_utf16().cmp(java::decode_utf8(b).encode_utf16()).then(a.cmp(b))
        }
        _ if kind(a) == kind(b) => return None,
        _ => kind(a).cmp(&kind(b)),
    })
}
