//! What several programs share.

pub(crate) mod aggregate_job;
pub(crate) mod args;
pub(crate) mod exact_cover;
pub(crate) mod help;
pub(crate) mod named_formats;
pub(crate) mod numbers;
pub(crate) mod pentominoes;
pub(crate) mod random_records;
pub(crate) mod tera;
pub(crate) mod word_lengths;
