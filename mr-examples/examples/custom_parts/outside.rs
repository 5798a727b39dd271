//! A file system, an input format and their settings, as another crate would add them.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::sync::Arc;

use mr_mapreduce::io::fs::{Backend, FileStatus, FileSystems, ReadFile, Version, WriteFile};
use mr_mapreduce::prelude::*;

/// `shelf://NAME/a` is `a` in the folder, on any file system, that the setting `shelf.NAME.folder` names.
pub(crate) struct Shelf {
    root: Path,
    folder: Path,
    files: FileSystems,
}

impl Shelf {
    /// For `register_scheme`.
    pub(crate) fn connect(root: &Path, settings: &HashMap<String, String>) -> io::Result<Arc<dyn Backend>> {
        let key = format!("shelf.{}.folder", root.authority().unwrap_or_default());
        let unset = || io::Error::new(ErrorKind::InvalidInput, format!("{key} is not set"));
        let folder = Path::new(settings.get(&key).ok_or_else(unset)?);
        Ok(Arc::new(Self { root: root.clone(), folder, files: FileSystems::new(settings.clone()) }))
    }

    fn real(&self, path: &Path) -> Path {
        let path = std::path::Path::new(path.path());
        self.folder.join(path.strip_prefix("/").unwrap_or(path))
    }
}

impl Backend for Shelf {}

impl FileSystem for Shelf {
    fn qualify(&self, path: &Path) -> io::Result<Path> {
        Ok(self.root.join(path.path()))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadFile>> {
        self.files.open(&self.real(path))
    }

    fn open_version(&self, path: &Path, version: &Version) -> io::Result<Box<dyn ReadFile>> {
        self.files.open_version(&self.real(path), version)
    }

    fn create(&self, path: &Path) -> io::Result<Box<dyn WriteFile>> {
        self.files.create(&self.real(path))
    }

    fn status(&self, path: &Path) -> io::Result<FileStatus> {
        Ok(FileStatus { path: self.qualify(path)?, ..self.files.status(&self.real(path))? })
    }

    fn list(&self, path: &Path) -> io::Result<Vec<FileStatus>> {
        let (folder, entries) = (self.qualify(path)?, self.files.list(&self.real(path))?);
        Ok(entries
            .into_iter()
            .map(|entry| FileStatus { path: folder.join(entry.path.name()), ..entry })
            .collect())
    }

    fn mkdirs(&self, path: &Path) -> io::Result<()> {
        self.files.mkdirs(&self.real(path))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.files.rename(&self.real(from), &self.real(to))
    }

    fn delete(&self, path: &Path, recursive: bool) -> io::Result<()> {
        self.files.delete(&self.real(path), recursive)
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.files.sync_dir(&self.real(path))
    }
}

/// Reads the fields of a file, each with its offset. A field ends at the byte `fields.end`, a number.
pub(crate) struct Fields;

impl FileInputFormat for Fields {
    type Key = LongWritable;
    type Value = Text;

    fn open(&self, split: &FileSplit, task: &Task) -> Result<Box<dyn RecordReader<LongWritable, Text>>> {
        let separator = task.conf().get_parsed("fields.end")?.context("fields.end is not set")?;
        let mut file = task.open_input(&split.path)?;
        // A field belongs to the split that holds its first byte, so the byte before decides where to start.
        let position = file.seek(io::SeekFrom::Start(split.start.saturating_sub(1)))?;
        let mut reader =
            FieldReader { file: BufReader::new(file), separator, position, end: split.range().end };
        if split.start > 0 {
            reader.position += reader.file.skip_until(separator)? as u64;
        }
        Ok(Box::new(reader))
    }
}

struct FieldReader {
    file: BufReader<Box<dyn ReadFile>>,
    separator: u8,
    position: u64,
    end: u64,
}

impl RecordReader<LongWritable, Text> for FieldReader {
    fn next(&mut self, offset: &mut LongWritable, field: &mut Text) -> Result<bool> {
        if self.position >= self.end {
            return Ok(false);
        }
        field.0.clear();
        offset.0 = self.position.try_into()?;
        self.position += self.file.read_until(self.separator, &mut field.0)? as u64;
        field.0.pop_if(|last| *last == self.separator);
        Ok(true)
    }
}
