//! The output formats of tables.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use mr_io::NullWritable;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use super::lines::TextAsTableOutputFormat;
use super::{Kind, Layout, Writer};
use crate::api::{OutputFormat, RecordWriter};
use crate::base::error::permanent;
use crate::commit::{FileOutputCommitter, OutputCommitter};
use crate::library::table::TableOutputFormat;
use crate::library::table::columns::trace::columns_of;
use crate::task::{JobContext, Task};

macro_rules! typed_format {
    ($(#[$doc:meta])* $name:ident, $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $name;

        impl<V: Serialize + DeserializeOwned + 'static> OutputFormat<NullWritable, V> for $name {
            fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
                TableOutputFormat::<V>::without(self, &[]).named_writer(task, name)
            }

            fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
                TableOutputFormat::<V>::without(self, &[]).committer(job)
            }
        }

        impl<V: Serialize + DeserializeOwned + 'static> TableOutputFormat<V> for $name {
            fn without(&self, fields: &[String]) -> Arc<dyn OutputFormat<NullWritable, V>> {
                Arc::new(Structs(Kind::$kind, fields.into()))
            }
        }
    };
}

#[cfg(feature = "parquet")]
typed_format! {
    /// Writes each value as a row of a Parquet file, whose schema is that of the struct.
    ///
    /// Pages are compressed with Snappy, or with the job's output codec if it has one.
    ///
    /// ```
    /// use mr_mapreduce::prelude::*;
    ///
    /// #[derive(Serialize, Deserialize, Default, Clone)]
    /// struct Sale {
    ///     day: Date,
    ///     price: Decimal<10, 2>,
    ///     note: Option<String>,
    /// }
    ///
    /// impl Record for Sale {}
    ///
    /// let input = Job::builder(&Configuration::new(), "convert").input(CsvInputFormat::<Sale>::new());
    /// let job = input.mapper(Identity).map_only(ParquetOutputFormat);
    /// ```
    ParquetOutputFormat, Parquet
}

#[cfg(feature = "avro")]
typed_format! {
    /// Writes each value as a record of an Avro data file, whose schema is that of the struct.
    ///
    /// Blocks are compressed with the job's output codec, if it has one.
    AvroOutputFormat, Avro
}

/// A format, and the fields that it leaves out.
struct Structs(Kind, Arc<[String]>);

impl Structs {
    fn layout<V: DeserializeOwned>(&self) -> Result<Layout> {
        let cannot = |misfit| {
            permanent(format!("cannot write {} as {:?}: {misfit}", std::any::type_name::<V>(), self.0))
        };
        Ok(Layout::new(self.0, columns_of::<V>().map_err(cannot)?, Arc::clone(&self.1)))
    }
}

impl<V: Serialize + DeserializeOwned> OutputFormat<NullWritable, V> for Structs {
    fn named_writer(&self, task: &Task, name: &Path) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        Ok(Box::new(self.layout::<V>()?.writer(task, name)?))
    }

    fn committer(&self, job: &JobContext) -> Result<Box<dyn OutputCommitter>> {
        self.layout::<V>()?.check(job.conf())?;
        Ok(Box::new(FileOutputCommitter::new(job)?))
    }
}

impl<V: Serialize> RecordWriter<NullWritable, V> for Writer {
    #[inline]
    fn write(&mut self, _: &NullWritable, row: &V) -> Result<()> {
        self.add(|rows| rows.push(row))
    }

    fn close(self: Box<Self>) -> Result<()> {
        self.finish()
    }
}
