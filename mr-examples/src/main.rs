//! Example programs.

fn main() {}
