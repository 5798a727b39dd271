//! Lines of `key<TAB>value`.

use anyhow::Result;
use memchr::memmem::Finder;
use mr_io::fs::Path;
use mr_io::{Fields, Text};

use super::{FileInputFormat, LineRecordReader, TextInputFormat};
use crate::api::RecordReader;
use crate::task::{FileSplit, Task};

const SEPARATOR: &str = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";

/// Cuts each line at its first tab into a key and a value. A line without one is all key.
///
/// The first character of `mapreduce.input.keyvaluelinerecordreader.key.value.separator` takes the
/// place of the tab.
///
/// ```
/// use mr_mapreduce::prelude::*;
///
/// let swap = map_fn(|key: &Text, value: &Text, cx: &mut Context<Text, Text>| cx.write(value, key));
/// let job = Job::builder(&Configuration::new(), "swap").input(KeyValueTextInputFormat).mapper(swap);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyValueTextInputFormat;

impl FileInputFormat for KeyValueTextInputFormat {
    type Key = Text;
    type Value = Text;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Text, Text>>> {
        let first = task.conf().get_or(SEPARATOR, "\t")?.chars().next();
        let first = first.ok_or_else(|| task.conf().invalid(SEPARATOR, "a character"))?;
        let separator = Finder::new(&first.to_string()).into_owned();
        Ok(Box::new(Reader { lines: LineRecordReader::open(split, task)?, separator }))
    }

    fn is_splittable(&self, path: &Path) -> bool {
        TextInputFormat.is_splittable(path)
    }
}

struct Reader {
    lines: LineRecordReader,
    separator: Finder<'static>,
}

impl RecordReader<Text, Text> for Reader {
    fn next(&mut self, key: &mut Text, value: &mut Text) -> Result<bool> {
        read_pair(&mut self.lines, &self.separator, key, value)
    }

    fn progress(&self) -> f32 {
        self.lines.progress()
    }

    fn place(&self) -> Option<String> {
        self.lines.place()
    }

    fn next_batch(&mut self, batch: &mut [(Text, Text)]) -> Result<usize> {
        let separator = &self.separator;
        self.lines.fill(
            batch,
            |(key, value), line| cut(line.bytes(), separator, key, value),
            |lines, (key, value)| read_pair(lines, separator, key, value),
        )
    }

    fn place_in_batch(&self, index: usize) -> Option<String> {
        self.lines.place_in_batch(index)
    }
}

fn read_pair(
    lines: &mut LineRecordReader,
    separator: &Finder,
    key: &mut Text,
    value: &mut Text,
) -> Result<bool> {
    let Some((_, line)) = lines.next_line()? else { return Ok(false) };
    cut(line, separator, key, value);
    Ok(true)
}

#[inline(always)]
fn cut(line: &[u8], separator: &Finder, key: &mut Text, value: &mut Text) {
    let at = match *separator.needle() {
        [byte] => Fields::new(line, byte).next().map(<[u8]>::len),
        _ => separator.find(line),
    };
    let (first, rest) = line.split_at(at.unwrap_or(line.len()));
    key.set(first);
    value.set(rest.get(separator.needle().len()..).unwrap_or_default());
}
