//! Input formats, and the paths that a job reads.

mod file_split;
mod format;
mod listing;
mod text;

pub use file_split::{FileSplit, file_splits};
pub use format::{InputFormat, InputSplit, RecordReader, Split};
pub use listing::{
    add_input_path, add_input_paths, input_paths, list_input_files, old_split_size, split_ranges, split_size,
};
pub use text::{LineRecordReader, TextInputFormat};
