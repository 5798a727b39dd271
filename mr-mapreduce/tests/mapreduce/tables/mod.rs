//! Parquet, Avro, ORC and partition folders. `cargo xtask conform tables` checks them against other programs.

#[cfg(all(feature = "avro", feature = "orc", feature = "parquet"))]
mod damage;
#[cfg(all(feature = "avro", feature = "orc", feature = "parquet"))]
mod files;
mod folders;

use std::fs;

use mr_mapreduce::prelude::*;

use crate::sandbox::Sandbox;

/// Runs a job that writes `rows` to the sandbox's output.
fn write<T: Writable + Sync>(
    sandbox: &Sandbox,
    rows: &[T],
    format: impl OutputFormat<NullWritable, T>,
) -> Result<()> {
    let (mut conf, seed, rows) = (sandbox.conf.clone(), sandbox.path("seed"), rows.to_vec());
    fs::write(&seed, "go\n")?;
    set_input_path(&mut conf, seed);
    let emit = map_fn(move |_: &LongWritable, _: &Text, cx: &mut Context<NullWritable, T>| {
        rows.iter().try_for_each(|row| cx.write(NullWritable, row))
    });
    Job::builder(&conf, "write")
        .input(TextInputFormat)
        .mapper(emit)
        .map_only(format)
        .build()?
        .wait_for_completion(false)?;
    Ok(())
}

/// A sandbox whose input is what `format` made of `rows`.
fn written<T: Writable + Sync>(
    rows: &[T],
    format: impl OutputFormat<NullWritable, T>,
    settings: &[(&str, &str)],
) -> Sandbox {
    let mut sandbox = Sandbox::new();
    settings.iter().for_each(|(key, value)| sandbox.conf.set(key, value));
    write(&sandbox, rows, format).unwrap();
    fs::rename(sandbox.path("out"), sandbox.path("in")).unwrap();
    sandbox
}

fn rows<F: InputFormat<Value: Clone>>(sandbox: &Sandbox, format: F) -> Result<Vec<F::Value>> {
    let mut rows = Vec::new();
    read_input(&sandbox.conf, &format, |_, row| {
        rows.push(row.clone());
        Ok(())
    })?;
    Ok(rows)
}

/// The paths of the files under `folder`, sorted, without hidden ones.
fn tree(folder: &std::path::Path) -> Vec<String> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => paths.extend(tree(&entry.path()).iter().map(|inner| format!("{name}/{inner}"))),
            false if name.starts_with(['_', '.']) => {}
            false => paths.push(name),
        }
    }
    paths.sort();
    paths
}

macro_rules! row {
    ($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        struct $name {
            $($(#[$attribute])* $field: $type),*
        }

        impl Record for $name {}
    };
}
use row;
