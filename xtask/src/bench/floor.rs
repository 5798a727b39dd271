//! The floor: the time that two threads need just to read a job's input and write as many bytes as it does.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use anyhow::Result;

use super::data;

const CHUNK: usize = 256 << 10;

/// Seconds to read everything under `input` and write `output_bytes` in `folder`.
pub(super) fn time(input: &Path, output_bytes: u64, folder: &Path) -> Result<f64> {
    let outputs = [0, 1].map(|half| folder.join(format!("floor-{half}")));
    let start = Instant::now();
    let files = data::files(input)?;
    thread::scope(|scope| {
        let other = scope.spawn(|| do_half(1, &files, output_bytes / 2, &outputs[1]));
        do_half(0, &files, output_bytes / 2, &outputs[0]).and(other.join().expect("it does not panic"))
    })?;
    let seconds = start.elapsed().as_secs_f64();
    outputs.iter().try_for_each(fs::remove_file)?;
    Ok(seconds)
}

/// Reads every second chunk of the input, then writes `output_bytes`.
fn do_half(half: usize, files: &[(PathBuf, u64)], output_bytes: u64, output: &Path) -> io::Result<()> {
    let chunks = |bytes: u64| (0..bytes).step_by(CHUNK).map(move |at| (at, CHUNK.min((bytes - at) as usize)));
    let mut buffer = vec![0; CHUNK];
    for (index, (path, bytes)) in files.iter().enumerate() {
        let mut ours = chunks(*bytes).skip((index + half) % 2).step_by(2).peekable();
        if ours.peek().is_some() {
            let file = File::open(path)?;
            ours.try_for_each(|(at, length)| file.read_exact_at(&mut buffer[..length], at))?;
        }
    }
    let mut output = File::create(output)?;
    chunks(output_bytes).try_for_each(|(_, length)| output.write_all(&buffer[..length]))
}
