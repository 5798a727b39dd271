//! Hadoop settings and command-line conventions.
