//! Formats that the command line names by their Java classes.

use mr_mapred::streaming::{NamedInputFormat, named_output_format};
use mr_mapreduce::prelude::*;

use super::args::{number, take_flag};

const INPUT_CLASS: &str = "mapreduce.job.inputformat.class";
const OUTPUT_CLASS: &str = "mapreduce.job.outputformat.class";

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
            if flag == "-r" {
                number::<u32>(&value, flag, usage)?;
            }
            conf.set(key, value);
        }
    }
    match args.iter().find(|arg| arg.starts_with('-')) {
        Some(flag) => bail!(Usage::new(format!("{flag} is unknown or repeated"), usage)),
        None => Ok(()),
    }
}

/// The input format of `mapreduce.job.inputformat.class`. Its keys and values have whatever types the input has.
pub(crate) fn named_input(conf: &Configuration) -> Result<NamedInputFormat> {
    NamedInputFormat::new(&conf.get_or(INPUT_CLASS, "SequenceFileInputFormat")?, conf)
}

/// The output format of `mapreduce.job.outputformat.class`.
pub(crate) fn named_output<K: WritableComparable, V: Writable>(
    conf: &Configuration,
) -> Result<Box<dyn OutputFormat<K, V>>> {
    named_output_format(&conf.get_or(OUTPUT_CLASS, "SequenceFileOutputFormat")?)
}
