//! `mr streaming dumptb` and `loadtb`: between files and a stream of typed bytes.

use std::io::{BufWriter, Read, Write, stdin, stdout};

use anyhow::{Context as _, Result, bail, ensure};
use mr_conf::{Configuration, GenericOptions, Usage};
use mr_io::Writable;
use mr_io::fs::{FileSystem, FileSystems, Path};
use mr_io::sequence_file::WriterBuilder;
use mr_io::typed_bytes::{TypedBytesWritable, value_len, write_writable};
use mr_mapred::streaming::NamedInputFormat;
use mr_mapreduce::input::{add_input_paths, read_input};

const BLOCK_BYTES: usize = 256 << 10;

/// Prints the keys and values of text files and SequenceFiles.
pub(crate) fn dump(args: &[String]) -> Result<()> {
    let (mut conf, pattern) = one_path(args, "mr streaming dumptb PATTERN")?;
    add_input_paths(&mut conf, &pattern);
    let (mut out, mut record) = (BufWriter::with_capacity(BLOCK_BYTES, stdout()), Vec::new());
    read_input(&conf, &NamedInputFormat::new("AutoInputFormat", &conf)?, |key, value| {
        record.clear();
        write_writable(key, &mut record)?;
        write_writable(value, &mut record)?;
        Ok(out.write_all(&record)?)
    })?;
    Ok(out.flush()?)
}

/// Stores the keys and values on standard input in a new SequenceFile.
pub(crate) fn load(args: &[String]) -> Result<()> {
    let (conf, path) = one_path(args, "mr streaming loadtb FILE")?;
    let (fs, path) = (FileSystems::new(conf.expanded()?), Path::new(path));
    ensure!(!fs.exists(&path)?, "{path} already exists");
    crate::fs::whole_file::write(&fs, &path, None, crate::fs::UNLIMITED, |file| {
        let class = TypedBytesWritable::java_class();
        let mut file = WriterBuilder::new(class, class).build(file, &path)?;
        let (mut pending, mut offset) = (Vec::new(), 0);
        let [mut key, mut value] = <[TypedBytesWritable; 2]>::default();
        // Each read doubles a record that is still incomplete, so that it is scanned only a few times.
        while stdin().take(BLOCK_BYTES.max(pending.len()) as u64).read_to_end(&mut pending)? > 0 {
            let mut rest = &pending[..];
            let length = |bytes, at| value_len(bytes).with_context(|| format!("in the record at byte {at}"));
            while let Some(key_length) = length(rest, offset)?
                && let Some(value_length) = length(&rest[key_length..], offset)?
            {
                key.set(&rest[..key_length]);
                value.set(&rest[key_length..][..value_length]);
                file.append(&key, &value)?;
                rest = &rest[key_length + value_length..];
                offset += key_length + value_length;
            }
            pending.drain(..pending.len() - rest.len());
        }
        ensure!(pending.is_empty(), "the input ends inside the record at byte {offset}");
        Ok(file.finish().map(drop)?)
    })
}

fn one_path(args: &[String], usage: &str) -> Result<(Configuration, String)> {
    let mut conf = Configuration::from_env()?;
    let Ok([path]) = <[String; 1]>::try_from(GenericOptions::new().apply(&mut conf, args)?) else {
        bail!(Usage::new("give one path", usage))
    };
    Ok((conf, path))
}
