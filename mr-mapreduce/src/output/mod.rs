//! Output formats, and how their files are published.

mod committer;
mod format;
mod part_file;
mod text;

pub use committer::{FileOutputCommitter, OutputCommitter, output_path, set_output_path};
pub use format::{OutputFormat, RecordWriter};
pub use part_file::{PartFile, output_codec};
pub use text::TextOutputFormat;
