//! Conditions on columns: which rows pass, and which row groups need no reading.

use std::cmp::Ordering;

use super::column::{Column, Values};
use crate::base::error::excerpt;
use crate::library::table::condition::{Condition, Test};
use crate::library::table::misfit::{Fit, Misfit};
use crate::library::table::number::Scaled;
use crate::library::table::time::{Clock, Day, Moment};

impl Condition {
    /// Keeps those of `rows` that pass.
    pub(crate) fn retain(&self, column: &Column, rows: &mut Vec<u32>) -> Fit {
        let (accepted, values) = match (&self.test, &column.values) {
            (Test::IsNull(wanted), _) => {
                keep(rows, |row| column.holder(row).is_none() == *wanted);
                return Ok(());
            }
            (Test::Compare(accepted, values), _) => (*accepted, values),
        };
        if let Some(nulls) = &column.nulls {
            keep(rows, |row| nulls.is_valid(row));
        }
        let operands = values.iter().map(|text| Operand::new(text, column)).collect::<Fit<Vec<_>>>()?;
        match (&operands[..], &column.values) {
            // The usual tests get a loop each, with no dispatch inside.
            (&[Operand::Exact(bound, true)], Values::Int(values)) if let Ok(bound) = i64::try_from(bound) => {
                keep(rows, |row| accepted.has(Some(values[row].cmp(&bound))));
            }
            (&[Operand::Exact(bound, true)], Values::Date(days)) => {
                keep(rows, |row| accepted.has(Some(days[row].cmp(&(bound as i32)))));
            }
            (&[Operand::Float(bound)], Values::Double(values)) => {
                keep(rows, |row| accepted.has(values[row].partial_cmp(&bound)));
            }
            _ => keep(rows, |row| operands.iter().any(|operand| accepted.has(operand.order(column, row)))),
        }
        Ok(())
    }

    /// Whether a row group can have a row that passes, given its least and its greatest value.
    pub(crate) fn may_pass(&self, least: &Column, most: &Column) -> bool {
        let Test::Compare(accepted, values) = &self.test else { return true };
        let is_within =
            |operand: Operand| accepted.is_within(operand.order(least, 0), operand.order(most, 0));
        least.is_null(0)
            || most.is_null(0)
            || values.iter().any(|text| Operand::new(text, least).map_or(true, is_within))
    }
}

/// Like `Vec::retain`, but without a branch that the data could make unpredictable.
#[inline]
fn keep(rows: &mut Vec<u32>, passes: impl Fn(usize) -> bool) {
    let (mut kept, all) = (0, rows.as_mut_slice());
    for index in 0..all.len() {
        let row = all[index];
        all[kept] = row;
        kept += usize::from(passes(row as usize));
    }
    rows.truncate(kept);
}

/// A condition's value, as the type of a column.
#[derive(Clone, Copy)]
enum Operand<'a> {
    /// Whole units of the column, and whether that is all of it.
    Exact(i128, bool),
    Float(f64),
    Text(&'a [u8]),
}

impl<'a> Operand<'a> {
    fn new(text: &'a str, column: &Column) -> Fit<Self> {
        let whole = |units: i128| Self::Exact(units, true);
        let number =
            |scale| Scaled::parse(text)?.floor(scale).map(|(units, is_all)| Self::Exact(units, is_all));
        let (operand, expected) = match column.values {
            Values::Null | Values::Text(_) | Values::Views(_) | Values::Bytes(_) => {
                return Ok(Self::Text(text.as_bytes()));
            }
            Values::Bool(_) => {
                (text.to_lowercase().parse::<bool>().ok().map(|is| whole(is.into())), "true or false")
            }
            Values::Int(_) | Values::Unsigned(_) => (number(0), "a number"),
            Values::Decimal { scale, .. } => (number(scale), "a number"),
            Values::Float(_) => (text.parse::<f32>().ok().map(|value| Self::Float(value.into())), "a number"),
            Values::Double(_) => (text.parse().ok().map(Self::Float), "a number"),
            Values::Date(_) => (Day::parse(text).map(|days| whole(days.into())), "a date"),
            Values::Time(_) => (Clock::parse(text).map(|nanos| whole(nanos.into())), "a time"),
            Values::Timestamp { .. } => (Moment::parse(text).map(whole), "a timestamp"),
            _ => return Err(Misfit::new("a condition cannot compare its type").inside(&column.name)),
        };
        let cause = || format!("the condition's value {} is not {expected}", excerpt(text.as_bytes()));
        operand.ok_or_else(|| Misfit::new(cause()).inside(&column.name))
    }

    /// How a row's value compares with this.
    #[inline]
    fn order(self, column: &Column, row: usize) -> Option<Ordering> {
        let units: i128 = match (&column.values, self) {
            (Values::Text(values), Self::Text(text)) => return Some(values.value(row).as_bytes().cmp(text)),
            (Values::Views(values), Self::Text(text)) => return Some(values.value(row).as_bytes().cmp(text)),
            (Values::Bytes(values), Self::Text(text)) => return Some(values.value(row).cmp(text)),
            (Values::Float(values), Self::Float(bound)) => return f64::from(values[row]).partial_cmp(&bound),
            (Values::Double(values), Self::Float(bound)) => return values[row].partial_cmp(&bound),
            (Values::Bool(values), _) => values.value(row).into(),
            (Values::Int(values) | Values::Time(values), _) => values[row].into(),
            (Values::Unsigned(values), _) => values[row].into(),
            (Values::Date(days), _) => days[row].into(),
            (Values::Decimal { units, .. }, _) => units[row],
            (Values::Timestamp { micros, nanos, .. }, _) => {
                i128::from(micros[row]) * 1000 + i128::from(nanos.get(row).copied().unwrap_or(0))
            }
            _ => return None,
        };
        let Self::Exact(bound, is_all) = self else { return None };
        Some(units.cmp(&bound).then(if is_all { Ordering::Equal } else { Ordering::Less }))
    }
}
