//! `cargo xtask example NAME`: one of `mr-examples`' programs on a sample from the repository.

use anyhow::{Result, bail};

use crate::shell;

struct Example {
    program: &'static str,
    /// The input, in `mr-examples/samples`.
    sample: &'static str,
    /// What follows the input and output paths on the command line.
    args: &'static [&'static str],
}

const EXAMPLES: &[Example] = &[Example { program: "wordcount", sample: "harbour.txt", args: &[] }];

pub(crate) fn run(args: &[String]) -> Result<()> {
    let Some(example) = EXAMPLES.iter().find(|example| args == [example.program]) else {
        let names: Vec<_> = EXAMPLES.iter().map(|example| example.program).collect();
        bail!("usage: cargo xtask example {}", names.join(" | "));
    };
    let input = format!("mr-examples/samples/{}", example.sample);
    let scratch = tempfile::tempdir()?;
    let output = scratch.path().join("out");
    let mut command = shell::cargo("run --package mr-examples --");
    shell::run(command.args([example.program, &input]).arg(&output).args(example.args))?;
    for part in shell::list(&output)? {
        let name = part.strip_prefix(&output)?.to_string_lossy();
        if name.starts_with("part-") {
            print!("\n==> {name} <==\n{}", shell::read(&part)?);
        }
    }
    Ok(())
}
