//! Checks that `terasort`'s files are in order, and adds up their records' CRCs.
//!
//! Each map checks one file, and the reducer checks that each file starts where the last one ended.

use mr_mapreduce::prelude::*;

use crate::support::args::set_paths;
use crate::support::tera::TeraInputFormat;

const CHECKSUM: &str = "checksum";
const ERROR: &str = "error";

fn hex(key: &Text) -> BytesWritable {
    key.as_bytes().into()
}

#[derive(Clone, Default)]
struct CheckFile {
    name: String,
    last_key: Text,
    crc: crc32fast::Hasher,
    checksum: u128,
}

impl Mapper<Text, Text> for CheckFile {
    type KeyOut = Text;
    type ValueOut = Text;

    fn setup(&mut self, cx: &mut Context<Text, Text>) -> Result<()> {
        self.name = cx.input_file()?.name().to_string_lossy().into_owned();
        Ok(())
    }

    fn map(&mut self, key: &Text, value: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
        let Self { name, last_key, crc, checksum } = self;
        if last_key.is_empty() {
            cx.write(format!("{name}:begin"), key)?;
        } else if key < last_key {
            cx.write(ERROR, format!("misorder in {name} between {} and {}", hex(last_key), hex(key)))?;
        }
        last_key.set(key);
        let mut crc = crc.clone();
        crc.update(key);
        crc.update(value);
        *checksum += u128::from(crc.finalize());
        Ok(())
    }

    fn cleanup(&mut self, cx: &mut Context<Text, Text>) -> Result<()> {
        if self.last_key.is_empty() {
            return Ok(());
        }
        cx.write(format!("{}:end", self.name), &self.last_key)?;
        cx.write(CHECKSUM, format!("{:x}", self.checksum))
    }
}

#[derive(Clone, Default)]
struct CheckEdges {
    last_edge: Text,
    last_key: Text,
}

impl Reducer<Text, Text> for CheckEdges {
    type KeyOut = Text;
    type ValueOut = Text;

    fn reduce(
        &mut self,
        name: &Text,
        values: &mut Values<Text, Text>,
        cx: &mut Context<Text, Text>,
    ) -> Result<()> {
        let mut checksum = 0;
        while let Some(value) = values.next()? {
            if name == CHECKSUM {
                checksum += u128::from_str_radix(value.to_str()?, 16)?;
            } else if name == ERROR {
                cx.write(ERROR, value)?;
            } else {
                if *value < self.last_key {
                    let before = format!("file {} key {}", self.last_edge, hex(&self.last_key));
                    cx.write(
                        ERROR,
                        format!("bad key partitioning:\n  {before}\n  file {name} key {}", hex(value)),
                    )?;
                }
                self.last_edge.set(name);
                self.last_key.set(value);
            }
        }
        if name == CHECKSUM { cx.write(CHECKSUM, format!("{checksum:x}")) } else { Ok(()) }
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    Job::builder(conf, "TeraValidate")
        .input(TeraInputFormat { whole_files: true })
        .mapper(CheckFile::default())
        .reducer(CheckEdges::default())
        .reducers(1)
        .output(TextOutputFormat)
        .build()
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    set_paths(&mut conf, args, "teravalidate")?;
    let counters = Job::from_fn(job, &conf)?.wait_for_completion(true)?.counters;
    if let errors @ 1.. = counters.value(TaskCounter::ReduceOutputRecords) - 1 {
        eprintln!("warning: the input is not sorted; errors listed in {}: {errors}", output_path(&conf)?);
    }
    Ok(())
}
