//! What several programs share.

pub(crate) mod args;
pub(crate) mod numbers;
pub(crate) mod tera;
