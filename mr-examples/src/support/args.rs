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

/// Removes `flag` and the `N` values after it from `args`, and returns the values.
pub(crate) fn take_flag<const N: usize>(
    args: &mut Vec<String>,
    flag: &str,
    usage: &str,
) -> Result<Option<[String; N]>, Usage> {
    let Some(at) = args.iter().position(|arg| arg == flag) else { return Ok(None) };
    let values: Vec<_> = args.drain(at..args.len().min(at + 1 + N)).skip(1).collect();
    values.try_into().map(Some).map_err(|_| Usage::new(format!("{flag} lacks a value"), usage))
}
