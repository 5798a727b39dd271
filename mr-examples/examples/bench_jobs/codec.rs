//! A codec alone, on one thread for each file: the least time that a job which uses it can take.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::thread;

use mr_mapreduce::io::codec::Codec;
use mr_mapreduce::prelude::*;

const BUFFER: usize = 256 << 10;

pub(crate) fn compress(_: Configuration, args: &[String]) -> Result<()> {
    let Some((name, files)) = args.split_first() else {
        bail!(Usage::new("give a codec", "bench_jobs compress CODEC FILE..."));
    };
    let codec = Codec::from_name(name)?;
    side_by_side(files, |path| {
        let mut encoder = codec.writer(io::sink());
        copy(File::open(path)?, &mut encoder)?;
        encoder.finish()?;
        Ok(())
    })
}

pub(crate) fn decompress(_: Configuration, files: &[String]) -> Result<()> {
    side_by_side(files, |path| {
        let codec = Codec::from_extension(path.as_ref()).context("no codec has this extension")?;
        copy(codec.reader(File::open(path)?)?, &mut io::sink())
    })
}

fn copy(source: impl Read, sink: &mut impl Write) -> Result<()> {
    io::copy(&mut BufReader::with_capacity(BUFFER, source), sink)?;
    Ok(())
}

fn side_by_side(files: &[String], work: impl Fn(&str) -> Result<()> + Sync) -> Result<()> {
    let work = |path: &String| work(path).with_context(|| path.clone());
    thread::scope(|scope| {
        let threads: Vec<_> = files.iter().map(|path| scope.spawn(|| work(path))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("the codec does not panic"))
    })
}
