//! Rows as JSON, spaced as Avro's own `AvroAsTextInputFormat` does it.

use std::io::Write;

use serde::Serialize;

use super::cell::{Cell, span};
use super::column::{Column, Values};
use crate::library::table::misfit::{Fit, Misfit};

pub(crate) fn write_json(column: &Column, row: usize, out: &mut Vec<u8>) -> Fit {
    let Some(column) = column.holder(row) else { return put(&(), out) };
    match &column.values {
        Values::Bool(values) => put(&values.value(row), out),
        Values::Int(values) => put(&values[row], out),
        Values::Unsigned(values) => put(&values[row], out),
        Values::Float(values) => put_float(values[row], out),
        Values::Double(values) => put_float(values[row], out),
        Values::Text(values) => put(values.value(row), out),
        Values::Views(values) => put(values.value(row), out),
        Values::Folder(text) => put(text, out),
        // A character for each byte, as in Avro's JSON.
        Values::Bytes(values) => {
            put(&values.value(row).iter().copied().map(char::from).collect::<String>(), out)
        }
        Values::List(offsets, items) => {
            join(b"[]", span(offsets, row), out, |row, out| write_json(items, row, out))
        }
        Values::Map(offsets, parts) => join(b"{}", span(offsets, row), out, |row, out| {
            let start = out.len();
            write_json(&parts[0], row, out)?;
            if out[start] != b'"' {
                let key = out.split_off(start);
                put(&String::from_utf8_lossy(&key), out)?;
            }
            out.extend_from_slice(b": ");
            write_json(&parts[1], row, out)
        }),
        Values::Struct(members) => join(b"{}", members.columns.iter(), out, |column, out| {
            put(&column.name, out)?;
            out.extend_from_slice(b": ");
            write_json(column, row, out).map_err(|misfit| misfit.inside(&column.name))
        }),
        Values::Unsupported(what) => Err(Misfit::new(format_args!("{what} is not supported"))),
        // Decimals are strings too, since most parsers would round a number to a float.
        _ => Cell(column, row)
            .with_text(|text| write!(out, "\"{text}\""))
            .transpose()
            .map(drop)
            .map_err(Misfit::new),
    }
}

#[inline]
fn put(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) -> Fit {
    serde_json::to_writer(out, value).map_err(Misfit::new)
}

fn put_float(value: impl Serialize + Copy + Into<f64>, out: &mut Vec<u8>) -> Fit {
    match value.into() {
        f64::INFINITY => put("Infinity", out),
        f64::NEG_INFINITY => put("-Infinity", out),
        wide if wide.is_nan() => put("NaN", out),
        _ => put(&value, out),
    }
}

fn join<T>(
    [open, close]: &[u8; 2],
    parts: impl Iterator<Item = T>,
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>) -> Fit,
) -> Fit {
    out.push(*open);
    for (index, part) in parts.enumerate() {
        if index > 0 {
            out.extend_from_slice(b", ");
        }
        write(part, out)?;
    }
    out.push(*close);
    Ok(())
}
