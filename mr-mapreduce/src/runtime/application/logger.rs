//! Prints the `log` crate's messages on standard error when `MR_LOG` asks for them.

use std::io::Write;

use anyhow::{Result, anyhow};
use log::{LevelFilter, Log, Metadata, Record};

const VARIABLE: &str = "MR_LOG";

pub(super) fn start() -> Result<()> {
    let Some(value) = std::env::var_os(VARIABLE).filter(|value| !value.is_empty()) else { return Ok(()) };
    let level = value.to_str().and_then(|text| text.parse::<LevelFilter>().ok());
    let level = level
        .ok_or_else(|| anyhow!("{VARIABLE} is {value:?}, not off, error, warn, info, debug or trace"))?;
    // A program that has set a logger of its own keeps it, and its level.
    if log::set_logger(&Stderr).is_ok() {
        log::set_max_level(level);
    }
    Ok(())
}

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn log(&self, record: &Record) {
        // One write, since task processes share the stream. Its failure has nowhere to be told.
        let line = format!("{} {}: {}\n", record.level(), record.target(), record.args());
        _ = std::io::stderr().write_all(line.as_bytes());
    }

    fn flush(&self) {}
}
