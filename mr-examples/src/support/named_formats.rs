//! Formats that the command line names by their Java classes.

use mr_mapreduce::io::AnyWritable;
use mr_mapreduce::io::fs::FileStatus;
use mr_mapreduce::prelude::*;

use super::args::take_flag;

const INPUT_CLASS: &str = "mapreduce.job.inputformat.class";
const OUTPUT_CLASS: &str = "mapreduce.job.outputformat.class";
const SEQUENCE_FILES: SequenceFileInputFormat<AnyWritable, AnyWritable> = SequenceFileInputFormat::new();

/// Moves the flags that `sort` and `join` share from `args` into their settings.
pub(crate) fn take_job_flags(conf: &mut Configuration, args: &mut Vec<String>, usage: &str) -> Result<()> {
    for (flag, key) in [
        ("-r", "mapreduce.job.reduces"),
        ("-inFormat", INPUT_CLASS),
        ("-outFormat", OUTPUT_CLASS),
        ("-outKey", "mapreduce.job.output.key.class"),
        ("-outValue", "mapreduce.job.output.value.class"),
    ] {
        if usage.contains(&format!("[{flag} "))
            && let Some([value]) = take_flag(args, flag, usage)?
        {
            conf.set(key, value);
        }
    }
    match args.iter().find(|arg| arg.starts_with('-')) {
        Some(flag) => bail!(Usage::new(format!("{flag} is unknown or repeated"), usage)),
        None => Ok(()),
    }
}

/// The input format of `mapreduce.job.inputformat.class`. Its keys and values have whatever types the input has.
#[derive(Clone, Copy)]
pub(crate) enum NamedInput {
    SequenceFile,
    KeyValue,
    Lines,
}

impl NamedInput {
    pub(crate) fn from_conf(conf: &Configuration) -> Result<Self> {
        Ok(match conf.get_or(INPUT_CLASS, "SequenceFileInputFormat")?.rsplit('.').next() {
            Some("SequenceFileInputFormat") => Self::SequenceFile,
            Some("KeyValueTextInputFormat") => Self::KeyValue,
            Some("TextInputFormat") => Self::Lines,
            _ => {
                bail!(conf.invalid(
                    INPUT_CLASS,
                    "SequenceFileInputFormat, KeyValueTextInputFormat or TextInputFormat"
                ))
            }
        })
    }
}

impl FileInputFormat for NamedInput {
    type Key = AnyWritable;
    type Value = AnyWritable;

    fn open(
        &self,
        split: &FileSplit,
        task: &Task,
    ) -> Result<Box<dyn RecordReader<AnyWritable, AnyWritable>>> {
        Ok(match self {
            Self::SequenceFile => SEQUENCE_FILES.open(split, task)?,
            Self::KeyValue => Box::new(AsAny(KeyValueTextInputFormat.open(split, task)?)),
            Self::Lines => Box::new(AsAny(TextInputFormat.open(split, task)?)),
        })
    }

    fn is_splittable(&self, path: &Path) -> bool {
        matches!(self, Self::SequenceFile) || TextInputFormat.is_splittable(path)
    }

    fn list(
        &self,
        inputs: &[Path],
        filter: &dyn Fn(&Path) -> bool,
        job: &JobContext,
    ) -> Result<Vec<FileStatus>> {
        match self {
            Self::SequenceFile => SEQUENCE_FILES.list(inputs, filter, job),
            Self::KeyValue | Self::Lines => TextInputFormat.list(inputs, filter, job),
        }
    }
}

struct AsAny<K>(Box<dyn RecordReader<K, Text>>);

impl<K> RecordReader<AnyWritable, AnyWritable> for AsAny<K>
where
    K: Default + Into<AnyWritable> + TryFrom<AnyWritable>,
{
    fn next(&mut self, key: &mut AnyWritable, value: &mut AnyWritable) -> Result<bool> {
        // Taking the last record apart reuses its buffers.
        let mut typed_key = K::try_from(std::mem::take(key)).unwrap_or_default();
        let mut text = Text::try_from(std::mem::take(value)).unwrap_or_default();
        let found = self.0.next(&mut typed_key, &mut text)?;
        (*key, *value) = (typed_key.into(), text.into());
        Ok(found)
    }

    fn progress(&self) -> f32 {
        self.0.progress()
    }
}

/// The output format of `mapreduce.job.outputformat.class`.
pub(crate) fn named_output<K: WritableComparable, V: Writable>(
    conf: &Configuration,
) -> Result<Box<dyn OutputFormat<K, V>>> {
    Ok(match conf.get_or(OUTPUT_CLASS, "SequenceFileOutputFormat")?.rsplit('.').next() {
        Some("SequenceFileOutputFormat") => Box::new(SequenceFileOutputFormat),
        Some("TextOutputFormat") => Box::new(TextOutputFormat),
        Some("MapFileOutputFormat") => Box::new(MapFileOutputFormat),
        Some("NullOutputFormat") => Box::new(NullOutputFormat),
        _ => bail!(conf.invalid(
            OUTPUT_CLASS,
            "SequenceFileOutputFormat, TextOutputFormat, MapFileOutputFormat or NullOutputFormat"
        )),
    })
}
