//! Lines of `key<TAB>value`.

use anyhow::Result;
use mr_io::Writable;

use super::PartFile;
use crate::api::{OutputFormat, RecordWriter};
use crate::base::settings::output_codec;
use crate::task::Task;

/// Writes each record as a line: key, `mapreduce.output.textoutputformat.separator` (a tab), value.
///
/// A `NullWritable` is left out, and so is the separator beside it.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let stages = Job::builder(&Configuration::new(), "number lines").input(TextInputFormat).mapper(Identity);
/// let job = stages.map_only(TextOutputFormat);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct TextOutputFormat;

impl<K: Writable, V: Writable> OutputFormat<K, V> for TextOutputFormat {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<K, V>>> {
        let separator = task.conf().get_or("mapreduce.output.textoutputformat.separator", "\t")?.into_bytes();
        let file = PartFile::create(task, name, output_codec(task.conf())?)?;
        Ok(file.into_writer(move |key: &K, value: &V, line: &mut Vec<u8>| {
            match (key.is_null(), value.is_null()) {
                (true, true) => return Ok(()),
                (true, false) => value.print(line),
                (false, true) => key.print(line),
                (false, false) => {
                    key.print(line);
                    match separator[..] {
                        [byte] => line.push(byte),
                        _ => line.extend_from_slice(&separator),
                    }
                    value.print(line);
                }
            }
            line.push(b'\n');
            Ok(())
        }))
    }
}
