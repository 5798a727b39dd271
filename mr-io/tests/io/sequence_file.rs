//! SequenceFiles: round trips, splits and damage.

use std::io::{self, Cursor, Write};

use mr_io::codec::Codec;
use mr_io::sequence_file::{Compression, MAX_RECORD_LEN, Reader, Writer, WriterBuilder};
use mr_io::{BytesWritable, IntWritable, LongWritable, NullWritable, Text};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

type Records = Vec<(Vec<u8>, Vec<u8>)>;

const FRAMINGS: [Compression; 3] =
    [Compression::None, Compression::Record(Codec::Snappy), Compression::Block(Codec::Deflate)];

fn small(compression: Compression) -> WriterBuilder {
    WriterBuilder::new("K", "V").compression(compression).sync_interval(100).block_size(60)
}

fn numbered(count: usize) -> Records {
    (0..count).map(|n| (format!("key {n}").into(), "v".repeat(n % 23).into())).collect()
}

fn write(builder: &WriterBuilder, records: &Records) -> io::Result<Vec<u8>> {
    let mut writer = builder.build(Vec::new(), "test.seq")?;
    records.iter().try_for_each(|(key, value)| writer.append_raw(key, value))?;
    writer.finish()
}

fn open(file: &[u8]) -> io::Result<Reader<Cursor<&[u8]>>> {
    Reader::new(Cursor::new(file), "test.seq")
}

pub(crate) fn rest<R: io::Read + io::Seek>(reader: &mut Reader<R>) -> io::Result<Records> {
    let mut records = Vec::new();
    while let Some((key, value)) = reader.next_raw()? {
        records.push((key.to_vec(), value.to_vec()));
    }
    Ok(records)
}

fn read(file: &[u8]) -> io::Result<Records> {
    rest(&mut open(file)?)
}

fn read_in_splits(file: &[u8], cuts: impl IntoIterator<Item = usize>) -> io::Result<Records> {
    let (mut records, mut start) = (Vec::new(), 0);
    for end in cuts.into_iter().chain([file.len()]) {
        records.extend(rest(&mut open(file)?.split(start..end as u64)?)?);
        start = end as u64;
    }
    Ok(records)
}

fn assert_located(error: &io::Error) {
    assert!(error.to_string().starts_with("test.seq at offset "), "{error}");
}

fn compressions() -> impl Strategy<Value = Compression> {
    let compressed =
        Codec::ALL.into_iter().flat_map(|codec| [Compression::Record(codec), Compression::Block(codec)]);
    prop_oneof![1 => Just(Compression::None), 4 => proptest::sample::select(compressed.collect::<Vec<_>>())]
}

fn records() -> impl Strategy<Value = Records> {
    vec((vec(any::<u8>(), 0..12), vec(prop_oneof![Just(0xff), any::<u8>()], 0..150)), 0..20)
}

proptest! {
    #![proptest_config(Config { cases: 48, failure_persistence: None, rng_seed: RngSeed::Fixed(3), ..Config::default() })]

    #[test]
    fn any_cut_yields_each_record_once(
        compression in compressions(),
        records in records(),
        cuts in vec(any::<prop::sample::Index>(), 0..6),
    ) {
        let file = write(&small(compression), &records)?;
        let mut cuts: Vec<_> = cuts.iter().map(|cut| cut.index(file.len())).collect();
        cuts.sort();
        prop_assert_eq!(&read(&file)?, &records);
        prop_assert_eq!(&read_in_splits(&file, cuts)?, &records);
    }

    #[test]
    fn threads_do_not_change_the_bytes(compression in compressions(), records in records()) {
        let [alone, helped] = [0, 3].map(|threads| write(&small(compression).threads(threads), &records).unwrap());
        prop_assert_eq!(&alone, &helped);
        for threads in [0, 3] {
            prop_assert_eq!(&rest(&mut open(&alone)?.threads(threads)?)?, &records);
        }
    }
}

#[test]
fn a_cut_at_every_byte_yields_each_record_once() {
    for compression in FRAMINGS {
        let file = write(&small(compression), &numbered(40)).unwrap();
        assert_eq!(read_in_splits(&file, 0..file.len()).unwrap(), numbered(40), "{compression:?}");
    }
}

#[test]
fn records_larger_than_the_buffers_round_trip() {
    let mut records = numbered(20_000);
    records[7000].1 = (0..700_000_u32).map(|n| (n % 251) as u8).collect();
    for compression in
        [Compression::None, Compression::Record(Codec::Snappy), Compression::Block(Codec::Snappy)]
    {
        let builder = WriterBuilder::new("K", "V").compression(compression).block_size(30_000);
        let file = write(&builder.threads(2), &records).unwrap();
        assert!(
            read_in_splits(&file, (0..file.len()).step_by(90_001)).unwrap() == records,
            "{compression:?}"
        );
    }
}

#[test]
fn a_truncated_file_is_an_error_unless_cut_between_frames() {
    for compression in FRAMINGS {
        let records = numbered(30);
        let file = write(&small(compression), &records).unwrap();
        let mut reader = open(&file).unwrap();
        let marker = reader.header().sync_marker;
        let mut boundaries = vec![reader.position()];
        while reader.next_raw().unwrap().is_some() {
            boundaries.push(reader.position());
        }
        for len in 0..file.len() {
            let after_sync = file[..len].ends_with(&marker) && !matches!(compression, Compression::Block(_));
            let whole = after_sync || boundaries.contains(&(len as u64));
            let result = read(&file[..len]).inspect_err(assert_located);
            assert_eq!(result.is_ok(), whole, "{compression:?} cut to {len}");
            assert!(records.starts_with(&result.unwrap_or_default()));
        }
    }
}

#[test]
fn a_changed_byte_in_checksummed_blocks_is_an_error() {
    let file = write(&small(Compression::Block(Codec::Deflate)), &numbered(25)).unwrap();
    for at in open(&file).unwrap().position() as usize..file.len() {
        for mask in [0x01, 0x80] {
            let mut damaged = file.clone();
            damaged[at] ^= mask;
            // Deflate has padding bits, which nothing depends on.
            match read_in_splits(&damaged, [file.len() / 2]) {
                Ok(records) => assert_eq!(records, numbered(25), "byte {at}"),
                Err(error) => assert_located(&error),
            }
        }
    }
}

#[test]
fn any_flipped_bit_of_a_records_lengths_is_an_error() {
    let mut writer = Writer::builder::<Text, Text>().build(Vec::new(), "test.seq").unwrap();
    let mut starts = Vec::new();
    for word in ["one", "three", "seventeen"] {
        starts.push(writer.position().unwrap() as usize);
        writer.append(&Text::from(word), &Text::from("value")).unwrap();
    }
    let file = writer.finish().unwrap();
    for (start, bit) in starts.into_iter().flat_map(|start| (0..64).map(move |bit| (start, bit))) {
        let mut damaged = file.clone();
        damaged[start + bit / 8] ^= 1 << (bit % 8);
        let mut reader = open(&damaged).unwrap();
        let error =
            (0..3).find_map(|_| reader.next(&mut Text::default(), &mut Text::default()).err()).unwrap();
        assert!(error.to_string().starts_with(&format!("test.seq at offset {start}: ")), "{error}");
    }
}

#[test]
fn a_length_past_the_limit_is_refused_even_if_the_file_is_that_long() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(&write(&small(Compression::None), &Vec::new()).unwrap()).unwrap();
    file.write_all(&(MAX_RECORD_LEN as u32 + 1).to_be_bytes()).unwrap();
    file.as_file().set_len(2 * MAX_RECORD_LEN as u64).unwrap();
    let error = Reader::open(file.path()).unwrap().next_raw().unwrap_err();
    assert!(error.to_string().ends_with("is 1073741825, past the limit of 1073741824"), "{error}");
}

#[test]
fn an_error_repeats_until_sync_skips_the_damage() {
    for compression in FRAMINGS {
        let mut file = write(&small(compression), &numbered(60)).unwrap();
        let mut reader = open(&file).unwrap();
        reader.sync(file.len() as u64 / 2).unwrap();
        let damaged = reader.position();
        file[damaged as usize + 9] ^= 1;

        let mut reader = open(&file).unwrap();
        let expected = format!("test.seq at offset {damaged}: a sync marker differs from the header's");
        assert_eq!(rest(&mut reader).unwrap_err().to_string(), expected);
        assert_eq!(rest(&mut reader).unwrap_err().to_string(), expected);
        reader.sync(reader.position() + 1).unwrap();
        let tail = rest(&mut reader).unwrap();
        assert!(!tail.is_empty() && numbered(60).ends_with(&tail));
    }
}

#[test]
fn seek_finds_what_the_writer_was_about_to_write() {
    for compression in FRAMINGS {
        let records = numbered(30);
        let mut writer = small(compression).build(Vec::new(), "test.seq").unwrap();
        let mut positions = Vec::new();
        for (key, value) in &records {
            positions.push(writer.position().unwrap());
            writer.append_raw(key, value).unwrap();
        }
        let file = writer.finish().unwrap();
        let mut reader = open(&file).unwrap();
        for position in positions.iter().rev() {
            reader.seek(*position).unwrap();
            let first = positions.iter().position(|other| other == position).unwrap();
            assert_eq!(rest(&mut reader).unwrap(), records[first..]);
        }
        assert_located(&reader.seek(file.len() as u64 + 1).unwrap_err());
    }
}

#[test]
fn a_file_stored_inside_another_does_not_confuse_splits() {
    let builder = small(Compression::None);
    let mut records = numbered(30);
    records.push((b"inner".into(), write(&builder, &numbered(30)).unwrap()));
    records.extend(numbered(5));
    let outer = write(&builder, &records).unwrap();
    assert_eq!(read_in_splits(&outer, (0..outer.len()).step_by(7)).unwrap(), records);
}

#[test]
fn a_record_that_holds_the_files_own_marker_is_refused() {
    let builder = WriterBuilder::new("K", "V");
    let mut records = numbered(12_000);
    records.push((b"inner".into(), write(&builder, &records).unwrap()));
    let error = write(&builder, &records).unwrap_err();
    assert!(error.to_string().contains("holds the file's own sync marker"), "{error}");
    assert!(read(&write(&builder.metadata("level", "outer"), &records).unwrap()).unwrap() == records);
}

#[test]
fn other_classes_are_refused() {
    let mut writer = Writer::builder::<Text, IntWritable>().build(Vec::new(), "test.seq").unwrap();
    let error = writer.append(&BytesWritable::default(), &IntWritable(1)).unwrap_err();
    let expected = "test.seq: its keys are org.apache.hadoop.io.Text, not org.apache.hadoop.io.BytesWritable";
    assert_eq!(error.to_string(), expected);
    writer.append(&Text::from("a"), &IntWritable(1)).unwrap();
    let file = writer.finish().unwrap();

    let mut reader = open(&file).unwrap();
    assert!(reader.next(&mut Text::default(), &mut IntWritable(0)).unwrap());
    let error = reader.next(&mut Text::default(), &mut LongWritable(0)).unwrap_err();
    let expected =
        "test.seq: its values are org.apache.hadoop.io.IntWritable, not org.apache.hadoop.io.LongWritable";
    assert_eq!(error.to_string(), expected);
}

#[test]
fn other_files_are_refused() {
    for (file, cause) in
        [(&b""[..], "does not start with SEQ"), (b"a,b\n", "does not start"), (b"SEQ\x07", "says 7")]
    {
        let error = read(file).unwrap_err().to_string();
        assert!(error.contains("not a SequenceFile") && error.contains(cause), "{error}");
    }
}

#[test]
fn finish_fails_after_a_failed_write() {
    struct FailsOnce(bool);
    impl Write for FailsOnce {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if std::mem::take(&mut self.0) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(bytes.len()) }
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut writer =
        Writer::builder::<NullWritable, NullWritable>().build(FailsOnce(true), "full.seq").unwrap();
    assert_eq!(writer.append_raw(&[], &[1; 300_000]).unwrap_err().kind(), io::ErrorKind::StorageFull);
    assert!(writer.finish().is_err());
}
