//! A JSON value on each line.

use std::marker::PhantomData;

use anyhow::Result;
use mr_io::NullWritable;
use mr_io::fs::{FileStatus, Path};
use mr_io::simd::to_str;
use serde::de::DeserializeOwned;
use serde_json::Deserializer;

use super::{FileInputFormat, LineRecordReader, TextInputFormat};
use crate::api::RecordReader;
use crate::base::opaque_debug;
use crate::library::table::Condition;
use crate::library::table::hive::{Folders, list_text_table};
use crate::task::{BadRecords, FileSplit, JobContext, Task};

/// Reads each line as the JSON of a `T`. Blank lines are skipped; any other that does not fit is an error.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// #[derive(serde::Deserialize, Default)]
/// struct Click {
///     page: String,
/// }
///
/// let pages = map_fn(|_: &NullWritable, click: &Click, cx: &mut Context<Text, LongWritable>| cx.write(&click.page, 1));
/// let job = Job::builder(&Configuration::new(), "clicks").input(JsonLinesInputFormat::new()).mapper(pages);
/// ```
pub struct JsonLinesInputFormat<T>(Vec<Condition>, PhantomData<fn() -> T>);

opaque_debug!(JsonLinesInputFormat<T>);

impl<T> JsonLinesInputFormat<T> {
    /// The format. Its type can often be inferred from the mapper.
    pub const fn new() -> Self {
        Self(Vec::new(), PhantomData)
    }

    /// Reads only the partition folders that pass this too.
    pub fn filter(mut self, condition: Condition) -> Self {
        self.0.push(condition);
        self
    }
}

impl<T> Default for JsonLinesInputFormat<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for JsonLinesInputFormat<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T: DeserializeOwned + Default + 'static> FileInputFormat for JsonLinesInputFormat<T> {
    type Key = NullWritable;
    type Value = T;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<NullWritable, T>>> {
        Ok(Box::new(Reader(
            LineRecordReader::open(split, task)?,
            BadRecords::new(task, &split.path)?,
            Folders::above(&split.path),
        )))
    }

    fn list(
        &self,
        inputs: &[Path],
        filter: &dyn Fn(&Path) -> bool,
        job: &JobContext,
    ) -> Result<Vec<FileStatus>> {
        list_text_table(inputs, filter, &self.0, job)
    }

    fn is_splittable(&self, path: &Path) -> bool {
        TextInputFormat.is_splittable(path)
    }
}

struct Reader(LineRecordReader, BadRecords, Folders);

impl<T: DeserializeOwned> RecordReader<NullWritable, T> for Reader {
    fn next(&mut self, _: &mut NullWritable, value: &mut T) -> Result<bool> {
        while let Some((offset, line)) = self.0.next_line()? {
            if line.trim_ascii_start().is_empty() {
                continue;
            }
            // Checking the line once spares the parser checking each string.
            let parsed = match to_str(line) {
                Ok(text) => parse(Deserializer::from_str(text), &self.2, value),
                Err(_) => parse(Deserializer::from_slice(line), &self.2, value),
            };
            let Err(error) = parsed else { return Ok(true) };
            let cause = error.to_string().replace(" at line 1 column ", " at column ");
            let is_document = offset == 0 && (error.is_eof() || line.starts_with(b"[{"));
            let hint = if is_document { "; each line must hold one whole record" } else { "" };
            self.1.skip(&format!("in the line at byte {offset}: {cause}{hint}"), line)?;
        }
        self.1.finish().map(|()| false)
    }

    fn progress(&self) -> f32 {
        self.0.progress()
    }

    fn place(&self) -> Option<String> {
        self.0.place()
    }
}

#[inline]
fn parse<'a, T: DeserializeOwned>(
    mut json: Deserializer<impl serde_json::de::Read<'a>>,
    folders: &Folders,
    value: &mut T,
) -> serde_json::Result<()> {
    folders.fill(&mut json, value)?;
    json.end()
}
