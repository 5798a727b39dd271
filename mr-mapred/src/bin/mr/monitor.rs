//! What `mr job`, `mr cluster` and `mr ui` share.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use mr_conf::{Configuration, GenericOptions};
use mr_mapreduce::history::{History, Listing};
use mr_mapreduce::internal::OneLine;

use crate::{USAGE_ERROR, complain, print};

/// The settings, and the arguments that the generic options leave.
pub(crate) fn arguments(args: Vec<OsString>) -> Result<(Configuration, Vec<String>)> {
    let text = |arg: OsString| arg.into_string().map_err(|raw| anyhow!("the argument {raw:?} is not UTF-8"));
    let args = args.into_iter().map(text).collect::<Result<Vec<_>>>()?;
    let mut conf = Configuration::from_env()?;
    let rest = GenericOptions::new().apply(&mut conf, args)?;
    Ok((conf, rest))
}

/// Answers arguments that a command has no other use for: a call for help, or a mistake.
pub(crate) fn usage(args: &[String], usage: &str) -> Result<ExitCode> {
    if args.iter().any(|arg| matches!(arg.as_str(), "--help" | "-help" | "-h")) {
        return print(usage);
    }
    if !args.is_empty() {
        complain(format_args!("mr: cannot understand `{}`", OneLine(&args.join(" "))));
    }
    complain(usage);
    Ok(USAGE_ERROR.into())
}

/// The records, with a note on standard error for each that cannot be read.
pub(crate) fn list(history: &History) -> Result<Listing> {
    let listing = history.list()?;
    for error in &listing.skipped {
        complain(format_args!("mr: skipped {}", OneLine(&format!("{error:#}"))));
    }
    Ok(listing)
}

/// A state, priority or phase as records spell it.
pub(crate) fn word(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(Into::into)).unwrap_or_default()
}

/// Rounded down, so that only what is complete shows as 100%.
pub(crate) fn percent(fraction: f64) -> String {
    format!("{:.0}%", (fraction * 100.0).floor())
}
