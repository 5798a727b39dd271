//! Runs the `mr-examples` binary as a user would.

mod basics;
mod computing;
mod old_api;
mod pipelines;
mod records;
mod resume;
mod sandbox;
mod sorting;
mod tera;
mod words;
