//! Tests of the old API and of the `mr` command.

#[cfg(feature = "cli")]
mod fs;
mod monitoring;
#[cfg(feature = "cli")]
mod streaming;
mod old_api;
