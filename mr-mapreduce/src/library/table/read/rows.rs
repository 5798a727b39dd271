//! The rows of one split: the wanted columns of the file and its folders, where the conditions pass.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Error, Result};
use arrow_schema::FieldRef;
use mr_io::fs::ReadFile;
use mr_io::{NullWritable, Text};
use serde::de::DeserializeOwned;

use super::{Batches, Scan, Table};
use crate::api::RecordReader;
use crate::base::error::permanent;
use crate::library::table::columns::cell::Cell;
use crate::library::table::columns::column::{Column, Members, Values};
use crate::library::table::columns::to_json::write_json;
use crate::library::table::columns::trace::Names;
use crate::library::table::hive::Folders;
use crate::library::table::misfit::Misfit;
use crate::library::table::{Condition, position_of};

pub(super) enum Wanted {
    All,
    /// A struct's fields. Those that the file lacks are left to serde.
    Fields(Names),
    /// Those that the file lacks are null.
    Columns(Vec<String>),
}

#[derive(Clone)]
pub(super) enum Origin {
    /// A position among the table's columns.
    File(usize),
    Folder(Option<String>),
    Missing,
}

impl Origin {
    pub(super) fn of(name: &str, table: &dyn Table, folders: &Folders) -> Self {
        let columns = table.columns().iter().map(|column| column.name().as_str());
        match (position_of(name, columns), folders.get(name)) {
            (Some(index), _) => Self::File(index),
            (None, Some(value)) => Self::Folder(value.map(Into::into)),
            (None, None) => Self::Missing,
        }
    }
}

impl Wanted {
    /// The columns of a row, and whether they are a struct's fields exactly.
    fn resolve(&self, table: &dyn Table, folders: &Folders) -> (Vec<(String, Origin)>, bool) {
        let find = |name: &str| (name.to_owned(), Origin::of(name, table, folders));
        let name_of = |index: usize| table.columns()[index].name();
        match self {
            Self::All => {
                let own =
                    (0..table.columns().len()).map(|index| (name_of(index).clone(), Origin::File(index)));
                let added = folders.0.iter().map(|(name, _)| find(name));
                (own.chain(added.filter(|(_, origin)| matches!(origin, Origin::Folder(_)))).collect(), false)
            }
            Self::Columns(names) => (names.iter().map(|name| find(name)).collect(), false),
            Self::Fields(Names { all, has_aliases }) => {
                let mut found: Vec<_> = all.iter().map(|name| find(name)).collect();
                let mut taken = Vec::new();
                found.retain(|(field, origin)| match *origin {
                    // A column fills one field, and its namesake if it has one.
                    Origin::File(index) => {
                        let is_free = name_of(index) == field
                            || !all.contains(&&**name_of(index)) && !taken.contains(&index);
                        taken.push(index);
                        is_free
                    }
                    Origin::Folder(_) => true,
                    Origin::Missing => false,
                });
                let is_positional = found.len() == all.len() && !has_aliases;
                (found, is_positional)
            }
        }
    }
}

pub(super) struct Rows {
    batches: Box<dyn Batches>,
    /// The columns that are decoded, each with its position in the table.
    decoded: Vec<(usize, FieldRef)>,
    conditions: Vec<(usize, Condition)>,
    /// Where each column of `row` comes from.
    origins: Vec<Origin>,
    /// The current batch, as one struct.
    row: Column,
    /// The rows of the batch that pass, and those of them that were handed out last.
    passing: Vec<u32>,
    last: Range<usize>,
}

impl Rows {
    pub(super) fn open(
        table: Arc<dyn Table>,
        file: Box<dyn ReadFile>,
        mut range: Range<u64>,
        folders: &Folders,
        wanted: &Wanted,
        all_conditions: &[Condition],
    ) -> Result<Self> {
        let mut conditions = Vec::new();
        for condition in all_conditions {
            match Origin::of(&condition.column, &*table, folders) {
                Origin::File(index) => conditions.push((index, condition.clone())),
                Origin::Folder(value) if condition.passes(value.as_deref()) => {}
                Origin::Missing if condition.passes(None) => {}
                _ => range = 0..0,
            }
        }
        let (named, is_positional) = wanted.resolve(&*table, folders);
        let mut columns: Vec<_> = conditions.iter().map(|(index, _)| *index).collect();
        let mut members = Members { is_positional, ..Members::new(Vec::new()) };
        for (name, origin) in &named {
            members.columns.push(match origin {
                Origin::Folder(value) => Column::of(name, Values::Folder(value.clone())),
                _ => Column::of(name, Values::Null),
            });
            if let Origin::File(index) = origin {
                columns.push(*index);
            }
        }
        columns.sort_unstable();
        columns.dedup();
        Ok(Self {
            decoded: columns.iter().map(|&index| (index, Arc::clone(&table.columns()[index]))).collect(),
            batches: table.scan(file, Scan { range, columns, conditions: conditions.clone() })?,
            conditions,
            origins: named.into_iter().map(|(_, origin)| origin).collect(),
            row: Column::of("", Values::Struct(members)),
            passing: Vec::new(),
            last: 0..0,
        })
    }

    /// Decodes batches until one has a row that passes.
    #[cold]
    fn refill(&mut self) -> Result<bool> {
        self.last = 0..0;
        self.passing.clear();
        while self.passing.is_empty() {
            let Some((rows, arrays)) = self.batches.next()? else { return Ok(false) };
            let column = |index: usize| {
                let position = self.decoded.partition_point(|(other, _)| *other < index);
                Column::new(&self.decoded[position].1, &arrays[position])
            };
            self.passing.extend(0..rows as u32);
            for (index, condition) in &self.conditions {
                condition.retain(&column(*index), &mut self.passing).map_err(permanent)?;
            }
            let Values::Struct(members) = &mut self.row.values else { unreachable!("a row is a struct") };
            for (member, origin) in members.columns.iter_mut().zip(&self.origins) {
                if let Origin::File(index) = *origin {
                    Column { nulls: member.nulls, values: member.values, .. } = column(index);
                }
            }
        }
        Ok(true)
    }

    /// Moves on by up to `most` rows, and returns how many that is.
    #[inline]
    fn advance(&mut self, most: usize) -> Result<usize> {
        if self.last.end == self.passing.len() && !self.refill()? {
            return Ok(0);
        }
        self.last = self.last.end..self.passing.len().min(self.last.end + most);
        Ok(self.last.len())
    }

    /// Appends the next row as JSON, or returns false at the end.
    pub(super) fn next_json(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        if self.advance(1)? == 0 {
            return Ok(false);
        }
        let row = self.passing[self.last.start] as usize;
        write_json(&self.row, row, out).map_err(|misfit| self.misfit(0, &misfit))?;
        Ok(true)
    }

    #[inline(always)]
    fn fill<'v, T: DeserializeOwned + 'v>(
        &mut self,
        values: impl ExactSizeIterator<Item = &'v mut T>,
    ) -> Result<usize> {
        let count = self.advance(values.len())?;
        for (index, (value, &row)) in values.zip(&self.passing[self.last.clone()]).enumerate() {
            if let Err(misfit) = T::deserialize_in_place(Cell(&self.row, row as usize), value) {
                return Err(self.misfit(index, &misfit));
            }
        }
        Ok(count)
    }

    #[cold]
    fn misfit(&self, index: usize, misfit: &Misfit) -> Error {
        permanent(format!("{}: {misfit}", self.place_of(index).unwrap_or_else(|| "in a row".into())))
    }

    fn place_of(&self, index: usize) -> Option<String> {
        let row = *self.passing.get(self.last.start + index)?;
        Some(format!("in row {}", self.batches.rows_before().ok()? + u64::from(row) + 1))
    }
}

impl<T: DeserializeOwned> RecordReader<NullWritable, T> for Rows {
    fn next(&mut self, _: &mut NullWritable, value: &mut T) -> Result<bool> {
        Ok(self.fill(std::iter::once(value))? == 1)
    }

    fn next_batch(&mut self, batch: &mut [(NullWritable, T)]) -> Result<usize> {
        self.fill(batch.iter_mut().map(|(_, value)| value))
    }

    fn progress(&self) -> f32 {
        self.batches.progress()
    }

    fn place(&self) -> Option<String> {
        self.place_of(0)
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        self.place_of(index)
    }
}

impl RecordReader<Text, Text> for Rows {
    fn next(&mut self, json: &mut Text, empty: &mut Text) -> Result<bool> {
        json.clear();
        empty.clear();
        self.next_json(&mut json.0)
    }

    fn progress(&self) -> f32 {
        self.batches.progress()
    }

    fn place(&self) -> Option<String> {
        self.place_of(0)
    }
}
