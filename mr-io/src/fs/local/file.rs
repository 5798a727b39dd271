//! Open local files.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};

use rustix::fs::OFlags;

use super::at;
use crate::fs::{Path, ReadFile, Version, WriteFile, invalid, named, seek_target};

/// Any program can set a file's modification time back, but not the time of its inode's last change.
pub(super) fn tag(file: &Metadata) -> String {
    format!("{}-{}.{}-{}.{}", file.ino(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec())
}

/// Without `NONBLOCK`, opening a named pipe waits for a writer.
pub(super) fn open_at_once(path: &std::path::Path) -> io::Result<File> {
    File::options().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)
}

pub(super) struct Reader {
    file: File,
    path: Path,
    size: u64,
    position: u64,
    /// What the file must still be after each read.
    version: Option<Version>,
}

impl Reader {
    pub(super) fn open(path: &Path, version: Option<&Version>) -> io::Result<Self> {
        let reader = at(path, |local| {
            let file = open_at_once(local)?;
            let metadata = file.metadata()?;
            if metadata.is_dir() {
                return Err(ErrorKind::IsADirectory.into());
            }
            if !metadata.is_file() && local != "/dev/null" {
                return Err(invalid("is a pipe or device; save its data to a file first".into()));
            }
            Ok(Self {
                file,
                path: path.clone(),
                size: metadata.len(),
                position: 0,
                version: version.cloned(),
            })
        })?;
        // A format need not read anything of a file that claims to be empty.
        if version.is_some() && reader.size == 0 {
            reader.read_at(&mut [0])?;
        }
        reader.check_version().map(|()| reader)
    }

    fn check_version(&self) -> io::Result<()> {
        let Some(version) = &self.version else { return Ok(()) };
        let now = self.file.metadata().map_err(|error| named(&self.path, error))?;
        if now.len() == version.len && tag(&now) == *version.tag {
            Ok(())
        } else {
            Err(version.outdated(&self.path))
        }
    }

    fn read_at(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { path, size, position, .. } = self;
        let read = self.file.read_at(buffer, *position).map_err(|error| named(path, error))?;
        self.check_version()?;
        let ends_early = read == 0 && !buffer.is_empty() && position < size;
        if self.version.is_some() && (ends_early || read > 0 && position + read as u64 > *size) {
            let message = format!(
                "its contents are not of its stated size, {size} bytes; copy it to a plain file first"
            );
            return Err(named(path, invalid(message)));
        }
        if ends_early {
            return Err(io::Error::other(format!(
                "{path}: the file shrank while it was read: it had {size} bytes, \
                 and now has none at offset {position}"
            )));
        }
        Ok(read)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.read_at(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = seek_target(&self.path, to, self.position, self.size)?;
        Ok(self.position)
    }
}

impl ReadFile for Reader {
    fn size(&self) -> u64 {
        self.size
    }
}

pub(super) struct Writer {
    file: File,
    path: Path,
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    sync_started_to: u64,
}

impl Writer {
    pub(super) fn new(file: File, path: &Path) -> Self {
        Self { file, path: path.clone(), sync_started_to: 0 }
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| named(&self.path, error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl WriteFile for Writer {
    /// On Linux this advice starts writing dirty pages out, and leaves them in the cache.
    fn start_sync(&mut self) {
        #[cfg(target_os = "linux")]
        if let Ok(end) = self.file.stream_position() {
            let start = std::mem::replace(&mut self.sync_started_to, end);
            if let Err(error) = rustix::fs::fadvise(&self.file, start, None, rustix::fs::Advice::DontNeed) {
                log::debug!("{}: cannot start a sync: {error}", self.path);
            }
        }
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.file.sync_data().map_err(|error| named(&self.path, error))
    }
}
