//! MapFiles: sorted records with an index, for lookups by key.
//!
//! ```
//! use mr_io::map_file::{Reader, WriterBuilder};
//! use mr_io::{IntWritable, Text};
//!
//! # let dir = tempfile::tempdir()?;
//! # let path = dir.path().join("ages");
//! let mut writer = WriterBuilder::default().create(&path)?;
//! writer.append(&Text::from("ada"), &IntWritable(36))?;
//! writer.append(&Text::from("bo"), &IntWritable(7))?;
//! writer.finish()?;
//!
//! let mut ages = Reader::<Text, IntWritable>::open(&path)?;
//! assert_eq!(ages.get(&Text::from("bo"))?, Some(IntWritable(7)));
//! assert_eq!(ages.closest(&Text::from("a"))?, Some((Text::from("ada"), IntWritable(36))));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Layout
//!
//! A MapFile is a folder.
//!
//! | File | Holds |
//! |---|---|
//! | `data` | A [SequenceFile](crate::sequence_file) of the records, in key order |
//! | `index` | A block-compressed SequenceFile of every 128th key and its offset in `data` |
//! | `bloom` | In a BloomMapFile only: a filter that rules out most absent keys |

mod bloom;
mod hash;
mod reader;
mod writer;

pub use bloom::Bloom;
pub use hash::BloomHash;
pub use reader::Reader;
pub use writer::{Writer, WriterBuilder};

use std::io;

use crate::Writable;
use crate::error::invalid;

const DATA: &str = "data";
const INDEX: &str = "index";
const BLOOM: &str = "bloom";

#[cold]
fn out_of_order(key: &impl Writable) -> io::Error {
    let mut printed = Vec::new();
    key.print(&mut printed);
    let message =
        format!("the key '{:.200}' sorts before the one that precedes it", String::from_utf8_lossy(&printed));
    invalid(message)
}
