//! The sort benchmark's files: records of 100 bytes, of which the first 10 are the key.

use mr_mapreduce::prelude::*;

pub(crate) const KEY_LEN: usize = 10;
pub(crate) const RECORD_LEN: usize = 100;

/// Reads the records that start in each split.
pub(crate) struct TeraInputFormat {
    pub(crate) whole_files: bool,
}

impl FileInputFormat for TeraInputFormat {
    type Key = Text;
    type Value = Text;

    fn is_splittable(&self, path: &Path) -> bool {
        !self.whole_files && FixedLengthInputFormat.is_splittable(path)
    }

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<Text, Text>>> {
        Ok(Box::new(TeraReader(FixedLengthRecordReader::open(split, task, RECORD_LEN)?)))
    }
}

struct TeraReader(FixedLengthRecordReader);

impl RecordReader<Text, Text> for TeraReader {
    fn next(&mut self, key: &mut Text, value: &mut Text) -> Result<bool> {
        let Some((_, record)) = self.0.next_record()? else { return Ok(false) };
        key.set(&record[..KEY_LEN]);
        value.set(&record[KEY_LEN..RECORD_LEN]);
        Ok(true)
    }

    fn progress(&self) -> f32 {
        self.0.progress()
    }
}

/// Writes each key and value with nothing between or after them.
pub(crate) struct TeraOutputFormat;

impl OutputFormat<Text, Text> for TeraOutputFormat {
    fn named_writer(&self, task: &Task, name: &std::path::Path) -> Result<Box<dyn RecordWriter<Text, Text>>> {
        Ok(PartFile::create(task, name, None)?.into_writer(|key: &Text, value: &Text, out: &mut Vec<u8>| {
            // With the lengths known, each copy is a few moves and no call.
            let key: &[u8; KEY_LEN] = key.as_bytes().try_into()?;
            let value: &[u8; RECORD_LEN - KEY_LEN] = value.as_bytes().try_into()?;
            out.extend_from_slice(key);
            out.extend_from_slice(value);
            Ok(())
        }))
    }
}
