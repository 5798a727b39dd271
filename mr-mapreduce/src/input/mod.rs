//! A job's input.

mod listing;

pub use listing::{
    add_input_path, add_input_paths, input_paths, list_input_files, old_split_size, split_ranges, split_size,
};
