//! Output formats, and how their files are published.

mod committer;
mod csv;
mod format;
mod json_lines;
mod lazy;
mod map_file;
mod multiple;
mod null;
mod part_file;
mod sequence_file;
mod temp_folder;
mod text;
mod write_behind;

pub use committer::{FileOutputCommitter, OutputCommitter, output_path, set_output_path};
pub use csv::CsvOutputFormat;
pub use format::{OutputFormat, RecordWriter};
pub use json_lines::JsonLinesOutputFormat;
pub use lazy::LazyOutputFormat;
pub use map_file::MapFileOutputFormat;
pub(crate) use multiple::OutputScope;
pub use multiple::{MultipleOutputFormat, MultipleOutputs};
pub use null::NullOutputFormat;
pub use part_file::{PartFile, output_codec};
pub(crate) use sequence_file::class_of;
pub use sequence_file::{SequenceFileAsBinaryOutputFormat, SequenceFileOutputFormat};
pub use temp_folder::TempFolder;
pub use text::TextOutputFormat;
