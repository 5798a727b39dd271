//! Compressed text files.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::lines::{LineOptions, LineReader};

use super::{CODECS, Case, expect, read_splits};

pub(super) fn cases(lines: &str) -> [Box<dyn Case>; 5] {
    CODECS.map(|codec| Box::new(Stream { codec, lines: lines.into() }) as _)
}

struct Stream {
    codec: Codec,
    lines: String,
}

impl Stream {
    fn file(&self, path: &Path) -> PathBuf {
        path.with_extension(&self.codec.extension()[1..])
    }
}

impl Case for Stream {
    fn name(&self) -> String {
        format!("stream-0-{}", self.codec.name())
    }

    fn write(&self, path: &Path) -> Result<()> {
        let mut writer = self.codec.parallel_writer(File::create(self.file(path))?, 2);
        writer.write_all(self.lines.as_bytes())?;
        Ok(writer.finish().map(drop)?)
    }

    fn check(&self, path: &Path) -> Result<()> {
        let path = self.file(path);
        let mut text = String::new();
        self.codec.reader(File::open(&path)?)?.read_to_string(&mut text)?;
        expect("the text", &self.lines, &text)?;
        if !self.codec.is_splittable() {
            return Ok(());
        }
        let options = LineOptions { codec: Some(self.codec), ..LineOptions::default() };
        let joined = read_splits(&path, |bytes| {
            let (mut reader, mut text) = (LineReader::open(File::open(&path)?, bytes, &options)?, Vec::new());
            while let Some((_, line)) = reader.next_line()? {
                text.extend(line.iter().chain(b"\n"));
            }
            Ok(text)
        })?;
        expect("the text of the splits", self.lines.as_bytes(), &joined)
    }
}
