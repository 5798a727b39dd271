//! Prints a script that lets a shell complete program names, generic options and paths.

use std::io::{Write, stdout};

use mr_mapreduce::conf::{Completions, GenericOptions};
use mr_mapreduce::prelude::*;

pub(crate) fn run(_: Configuration, args: &[String]) -> Result<()> {
    let mut completions = Completions::new("mr-examples");
    for (name, description) in crate::programs().programs() {
        completions = completions.command(name, description, GenericOptions::HELP);
    }
    Ok(stdout().write_all(completions.script(args)?.as_bytes())?)
}
