//! Avro's binary encoding, read into columns.

use super::schema::{Node, Schema};
use crate::library::table::columns::builder::{Builder, Data};
use crate::library::table::misfit::{Fit, Misfit};

/// How many items a count may claim beyond one for each byte. Only nulls and empty records take no bytes.
pub(super) const MAX_EMPTY_ITEMS: u64 = 1 << 20;
const MAX_RECURSION: usize = 200;

pub(super) struct Input<'a> {
    pub(super) rest: &'a [u8],
    pub(super) schema: &'a Schema,
}

/// A zigzag varint.
#[inline(always)]
pub(super) fn long(rest: &mut &[u8]) -> Fit<i64> {
    let unzig = |zigzag: u64| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64);
    // Without a branch on each byte, since the lengths of a column's numbers vary at random.
    if let Some(word) = rest.first_chunk().map(|bytes| u64::from_le_bytes(*bytes))
        && let ends @ 1.. = !word & 0x8080_8080_8080_8080
    {
        *rest = &rest[ends.trailing_zeros() as usize / 8 + 1..];
        let bits = word & (ends ^ (ends - 1)) & 0x7f7f_7f7f_7f7f_7f7f;
        let bits = (bits & 0x007f_007f_007f_007f) | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
        let bits = (bits & 0x0000_3fff_0000_3fff) | (bits & 0x3fff_0000_3fff_0000) >> 2;
        return Ok(unzig((bits & 0x0fff_ffff) | bits >> 32 << 28));
    }
    long_by_bytes(rest).map(unzig)
}

#[cold]
fn long_by_bytes(rest: &mut &[u8]) -> Fit<u64> {
    let last = rest.iter().take(10).position(|&byte| byte < 0x80).ok_or_else(ends_early)?;
    Ok(take(rest, last + 1)?.iter().rev().fold(0, |sum, byte| sum << 7 | u64::from(byte & 0x7f)))
}

#[inline(always)]
fn take<'a>(rest: &mut &'a [u8], length: usize) -> Fit<&'a [u8]> {
    rest.split_off(..length).ok_or_else(ends_early)
}

#[cold]
fn ends_early() -> Misfit {
    Misfit::new("a value runs past the end of its block")
}

impl<'a> Input<'a> {
    #[inline(always)]
    fn bytes(&mut self) -> Fit<&'a [u8]> {
        let length = long(&mut self.rest)?;
        take(&mut self.rest, length as usize)
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Fit<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(ends_early)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline(always)]
    fn index(&mut self, count: usize) -> Fit<usize> {
        let index = long(&mut self.rest)?;
        if (index as usize) < count {
            Ok(index as usize)
        } else {
            Err(Misfit::new(format_args!("there is no choice {index}")))
        }
    }

    /// The items of an array or a map, which come in counted runs.
    fn items(&mut self, mut item: impl FnMut(&mut Self) -> Fit) -> Fit {
        loop {
            let count = long(&mut self.rest)?;
            match count {
                0 => return Ok(()),
                // The run's length in bytes follows.
                ..0 => drop(long(&mut self.rest)?),
                _ => {}
            }
            if count.unsigned_abs() > self.rest.len() as u64 + MAX_EMPTY_ITEMS {
                return Err(ends_early());
            }
            (0..count.unsigned_abs()).try_for_each(|_| item(self))?;
        }
    }

    #[inline(always)]
    pub(super) fn record(&mut self, nodes: &[Node], record: &mut Builder) -> Fit {
        let Data::Struct(rows, members) = &mut record.data else { return record.cannot_hold("a record") };
        *rows += 1;
        for (node, member) in nodes.iter().zip(members) {
            self.value(node, member).map_err(|misfit| misfit.inside(member.field.name()))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, mut node: &Node, to: &mut Builder) -> Fit {
        if let Node::Optional(null, inner) = node {
            if self.index(2)? == *null as usize {
                to.push_filler();
                return Ok(());
            }
            node = inner;
        }
        match (node, &to.data) {
            (Node::Long, Data::Omitted) => long(&mut self.rest).map(drop),
            (Node::Bytes, Data::Omitted) => self.bytes().map(drop),
            (Node::Long, _) => to.push_int(long(&mut self.rest)?.into()),
            (Node::Double, _) => to.push_float(f64::from_le_bytes(self.array()?)),
            (Node::Bytes, Data::Bytes(..)) => to.push_bytes(self.bytes()?),
            _ => self.rarer_value(node, to),
        }
    }

    #[inline(never)]
    fn rarer_value(&mut self, node: &Node, to: &mut Builder) -> Fit {
        match (node, &mut to.data) {
            (_, Data::Omitted) => self.skip(node, 0),
            (Node::Null, _) => to.push_null(),
            (Node::Boolean, _) => to.push_int(self.array::<1>()?[0].into()),
            (Node::Float, _) => to.push_float(f32::from_le_bytes(self.array()?).into()),
            (Node::Bytes, _) => to.push_int(decimal(self.bytes()?)?),
            (Node::Fixed(size), Data::Decimal(..)) => to.push_int(decimal(take(&mut self.rest, *size)?)?),
            (Node::Fixed(size), _) => to.push_bytes(take(&mut self.rest, *size)?),
            (Node::Enum(symbols), _) => to.push_bytes(symbols[self.index(symbols.len())?].as_bytes()),
            (Node::Record(nodes), _) => self.record(nodes, to),
            (Node::Array(item), Data::List(_, items)) => {
                self.items(|input| input.value(item, items)).and_then(|()| to.end())
            }
            (Node::Map(value), Data::List(_, entries)) => {
                let parts = [Node::Bytes, Node::clone(value)];
                self.items(|input| input.record(&parts, entries)).and_then(|()| to.end())
            }
            (Node::Union(branches), Data::Struct(_, members)) => {
                let chosen = self.index(branches.len())?;
                for (index, member) in members.iter_mut().enumerate() {
                    if index == chosen { self.value(&branches[index], member)? } else { member.push_filler() }
                }
                to.end()
            }
            (Node::Recursive(_), _) => self.skip(node, 0).and_then(|()| to.push_int(1)),
            _ => Err(Misfit::new("a union lies directly inside another")),
        }
    }

    fn skip(&mut self, node: &Node, depth: usize) -> Fit {
        match node {
            Node::Null => Ok(()),
            Node::Boolean => self.array::<1>().map(drop),
            Node::Float => self.array::<4>().map(drop),
            Node::Double => self.array::<8>().map(drop),
            Node::Long | Node::Enum(_) => long(&mut self.rest).map(drop),
            Node::Bytes => self.bytes().map(drop),
            Node::Fixed(size) => take(&mut self.rest, *size).map(drop),
            Node::Array(item) => self.items(|input| input.skip(item, depth)),
            Node::Map(value) => self.items(|input| input.bytes().and_then(|_| input.skip(value, depth))),
            Node::Record(nodes) => nodes.iter().try_for_each(|node| self.skip(node, depth)),
            Node::Optional(null, inner) => {
                if self.index(2)? == *null as usize {
                    Ok(())
                } else {
                    self.skip(inner, depth)
                }
            }
            Node::Union(branches) => {
                self.index(branches.len()).and_then(|index| self.skip(&branches[index], depth))
            }
            Node::Recursive(name) if depth < MAX_RECURSION => {
                self.skip(&self.schema.named[&**name].0, depth + 1)
            }
            Node::Recursive(name) => {
                Err(Misfit::new(format_args!("{name} nests more than {MAX_RECURSION} deep")))
            }
        }
    }
}

/// Big-endian two's complement.
fn decimal(bytes: &[u8]) -> Fit<i128> {
    let sign = -i128::from(bytes.first().is_some_and(|&first| first >= 0x80));
    let append = |units: i128, byte: &u8| Some(units.checked_mul(256)? | i128::from(*byte));
    bytes.iter().try_fold(sign, append).ok_or_else(|| Misfit::new("a decimal has more than 38 digits"))
}
