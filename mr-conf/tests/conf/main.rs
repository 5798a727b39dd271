//! Tests of `mr-conf` through its public API.

mod cli;
mod extract;
mod properties;
mod resources;
mod support;
mod vectors;
