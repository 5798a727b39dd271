//! Writables as typed bytes and back, with the types that Hadoop Streaming chooses.

use std::io;

use super::scan::too_deep;
use super::{MAX_DEPTH, TypedBytesWritable, Value, code};
use crate::{
    AnyWritable, BooleanWritable, ByteWritable, BytesWritable, DoubleWritable, FloatWritable, IntWritable,
    LongWritable, MapWritable, VIntWritable, VLongWritable, Writable, wire,
};

/// The code for a Writable with no type of its own. Its data is a length, a class name and the Writable.
const WRITABLE: u8 = 50;

/// Appends `writable` as the typed bytes that a Streaming script is given.
///
/// Numbers, text, bytes and maps become the like types, and a [`TypedBytesWritable`] stays as it is.
/// Any other class, `NullWritable` included, is wrapped with its name under the code 50.
pub fn write_writable(writable: &AnyWritable, out: &mut Vec<u8>) -> io::Result<()> {
    let start = out.len();
    encode(writable, out, 0).inspect_err(|_| out.truncate(start))
}

fn encode(writable: &AnyWritable, out: &mut Vec<u8>, depth: usize) -> io::Result<()> {
    // These types' data is the Writable's own serialized form.
    let mut coded = |code| {
        out.push(code);
        writable.write(out)
    };
    match writable {
        AnyWritable::Bytes(_) => coded(code::BYTES),
        AnyWritable::Byte(_) => coded(code::BYTE),
        AnyWritable::Boolean(_) => coded(code::BOOL),
        AnyWritable::Int(_) => coded(code::INT),
        AnyWritable::Long(_) => coded(code::LONG),
        AnyWritable::Float(_) => coded(code::FLOAT),
        AnyWritable::Double(_) => coded(code::DOUBLE),
        AnyWritable::VInt(number) => encode(&IntWritable(number.0).into(), out, depth),
        AnyWritable::VLong(number) => encode(&LongWritable(number.0).into(), out, depth),
        AnyWritable::Text(text) => {
            out.push(code::STRING);
            wire::write_bytes(out, text)
        }
        AnyWritable::TypedBytes(value) => {
            out.extend_from_slice(value);
            Ok(())
        }
        AnyWritable::Map(map) => encode_map(map.len(), map.iter(), out, depth),
        AnyWritable::SortedMap(map) => encode_map(map.len(), map.iter(), out, depth),
        other => {
            let class = other.class_name().as_bytes();
            out.push(WRITABLE);
            wire::write_length(out, 4 + class.len() + other.wire_len())?;
            wire::write_bytes(out, class)?;
            other.write(out)
        }
    }
}

fn encode_map<'a>(
    count: usize,
    entries: impl Iterator<Item = (&'a AnyWritable, &'a AnyWritable)>,
    out: &mut Vec<u8>,
    depth: usize,
) -> io::Result<()> {
    if depth == MAX_DEPTH {
        return Err(too_deep());
    }
    out.push(code::MAP);
    wire::write_length(out, count)?;
    entries.flat_map(<[_; 2]>::from).try_for_each(|item| encode(item, out, depth + 1))
}

/// Reads the value at the front of `input` as a Writable, and advances past it.
///
/// This reverses [`write_writable`], except that integers become `VIntWritable` and `VLongWritable`
/// as in Hadoop. Vectors, lists and the codes above 50 become a [`TypedBytesWritable`].
pub fn read_writable(input: &mut &[u8]) -> io::Result<AnyWritable> {
    into_writable(Value::read(input)?)
}

fn into_writable(value: Value) -> io::Result<AnyWritable> {
    Ok(match value {
        Value::Bytes(bytes) => BytesWritable(bytes).into(),
        Value::Byte(number) => ByteWritable(number).into(),
        Value::Bool(truth) => BooleanWritable(truth).into(),
        Value::Int(number) => VIntWritable(number).into(),
        Value::Long(number) => VLongWritable(number).into(),
        Value::Float(number) => FloatWritable(number).into(),
        Value::Double(number) => DoubleWritable(number).into(),
        Value::String(text) => text.into(),
        Value::Map(entries) => {
            let entries =
                entries.into_iter().map(|(key, value)| Ok((into_writable(key)?, into_writable(value)?)));
            entries.collect::<io::Result<MapWritable>>()?.into()
        }
        Value::Application(WRITABLE, data) => {
            let mut data = &data[..];
            let mut writable = AnyWritable::for_class(wire::utf8(wire::read_bytes(&mut data)?)?)?;
            writable.read_fields(&mut data)?;
            wire::expect_end(data)?;
            writable
        }
        Value::Vector(_) | Value::List(_) | Value::Application(..) => {
            let mut writable = TypedBytesWritable::new();
            writable.set_value(&value)?;
            writable.into()
        }
    })
}
