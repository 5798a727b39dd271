//! The two types that a Streaming job's keys and values can have: `Text` for speed, or else `AnyWritable`.

use std::borrow::Cow;

use anyhow::Result;
use mr_io::typed_bytes::{TypedBytesWritable, write_writable};
use mr_io::{AnyWritable, BytesWritable, Text, WritableComparable};
use mr_mapreduce::{Context, Datum, permanent};

use super::script::Protocol;

/// A key or value that can pass to and from a script.
pub(super) trait Cell: WritableComparable + Ord + From<Text> {
    /// The contents of text and bytes; any other value has to be printed.
    fn bytes(&self) -> Option<&[u8]>;

    /// Takes the contents, if this is text.
    fn take_text(&mut self) -> Vec<u8>;

    /// The contents of a `BytesWritable` or its subclass.
    fn binary(&self) -> Option<&[u8]> {
        None
    }

    /// Appends the form that `-io rawbytes` sends.
    fn write_raw(&self, out: &mut Vec<u8>) -> Result<()> {
        // Bytes are serialized with their length already.
        if self.binary().is_none() {
            out.extend_from_slice(&i32::try_from(self.wire_len())?.to_be_bytes());
        }
        Ok(self.write(out)?)
    }

    /// Appends the form that `-io typedbytes` sends.
    fn write_typed(&self, out: &mut Vec<u8>) -> Result<()>;

    /// Emits a record that a script wrote.
    fn emit(protocol: Protocol, key: &[u8], value: &[u8], cx: &mut Context<Self, Self>) -> Result<()>;

    /// Emits a record from an input format or a stock mapper.
    fn pass(key: &AnyWritable, value: &AnyWritable, cx: &mut Context<Self, Self>) -> Result<()>;

    /// The form that a script gets in a line.
    #[inline]
    fn text(&self) -> Cow<'_, [u8]> {
        self.bytes().map(Cow::from).unwrap_or_else(|| {
            let mut printed = Vec::new();
            self.print(&mut printed);
            printed.into()
        })
    }

    /// Appends the form that a script gets in a line.
    #[inline]
    fn write_text(&self, out: &mut Vec<u8>) {
        match self.bytes() {
            Some(bytes) => out.extend_from_slice(bytes),
            None => self.print(out),
        }
    }
}

impl Cell for Text {
    #[inline]
    fn bytes(&self) -> Option<&[u8]> {
        Some(self)
    }

    fn take_text(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }

    fn write_typed(&self, out: &mut Vec<u8>) -> Result<()> {
        Ok(write_writable(&self.clone().into(), out)?)
    }

    #[inline(always)]
    fn emit(_: Protocol, key: &[u8], value: &[u8], cx: &mut Context<Text, Text>) -> Result<()> {
        cx.write(key, value)
    }

    fn pass(key: &AnyWritable, value: &AnyWritable, cx: &mut Context<Text, Text>) -> Result<()> {
        cx.write(expect_text(key)?, expect_text(value)?)
    }
}

impl Cell for AnyWritable {
    #[inline]
    fn bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(text) => Some(text),
            Self::Bytes(bytes) => Some(bytes),
            Self::TypedBytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    fn take_text(&mut self) -> Vec<u8> {
        if let Self::Text(text) = self { text.take_text() } else { Vec::new() }
    }

    fn binary(&self) -> Option<&[u8]> {
        self.bytes().filter(|_| !matches!(self, Self::Text(_)))
    }

    fn write_typed(&self, out: &mut Vec<u8>) -> Result<()> {
        Ok(write_writable(self, out)?)
    }

    fn emit(protocol: Protocol, key: &[u8], value: &[u8], cx: &mut Context<Self, Self>) -> Result<()> {
        match protocol {
            Protocol::KeyOnlyText => cx.write(Piece(protocol, key), Self::default()),
            _ => cx.write(Piece(protocol, key), Piece(protocol, value)),
        }
    }

    fn pass(key: &Self, value: &Self, cx: &mut Context<Self, Self>) -> Result<()> {
        cx.write(key, value)
    }
}

/// The `Text` in `value`, for a stage that takes nothing else.
pub(super) fn expect_text(value: &AnyWritable) -> Result<&Text> {
    match value {
        AnyWritable::Text(text) => Ok(text),
        other => Err(permanent(format!("this job's stages need Text, and got a {}", other.class_name()))),
    }
}

/// Bytes that stand for a value of the protocol's class.
struct Piece<'a>(Protocol, &'a [u8]);

impl Datum<AnyWritable> for Piece<'_> {
    #[inline]
    fn resolve<'a>(&'a self, scratch: &'a mut AnyWritable) -> Result<&'a AnyWritable> {
        use Protocol::{KeyOnlyText, RawBytes, TypedBytes};
        match (self.0, &mut *scratch) {
            (Protocol::Text | KeyOnlyText, AnyWritable::Text(text)) => text.set(self.1),
            (RawBytes, AnyWritable::Bytes(bytes)) => bytes.set(self.1),
            (TypedBytes, AnyWritable::TypedBytes(bytes)) => bytes.set(self.1),
            (Protocol::Text | KeyOnlyText, _) => *scratch = Text(self.1.into()).into(),
            (RawBytes, _) => *scratch = BytesWritable(self.1.into()).into(),
            (TypedBytes, _) => *scratch = TypedBytesWritable(self.1.into()).into(),
        }
        Ok(scratch)
    }
}

/// A key or value of a fixed type that can move into an `AnyWritable`.
pub(super) trait Widen: Default + Send + 'static {
    /// Gives `any` this value, and may take its old buffer in exchange.
    fn move_into(&mut self, any: &mut AnyWritable);

    /// Exchanges values with `any`, if that has this type.
    fn take_buffer(&mut self, any: &mut AnyWritable);
}

macro_rules! widen {
    ($($variant:ident($fixed:ty)),*) => {$(
        impl Widen for $fixed {
            #[inline]
            fn move_into(&mut self, any: &mut AnyWritable) {
                match any {
                    AnyWritable::$variant(held) => std::mem::swap(held, self),
                    _ => *any = std::mem::take(self).into(),
                }
            }

            #[inline]
            fn take_buffer(&mut self, any: &mut AnyWritable) {
                if let AnyWritable::$variant(held) = any {
                    std::mem::swap(held, self);
                }
            }
        }
    )*};
}

widen!(Text(Text), Bytes(BytesWritable), Long(mr_io::LongWritable));
