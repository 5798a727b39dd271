//! SequenceFiles that Hadoop wrote.

use mr_io::AnyWritable;
use mr_io::codec::Codec;
use mr_io::sequence_file::{Compression, Reader, WriterBuilder};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::sequence_file::rest;
use crate::vectors;

fn open(row: &Value) -> Reader {
    Reader::open(vectors::path(row["file"].as_str().unwrap())).unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn headers_and_records_are_read() {
    for row in vectors::rows("seq.jsonl") {
        let mut reader = open(&row);
        let header = reader.header();
        let codec = || Codec::from_name(row["codec"].as_str().unwrap()).unwrap();
        let compression = match row["compression"].as_str().unwrap() {
            "NONE" => Compression::None,
            "RECORD" => Compression::Record(codec()),
            _ => Compression::Block(codec()),
        };
        assert_eq!(header.compression, compression);
        assert_eq!(row["key_class"], header.key_class);
        assert_eq!(row["value_class"], header.value_class);
        assert_eq!(row["sync"], hex::encode(header.sync_marker));
        let metadata = row["options"].get("metadata").cloned().unwrap_or(serde_json::json!({}));
        assert_eq!(serde_json::json!(header.metadata), metadata);
        assert_eq!(row["header_length"], reader.position());

        let records = rest(&mut reader).unwrap();
        let mut digest = Sha256::new();
        for bytes in records.iter().flat_map(|(key, value)| [key, value]) {
            digest.update((bytes.len() as u32).to_be_bytes());
            digest.update(bytes);
        }
        assert_eq!(row["records"], records.len(), "{}", row["file"]);
        assert_eq!(row["records_sha256"], hex::encode(digest.finalize()), "{}", row["file"]);
    }
}

#[test]
fn syncs_and_splits_are_hadoops() {
    for row in vectors::rows("seq.jsonl") {
        let mut reader = open(&row);
        let mut from = reader.position() + 1;
        for sync in
            row["sync_offsets"].as_array().unwrap().iter().filter(|&sync| *sync != row["header_length"])
        {
            reader.sync(from).unwrap();
            assert_eq!(*sync, reader.position(), "{}", row["file"]);
            from = reader.position() + 1;
        }
        for split in row["splits"].as_array().unwrap() {
            let (start, len) = (number(&split[0]), number(&split[1]));
            let records = rest(&mut open(&row).split(start..start + len).unwrap()).unwrap();
            assert_eq!(split[2], records.len(), "{} {split}", row["file"]);
        }
    }
}

/// Compressed bytes may differ, so there the records must match, and so must the number of blocks.
#[test]
fn the_same_records_and_marker_give_hadoops_file() {
    for row in vectors::rows("seq.jsonl") {
        let mut reader = open(&row);
        let (header, options) = (reader.header().clone(), &row["options"]);
        let mut builder = WriterBuilder::new(header.key_class, header.value_class)
            .compression(header.compression)
            .sync_marker(header.sync_marker);
        for (name, value) in header.metadata {
            builder = builder.metadata(name, value);
        }
        if let Some(bytes) = options["sync_interval"].as_u64() {
            builder = builder.sync_interval(bytes);
        }
        if let Some(bytes) = options["block_size"].as_u64() {
            builder = builder.block_size(bytes as usize);
        }
        let records = rest(&mut reader).unwrap();
        let mut writer = builder.build(Vec::new(), "copy").unwrap();
        for (count, (key, value)) in (1..).zip(&records) {
            writer.append_raw(key, value).unwrap();
            if options["sync_every"].as_u64().is_some_and(|every| count % every == 0) {
                writer.sync().unwrap();
            }
        }
        let ours = writer.finish().unwrap();
        let theirs = std::fs::read(vectors::path(row["file"].as_str().unwrap())).unwrap();
        let syncs = |file| memchr::memmem::find_iter(file, &header.sync_marker).count();
        match header.compression {
            Compression::None => assert!(ours == theirs, "{}", row["file"]),
            Compression::Record(_) => {}
            Compression::Block(_) => assert_eq!(syncs(&ours), syncs(&theirs), "{}", row["file"]),
        }
        let mut copy = Reader::new(std::io::Cursor::new(ours), "copy").unwrap();
        assert_eq!(copy.header(), reader.header());
        assert!(rest(&mut copy).unwrap() == records, "{}", row["file"]);
    }
}

#[test]
fn dynamic_values_print_as_hadoop_fs_text() {
    // Shared by all files, so they change class as they go.
    let (mut key, mut value) = (AnyWritable::default(), AnyWritable::default());
    for row in vectors::rows("seq.jsonl") {
        let (mut reader, mut text) = (open(&row), String::new());
        while reader.next(&mut key, &mut value).unwrap() {
            text += &format!("{key}\t{value}\n");
        }
        if let Some(column) = [&key, &value].iter().position(|any| matches!(any, AnyWritable::Float(_))) {
            // JDK 17 prints more digits than we and later JDKs do, for the same floats.
            let shortest = |line: &str| {
                let mut fields: Vec<_> = line.split('\t').map(String::from).collect();
                fields[column] = fields[column].parse::<f32>().unwrap().to_string();
                fields
            };
            let theirs = std::fs::read_to_string(vectors::path(row["text_file"].as_str().unwrap())).unwrap();
            assert!(text.lines().map(shortest).eq(theirs.lines().map(shortest)), "{text}");
            continue;
        }
        assert_eq!(row["text_sha256"], hex::encode(Sha256::digest(&text)), "{}: {text}", row["file"]);
    }
}
