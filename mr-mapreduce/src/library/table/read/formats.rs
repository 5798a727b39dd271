//! The input formats of tables.

use std::fmt;
use std::marker::PhantomData;

use anyhow::Result;
use mr_io::fs::{FileStatus, Path};
use mr_io::{NullWritable, Text};
use serde::de::DeserializeOwned;

use super::Kind;
use super::input::Input;
use super::rows::Wanted;
use crate::api::RecordReader;
use crate::library::input::FileInputFormat;
use crate::library::table::Condition;
use crate::library::table::columns::trace::names_of;
use crate::task::{FileSplit, JobContext, Task};

const COLUMNS: &str = "mr.table.columns";

/// The methods of a format that has an [`Input`], and gets the wanted columns from a job's context.
macro_rules! reads_tables {
    ($wanted:expr) => {
        fn open(
            &self,
            split: &FileSplit,
            task: &Task,
        ) -> Result<Box<dyn RecordReader<Self::Key, Self::Value>>> {
            Ok(Box::new(self.0.rows(split, &$wanted(task)?, task)?))
        }

        fn is_splittable(&self, _: &Path) -> bool {
            true
        }

        fn list(
            &self,
            inputs: &[Path],
            filter: &dyn Fn(&Path) -> bool,
            job: &JobContext,
        ) -> Result<Vec<FileStatus>> {
            self.0.list(inputs, filter, &$wanted(job)?, job)
        }

        fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
            self.0.cut(files, job)
        }
    };
}

macro_rules! typed_format {
    ($(#[$doc:meta])* $name:ident, $kind:ident) => {
        $(#[$doc])*
        #[must_use]
        pub struct $name<T>(Input, PhantomData<fn() -> T>);

        impl<T> $name<T> {
            /// The format. Its type can often be inferred from the mapper.
            pub fn new() -> Self {
                Self(Input::of(Kind::$kind), PhantomData)
            }

            /// Reads only the rows that pass this too. Its column need not be a field of `T`.
            pub fn filter(mut self, condition: Condition) -> Self {
                self.0.conditions.push(condition);
                self
            }
        }

        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                Self(self.0.clone(), PhantomData)
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }

        impl<T: DeserializeOwned + Default + 'static> FileInputFormat for $name<T> {
            type Key = NullWritable;
            type Value = T;

            reads_tables!(fields_of::<T>);
        }
    };
}

fn fields_of<T: DeserializeOwned>(job: &JobContext) -> Result<Wanted> {
    names_of::<T>().map_or_else(|| chosen_columns(job), |names| Ok(Wanted::Fields(names)))
}

fn chosen_columns(job: &JobContext) -> Result<Wanted> {
    let names = job.conf().get_trimmed_strings(COLUMNS)?;
    Ok(if names.is_empty() { Wanted::All } else { Wanted::Columns(names) })
}

#[cfg(feature = "parquet")]
typed_format! {
    /// Reads each row of Parquet files as a `T`, whose fields are found by name. No other column is decoded.
    ///
    /// A [`Condition`] skips folders by their names, and row groups by their statistics.
    ///
    /// ```
    /// use mr_mapreduce::prelude::*;
    ///
    /// #[derive(Deserialize, Default)]
    /// struct Sale {
    ///     city: String,
    ///     cents: i64,
    /// }
    ///
    /// let sales = ParquetInputFormat::new().filter(Condition::ge("day", "2027-01-01"));
    /// let by_city = map_fn(|_: &NullWritable, sale: &Sale, cx: &mut Context<Text, LongWritable>| {
    ///     cx.write(&sale.city, sale.cents)
    /// });
    /// let job = Job::builder(&Configuration::new(), "sales").input(sales).mapper(by_city).reducer(Sum);
    /// ```
    ParquetInputFormat, Parquet
}

#[cfg(feature = "avro")]
typed_format! {
    /// Reads each record of Avro data files as a `T`, whose fields are found by name.
    ///
    /// If a file's schema is no record, its rows have the one column `value`.
    AvroInputFormat, Avro
}

#[cfg(feature = "orc")]
typed_format! {
    /// Reads each row of ORC files as a `T`, whose fields are found by name. No other column is decoded.
    ///
    /// A [`Condition`] skips folders by their names, and stripes by their statistics.
    OrcInputFormat, Orc
}

/// Reads Parquet, Avro and ORC files alike. Each key is a row as a JSON object, and each value is empty.
///
/// `mr.table.columns` picks the columns, and `mr.table.where` the rows.
#[derive(Clone, Debug, Default)]
pub struct TableAsTextInputFormat(Input);

impl TableAsTextInputFormat {
    /// The format.
    pub fn new() -> Self {
        Self::default()
    }
}

impl FileInputFormat for TableAsTextInputFormat {
    type Key = Text;
    type Value = Text;

    reads_tables!(chosen_columns);
}
