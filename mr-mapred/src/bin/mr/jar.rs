//! `mr jar`: Hadoop's Streaming and examples jars have counterparts here, and any other needs Java.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use mr_conf::Usage;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::{launcher, streaming};

const USAGE: &str =
    "mr jar hadoop-streaming.jar OPTION...\n       mr jar hadoop-mapreduce-examples.jar PROGRAM ARGUMENT...";
const STREAMING_PACKAGE: &str = "org.apache.hadoop.streaming.";
const EXAMPLES_CLASS: &str = "org.apache.hadoop.examples.ExampleDriver";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub(crate) fn run(mut args: Vec<OsString>) -> Result<ExitCode> {
    match args.first().map(|first| first.as_encoded_bytes()) {
        None => bail!(Usage::new("give the jar's name, and then its arguments", USAGE)),
        // The variable that names the jar is not set.
        Some([b'-', ..]) => return streaming::run_with_log(args),
        Some(_) => {}
    }
    let jar = args.remove(0);
    let jar = Path::new(&jar);
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    let first = args.first().map(|first| first.to_string_lossy().into_owned()).unwrap_or_default();
    let manifest = read_manifest(jar).with_context(|| format!("cannot read {}", jar.display()))?;
    let class = match manifest.as_deref().and_then(main_class) {
        // Streaming's main class takes no class name, but scripts that give one mean the same.
        Some(class) if !class.starts_with(STREAMING_PACKAGE) => class,
        _ if first.starts_with(STREAMING_PACKAGE) => return streaming::run_with_log(args.split_off(1)),
        Some(class) => class,
        None if manifest.is_some() => first,
        None if name.contains("hadoop") && name.contains("examples") => return examples(args),
        None if asks_for_streaming(&name, &first, &args) => return streaming::run_with_log(args),
        None => first,
    };
    match class {
        _ if class.starts_with(STREAMING_PACKAGE) => streaming::run_with_log(args),
        _ if class == EXAMPLES_CLASS => examples(args),
        _ => {
            launcher::hand_to_hadoop()?;
            let class = if class.is_empty() || class.starts_with('-') { "the main class" } else { &class };
            let reach = "mr runs Streaming jobs and Hadoop's examples, and no Java";
            bail!(Usage::new(format!("cannot run {class} of {}: {reach}", jar.display()), USAGE))
        }
    }
}

/// Whether a command line whose jar is missing or a mere stand-in can only mean Streaming.
fn asks_for_streaming(jar: &str, first: &str, args: &[OsString]) -> bool {
    let names_stage = args.iter().any(|arg| arg == "-mapper" || arg == "-reducer");
    ["streamjob", "dumptb", "loadtb"].contains(&first)
        || (first.is_empty() || first.starts_with('-')) && (jar.contains("streaming") || names_stage)
}

/// `None` if there is no archive at `jar`.
fn read_manifest(jar: &Path) -> Result<Option<String>> {
    let mut start = Vec::new();
    if jar.is_file() {
        File::open(jar)?.take(2).read_to_end(&mut start)?;
    }
    if start != b"PK" {
        return Ok(None);
    }
    let mut manifest = Vec::new();
    match ZipArchive::new(File::open(jar)?)?.by_name("META-INF/MANIFEST.MF") {
        Err(ZipError::FileNotFound) => {}
        entry => drop(entry?.take(MAX_MANIFEST_BYTES).read_to_end(&mut manifest)?),
    }
    Ok(Some(String::from_utf8_lossy(&manifest).into_owned()))
}

fn main_class(manifest: &str) -> Option<String> {
    // A line that starts with a space continues the one before it.
    let unfolded = manifest.replace("\r\n", "\n").replace("\n ", "");
    unfolded.lines().find_map(|line| Some(line.strip_prefix("Main-Class:")?.trim().to_owned()))
}

/// Becomes `mr-examples`: the one beside us, or else the one on `PATH`.
fn examples(args: Vec<OsString>) -> Result<ExitCode> {
    let beside = std::env::current_exe()?.with_file_name("mr-examples");
    let program = if beside.is_file() { beside } else { "mr-examples".into() };
    Err(Command::new(program).args(args).exec())
        .context("cannot run mr-examples, which has Hadoop's examples")
}
