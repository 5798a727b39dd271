//! Runs the `mr-examples` binary as a user would.

mod basics;
mod sandbox;
mod tera;
