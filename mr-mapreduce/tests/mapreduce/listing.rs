//! Globs, input listing and split arithmetic, against Hadoop's recorded answers.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use mr_io::fs::{FileStatus, FileSystems, glob};
use mr_mapreduce::input::{old_split_size, split_ranges, split_size};
use mr_mapreduce::prelude::*;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::vectors;

const PREFIX: &str = "mapreduce.input.fileinputformat";

/// A folder of one-byte files, whose own name looks like a pattern and a variable.
fn tree<'a>(names: impl IntoIterator<Item = &'a str>) -> (tempfile::TempDir, Path) {
    let folder = tempfile::Builder::new().prefix("a[1],${x}\\").tempdir().unwrap();
    for file in names.into_iter().map(|name| folder.path().join(name)) {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "x").unwrap();
    }
    let root = folder.path().into();
    (folder, root)
}

fn names(root: &Path, files: Vec<FileStatus>) -> Vec<String> {
    files.iter().map(|file| file.path.to_string().replace(&format!("{root}/"), "")).collect()
}

fn list(root: &Path, pattern: &str, setting: Option<&str>) -> anyhow::Result<Vec<String>> {
    let mut conf = Configuration::from_iter(setting.map(|key| (format!("{PREFIX}.{key}"), "true")));
    add_input_path(&mut conf, root.join(pattern));
    Ok(names(root, list_input_files(&conf, &FileSystems::default(), &|_| true)?))
}

fn sorted(recorded: &Value) -> Option<Vec<String>> {
    let mut names: Vec<String> = serde_json::from_value(recorded.clone()).ok()?;
    names.sort();
    Some(names)
}

#[test]
fn patterns_find_hadoops_files() {
    for row in vectors::rows("globs.jsonl") {
        let (_folder, root) = tree(row["tree"].as_array().unwrap().iter().filter_map(Value::as_str));
        let cases = row["cases"].as_array().unwrap();
        assert!(cases.len() > 40);
        for case in cases {
            let pattern = case["pattern"].as_str().unwrap();
            // Hadoop finds nothing here, but a path that exists as typed is not a pattern.
            let expected = |key| match &case[key] {
                _ if pattern == "in/[z]" => Some(vec![pattern.to_owned()]),
                Value::Null => Some(Vec::new()),
                recorded => sorted(recorded),
            };
            let found = glob(&FileSystems::default(), &root.join(pattern));
            assert_eq!(found.ok().map(|found| names(&root, found)), expected("glob"), "{pattern}");
            let recursive = Some("input.dir.recursive");
            for (key, setting) in [
                ("new_api", None),
                ("old_api", None),
                ("new_api_recursive", recursive),
                ("old_api_recursive", recursive),
            ] {
                assert_eq!(list(&root, pattern, setting).ok(), expected(key), "{pattern} {key}");
            }
        }
    }
}

#[test]
fn input_paths_are_stored_as_hadoop_stores_them() {
    let cwd = std::env::current_dir().unwrap().display().to_string();
    for row in vectors::rows("input-paths.jsonl") {
        let mut conf = Configuration::new();
        add_input_paths(&mut conf, row["paths"].as_str().unwrap());
        let Ok(parsed) = input_paths(&conf) else {
            assert!(row["result"]["error"].is_string(), "{row}");
            continue;
        };
        let parsed: Vec<_> = parsed.iter().map(|p| p.to_string().replace(&cwd, "$CWD")).collect();
        let property = conf.get_raw(&format!("{PREFIX}.inputdir")).unwrap().replace(&cwd, "$CWD");
        assert_eq!(json!({"property": property, "parsed": parsed}), row["result"]);
    }
}

#[test]
fn any_name_survives_the_settings() {
    let mut conf = Configuration::from_iter([("x", "1")]);
    let paths = [&b"file:/caf\xe9"[..], b"file:/${x},\\x41\n\\", b"hdfs://host/ a "];
    let paths = paths.map(|path| Path::new(OsStr::from_bytes(path)));
    paths.iter().for_each(|path| add_input_path(&mut conf, path));
    assert_eq!(input_paths(&conf).unwrap(), paths);
}

#[test]
fn errors_name_the_cause() {
    let (folder, root) = tree(["in/a", "in/sub/b", "in/_SUCCESS"]);
    std::os::unix::fs::symlink("..", folder.path().join("in/sub/up")).unwrap();
    for (pattern, setting, cause) in [
        ("nope", None, "does not exist"),
        ("in/x*", None, "matches 0 files"),
        ("in/_SUCCESS", None, "is hidden"),
        ("in/[a", None, "a [ is not closed"),
        ("in", None, "in/sub is a directory"),
        ("in", Some("input.dir.recursive"), "in/sub/up: links to a directory that holds it"),
        (&"{a,b}".repeat(40), None, "more than 10000 paths"),
    ] {
        let message = list(&root, pattern, setting).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(list(&root, "in", Some("input.dir.nonrecursive.ignore.subdirs")).unwrap(), ["in/a"]);

    let mut conf = Configuration::new();
    add_input_path(&mut conf, root.join("in"));
    let files = list_input_files(&conf, &FileSystems::default(), &|path| path.name() != "sub");
    assert_eq!(names(&root, files.unwrap()), ["in/a"]);
}

#[test]
fn files_are_cut_where_hadoop_cuts_them() {
    for row in vectors::rows("splits.jsonl") {
        let files: Vec<(String, u64)> = serde_json::from_value(row["files"].clone()).unwrap();
        let limits = ["min", "max"].into_iter().filter(|limit| !row[limit].is_null());
        let settings = limits.map(|limit| (format!("{PREFIX}.split.{limit}size"), row[limit].to_string()));
        let conf = Configuration::from_iter(settings);
        let block_size = row["block_size"].as_u64().unwrap();
        let total = files.iter().map(|(_, len)| len).sum();
        let num_splits = row["num_splits"].as_u64().unwrap() as usize;
        for (api, size) in [
            ("new_api", split_size(&conf, block_size).unwrap()),
            ("old_api", old_split_size(&conf, total, num_splits, block_size).unwrap()),
        ] {
            let splits = files.iter().flat_map(|(name, len)| {
                let whole =
                    [".gz", ".deflate", ".snappy", ".lz4"].iter().any(|e| name.to_lowercase().ends_with(e));
                let ranges = split_ranges(*len, if whole { u64::MAX } else { size });
                ranges.map(move |(start, length)| json!([name, start, length]))
            });
            assert_eq!(splits.collect::<Value>(), row[api], "{api} {row}");
        }
    }
}

/// Reads two files in several splits on one slot, and has the first record's mapper change the second file.
fn read_while_changing<F>(
    format: F,
    change: fn(&std::path::Path) -> std::io::Result<()>,
) -> Result<Vec<Vec<u8>>>
where
    F: InputFormat<Key = LongWritable, Value = Text>,
{
    let mut sandbox = Sandbox::new();
    sandbox.write("a", "first\n");
    sandbox.write("b", "old\n".repeat(100));
    sandbox.conf.set("mr.slots", 1);
    sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 200);
    let victim = sandbox.path("in/b");
    let mapper = map_fn(move |_: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| {
        if line.to_str()? == "first" {
            // The kernel's clock for files is coarse.
            std::thread::sleep(std::time::Duration::from_millis(20));
            change(&victim)?;
        }
        cx.write(line, 1)
    });
    let job = Job::builder(&sandbox.conf, "count").input(format).mapper(mapper).reducer(Sum);
    job.output(TextOutputFormat).build()?.wait_for_completion(false).map(|_| sandbox.parts())
}

#[test]
fn input_that_changes_during_the_job_fails_it_at_once() {
    assert_eq!(read_while_changing(TextInputFormat, |_| Ok(())).unwrap(), [b"first\t1\nold\t100\n"]);
    let changes: [fn(&std::path::Path) -> std::io::Result<()>; 3] = [
        |path| std::fs::write(path, "new\n".repeat(100)),
        |path| std::fs::write(path, "old\n".repeat(101)),
        |path| {
            std::fs::write(path.with_file_name(".next"), "new\n".repeat(100))?;
            std::fs::rename(path.with_file_name(".next"), path)
        },
    ];
    for change in changes {
        let combined = read_while_changing(CombineFileInputFormat(TextInputFormat), change);
        for outcome in [read_while_changing(TextInputFormat, change), combined] {
            let message = outcome.unwrap_err().to_string();
            assert!(message.contains("in/b: the file changed") && !message.contains(" times"), "{message}");
        }
    }
}
