//! A file's records as lines of text, whatever its container or compression: what `mr fs -text` prints
//! and `mr diff` compares.

use std::io::{self, Cursor, Read};

use anyhow::Result;
use mr_io::codec::Codec;
use mr_io::fs::{FileSystem, Path};
use mr_io::{AnyWritable, sequence_file};

type Text = Box<dyn Read + Send>;

/// What to do with a SequenceFile of keys or values that we cannot decode.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UnknownClass {
    Refuse,
    ShowBytes,
}

/// The text of `file`, which is open at the start of `path`.
pub(crate) fn decode(
    mut file: Text,
    fs: &dyn FileSystem,
    path: &Path,
    unknown: UnknownClass,
) -> Result<Text> {
    let mut start = Vec::new();
    file.by_ref().take(4).read_to_end(&mut start)?;
    let codec = match start[..] {
        // The version byte tells a SequenceFile from text that starts with the same letters.
        [b'S', b'E', b'Q', 0..=8] => return sequence_file(fs, path, unknown),
        #[cfg(feature = "tables")]
        [b'O', b'b', b'j', 1] | [b'P', b'A', b'R', _] | [b'O', b'R', b'C', _]
            if let Some(rows) = mr_mapreduce::table::JsonRows::open(fs, path)? =>
        {
            return Ok(Box::new(rows));
        }
        #[cfg(not(feature = "tables"))]
        [b'O', b'b', b'j', 1] => anyhow::bail!("reading Avro needs the feature `tables`"),
        [0x1f, 0x8b, ..] => Some(Codec::Gzip),
        _ => Codec::from_extension(path.name()),
    };
    let whole = Cursor::new(start).chain(file);
    Ok(match codec {
        Some(codec) => codec.reader(whole)?,
        None => Box::new(whole),
    })
}

fn sequence_file(fs: &dyn FileSystem, path: &Path, unknown: UnknownClass) -> Result<Text> {
    let mut reader = sequence_file::Reader::new(fs.open(path)?, path)?;
    let (key, value) = (&reader.header().key_class, &reader.header().value_class);
    match AnyWritable::for_class(key).and_then(|key| Ok((key, AnyWritable::for_class(value)?))) {
        Ok((mut key, mut value)) => Ok(lines(move |line| {
            if reader.next(&mut key, &mut value)? {
                key.print_java_string(line);
                line.push(b'\t');
                value.print_java_string(line);
                line.push(b'\n');
            }
            Ok(())
        })),
        Err(_) if unknown == UnknownClass::ShowBytes => Ok(lines(move |line| {
            if let Some((key, value)) = reader.next_raw()? {
                line.extend(format!("{}\t{}\n", hex::encode(key), hex::encode(value)).bytes());
            }
            Ok(())
        })),
        Err(error) => Err(error.into()),
    }
}

/// The text that `print_more` adds to a buffer, call by call, until it adds none.
fn lines(print_more: impl FnMut(&mut Vec<u8>) -> io::Result<()> + Send + 'static) -> Text {
    struct Lines<F>(F, Cursor<Vec<u8>>);

    impl<F: FnMut(&mut Vec<u8>) -> io::Result<()>> Read for Lines<F> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            let Self(print_more, printed) = self;
            if printed.position() == printed.get_ref().len() as u64 {
                printed.set_position(0);
                printed.get_mut().clear();
                print_more(printed.get_mut())?;
            }
            printed.read(into)
        }
    }
    Box::new(Lines(print_more, Cursor::default()))
}
