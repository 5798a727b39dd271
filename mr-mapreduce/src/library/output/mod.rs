//! Output formats, and how their files are published.

#[cfg(feature = "csv")]
mod csv;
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

#[cfg(feature = "csv")]
pub use csv::CsvOutputFormat;
pub use json_lines::JsonLinesOutputFormat;
pub use lazy::LazyOutputFormat;
pub use map_file::MapFileOutputFormat;
pub use multiple::{MultipleOutputFormat, MultipleOutputs};
pub use null::NullOutputFormat;
pub use part_file::PartFile;
pub(crate) use sequence_file::class_of;
pub use sequence_file::{SequenceFileAsBinaryOutputFormat, SequenceFileOutputFormat};
pub use temp_folder::TempFolder;
pub use text::TextOutputFormat;

pub use crate::api::{OutputFormat, Printer, RecordWriter};
pub use crate::base::settings::output_codec;
pub use crate::commit::{FileOutputCommitter, OutputCommitter, output_path, set_output_path};
pub use crate::task::{Receipt, StagedFile};
