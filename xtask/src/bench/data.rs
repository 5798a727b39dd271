//! The data sets: each is a folder in the cache, made when first needed.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::generate::{self, Random, Row};
use super::options::Scale;
use super::tools::Tools;
use crate::{python, shell};

/// Raise this when a generator changes, so that no cache serves its old output.
const VERSION: u32 = 1;
const TPCHGEN: &str = "tpchgen-cli==4.0.0";
const MB: u64 = 1_000_000;

enum Recipe {
    /// So many bytes of a text, repeated as needed.
    Text(&'static Corpus, u64),
    /// So many generated rows.
    Rows(Row, u64),
    /// A command that turns another data set, `{in}`, into files in the current folder.
    Derived(&'static str, &'static str),
    /// TPC-H's `lineitem` and `orders` as CSV, at scale factor 1.
    Tpch,
}

use Recipe::{Derived, Rows, Text, Tpch};

const SETS: &[(&str, Recipe)] = &[
    ("english", Text(&DICTIONARY, 500 * MB)),
    ("source", Text(&LINUX, 500 * MB)),
    ("sums-1k", Rows(generate::amount_for_few_keys, 20_000_000)),
    ("sums-4m", Rows(generate::amount_for_many_keys, 20_000_000)),
    ("tera", Rows(generate::tera, 10_000_000)),
    ("tera-10x", Rows(generate::tera, 100_000_000)),
    ("english-200", Text(&DICTIONARY, 200 * MB)),
    ("english-30", Text(&DICTIONARY, 30 * MB)),
    ("source-200", Text(&LINUX, 200 * MB)),
    ("distinct", Rows(generate::amount_for_distinct_key, 5_000_000)),
    ("urls", Rows(generate::amount_for_url, 3_000_000)),
    ("events", Rows(generate::event, 6_000_000)),
    ("users", Rows(generate::user, 100_000)),
    ("pairs", Rows(generate::pair, 3_000_000)),
    ("pairs-500", Rows(generate::pair, 5_000_000)),
    ("hot-key", Rows(generate::pair_with_hot_key, 6_000_000)),
    ("megabytes", Rows(generate::pair_with_megabyte, 300)),
    ("pages", Rows(generate::page, 1_500_000)),
    ("readings", Rows(generate::reading, 30_000_000)),
    ("tpch", Tpch),
    ("lineitem", Derived("tpch", "ln {in}/lineitem.csv .")),
    ("sorted", Derived("pairs", "LC_ALL=C sort {in}/* > data.txt")),
    ("reversed", Derived("sorted", "tac {in}/* > data.txt")),
    ("documents", Derived("english-200", DOCUMENTS)),
    ("small-files", Derived("english-200", "split -a 4 -n l/{scaled:50000} {in}/*")),
    ("users-events", Derived("events", "ln {in}/* events.txt; ln {data:users}/* users.txt")),
    ("sorted-halves", Derived("events", "LC_ALL=C sort -s -k1,1 {in}/* > all; split -n l/2 all; rm all")),
    ("gzip", Derived("events", "gzip -c {in}/* > data.gz")),
    ("zstd", Derived("events", "zstd -q -c {in}/* > data.zst")),
    ("bzip2", Derived("events", "bzip2 -c {in}/* > data.bz2")),
    ("bzip2-halves", Derived("events", "split -n l/2 {in}/*; bzip2 x*")),
    ("csv", Derived("events", r"(echo user,day,amount; tr '\t' , < {in}/data.txt) > data.csv")),
    ("json", Derived("events", JSON_LINES)),
    ("pairs-seq", Derived("pairs", "{bench_jobs} to-sequence {in} parts; mv parts/part* .; rm -r parts")),
    (
        "lineitem-parquet",
        Derived("lineitem", "{parquet-in} duckdb lineitem {in} .; for n in 2 3 4 5; do ln part part$n; done"),
    ),
    ("sums-parquet", Derived("sums-4m", "{parquet-in} duckdb amounts {in} .")),
    ("pairs-parquet", Derived("pairs-500", "{parquet-in} duckdb pairs {in} .")),
    ("sums-avro", Derived("sums-1k", "{bench_jobs} to-avro {in} parts; mv parts/part* .; rm -r parts")),
    ("seq-none", Derived("three-lines", "{seq_bench} write data.seq {seq-none}")),
    ("seq-deflate", Derived("three-lines", "{seq_bench} write data.seq {seq-deflate}")),
    ("seq-gzip", Derived("three-lines", "{seq_bench} write data.seq {seq-gzip}")),
    ("seq-bzip2", Derived("three-lines", "{seq_bench} write data.seq {seq-bzip2}")),
    ("seq-snappy", Derived("three-lines", "{seq_bench} write data.seq {seq-snappy}")),
    ("seq-lz4", Derived("three-lines", "{seq_bench} write data.seq {seq-lz4}")),
    ("three-lines", Derived("english", "printf 'to be or\\nnot to be\\nthat is it\\n' > data.txt")),
];

/// Joins every 40 lines into one, after a number and a tab.
const DOCUMENTS: &str = r"paste -d ' ' $(yes - | head -n 40) < {in}/data.txt | nl -b a -n ln -w 1 > data.txt";
/// The braces are in octal, since in a command they would start a name.
const JSON_LINES: &str = r#"sed -E 's/(.*)\t(.*)\t(.*)/<"user":"\1","day":\2,"amount":\3>/' {in}/* |
    tr '<>' '\173\175' > data.jsonl"#;

/// Text from a Debian package.
#[derive(Hash)]
struct Corpus {
    package: &'static str,
    /// Turns the package's tar file into text.
    unpack: &'static str,
}

const DICTIONARY: Corpus =
    Corpus { package: "dict-gcide", unpack: "tar -xO ./usr/share/dictd/gcide.dict.dz | gzip -d" };
const LINUX: Corpus = Corpus {
    package: "linux-source-6.1",
    unpack: "tar -xO --wildcards '*/linux-source-*.tar.xz' | tar -xJO",
};

/// The folder that holds the data set `name`.
pub(super) fn get(name: &str, tools: &mut Tools) -> Result<PathBuf> {
    let (_, recipe) =
        SETS.iter().find(|set| set.0 == name).with_context(|| format!("no data set '{name}'"))?;
    let key = match *recipe {
        Text(_, size) | Rows(_, size) => tools.scaled(size).to_string(),
        Tpch => format!("{TPCHGEN} {}", tools.fraction()),
        Derived(source, command) => format!("{} {command}", tools.input(source)?.display()),
    };
    let cached = shell::cached(&format!("bench-{name}"), (VERSION, key), |cached| {
        eprintln!("Making the data set {name}");
        let folder = cached.join("input");
        fs::create_dir(&folder)?;
        let create = || File::create(folder.join("data.txt")).map(|f| BufWriter::with_capacity(1 << 20, f));
        match *recipe {
            Text(corpus, bytes) => {
                let bytes = tools.scaled(bytes) as usize;
                write_text(&read_corpus(corpus, bytes, tools.scale)?, bytes, create()?)
            }
            Tpch => {
                let mut tpchgen =
                    Command::new(python::interpreter(&[TPCHGEN])?.with_file_name("tpchgen-cli"));
                tpchgen.args(["csv", "--quiet", "--tables", "lineitem,orders", "--scale-factor"]);
                shell::run(tpchgen.arg(tools.fraction().to_string()).current_dir(&folder))
            }
            Rows(row, count) => Ok(write_rows(row, tools.scaled(count), create()?)?),
            Derived(source, command) => {
                let source = tools.input(source)?;
                let command = tools.expand(command, &source, &folder)?;
                shell::run(
                    Command::new("sh").args(["-ec", &command]).current_dir(&folder).stdout(io::stderr()),
                )
            }
        }
    })?;
    Ok(cached.join("input"))
}

fn write_rows(row: Row, count: u64, mut out: BufWriter<File>) -> io::Result<()> {
    let mut random = Random::new(count);
    for index in 0..count {
        row(&mut random, index, count, &mut out)?;
    }
    out.flush()
}

/// Up to `bytes` of text. A tiny run downloads none, and takes the manual.
fn read_corpus(corpus: &Corpus, bytes: usize, scale: Scale) -> Result<String> {
    let download = |folder: &Path| {
        shell::run(Command::new("apt-get").args(["-qq", "download", corpus.package]).current_dir(folder))
    };
    let (folder, source) = match scale {
        Scale::Tiny => (shell::root().join("docs"), "cat *.md".to_owned()),
        _ => (
            shell::cached("bench-package", corpus, download)?,
            format!("dpkg-deb --fsys-tarfile *.deb | {}", corpus.unpack),
        ),
    };
    // Only printable ASCII, tabs and line feeds stay: the peers refuse or alter some other bytes.
    let script = format!(r"({source}) 2>/dev/null | head -c {bytes} | tr -c '\t\n -~' '?'");
    let text = shell::output(Command::new("sh").args(["-c", &script]).current_dir(folder))?;
    ensure!(!text.is_empty(), "cannot unpack {} with `{script}`", corpus.package);
    Ok(text)
}

fn write_text(text: &str, bytes: usize, mut out: BufWriter<File>) -> Result<()> {
    for start in (0..bytes - 1).step_by(text.len()) {
        out.write_all(&text.as_bytes()[..text.len().min(bytes - 1 - start)])?;
    }
    out.write_all(b"\n")?;
    Ok(out.flush()?)
}

/// The files under `folder` that a job would read, in order of name, with their sizes.
pub(super) fn files(folder: &Path) -> Result<Vec<(PathBuf, u64)>> {
    let mut found = Vec::new();
    for path in shell::list(folder)? {
        let metadata = fs::metadata(&path)?;
        match path.file_name().unwrap_or_default().as_encoded_bytes() {
            [b'.' | b'_', ..] => {}
            _ if metadata.is_dir() => found.extend(files(&path)?),
            _ => found.push((path, metadata.len())),
        }
    }
    Ok(found)
}

pub(super) fn size(folder: &Path) -> Result<u64> {
    Ok(files(folder)?.iter().map(|(_, bytes)| bytes).sum())
}
