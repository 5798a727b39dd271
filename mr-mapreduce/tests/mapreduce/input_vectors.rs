//! The text formats and their splits, against Hadoop's recorded answers.

use std::sync::Arc;

use mr_io::fs::FileStatus;
use mr_mapreduce::prelude::*;
use serde_json::{Value, json};

use crate::probe::{CutAt, Spy, assert_fails, read};
use crate::sandbox::Sandbox;
use crate::vectors;

fn unhex(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

fn sandbox_with(row: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("data", unhex(&row["data"]));
    sandbox
}

fn lines_json(lines: &[(LongWritable, Text)]) -> Value {
    lines.iter().map(|(offset, line)| json!([offset.0, hex::encode(&line.0)])).collect()
}

#[test]
fn lines_are_hadoops_in_both_apis() {
    for row in vectors::rows("lines.jsonl") {
        let mut sandbox = sandbox_with(&row);
        if row["data"] == "fffe61000a00" {
            // Hadoop does not decode UTF-16.
            assert_eq!(read(&sandbox.conf, TextInputFormat).unwrap(), [[(LongWritable(0), Text::from("a"))]]);
            continue;
        }
        if row["delimiter"].is_string() {
            let delimiter = String::from_utf8(unhex(&row["delimiter"])).unwrap();
            sandbox.conf.set("textinputformat.record.delimiter", delimiter);
        }
        if let Some(length) = row["max_length"].as_u64() {
            sandbox.conf.set("mapreduce.input.linerecordreader.line.maxlength", length);
        }
        // Where the two differ, the new API's offsets are wrong.
        let expected = row.get("old_api_records").unwrap_or(&row["records"]);
        for api in ["new", "old"] {
            sandbox.conf.set("mr.api", api);
            assert_eq!(
                &lines_json(&read(&sandbox.conf, TextInputFormat).unwrap().concat()),
                expected,
                "{row}"
            );
        }
        for split in row["split"].as_array().unwrap() {
            let cuts =
                (0..unhex(&row["data"]).len() as u64).step_by(split["size"].as_u64().unwrap() as usize);
            let seen = read(&sandbox.conf, CutAt(TextInputFormat, cuts.collect())).unwrap();
            assert_eq!(&lines_json(&seen.concat()), expected, "{row}");
            if split.get("differs").is_none() && row["data"] != "" {
                assert_eq!(seen.iter().map(Vec::len).collect::<Value>(), split["counts"], "{row}");
            }
        }
    }
}

#[test]
fn compressed_lines_fall_into_hadoops_splits() {
    for row in vectors::rows("lines-compressed.jsonl") {
        let (sandbox, file) = (Sandbox::new(), row["file"].as_str().unwrap());
        sandbox.write(file.trim_start_matches("codec/"), std::fs::read(vectors::path(file)).unwrap());
        let splits = row["splits"].as_array().unwrap();
        let cuts = splits.iter().map(|split| split["start"].as_u64().unwrap()).collect();
        let seen = read(&sandbox.conf, CutAt(TextInputFormat, cuts)).unwrap();
        assert_eq!(seen.len(), splits.len());
        for (lines, split) in seen.iter().zip(splits) {
            let keys: Vec<i64> = lines.iter().map(|(key, _)| key.0).collect();
            let found = json!([keys.len(), keys[..keys.len().min(3)], keys.last()]);
            assert_eq!(
                found,
                json!([split["records"], split["first_keys"], split["last_key"]]),
                "{file} {split}"
            );
        }
    }
}

/// Text files that need not exist.
struct Listed(Vec<FileStatus>);

impl FileInputFormat for Listed {
    type Key = LongWritable;
    type Value = Text;

    fn open(&self, _: &FileSplit, _: &Task) -> Result<Box<dyn RecordReader<LongWritable, Text>>> {
        Err(permanent("only the splits matter"))
    }

    fn list(&self, _: &[Path], _: &dyn Fn(&Path) -> bool, _: &JobContext) -> Result<Vec<FileStatus>> {
        Ok(self.0.clone())
    }

    fn cut(&self, files: &[FileStatus], job: &JobContext) -> Result<Vec<FileSplit>> {
        TextInputFormat.cut(files, job)
    }
}

#[test]
fn text_files_are_cut_as_in_both_apis() {
    for row in vectors::rows("splits.jsonl") {
        let mut sandbox = Sandbox::new();
        let status = file_systems(&sandbox.conf).unwrap().status(&sandbox.path("in").into()).unwrap();
        let (block_size, files) = (row["block_size"].as_u64().unwrap(), row["files"].clone());
        let file = |(name, len): (String, u64)| FileStatus {
            path: Path::new(name),
            len,
            block_size,
            ..status.clone()
        };
        let files: Vec<_> = serde_json::from_value::<Vec<_>>(files).unwrap().into_iter().map(file).collect();
        sandbox.conf.set("mapreduce.job.maps", &row["num_splits"]);
        for limit in ["min", "max"].into_iter().filter(|limit| !row[limit].is_null()) {
            sandbox.conf.set(format!("mapreduce.input.fileinputformat.split.{limit}size"), &row[limit]);
        }
        for api in ["new", "old"] {
            sandbox.conf.set("mr.api", api);
            let (format, splits) = Spy::new(Listed(files.clone()));
            assert_fails(read(&sandbox.conf, format), &["only the splits matter"]);
            let splits = Arc::clone(&splits).lock().clone();
            let found =
                splits.iter().filter_map(Split::file).map(|s| json!([s.path.to_string(), s.start, s.length]));
            assert_eq!(found.collect::<Value>(), row[format!("{api}_api")], "{api} {row}");
        }
    }
}

#[test]
fn nline_splits_are_hadoops() {
    for row in vectors::rows("nline.jsonl") {
        let mut sandbox = sandbox_with(&row);
        NLineInputFormat::set_lines_per_split(
            &mut sandbox.conf,
            row["lines_per_map"].as_u64().unwrap() as usize,
        );
        let mut expected = row["splits"].clone();
        if expected[1]["start"] == 0 {
            // Hadoop reads the first line twice.
            expected[1]["records"].as_array_mut().unwrap().remove(0);
        }
        let (format, splits) = Spy::new(NLineInputFormat);
        let (seen, splits) = (read(&sandbox.conf, format).unwrap(), splits.lock());
        let found = splits.iter().filter_map(Split::file).zip(&seen).map(|(split, lines)| {
            json!({"start": split.start, "length": split.length, "records": lines_json(lines)})
        });
        assert_eq!(found.collect::<Value>(), expected, "{row}");
    }
}

#[test]
fn keys_and_values_are_hadoops() {
    for row in vectors::rows("keyvalue.jsonl") {
        let mut sandbox = sandbox_with(&row);
        let separator = row["separator"].as_str();
        if let Some(separator) = separator {
            sandbox.conf.set("mapreduce.input.keyvaluelinerecordreader.key.value.separator", separator);
        }
        let outcome = read(&sandbox.conf, KeyValueTextInputFormat);
        let expected = match separator {
            Some("") => {
                assert_fails(outcome, &["key.value.separator"]);
                continue;
            }
            // Hadoop looks for one byte of such a character.
            Some(wide) if !wide.is_ascii() => {
                let lines = read(&sandbox.conf, TextInputFormat).unwrap().concat();
                let lines = lines.iter().map(|(_, line)| line.to_str().unwrap());
                let pairs = lines.map(|line| line.split_once(wide).unwrap_or((line, "")));
                pairs.map(|(key, value)| json!([hex::encode(key), hex::encode(value)])).collect()
            }
            _ => row["records"].clone(),
        };
        let records = outcome.unwrap().concat();
        let found = records.iter().map(|(key, value)| json!([hex::encode(&key.0), hex::encode(&value.0)]));
        assert_eq!(found.collect::<Value>(), expected, "{row}");
    }
}

#[test]
fn file_splits_have_hadoops_bytes() {
    for row in vectors::rows("filesplit.jsonl") {
        let [start, length] = ["start", "length"].map(|field| row[field].as_u64().unwrap());
        let split = FileSplit { path: Path::new(row["path"].as_str().unwrap()), start, length };
        assert_eq!(split.to_string(), row["string"]);
        vectors::check_wire(&split, &row["bytes"]);
        vectors::check_wire(&split, &row["old_api_bytes"]);
    }
}
