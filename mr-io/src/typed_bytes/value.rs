//! A decoded value.

use std::io;

use super::scan::{first_value, too_deep};
use super::{MAX_DEPTH, code};
use crate::Text;
use crate::error::invalid;
use crate::wire::{self, take_array};

/// One typed bytes value. It displays as Java's `toString` of the object that Hadoop decodes.
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// Binary data.
    Bytes(Vec<u8>),
    /// A signed byte.
    Byte(i8),
    /// True or false.
    Bool(bool),
    /// A 32-bit integer.
    Int(i32),
    /// A 64-bit integer.
    Long(i64),
    /// A 32-bit float.
    Float(f32),
    /// A 64-bit float.
    Double(f64),
    /// Text, which keeps its bytes even if they are not UTF-8.
    String(Text),
    /// Values stored after their count.
    Vector(Vec<Value>),
    /// Values stored before an end mark.
    List(Vec<Value>),
    /// Keys and values, in the order they are stored.
    Map(Vec<(Value, Value)>),
    /// Binary data under a code from 50 to 200.
    Application(u8, Vec<u8>),
}

impl Value {
    /// Reads the value at the front of `input` and advances past it.
    pub fn read(input: &mut &[u8]) -> io::Result<Self> {
        first_value(input)?;
        Self::decode(input)
    }

    /// Appends the value, or nothing if it could not be read back.
    pub fn write(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        let written = self.encode(out, 0).and_then(|()| first_value(&out[start..]).map(drop));
        written.inspect_err(|_| out.truncate(start))
    }

    /// Trusts the codes, counts and depth, which [`first_value`] has checked.
    fn decode(input: &mut &[u8]) -> io::Result<Self> {
        let [code] = take_array(input)?;
        Ok(match code {
            code::BYTES => Self::Bytes(wire::read_bytes(input)?.into()),
            code::BYTE => Self::Byte(i8::from_be_bytes(take_array(input)?)),
            code::BOOL => Self::Bool(take_array(input)? != [0]),
            code::INT => Self::Int(i32::from_be_bytes(take_array(input)?)),
            code::LONG => Self::Long(i64::from_be_bytes(take_array(input)?)),
            code::FLOAT => Self::Float(f32::from_be_bytes(take_array(input)?)),
            code::DOUBLE => Self::Double(f64::from_be_bytes(take_array(input)?)),
            code::STRING => Self::String(wire::read_bytes(input)?.into()),
            code::VECTOR => {
                let count = wire::read_length(input)?;
                Self::Vector((0..count).map(|_| Self::decode(input)).collect::<io::Result<_>>()?)
            }
            code::LIST => {
                let mut items = Vec::new();
                while input.first() != Some(&code::END_OF_LIST) {
                    items.push(Self::decode(input)?);
                }
                wire::take(input, 1)?;
                Self::List(items)
            }
            code::MAP => {
                let count = wire::read_length(input)?;
                let entries = (0..count).map(|_| Ok((Self::decode(input)?, Self::decode(input)?)));
                Self::Map(entries.collect::<io::Result<_>>()?)
            }
            _ => Self::Application(code, wire::read_bytes(input)?.into()),
        })
    }

    fn encode(&self, out: &mut Vec<u8>, depth: usize) -> io::Result<()> {
        if depth > MAX_DEPTH {
            return Err(too_deep());
        }
        out.push(self.code());
        match self {
            Self::Application(code, _)
                if !(code::FIRST_APPLICATION..=code::LAST_APPLICATION).contains(code) =>
            {
                return Err(invalid(format_args!(
                    "an application's type code is from 50 to 200, not {code}"
                )));
            }
            Self::Bytes(bytes) | Self::Application(_, bytes) | Self::String(Text(bytes)) => {
                wire::write_bytes(out, bytes)?;
            }
            Self::Byte(number) => out.extend(number.to_be_bytes()),
            Self::Bool(truth) => out.push((*truth).into()),
            Self::Int(number) => out.extend(number.to_be_bytes()),
            Self::Long(number) => out.extend(number.to_be_bytes()),
            Self::Float(number) => out.extend(number.to_be_bytes()),
            Self::Double(number) => out.extend(number.to_be_bytes()),
            Self::Vector(items) => {
                wire::write_length(out, items.len())?;
                items.iter().try_for_each(|item| item.encode(out, depth + 1))?;
            }
            Self::List(items) => {
                items.iter().try_for_each(|item| item.encode(out, depth + 1))?;
                out.push(code::END_OF_LIST);
            }
            Self::Map(entries) => {
                wire::write_length(out, entries.len())?;
                for (key, value) in entries {
                    key.encode(out, depth + 1)?;
                    value.encode(out, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    /// The byte that the value's serialized form starts with.
    pub fn code(&self) -> u8 {
        match self {
            Self::Bytes(_) => code::BYTES,
            Self::Byte(_) => code::BYTE,
            Self::Bool(_) => code::BOOL,
            Self::Int(_) => code::INT,
            Self::Long(_) => code::LONG,
            Self::Float(_) => code::FLOAT,
            Self::Double(_) => code::DOUBLE,
            Self::String(_) => code::STRING,
            Self::Vector(_) => code::VECTOR,
            Self::List(_) => code::LIST,
            Self::Map(_) => code::MAP,
            Self::Application(code, _) => *code,
        }
    }
}
