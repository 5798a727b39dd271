//! Command-line arguments.

use std::str::FromStr;

use mr_mapreduce::prelude::*;

/// Sets the paths of a program whose arguments are `IN OUT`.
pub(crate) fn set_paths(conf: &mut Configuration, args: &[String], program: &str) -> Result<()> {
    let [input, output] = args else {
        bail!(Usage::new("give an input and an output", format!("{program} IN OUT")));
    };
    add_input_path(conf, input);
    set_output_path(conf, output);
    Ok(())
}

/// The number in `text`, which `usage` calls `name`.
pub(crate) fn number<T: FromStr>(text: &str, name: &str, usage: &str) -> Result<T, Usage> {
    text.parse().map_err(|_| Usage::new(format!("{text:?} is not a valid number for {name}"), usage))
}
