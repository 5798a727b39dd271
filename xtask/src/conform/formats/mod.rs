//! Hadoop reads the files we write, and we read those it writes.
//!
//! Both sides build each case's contents from the same random samples, so neither checks the other's
//! file against its own decoder alone. Hadoop's side is `xtask/java/Formats.java`, run once.

mod configuration;
mod map_files;
mod samples;
mod sequence_files;
mod streams;

use std::collections::HashMap;
use std::fmt::Debug;
use std::ops::Range;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, anyhow, ensure};
use mr_io::codec::Codec;
use mr_io::sequence_file::Compression;

use self::samples::Sample;
use super::Report;
use crate::hadoop::Hadoop;
use crate::shell;

/// Those that Hadoop has without its native library.
const CODECS: [Codec; 5] = [Codec::Deflate, Codec::Gzip, Codec::Bzip2, Codec::Snappy, Codec::Lz4];
const BLOCK_SIZE: usize = 4000;

/// One file, or folder, that each side writes and the other checks.
trait Case {
    /// The file's name, which tells Java what to do: `KIND-SAMPLES-ARGUMENT...`.
    fn name(&self) -> String;
    fn write(&self, path: &Path) -> Result<()>;
    fn check(&self, path: &Path) -> Result<()>;
}

pub(super) fn run(hadoop: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    let seed = match std::env::var("MR_CONFORM_SEED") {
        Ok(seed) => seed.parse().context("MR_CONFORM_SEED is not a number")?,
        Err(_) => SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs(),
    };
    println!("Generating data with MR_CONFORM_SEED={seed}");
    let (samples, lines) = samples::generate(seed);
    let mut cases = sequence_files::cases(&samples);
    cases.extend(map_files::cases(&samples));
    cases.extend(streams::cases(&lines));
    cases.push(configuration::case(&samples));

    shell::write(&folder.join("samples"), samples.iter().map(Sample::line).collect::<String>())?;
    shell::write(&folder.join("lines"), &lines)?;
    shell::write(&folder.join("plan"), cases.iter().map(|case| case.name() + "\n").collect::<String>())?;
    let (ours, theirs) = (folder.join("rust"), folder.join("hadoop"));
    shell::fresh_dir(&ours)?;
    shell::fresh_dir(&theirs)?;
    for case in &cases {
        case.write(&ours.join(case.name())).with_context(|| case.name())?;
    }

    let printed = shell::output(hadoop.java("Formats").current_dir(folder))?;
    let verdicts: HashMap<_, _> = printed.lines().filter_map(|line| line.split_once('\t')).collect();
    for case in &cases {
        let name = case.name();
        let verdict = verdicts.get(name.as_str()).copied().unwrap_or("no verdict");
        let outcome = if verdict == "ok" { Ok(()) } else { Err(anyhow!("{verdict}")) };
        report.check(&format!("Hadoop reads our {name}"), outcome);
        report.check(&format!("we read Hadoop's {name}"), case.check(&theirs.join(&name)));
    }
    Ok(())
}

/// The two words that stand for `compression` in a case's name.
fn compression_words(compression: Compression) -> String {
    match compression {
        Compression::None => "none-none".into(),
        Compression::Record(codec) => format!("record-{}", codec.name()),
        Compression::Block(codec) => format!("block-{}", codec.name()),
    }
}

/// Reads the file at `path` in seven splits, and joins what they hold.
fn read_splits<T>(path: &Path, read: impl Fn(Range<u64>) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let len = path.metadata()?.len();
    let splits = (0..7).map(|n| read(len * n / 7..len * (n + 1) / 7)).collect::<Result<Vec<_>>>()?;
    ensure!(splits.iter().filter(|split| !split.is_empty()).count() > 1, "one split holds everything");
    Ok(splits.into_iter().flatten().collect())
}

fn expect<T: PartialEq + Debug>(what: &str, wanted: T, found: T) -> Result<()> {
    ensure!(
        wanted == found,
        "{what}: wanted {:.200}, found {:.200}",
        format!("{wanted:?}"),
        format!("{found:?}")
    );
    Ok(())
}
