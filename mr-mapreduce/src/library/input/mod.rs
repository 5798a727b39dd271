//! Input formats, and the paths that a job reads.

mod combine;
#[cfg(feature = "csv")]
mod csv;
mod cut;
mod file_format;
mod fixed_length;
mod in_driver;
mod join;
mod json_lines;
mod key_filter;
mod key_value;
mod listing;
mod multiple;
mod nline;
mod path_filter;
mod sequence_file;
mod text;
mod whole_file;
mod with_file;

pub use combine::{CombineFileInputFormat, CombineFileSplit};
#[cfg(feature = "csv")]
pub use csv::CsvInputFormat;
#[cfg(feature = "csv")]
pub(crate) use csv::csv_separator;
#[cfg(feature = "arrow")]
pub(crate) use cut::cut_files;
pub use file_format::FileInputFormat;
pub use fixed_length::{FixedLengthInputFormat, FixedLengthRecordReader};
pub(crate) use in_driver::DriverInput;
pub use in_driver::read_input;
pub use join::{CompositeInputFormat, CompositeInputSplit, Join, OverrideInputFormat, TupleWritable};
pub use json_lines::JsonLinesInputFormat;
pub use key_filter::SequenceFileInputFilter;
pub use key_value::KeyValueTextInputFormat;
pub(crate) use listing::{Layout, is_hidden, walk_inputs};
pub use listing::{
    add_input_path, add_input_paths, input_paths, list_input_files, old_split_size, set_input_dir_recursive,
    set_input_path, split_ranges, split_size,
};
pub use multiple::MultipleInputs;
pub use nline::NLineInputFormat;
pub use path_filter::PathFilter;
pub use sequence_file::{
    SequenceFileAsBinaryInputFormat, SequenceFileAsTextInputFormat, SequenceFileInputFormat,
};
pub use text::{LineRecordReader, TextInputFormat};
pub use whole_file::WholeFileInputFormat;
pub use with_file::{InFile, WithFile};

pub use crate::api::{InputFormat, RecordReader};
pub use crate::task::{BadRecords, FileSplit, InputSplit, Split};
