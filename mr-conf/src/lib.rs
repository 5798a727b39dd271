#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_debug_implementations)]

mod cli;
mod configuration;
mod deprecated;
mod error;
mod expand;
mod extract;
mod getters;
mod parse;
mod ranges;
mod resources;
mod xml;

pub use cli::{Configurable, GenericOptions, Program, ProgramDriver, Tool, ToolRunner, Usage};
// Shared by this project's commands, and no part of the API.
#[doc(hidden)]
pub use cli::{Completions, closest_name};
pub use configuration::{Configuration, Source};
pub use deprecated::{current_key, deprecated_keys};
pub use error::{Error, Result};
pub use ranges::IntegerRanges;
