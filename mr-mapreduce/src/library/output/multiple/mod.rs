//! More output files than one for each task.

mod by_record;

use std::sync::Arc;

use anyhow::{Result, ensure};
use mr_io::Writable;

pub use self::by_record::MultipleOutputFormat;
use crate::api::{Datum, OutputFormat};
use crate::base::opaque_debug;
use crate::base::permanent;
use crate::exec::extra_outputs::{Format, with_files};
use crate::task::Task;

/// An extra output of a mapper or reducer, with a name, a format and types of its own.
///
/// A task may write any number of files, and closes them after its stage's `cleanup`. Writing from a
/// combiner or another thread is an error. With `mapreduce.multipleoutputs.counters` on, each name or
/// path gets a counter of its records.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let mut rejects = MultipleOutputs::<Text, NullWritable>::new("rejects", TextOutputFormat)?;
/// let parse = map_fn(move |_: &LongWritable, line: &Text, cx: &mut Context<NullWritable, LongWritable>| {
///     match line.to_str()?.parse::<i64>() {
///         Ok(number) => cx.write((), number),
///         Err(_) => rejects.write(cx, line, ()),
///     }
/// });
///
/// # let folder = tempfile::tempdir()?;
/// # let (input, output) = (folder.path().join("in"), folder.path().join("out"));
/// std::fs::write(&input, "1\ntwo\n3\n")?;
/// let mut conf = Configuration::new();
/// add_input_path(&mut conf, &input);
/// set_output_path(&mut conf, &output);
/// let stages = Job::builder(&conf, "sum").input(TextInputFormat).mapper(parse);
/// stages.reducer(Sum).output(TextOutputFormat).build()?.wait_for_completion(false)?;
/// assert_eq!(std::fs::read_to_string(output.join("part-r-00000"))?, "4\n");
/// assert_eq!(std::fs::read_to_string(output.join("rejects-m-00000"))?, "two\n");
/// # anyhow::Ok(())
/// ```
#[derive(Clone)]
pub struct MultipleOutputs<K, V> {
    name: Arc<str>,
    format: Format<K, V>,
    key: K,
    value: V,
}

opaque_debug!(MultipleOutputs<K, V>);

impl<K: Writable, V: Writable> MultipleOutputs<K, V> {
    /// A named output. As in Hadoop, the name is ASCII letters and digits, and not `part`.
    pub fn new(name: &str, format: impl OutputFormat<K, V>) -> Result<Self> {
        let is_legal = !matches!(name, "" | "part") && name.bytes().all(|byte| byte.is_ascii_alphanumeric());
        ensure!(
            is_legal,
            permanent(format!(
                "an output's name must be letters and digits other than \"part\", not {name:?}"
            ))
        );
        Ok(Self { name: name.into(), ..Self::unnamed(format) })
    }

    /// An output for [`write_to`](Self::write_to), which names the file for each record.
    pub fn unnamed(format: impl OutputFormat<K, V>) -> Self {
        Self { name: "".into(), format: Arc::new(format), key: K::default(), value: V::default() }
    }

    /// Writes a record to the file named like `NAME-r-00000`. A stage's context serves as `task`.
    pub fn write(&mut self, task: &Task, key: impl Datum<K>, value: impl Datum<V>) -> Result<()> {
        ensure!(!self.name.is_empty(), permanent("an unnamed output needs `write_to`, which names the file"));
        let (key, value) = (key.resolve(&mut self.key)?, value.resolve(&mut self.value)?);
        with_files(task, |files| files.write(self.name.as_bytes(), &self.format, key, value))
    }

    /// Writes a record to the file named like `BASE-r-00000`, where `base` may have folders in it.
    ///
    /// A `base` that is absolute or has `..` in it is an error.
    pub fn write_to(
        &mut self,
        task: &Task,
        base: impl AsRef<[u8]>,
        key: impl Datum<K>,
        value: impl Datum<V>,
    ) -> Result<()> {
        let (key, value) = (key.resolve(&mut self.key)?, value.resolve(&mut self.value)?);
        with_files(task, |files| files.write(base.as_ref(), &self.format, key, value))
    }
}
