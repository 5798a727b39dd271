//! Avro's binary encoding, written from columns.

use super::schema::Node;
use crate::library::table::columns::cell::span;
use crate::library::table::columns::column::{Column, Values};
use crate::library::table::misfit::{Fit, Misfit};
use arrow_schema::{DataType, Field, TimeUnit};

pub(super) fn put_long(value: i64, out: &mut Vec<u8>) {
    let mut zigzag = (value << 1 ^ value >> 63) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

pub(super) fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    put_long(bytes.len() as i64, out);
    out.extend_from_slice(bytes);
}

/// Appends a row of `column`, whose type is that of `field`.
pub(super) fn put_value(node: &Node, field: &Field, column: &Column, row: usize, out: &mut Vec<u8>) -> Fit {
    let unit = |unit: &TimeUnit| match unit {
        TimeUnit::Nanosecond => 1,
        TimeUnit::Microsecond => 1000,
        _ => 1_000_000,
    };
    let too_large = |_| Misfit::new("it is too large for Avro's long");
    match (node, &column.values, field.data_type()) {
        (Node::Optional(null, _), ..) if column.is_null(row) => put_long(*null, out),
        (Node::Optional(null, inner), ..) => {
            put_long(1 - null, out);
            put_value(inner, field, column, row, out)?;
        }
        (Node::Null, ..) => {}
        (_, Values::Bool(values), _) => out.push(values.value(row).into()),
        (_, Values::Int(values), _) => put_long(values[row], out),
        (_, Values::Unsigned(values), _) => put_long(values[row].try_into().map_err(too_large)?, out),
        (_, Values::Float(values), _) => out.extend(values[row].to_le_bytes()),
        (_, Values::Double(values), _) => out.extend(values[row].to_le_bytes()),
        (_, Values::Date(days), _) => put_long(days[row].into(), out),
        (_, Values::Time(nanos), DataType::Time32(size) | DataType::Time64(size)) => {
            put_long(nanos[row] / unit(size), out)
        }
        (_, Values::Timestamp { micros, nanos, .. }, DataType::Timestamp(size, _)) => {
            let nanos = i128::from(micros[row]) * 1000 + i128::from(nanos.get(row).copied().unwrap_or(0));
            put_long((nanos / i128::from(unit(size))).try_into().map_err(too_large)?, out);
        }
        (Node::Enum(symbols), Values::Text(values), _) => {
            let index = symbols.iter().position(|symbol| symbol == values.value(row));
            put_long(
                index.ok_or_else(|| Misfit::new(format_args!("its enum has no {:?}", values.value(row))))?
                    as i64,
                out,
            );
        }
        (_, Values::Text(values), _) => put_bytes(values.value(row).as_bytes(), out),
        (Node::Bytes, Values::Bytes(values), _) => put_bytes(values.value(row), out),
        (&Node::Fixed(size), Values::Bytes(values), _) if values.value(row).len() == size => {
            out.extend(values.value(row))
        }
        (_, Values::Decimal { units, .. }, _) => {
            let (units, sign) = (units[row], units[row] >> 127);
            let shortest = &units.to_be_bytes()[((units ^ sign).leading_zeros() as usize - 1) / 8..];
            match *node {
                Node::Fixed(size) if size < shortest.len() => {
                    return Err(Misfit::new("it is too large for its fixed size"));
                }
                Node::Fixed(size) => {
                    out.extend(std::iter::repeat_n(&(sign as u8), size - shortest.len()).chain(shortest))
                }
                _ => put_bytes(shortest, out),
            }
        }
        (Node::Fixed(size), ..) => return Err(Misfit::new(format_args!("it must have {size} bytes"))),
        (Node::Array(node), Values::List(offsets, items), DataType::List(field)) => {
            put_items(span(offsets, row), out, |row, out| put_value(node, field, items, row, out))?;
        }
        (Node::Map(node), Values::Map(offsets, parts), DataType::Map(entry, _))
            if let DataType::Struct(fields) = entry.data_type() =>
        {
            put_items(span(offsets, row), out, |row, out| {
                put_value(&Node::Bytes, &fields[0], &parts[0], row, out)?;
                put_value(node, &fields[1], &parts[1], row, out)
            })?;
        }
        (Node::Record(nodes), Values::Struct(members), DataType::Struct(fields)) => {
            for ((node, field), column) in nodes.iter().zip(fields).zip(&members.columns) {
                put_value(node, field, column, row, out).map_err(|misfit| misfit.inside(field.name()))?;
            }
        }
        _ => return Err(Misfit::new("its type cannot be written")),
    }
    Ok(())
}

fn put_items(
    rows: std::ops::Range<usize>,
    out: &mut Vec<u8>,
    mut put: impl FnMut(usize, &mut Vec<u8>) -> Fit,
) -> Fit {
    if !rows.is_empty() {
        put_long(rows.len() as i64, out);
    }
    rows.into_iter().try_for_each(|row| put(row, out))?;
    out.push(0);
    Ok(())
}

#[test]
fn numbers_of_every_length_read_back() {
    for value in (0..64).flat_map(|bits| [1_i64 << bits, (1_i64 << bits).wrapping_sub(1), -1 << bits]) {
        for padding in [0, 9] {
            let mut bytes = Vec::new();
            put_long(value, &mut bytes);
            bytes.extend(vec![0xff; padding]);
            let mut rest = &bytes[..];
            assert_eq!((super::decode::long(&mut rest).unwrap(), rest.len()), (value, padding));
        }
    }
}
