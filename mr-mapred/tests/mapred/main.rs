//! Tests of the old API and of the `mr` command.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod completions;
#[cfg(feature = "cli")]
mod monitoring;
mod old_api;
#[cfg(feature = "cli")]
mod streaming;
