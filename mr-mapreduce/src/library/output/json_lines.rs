//! A JSON value on each line.

use anyhow::Result;
use mr_io::NullWritable;
use serde::Serialize;

use super::PartFile;
use crate::api::{OutputFormat, RecordWriter};
use crate::base::permanent;
use crate::base::settings::output_codec;
use crate::task::Task;

/// Writes each value as a line of JSON. A float that is not finite becomes `null`.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let input = Job::builder(&Configuration::new(), "convert").input(CsvInputFormat::<(String, i64)>::new());
/// let job = input.mapper(Identity).map_only(JsonLinesOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct JsonLinesOutputFormat;

impl<V: Serialize> OutputFormat<NullWritable, V> for JsonLinesOutputFormat {
    fn named_writer(
        &self,
        task: &Task,
        name: &std::path::Path,
    ) -> Result<Box<dyn RecordWriter<NullWritable, V>>> {
        let file = PartFile::create(task, name, output_codec(task.conf())?)?;
        Ok(file.into_writer(|_: &NullWritable, value: &V, line: &mut Vec<u8>| {
            let start = line.len();
            serde_json::to_writer(&mut *line, value).map(|()| line.push(b'\n')).map_err(|error| {
                line.truncate(start);
                permanent(format!("cannot write a record as JSON: {error}"))
            })
        }))
    }
}
