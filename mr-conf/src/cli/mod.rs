//! Hadoop's command-line conventions.

mod closest;
mod completions;
mod driver;
mod files;
mod options;
mod tool;
mod usage;

pub use closest::closest_name;
pub use completions::Completions;
pub use driver::{Program, ProgramDriver};
pub use options::GenericOptions;
pub use tool::{Configurable, Tool, ToolRunner};
pub use usage::Usage;
