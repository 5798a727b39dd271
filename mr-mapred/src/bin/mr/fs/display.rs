//! Commands that print what files hold: `-cat` and `-text`.

use std::ffi::OsString;
use std::io::{self, Cursor, Read, Write};

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::fs::FileSystem;
use mr_io::{AnyWritable, sequence_file};

use super::shell::{Item, Shell, fault};
use crate::is_closed_pipe;

pub(super) fn cat(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        io::copy(&mut open(shell, &item)?, &mut shell.out)?;
        Ok(())
    })
}

pub(super) fn text(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let items = shell.expand_all(args)?;
    shell.each(items, |shell, item| {
        let (mut file, mut start) = (open(shell, &item)?, Vec::new());
        file.by_ref().take(4).read_to_end(&mut start)?;
        let codec = match start[..] {
            // The version byte tells a SequenceFile from text that starts with the same letters.
            [b'S', b'E', b'Q', 0..=8] => return print_records(shell, &item),
            [b'O', b'b', b'j', 1] => return Err(fault(&item.shown, "Avro files are not supported")),
            [0x1f, 0x8b, ..] => Some(Codec::Gzip),
            _ => Codec::from_extension(item.status.path.name()),
        };
        let whole = Cursor::new(start).chain(file);
        let plain = match codec {
            Some(codec) => codec.reader(whole),
            None => Ok(Box::new(whole) as _),
        };
        let copied = plain.and_then(|mut plain| io::copy(&mut plain, &mut shell.out));
        match copied.map_err(anyhow::Error::from) {
            Err(error) if !is_closed_pipe(&error) => Err(fault(&item.shown, error)),
            result => result.map(drop),
        }
    })
}

/// Refuses the file that standard output goes to, which would grow as fast as it is read.
fn open(shell: &Shell, item: &Item) -> Result<Box<dyn Read + Send>> {
    if let Some(local) = item.status.path.to_local().filter(|local| local.is_file())
        && let (Ok(input), Ok(output)) = (rustix::fs::stat(local), rustix::fs::fstat(io::stdout()))
        && (input.st_dev, input.st_ino) == (output.st_dev, output.st_ino)
    {
        return Err(fault(&item.shown, "Is also the output"));
    }
    shell.open_stream(item)
}

fn print_records(shell: &mut Shell, item: &Item) -> Result<()> {
    let mut reader = sequence_file::Reader::new(shell.fs.open(&item.status.path)?, &item.status.path)?;
    let empty = |class| AnyWritable::for_class(class).map_err(|error| fault(&item.shown, error));
    let (mut key, mut value) = (empty(&reader.header().key_class)?, empty(&reader.header().value_class)?);
    let mut line = Vec::new();
    while reader.next(&mut key, &mut value)? {
        line.clear();
        key.print_java_string(&mut line);
        line.push(b'\t');
        value.print_java_string(&mut line);
        line.push(b'\n');
        shell.out.write_all(&line)?;
    }
    Ok(())
}
