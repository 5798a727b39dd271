//! Hive's partition folders: every row under `dt=2027-01-04/` has that value in its column `dt`.

mod append;
mod fill;
mod output;
mod pick;

use std::fmt::Write;

use anyhow::{Result, bail};
use mr_io::fs::{FileStatus, Path};
use serde::{Deserialize, Deserializer};

pub(crate) use self::fill::FolderValue;
pub(super) use self::output::Partitioning;
pub use self::output::{PartitionedOutputFormat, TableOutputFormat};
use super::{Condition, position_of};
use crate::base::error::permanent;
use crate::library::input::{Layout, walk_inputs};
use crate::task::JobContext;

/// Hive's name for null, and for the empty string.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The columns that the folders above a file give it, outermost first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Folders(pub(super) Vec<(String, Option<String>)>);

impl Folders {
    pub(crate) fn above(file: &Path) -> Self {
        let mut columns: Vec<(String, _)> = Vec::new();
        for folder in std::iter::successors(file.parent(), Path::parent) {
            if let Some(column) =
                column_of(&folder).filter(|(name, _)| columns.iter().all(|(inner, _)| inner != name))
            {
                columns.insert(0, column);
            }
        }
        Self(columns)
    }

    /// Overwrites `value` with a row of text and these columns.
    #[inline(always)]
    pub(crate) fn fill<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
        &self,
        row: D,
        value: &mut T,
    ) -> Result<(), D::Error> {
        if self.0.is_empty() {
            T::deserialize_in_place(row, value)
        } else {
            fill::with_folders(row, self, value)
        }
    }

    /// The value of the column `name`, if a folder has it.
    pub(crate) fn get(&self, name: &str) -> Option<Option<&str>> {
        Some(self.0[self.position(name)?].1.as_deref())
    }

    pub(super) fn position(&self, name: &str) -> Option<usize> {
        position_of(name, self.0.iter().map(|(name, _)| name.as_str()))
    }
}

/// The column and the value in a folder's name.
pub(crate) fn column_of(folder: &Path) -> Option<(String, Option<String>)> {
    let (name, value) = folder.name().to_str()?.split_once('=')?;
    // A job that writes one partition stages it in a folder such as `.dt=2027-01-04.staging`.
    if name.is_empty() || name.starts_with('.') {
        return None;
    }
    let unescape = |text| {
        percent_encoding::percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), String::from)
    };
    Some((unescape(name), (value != NULL).then(|| unescape(value))))
}

/// Appends `name=value/`.
pub(super) fn push_folder(name: &str, value: &str, path: &mut String) {
    for (text, end) in [(name, '='), (if value.is_empty() { NULL } else { value }, '/')] {
        for c in text.chars() {
            match c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
                true => write!(path, "%{:02X}", c as u8).expect("a string takes any text"),
                false => path.push(c),
            }
        }
        path.push(end);
    }
}

/// The files of a table, at any depth of partition folders. A folder that fails a condition is not listed.
pub(super) fn list_table(
    inputs: &[Path],
    filter: &dyn Fn(&Path) -> bool,
    conditions: &[Condition],
    job: &JobContext,
) -> Result<Vec<FileStatus>> {
    let passes = |folder: &Path| {
        let own = Folders(Vec::from_iter(column_of(folder)));
        conditions
            .iter()
            .all(|condition| own.get(&condition.column).is_none_or(|value| condition.passes(value)))
    };
    walk_inputs(inputs, job.conf(), job.fs(), filter, Layout::Table(&passes))
}

/// Like [`list_table`], for text files, where only folders can be tested.
pub(crate) fn list_text_table(
    inputs: &[Path],
    filter: &dyn Fn(&Path) -> bool,
    own_conditions: &[Condition],
    job: &JobContext,
) -> Result<Vec<FileStatus>> {
    let conditions = Condition::all(own_conditions, job.conf())?;
    let mut kept = Vec::new();
    for file in list_table(inputs, filter, &conditions, job)? {
        let (folders, mut passes) = (Folders::above(&file.path), true);
        for condition @ Condition { column, .. } in &conditions {
            let Some(value) = folders.get(column) else {
                bail!(permanent(format!(
                    "{} is in no folder {column}=VALUE. In CSV and JSON lines, a condition can only test folders",
                    file.path
                )));
            };
            passes &= condition.passes(value);
        }
        kept.extend(passes.then_some(file));
    }
    Ok(kept)
}

#[test]
fn names_round_trip_through_hives_escapes() {
    let mut path = String::from("/data/city=outer/");
    push_folder("city", "a/b=c 100%: é", &mut path);
    push_folder("day", "", &mut path);
    assert_eq!(path, "/data/city=outer/city=a%2Fb%3Dc 100%25%3A é/day=__HIVE_DEFAULT_PARTITION__/");
    let folders = Folders::above(&Path::new(path + "file=1"));
    assert_eq!(folders.0, [("city".into(), Some("a/b=c 100%: é".into())), ("day".into(), None)]);
}
