//! Paths, and the contract of a file system.

use std::ffi::OsStr;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::OsStrExt;

use mr_io::fs::{FileSystem, FileSystems, Path, glob};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn file_systems(key: &str, value: &str) -> FileSystems {
    FileSystems::new([(key.to_owned(), value.to_owned())])
}

fn write(fs: &FileSystems, path: &Path, data: &[u8]) {
    let mut file = fs.create(path).unwrap();
    file.write_all(data).unwrap();
    file.finish().unwrap();
}

#[test]
fn paths_are_normalized() {
    for (text, printed, parent, name) in [
        ("file:///a//b/", "file:/a/b", Some("file:/a"), "b"),
        ("HDFS://host:1", "hdfs://host:1/", None, ""),
        ("/../a/./b/..", "/a", Some("/"), "a"),
        ("a/../../b", "../b", Some(".."), "b"),
        ("12:00%20#?", "12:00%20#?", Some("."), "12:00%20#?"),
        ("./a:/b", "./a:/b", Some("a:"), "b"),
        ("a/..", ".", None, "."),
    ] {
        let path = Path::new(text);
        assert_eq!(path.to_string(), printed);
        assert_eq!(path.parent().map(|parent| parent.to_string()).as_deref(), parent);
        assert_eq!(path.name(), name);
    }
    assert_eq!(Path::new("hdfs://host/a").to_local(), None);
    assert_eq!(Path::new("file://host/a").to_local(), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_path_survives_serde(
        root in prop::sample::select(&["", "/", "./", "file:/", "hdfs://host:1/"][..]),
        bytes in prop::collection::vec(prop::sample::select(&b"ax41/.:,\\${\n\xc3\xa9\xff"[..]), 0..12),
    ) {
        let path = Path::new(root).join(OsStr::from_bytes(&bytes));
        let json = serde_json::to_string(&path).unwrap();
        prop_assert_eq!(serde_json::from_str::<Path>(&json).unwrap(), path);
    }
}

/// What every file system must do, tried below `root`.
fn check_contract(fs: &FileSystems, root: &Path) {
    let path = |name| root.join(name);
    let data: Vec<u8> = (0..3_000_000_u32).map(|n| (n % 251) as u8).collect();
    write(fs, &path("d/big"), &data);
    write(fs, &path("d/B, 50% [1]"), b"");
    write(fs, &path("e/small"), b"small");

    let mut file = fs.open(&path("d/big")).unwrap();
    assert_eq!(file.size(), 3_000_000);
    for start in [0, 2_999_990, 1_048_570, 3_000_000, 4_000_000] {
        let mut rest = Vec::new();
        file.seek(SeekFrom::Start(start as u64)).unwrap();
        file.read_to_end(&mut rest).unwrap();
        assert!(rest == data.get(start..).unwrap_or_default(), "from {start}");
    }
    for start in [7, 100, 50, 2_000_000] {
        let mut byte = [0];
        file.seek(SeekFrom::Start(start as u64)).unwrap();
        file.read_exact(&mut byte).unwrap();
        assert_eq!(byte[0], data[start]);
    }

    let version = fs.status(&path("e/small")).unwrap().version();
    let read_version = || fs.open_version(&path("e/small"), &version)?.read_to_end(&mut Vec::new());
    assert_eq!(read_version().unwrap(), 5);
    fs.delete(&path("e/small"), false).unwrap();
    // Some file systems tell versions apart by a coarse clock.
    std::thread::sleep(std::time::Duration::from_millis(20));
    write(fs, &path("e/small"), b"other");
    assert!(read_version().unwrap_err().to_string().contains("changed after it was listed"));

    let listed = fs.list(&path("d")).unwrap().into_iter().map(|status| (status.path, status.len));
    assert!(listed.eq([(path("d/B, 50% [1]"), 0), (path("d/big"), 3_000_000)]));
    assert_eq!(glob(fs, &path("{d,e}/[a-z]*")).unwrap().len(), 2);
    assert!(!fs.exists(&path("d/big/below")).unwrap());

    for (error, kind) in [
        (fs.create(&path("d/big")).err(), ErrorKind::AlreadyExists),
        (fs.rename(&path("e"), &path("d")).err(), ErrorKind::AlreadyExists),
        (fs.rename(&path("e/small"), &path("d/big")).err(), ErrorKind::AlreadyExists),
        (fs.rename(&path("nope"), &path("f")).err(), ErrorKind::NotFound),
        (fs.open(&path("nope")).err(), ErrorKind::NotFound),
        (fs.open(&path("d")).err(), ErrorKind::IsADirectory),
        (fs.list(&path("nope")).err(), ErrorKind::NotFound),
        (fs.list(&path("d/big")).err(), ErrorKind::NotADirectory),
        (fs.delete(&path("nope"), true).err(), ErrorKind::NotFound),
        (fs.delete(&path("d"), false).err(), ErrorKind::DirectoryNotEmpty),
    ] {
        let error = error.unwrap_or_else(|| panic!("expected {kind}"));
        assert!(error.kind() == kind && error.to_string().contains(&root.to_string()), "{error:?}");
    }

    fs.replace(&path("e/small"), &path("d/big")).unwrap();
    fs.rename(&path("d"), &path("f")).unwrap();
    fs.sync_dir(root).unwrap();
    assert_eq!(fs.status(&path("f/big")).unwrap().len, 5);
    fs.delete(root, true).unwrap();
    assert!(!fs.exists(root).unwrap());
}

/// Runs on the local disk, or in the directory that `MR_TEST_FS` names, such as one on HDFS.
#[test]
fn the_file_system_keeps_the_contract() {
    let folder = tempfile::tempdir().unwrap();
    let base = std::env::var_os("MR_TEST_FS").map_or(folder.path().into(), Path::new);
    let root = base.join(folder.path().file_name().unwrap());
    check_contract(&file_systems("dfs.blocksize", "1048576"), &root);
}

#[test]
fn a_file_that_shrinks_is_an_error() {
    let (fs, folder) = (FileSystems::default(), tempfile::tempdir().unwrap());
    let path = Path::from(folder.path()).join("log");
    write(&fs, &path, b"0123456789");
    let mut file = fs.open(&path).unwrap();
    std::fs::write(path.path(), "012").unwrap();
    let message = file.read_to_end(&mut Vec::new()).unwrap_err().to_string();
    assert!(message.starts_with(&format!("{path}: the file shrank")), "{message}");
}

#[test]
fn a_version_holds_for_as_long_as_the_file_is_read() {
    let (fs, folder) = (FileSystems::default(), tempfile::tempdir().unwrap());
    let path = Path::from(folder.path()).join("log");
    write(&fs, &path, b"0123456789");
    let listed = fs.status(&path).unwrap();
    let mut file = fs.open_version(&path, &listed.version()).unwrap();
    file.read_exact(&mut [0; 5]).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(20));
    std::fs::write(path.path(), "abcdefghij").unwrap();
    std::fs::File::open(path.path()).unwrap().set_modified(listed.modified).unwrap();
    assert!(mr_io::is_damage(&file.read(&mut [0; 5]).unwrap_err()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_size_says_nothing_has_no_version_to_read() {
    let (fs, path) = (FileSystems::default(), Path::new("/proc/filesystems"));
    let error = fs.open_version(&path, &fs.status(&path).unwrap().version()).err().unwrap();
    assert!(error.to_string().contains("not of its stated size"), "{error}");
}

#[test]
fn settings_choose_the_file_system() {
    let (here, bare) = (Path::from(std::env::current_dir().unwrap()), Path::new("."));
    let elsewhere = file_systems("fs.defaultFS", "gs://bucket");
    assert_eq!(elsewhere.status(&bare).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(elsewhere.status(&here).unwrap().block_size, 32 << 20);
    assert_eq!(file_systems("fs.local.block.size", "100").status(&bare).unwrap().block_size, 100);
    for (key, value) in [("fs.local.block.size", "0"), ("fs.defaultFS", "host:8020")] {
        assert!(file_systems(key, value).status(&bare).unwrap_err().to_string().contains(key));
    }
    assert_eq!(FileSystems::default().qualify(&bare).unwrap(), here);
    assert!(FileSystems::default().qualify(&Path::new("")).is_err());
}
