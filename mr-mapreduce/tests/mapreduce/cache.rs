use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use anyhow::Result;
use mr_conf::Configuration;
use mr_io::fs::LocalFileSystem;
use mr_mapreduce::internal::LocalCache;
use mr_mapreduce::{add_cache_archive, add_cache_file};
use tar::EntryType::{self, Directory, Fifo, Link, Regular, Symlink, XGlobalHeader};
use tempfile::TempDir;

struct Setup {
    root: TempDir,
    conf: Configuration,
}

impl Setup {
    fn new() -> Self {
        Self { root: tempfile::tempdir().unwrap(), conf: Configuration::new() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn uri(&self, name: &str) -> String {
        format!("file:{}", self.path(name).display())
    }

    fn write(&self, name: &str, data: impl AsRef<[u8]>) -> String {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), data).unwrap();
        self.uri(name)
    }

    fn with_archive(name: &str, data: &[u8]) -> Self {
        let mut setup = Self::new();
        let uri = setup.write(name, data);
        add_cache_archive(&mut setup.conf, format!("{uri}#lib"));
        setup
    }

    fn prepare(&self) -> Result<LocalCache> {
        LocalCache::prepare(&self.conf, &LocalFileSystem::new(), &self.path("cache"))
    }

    fn error(&self) -> String {
        format!("{:#}", self.prepare().unwrap_err())
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

/// An entry's type, name, and contents or target.
type Entry<'a> = (EntryType, &'a str, &'a str);

fn tar_of(entries: &[Entry]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for &(kind, name, text) in entries {
        let (data, target) = if kind == Regular { (text, "") } else { ("", text) };
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(data.len() as u64);
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_cksum();
        builder.append(&header, data.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip_of(entries: &[Entry]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for &(kind, name, text) in entries {
        match kind {
            Directory => writer.add_directory(name, options).unwrap(),
            Symlink => writer.add_symlink(name, text, options).unwrap(),
            _ => {
                writer.start_file(name, options).unwrap();
                writer.write_all(text.as_bytes()).unwrap();
            }
        }
    }
    writer.finish().unwrap().into_inner()
}

fn gzip(data: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn without_settings_nothing_is_made() {
    let setup = Setup::new();
    let cache = setup.prepare().unwrap();
    assert!(cache.is_empty() && !setup.path("cache").exists());
    assert!(cache.path("a").unwrap_err().to_string().contains("-files"));
}

#[test]
fn files_are_copied_under_their_names_and_linked() {
    let mut setup = Setup::new();
    let script = setup.write("map.sh", "script");
    setup.write("two words", "spaced");
    let percent = setup.write("100%25", "percent");
    let comma = setup.write("a,b.zip", "not unpacked");
    setup
        .conf
        .set("tmpfiles", format!("{script},{}#my%20list, {percent},{script}", setup.uri("two%20words")));
    add_cache_file(&mut setup.conf, &comma);
    add_cache_file(&mut setup.conf, &script);

    let cache = setup.prepare().unwrap();
    fs::write(setup.path("map.sh"), "edited while the job runs").unwrap();
    let cache: LocalCache = serde_json::from_str(&serde_json::to_string(&cache).unwrap()).unwrap();
    fs::create_dir(setup.path("work")).unwrap();
    cache.link_into(&setup.path("work")).unwrap();
    cache.link_into(&setup.path("work")).unwrap();

    let contents: Vec<_> = cache.names().map(|name| setup.read(&format!("work/{name}"))).collect();
    assert_eq!(contents, ["percent", "not unpacked", "script", "spaced"]);
    assert_eq!(cache.path("map.sh").unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o500);
    assert_eq!(
        cache.path("map.py").unwrap_err().to_string(),
        r#"no cache file is called "map.py"; there are ["100%25", "a,b.zip", "map.sh", "my list"]"#
    );
    assert!(cache.link_into(setup.root.path()).is_err(), "files in the way are not replaced");
}

#[test]
fn a_directory_is_copied_even_if_it_holds_the_cache() {
    let mut setup = Setup::new();
    setup.write("deep/er/a", "text");
    setup.conf.set("tmpfiles", setup.uri("#all"));
    setup.prepare().unwrap();
    assert_eq!(setup.read("cache/all/deep/er/a"), "text");
    assert!(!setup.path("cache/all/cache").exists());
}

#[test]
fn a_directory_that_links_to_itself_is_refused() {
    let mut setup = Setup::new();
    setup.write("data/a", "");
    symlink(".", setup.path("data/again")).unwrap();
    setup.conf.set("tmpfiles", setup.uri("data"));
    assert!(setup.error().contains("data/again"));
}

#[test]
fn bad_lists_are_refused_before_anything_is_copied() {
    let mut setup = Setup::new();
    let (first, second) = (setup.write("x/a", ""), setup.write("y/a", ""));
    for (list, cause) in [
        (format!("{first},{second}"), "are both called \"a\""),
        (format!("{first},{first}bsent"), "x/absent"),
        (format!("{first}#../a"), "not a plain file name"),
        (format!("{first}#%2e%2e"), "not a plain file name"),
    ] {
        setup.conf.set("tmpfiles", list);
        assert!(setup.error().contains(cause), "{}", setup.error());
        assert!(!setup.path("cache").exists());
    }
}

#[test]
fn each_format_unpacks() {
    let entries = [(Directory, "empty/", ""), (Symlink, "bin/run", "../src/a"), (Regular, "./src/a", "text")];
    let (tar, zip) = (tar_of(&entries), zip_of(&entries));
    let tgz = gzip(&tar);
    let padded = [&tgz[..], &[0; 999]].concat();
    for (name, data) in
        [("a.tar", &tar), ("a.tar.gz", &tgz), ("a.TGZ", &padded), ("a.zip", &zip), ("a.jar", &zip)]
    {
        let setup = Setup::with_archive(name, data);
        assert!(setup.prepare().unwrap().path("lib").unwrap().join("empty").is_dir(), "{name}");
        assert_eq!(setup.read("cache/lib/bin/run"), "text", "{name}");
    }
}

#[test]
fn other_archives_are_copied() {
    let setup = Setup::with_archive("a.rar", b"as it is");
    setup.prepare().unwrap();
    assert_eq!(setup.read("cache/lib"), "as it is");
}

#[test]
fn tar_oddities_unpack_as_tar_would() {
    let entries = [
        (XGlobalHeader, "pax_global_header", ""),
        (Directory, "./", ""),
        (Regular, "a", "old"),
        (Regular, "/a", "new"),
        (Link, "a", "a"),
        (Link, "b", "./a"),
    ];
    let setup = Setup::with_archive("a.tar", &tar_of(&entries));
    setup.prepare().unwrap();
    assert_eq!(setup.read("cache/lib/b"), "new");
    assert_eq!(fs::read_dir(setup.path("cache/lib")).unwrap().count(), 2);
}

#[test]
fn nothing_in_an_archive_reaches_outside_its_folder() {
    let neighbour = Setup::new();
    neighbour.write("kept", "kept");
    let kept = neighbour.path("kept").display().to_string();
    let outside = neighbour.path("").display().to_string();
    let cases: [&[Entry]; 9] = [
        &[(Regular, "../escaped", "")],
        &[(Directory, "a/../../escaped/", "")],
        &[(Symlink, "out", &outside), (Regular, "out/kept", "changed")],
        &[(Symlink, "link", &kept), (Regular, "link", "changed")],
        &[(Symlink, "out", &outside), (Link, "link", "out/kept")],
        &[(Symlink, "here", "."), (Symlink, "here/up", "..")],
        &[(Link, "link", "../../a.tar")],
        &[(Link, "link", &kept)],
        &[(Fifo, "pipe", "")],
    ];
    for entries in cases {
        let fits_zip = !entries.iter().any(|entry| matches!(entry.0, Link | Fifo)) && entries[0].1 != "link";
        let zip = fits_zip.then(|| ("a.zip", zip_of(entries)));
        for (name, data) in zip.into_iter().chain([("a.tar", tar_of(entries))]) {
            let setup = Setup::with_archive(name, &data);
            assert!(setup.error().contains(&format!("{name}: entry ")), "{entries:?}");
            assert_eq!(fs::read_dir(setup.path("cache")).unwrap().count(), 1);
        }
    }
    assert_eq!(neighbour.read("kept"), "kept");
}

#[test]
fn a_link_may_point_outside() {
    let entries = [(Symlink, "env/bin/python", "/bin/sh"), (Symlink, "env/bin/python3", "python")];
    for (name, data) in [("a.tar", tar_of(&entries)), ("a.zip", zip_of(&entries))] {
        let setup = Setup::with_archive(name, &data);
        setup.prepare().unwrap();
        let interpreter = fs::canonicalize(setup.path("cache/lib/env/bin/python3"));
        assert_eq!(interpreter.unwrap(), fs::canonicalize("/bin/sh").unwrap());
    }
}

#[test]
fn a_pax_sparse_file_is_refused_and_not_misread() {
    let mut builder = tar::Builder::new(Vec::new());
    builder.append_pax_extensions([("GNU.sparse.major", &b"1"[..])]).unwrap();
    let archive = [builder.get_ref().clone(), tar_of(&[(Regular, "holes", "")])].concat();
    assert!(Setup::with_archive("a.tar", &archive).error().contains("without --sparse"));
}

#[test]
fn damaged_archives_are_refused() {
    let text = "text".repeat(300);
    let entries = [(Regular, "a", &*text)];
    let (tar, zip) = (tar_of(&entries), zip_of(&entries));
    let tgz = gzip(&tar);
    let mut bad_checksum = tgz.clone();
    bad_checksum[tgz.len() - 6] ^= 1;
    for (name, data) in [
        ("a.tar", &tar[..700]),
        ("a.tgz", &tgz[..tgz.len() - 3]),
        ("a.tgz", &bad_checksum),
        ("a.tgz", &zip),
        ("a.zip", &zip[..zip.len() / 2]),
    ] {
        assert!(Setup::with_archive(name, data).error().starts_with("cannot unpack the cache archive"));
    }
}
