//! Decides which of Hadoop's map tasks runs which of our splits.
//!
//! Hadoop cuts some files into ranges, and starts a map for each. Every split of ours is anchored at an
//! offset in one of those files, and runs in the map whose range holds it. For data locality the files
//! are the input itself. Otherwise there is one, with a line for each batch of splits.
//!
//! ```text
//! split list = for each split in input order: file TAB offset TAB JSON LF     (no file: that of lines)
//! ```

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use byteorder::{BigEndian, ReadBytesExt};
use mr_io::fs::Path;
use mr_io::{Text, Writable};

use crate::runtime::tracker::batches;
use crate::task::{FileSplit, Split};

/// Each line of the file that stands for the batches.
const LINE: &str = "-\n";

pub(super) struct Placement {
    batches: Vec<Vec<Arc<Split>>>,
    /// The input files, if Hadoop is to cut those.
    files: Option<Vec<Path>>,
}

/// What Hadoop makes its map tasks of.
pub(super) enum MapSource<'a> {
    /// Ranges of `bytes` in these files, which hold no more than `count` times that.
    Files { files: &'a [Path], bytes: u64, count: usize },
    /// The lines of a file that is to have this text.
    Lines(String),
}

impl Placement {
    /// Shares the splits among about `containers` maps, or more if each would get too much.
    pub(super) fn new(splits: Vec<Split>, containers: usize) -> Self {
        let files = plain_files(&splits);
        let batches = batches(splits, containers);
        // Every file takes a container of its own, which costs more than a small file's locality saves.
        Self { files: files.filter(|files| (1..=2 * batches.len()).contains(&files.len())), batches }
    }

    pub(super) fn source(&self) -> MapSource<'_> {
        let Some(files) = &self.files else {
            return MapSource::Lines(LINE.repeat(self.batches.len().max(1)));
        };
        let bytes = |batch: &Vec<Arc<Split>>| batch.iter().filter_map(|it| Some(it.file()?.length)).sum();
        MapSource::Files {
            files,
            bytes: self.batches.iter().map(bytes).fold(1, u64::max),
            count: self.batches.len(),
        }
    }

    pub(super) fn write_split_list(&self, mut out: impl Write) -> Result<()> {
        for (number, batch) in self.batches.iter().enumerate() {
            for split in batch {
                match split.file().filter(|_| self.files.is_some()) {
                    Some(file) => write!(out, "{}\t{}\t", file.path.path().display(), file.start)?,
                    None => write!(out, "\t{}\t", number * LINE.len())?,
                }
                serde_json::to_writer(&mut out, split)?;
                writeln!(out)?;
            }
        }
        Ok(out.flush()?)
    }
}

/// The splits' files, if any range of one holds consecutive splits and Java will take their names as they are.
fn plain_files(splits: &[Split]) -> Option<Vec<Path>> {
    let ranges: Vec<&FileSplit> = splits.iter().map(Split::file).collect::<Option<_>>()?;
    let mut seen = HashSet::new();
    let file_of = |ranges: &[&FileSplit]| {
        let path = &ranges[0].path;
        let usable = path.scheme() == Some("hdfs")
            && is_plain(path)
            && !path.name().to_str()?.starts_with(['.', '_'])
            && seen.insert(path.path().to_owned())
            && ranges.is_sorted_by_key(|range| range.start)
            && ranges.iter().all(|range| range.length > 0 || range.start == 0);
        usable.then(|| path.clone())
    };
    ranges.chunk_by(|a, b| a.path == b.path).map(file_of).collect()
}

/// Whether Hadoop takes `path` as it is, in a URI, a pattern or a list.
pub(super) fn is_plain(path: &Path) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-=+@".contains(c);
    path.path().to_str().is_some_and(|text| text.chars().all(is_plain))
}

/// The splits that are anchored in Hadoop's serialized `FileSplit`, and the number of the first.
pub(super) fn splits_in(mut java_split: &[u8], mut list: impl BufRead) -> Result<(u32, Vec<Arc<Split>>)> {
    let mut uri = Text::default();
    uri.read_fields(&mut java_split)?;
    let path = Path::new(str::from_utf8(&uri.0)?);
    let (start, length) = (java_split.read_u64::<BigEndian>()?, java_split.read_u64::<BigEndian>()?);
    // An empty file has one empty range.
    let range = start..start + length.max(1);
    let (mut first, mut splits, mut line) = (0, Vec::new(), String::new());
    while list.read_line(&mut line)? > 0 {
        let fields = line.split_once('\t').and_then(|(file, rest)| Some((file, rest.split_once('\t')?)));
        let (file, (offset, json)) = fields.context("the job's list of splits is damaged")?;
        if (file.is_empty() || path.path() == file) && range.contains(&offset.parse()?) {
            splits.push(serde_json::from_str(json)?);
        } else if splits.is_empty() {
            first += 1;
        } else {
            break;
        }
        line.clear();
    }
    Ok((first, splits))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers of the splits that each of Hadoop's ranges gets.
    fn placed(splits: &[(&str, u64, u64)], containers: usize, ranges: &[(&str, u64, u64)]) -> Vec<Vec<u32>> {
        let uri = |name| format!("hdfs://host/{name}");
        let split =
            |&(name, start, length)| Split::new(&FileSplit { path: Path::new(uri(name)), start, length });
        let splits = splits.iter().map(split).collect::<Result<_>>().unwrap();
        let mut list = Vec::new();
        Placement::new(splits, containers).write_split_list(&mut list).unwrap();
        let numbers = |&(name, start, length): &(_, u64, u64)| {
            let mut java = Vec::new();
            Text(uri(name).into()).write(&mut java).unwrap();
            java.extend([start.to_be_bytes(), length.to_be_bytes()].as_flattened());
            let (first, splits) = splits_in(&java, list.as_slice()).unwrap();
            (first..).take(splits.len()).collect()
        };
        ranges.iter().map(numbers).collect()
    }

    #[test]
    fn a_split_runs_in_the_range_where_it_starts() {
        let splits = [("a", 0, 10), ("a", 10, 10), ("a", 20, 10), ("empty", 0, 0), ("b", 0, 5)];
        let ranges = [("a", 0, 20), ("a", 20, 5), ("a", 25, 5), ("b", 0, 5), ("empty", 0, 0)];
        assert_eq!(placed(&splits, 2, &ranges), [&[0, 1][..], &[2], &[], &[4], &[3]]);
    }

    #[test]
    fn other_splits_run_in_batches_by_line() {
        // These are the ranges that NLineInputFormat makes of two lines.
        let lines = [("lines", 0, 1), ("lines", 1, 2)];
        for names in [["a", "b", "a", "b"], ["a*", "b", "c", "d"], ["_a", "b", "c", "d"]] {
            assert_eq!(placed(&names.map(|name| (name, 0, 10)), 2, &lines), [[0, 1], [2, 3]], "{names:?}");
        }
        let many = ["a", "b", "c", "d", "e", "f"].map(|name| (name, 0, 10));
        assert_eq!(placed(&many, 2, &lines), [[0, 1, 2], [3, 4, 5]]);
    }
}
