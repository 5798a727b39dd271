//! Picks fields out of a record, as `cut` does, to make a key and a value.

use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::Separator;

/// A missing field still costs a separator, so a huge range would make every record huge.
const MAX_FIELDS: usize = 65_536;

/// A specification for Hadoop's field selection mapper and reducer: `KEY FIELDS:VALUE FIELDS`.
///
/// Each side lists field numbers (from zero) and ranges such as `2-4`, with commas between. A field
/// that the record lacks is empty. An open range such as `5-` comes after all other fields of the
/// value. In the key it counts only if nothing else is selected, as in the default `0-:`.
///
/// ```
/// use mr_mapreduce::FieldSelection;
///
/// let mut selection = FieldSelection::parse("2,0:1,3-", ",")?;
/// let (mut key, mut value) = (Vec::new(), Vec::new());
/// selection.select(b"a,b,c,d,e", &mut key, &mut value);
/// assert_eq!((&key[..], &value[..]), (&b"c,a"[..], &b"b,d,e"[..]));
/// # anyhow::Ok(())
/// ```
#[derive(Debug, Clone)]
pub struct FieldSelection {
    key: FieldList,
    value: FieldList,
    separator: Separator,
    /// Where the current record's fields are; kept for its capacity.
    fields: Vec<Range<usize>>,
}

#[derive(Debug, Clone, Default)]
struct FieldList {
    listed: Vec<usize>,
    all_from: Option<usize>,
}

impl FieldSelection {
    /// Reads `spec` for records split by `separator`, which is not a pattern. `\t` means a tab.
    pub fn parse(spec: &str, separator: impl AsRef<[u8]>) -> Result<Self> {
        let (key, value) = spec.split_once(':').unwrap_or((spec, ""));
        let list = |text| FieldList::parse(text).with_context(|| format!("bad field selection {spec:?}"));
        let (mut key, value) = (list(key)?, list(value)?);
        if !key.listed.is_empty() || !value.is_empty() {
            key.all_from = None;
        }
        Ok(Self { key, value, separator: Separator::new(separator.as_ref())?, fields: Vec::new() })
    }

    /// The selection as a mapper applies it: without key fields, the value's fields become the key.
    pub fn for_mapper(mut self) -> Self {
        if self.key.is_empty() {
            self.key = std::mem::take(&mut self.value);
        }
        self
    }

    /// Whether any key field is selected. If not, Hadoop's reducer writes no key and no tab.
    pub fn has_key(&self) -> bool {
        !self.key.is_empty()
    }

    /// Whether any value field is selected. If not, Hadoop's reducer writes no tab and no value.
    pub fn has_value(&self) -> bool {
        !self.value.is_empty()
    }

    /// The bytes between fields, which a reducer also puts between its key and value to make a record.
    pub fn separator(&self) -> &[u8] {
        self.separator.bytes()
    }

    /// Replaces `key` and `value` with their fields of `record`.
    pub fn select(&mut self, record: &[u8], key: &mut Vec<u8>, value: &mut Vec<u8>) {
        self.split(record);
        self.join(&self.key, record, key);
        self.join(&self.value, record, value);
    }

    fn split(&mut self, record: &[u8]) {
        self.fields.clear();
        let mut start = 0;
        while let Some(length) = self.separator.find(&record[start..]) {
            self.fields.push(start..start + length);
            start += length + self.separator.bytes().len();
        }
        self.fields.push(start..record.len());
        // Java's `split` drops empty fields at the end, unless the whole record is empty.
        while !record.is_empty() && self.fields.pop_if(|field| field.start == field.end).is_some() {}
    }

    fn join(&self, list: &FieldList, record: &[u8], out: &mut Vec<u8>) {
        out.clear();
        let rest = list.all_from.unwrap_or(self.fields.len())..self.fields.len();
        for (place, index) in list.listed.iter().copied().chain(rest).enumerate() {
            if place > 0 {
                out.extend_from_slice(self.separator());
            }
            if let Some(field) = self.fields.get(index) {
                out.extend_from_slice(&record[field.clone()]);
            }
        }
    }
}

impl FieldList {
    fn parse(text: &str) -> Result<Self> {
        let mut list = Self::default();
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let number = |digits: &str| {
                let number = digits.parse::<u32>().ok().map(|number| number as usize);
                number.with_context(|| format!("{item:?} is not a field number or a range such as 2-4"))
            };
            let (first, last) = item.split_once('-').unwrap_or((item, item));
            let first = if first.is_empty() { 0 } else { number(first)? };
            if last.is_empty() {
                list.all_from = Some(first);
                continue;
            }
            let last = number(last)?;
            ensure!(first <= last, "the range {item} runs backwards");
            ensure!(last - first < MAX_FIELDS - list.listed.len(), "it lists over {MAX_FIELDS} fields");
            list.listed.extend(first..=last);
        }
        Ok(list)
    }

    fn is_empty(&self) -> bool {
        self.listed.is_empty() && self.all_from.is_none()
    }
}
