//! `cargo xtask example NAME [ARG...]`: runs `mr-examples NAME SAMPLE OUT ARG...` and prints the output.

use anyhow::{Context, Result};

use crate::shell;

const SAMPLE: &str = "mr-examples/samples/harbour.txt";
/// The sample is local text, so a newcomer need not wait for HDFS, YARN or the table formats to compile.
pub(crate) const SELECTION: &str = "--package mr-examples --no-default-features";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let usage = "usage: cargo xtask example NAME [ARG...], such as `wordcount` or `grep 'th\\w+'`";
    let (program, args) = args.split_first().context(usage)?;
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("out");
    let mut command = shell::cargo(&format!("run {SELECTION} --"));
    shell::run(command.args([program, SAMPLE]).arg(&output).args(args))?;
    for part in shell::list(&output)? {
        let name = part.strip_prefix(&output)?.to_string_lossy();
        if name.starts_with("part-") {
            print!("\n==> {name} <==\n{}", shell::read(&part)?);
        }
    }
    Ok(())
}
