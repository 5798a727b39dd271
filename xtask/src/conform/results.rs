//! What a job printed and wrote, in a form that can be compared with Hadoop's.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use mr_io::sequence_file::Reader;

use crate::shell;

/// Without these, Hadoop's client sleeps for seconds after each job.
pub(super) const QUICK_POLLS: &str =
    "-Dmapreduce.client.completion.pollinterval=20 -Dmapreduce.client.progressmonitor.pollinterval=20";

pub(super) struct Printed {
    pub(super) stdout: String,
    pub(super) stderr: String,
}

pub(super) fn capture(command: &mut Command) -> Result<Printed> {
    let output = command.output()?;
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    let last_run = stderr.rsplit('\x0c').next().unwrap_or_default();
    ensure!(output.status.success(), "{}: {}\n{last_run}", command.get_program().display(), output.status);
    Ok(Printed { stdout, stderr })
}

/// What is compared has a name and contents.
pub(super) type Facts = Vec<(String, Vec<u8>)>;

/// Fails, showing the first difference, unless both sides are the same.
pub(super) fn compare(ours: &Facts, theirs: &Facts) -> Result<()> {
    ensure!(theirs.iter().any(|(_, contents)| !contents.is_empty()), "Hadoop's result is empty");
    let names = |facts: &Facts| facts.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
    ensure!(names(ours) == names(theirs), "we have {:?}, Hadoop {:?}", names(ours), names(theirs));
    for ((name, ours), (_, theirs)) in ours.iter().zip(theirs) {
        let at = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let near =
            |bytes: &[u8]| bytes[at.saturating_sub(20)..bytes.len().min(at + 20)].escape_ascii().to_string();
        ensure!(
            ours == theirs,
            "{name} differs at byte {at}: we have `{}`, Hadoop `{}`",
            near(ours),
            near(theirs)
        );
    }
    Ok(())
}

/// Every value that `stderr` shows for each of `names`.
pub(super) fn counters(names: &[&str], stderr: &str) -> Facts {
    let fact = |name: &&str| {
        let values = stderr.lines().filter_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='));
        (name.to_string(), values.collect::<Vec<_>>().join(", then ").into())
    };
    names.iter().map(fact).collect()
}

/// The visible files in `output`. SequenceFiles count by their records.
pub(super) fn files(output: &Path, with_classes: bool) -> Result<Facts> {
    let (mut files, mut has_records) = (Facts::new(), false);
    for path in shell::list(output)?.into_iter().filter(|path| path.is_file()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if name.starts_with(['_', '.']) {
            continue;
        }
        let (mut classes, mut records) = (String::new(), fs::read(&path)?);
        if records.starts_with(b"SEQ\x06") {
            let mut file = Reader::open(&path)?;
            if with_classes {
                classes = format!("{} {}\n", file.header().key_class, file.header().value_class);
            }
            records.clear();
            while let Some((key, value)) = file.next_raw()? {
                records.extend([key, value].concat());
            }
        }
        has_records |= !records.is_empty();
        files.push((name, [classes.into_bytes(), records].concat()));
    }
    // Counters and class names would otherwise make two empty outputs look like a match.
    ensure!(has_records, "{} holds no record", output.display());
    Ok(files)
}
