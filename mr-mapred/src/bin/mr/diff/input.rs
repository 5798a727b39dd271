//! The records of two outputs, as lines.

use std::io::Read;

use mr_io::fs::{FileStatus, glob};
use mr_io::lines::{LineOptions, LineReader};
use mr_mapreduce::prelude::*;

use crate::as_text::{self, UnknownClass};

/// One file, which one map task reads whole.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Part {
    file: FileSplit,
    /// 1 for the first output, and -1 for the second.
    side: i64,
    /// The folders between the output and the file, such as `year=2026/`. They are part of each record.
    folder: Vec<u8>,
}

impl InputSplit for Part {
    fn length(&self) -> u64 {
        self.file.length
    }

    fn file(&self) -> Option<&FileSplit> {
        Some(&self.file)
    }
}

/// The input format. A record's key is its [`Part::side`].
pub(super) struct Outputs(Vec<Part>);

impl Outputs {
    pub(super) fn list(fs: &dyn FileSystem, names: [&String; 2]) -> Result<Self> {
        let mut outputs = Self(Vec::new());
        for (name, side) in names.into_iter().zip([1, -1]) {
            let typed = fs.qualify(&Path::new(name))?;
            let mut found = glob(fs, &typed)?;
            found.retain(|status| status.path.name() == typed.name() || found_by_jobs(status));
            ensure!(!found.is_empty(), "{name}: No such file or directory");
            found.iter().try_for_each(|status| outputs.add(fs, status, side, &[]))?;
        }
        Ok(outputs)
    }

    fn add(&mut self, fs: &dyn FileSystem, status: &FileStatus, side: i64, folder: &[u8]) -> Result<()> {
        if !status.is_dir {
            let file = FileSplit { path: status.path.clone(), start: 0, length: status.len };
            self.0.push(Part { file, side, folder: folder.to_vec() });
            return Ok(());
        }
        status.refuse_loop()?;
        if let Some(data) = map_file_data(fs, status)? {
            return self.add(fs, &data, side, folder);
        }
        for child in fs.list(&status.path)?.iter().filter(|child| found_by_jobs(child)) {
            if child.is_dir && map_file_data(fs, child)?.is_none() {
                self.add(fs, child, side, &[folder, child.path.name().as_encoded_bytes(), b"/"].concat())?;
            } else {
                self.add(fs, child, side, folder)?;
            }
        }
        Ok(())
    }
}

fn found_by_jobs(status: &FileStatus) -> bool {
    !matches!(status.path.name().as_encoded_bytes(), [b'_' | b'.', ..])
}

/// The file that has the records, if `folder` is a MapFile.
fn map_file_data(fs: &dyn FileSystem, folder: &FileStatus) -> Result<Option<FileStatus>> {
    let index = folder.path.join("index");
    let mut start = Vec::new();
    if fs.exists(&index)? && !fs.status(&index)?.is_dir {
        fs.open(&index)?.take(4).read_to_end(&mut start)?;
    }
    Ok((start == b"SEQ\x06").then(|| fs.status(&folder.path.join("data"))).transpose()?)
}

impl InputFormat for Outputs {
    type Key = i64;
    type Value = Text;
    type Split = Part;

    fn splits(&self, _: &JobContext) -> Result<Vec<Part>> {
        Ok(self.0.clone())
    }

    fn record_reader(&self, part: &Part, task: &Task) -> Result<Box<dyn RecordReader<i64, Text>>> {
        let (fs, path) = (task.fs(), &part.file.path);
        let text = as_text::decode(fs.open(path)?, fs, path, UnknownClass::ShowBytes)?;
        Ok(Box::new(Reader { lines: LineReader::new(text, &LineOptions::default())?, part: part.clone() }))
    }
}

struct Reader {
    lines: LineReader,
    part: Part,
}

impl RecordReader<i64, Text> for Reader {
    fn next(&mut self, side: &mut i64, record: &mut Text) -> Result<bool> {
        let Some((_, line)) = self.lines.next_line()? else { return Ok(false) };
        *side = self.part.side;
        record.set(&self.part.folder);
        if !record.is_empty() {
            record.append(": ");
        }
        record.append(line);
        Ok(true)
    }
}
