//! Input formats, and the paths that a job reads.

mod file_format;
mod file_split;
mod fixed_length;
mod format;
mod in_driver;
mod key_value;
mod listing;
mod nline;
mod sequence_file;
mod text;

pub use file_format::FileInputFormat;
pub use file_split::{FileSplit, file_splits};
pub use fixed_length::{FixedLengthInputFormat, FixedLengthRecordReader};
pub use format::{InputFormat, InputSplit, RecordReader, Split};
pub(crate) use in_driver::DriverInput;
pub use in_driver::read_input;
pub use key_value::KeyValueTextInputFormat;
pub(crate) use listing::is_hidden;
pub use listing::{
    add_input_path, add_input_paths, input_paths, list_input_files, old_split_size, set_input_dir_recursive,
    set_input_path, split_ranges, split_size,
};
pub use nline::NLineInputFormat;
pub use sequence_file::{
    SequenceFileAsBinaryInputFormat, SequenceFileAsTextInputFormat, SequenceFileInputFormat,
};
pub use text::{LineRecordReader, TextInputFormat};
