//! Finds every way to fill a rectangle with pentominoes: a search shared among maps.
//!
//! The driver lists the possible first few moves, one to a line, and each map finishes some of them.

use std::io::{BufWriter, Write};

use mr_mapreduce::prelude::*;

use crate::support::args::take_flag;
use crate::support::exact_cover::ExactCover;
use crate::support::pentominoes::{Placement, placements};

const USAGE: &str = "pentomino OUT [-depth N] [-height N] [-width N]";
const CATEGORIES: &str = "org.apache.hadoop.examples.dancing.Pentomino$SolutionCategory";

#[derive(Clone)]
struct Puzzle {
    width: i32,
    height: i32,
    placements: Vec<Placement>,
    cover: ExactCover,
}

impl Puzzle {
    fn new(conf: &Configuration) -> Result<Self> {
        const CLASS: &str = "mapreduce.pentomino.class";
        let (one_sided, pieces) = match conf.get_or(CLASS, "OneSidedPentomino")?.rsplit('.').next() {
            Some("OneSidedPentomino") => (true, 18),
            Some("Pentomino") => (false, 12),
            _ => bail!(conf.invalid(CLASS, "OneSidedPentomino or Pentomino")),
        };
        let width = conf.get_int("mapreduce.pentomino.width", 9)?;
        let height = conf.get_int("mapreduce.pentomino.height", 10)?;
        let area = 5 * pieces;
        let fits = width > 0 && width.checked_mul(height) == Some(area as i32);
        ensure!(fits, "{pieces} pentominoes cover {area} squares, not {width} by {height}");

        let placements = placements(width, height, one_sided);
        let mut cover = ExactCover::new(area + pieces);
        for placement in &placements {
            let squares = placement.squares.map(|(x, y)| (y * width + x) as usize);
            cover.add(&[&squares[..], &[area + placement.piece]].concat());
        }
        Ok(Self { width, height, placements, cover })
    }
}

impl Mapper<LongWritable, Text> for Puzzle {
    type KeyOut = Text;
    type ValueOut = Text;

    fn map(&mut self, _offset: &LongWritable, line: &Text, cx: &mut Context<Text, Text>) -> Result<()> {
        let prefix = line.to_str()?.split_terminator(',').map(str::parse).collect::<Result<Vec<_>, _>>()?;
        let (width, height, mut steps) = (self.width, self.height, 0_u64);
        self.cover.search(&prefix, &mut |step| {
            steps += 1;
            if steps % 4096 == 0 {
                cx.progress()?;
            }
            if step.is_solution {
                let mut picture = vec![b'\n'; (1 + height * (width + 1)) as usize];
                for Placement { name, squares, .. } in
                    step.chosen.iter().map(|&option| self.placements[option])
                {
                    squares.iter().for_each(|(x, y)| picture[(1 + y * (width + 1) + x) as usize] = name);
                    if let (b'x', (x, y)) = (name, squares[2]) {
                        let on_axes = usize::from(2 * x + 1 == width) + 2 * usize::from(2 * y + 1 == height);
                        cx.increment((CATEGORIES, ["UPPER_LEFT", "MID_X", "MID_Y", "CENTER"][on_axes]), 1);
                    }
                }
                cx.write(line, picture)?;
            }
            Ok(true)
        })
    }
}

pub(crate) fn job(conf: &Configuration) -> Result<Job> {
    let stages = Job::builder(conf, "pentomino").input(TextInputFormat).mapper(Puzzle::new(conf)?);
    stages.reducers(1).output(TextOutputFormat).build()
}

fn write_prefixes(conf: &Configuration, fs: &dyn FileSystem, path: &Path) -> Result<()> {
    let depth = conf.get_parsed("mapreduce.pentomino.depth")?.unwrap_or(5);
    let mut file = BufWriter::new(fs.create(path)?);
    Puzzle::new(conf)?.cover.search(&[], &mut |step| {
        let is_prefix = step.path.len() == depth || step.is_solution;
        if is_prefix {
            writeln!(file, "{}", step.path.iter().map(usize::to_string).collect::<Vec<_>>().join(","))?;
        }
        Ok(!is_prefix)
    })?;
    Ok(file.into_inner().map_err(|error| error.into_error())?.finish()?)
}

pub(crate) fn run(mut conf: Configuration, args: &[String]) -> Result<()> {
    let mut args = args.to_vec();
    for name in ["depth", "height", "width"] {
        if let Some([value]) = take_flag(&mut args, &format!("-{name}"), USAGE)? {
            conf.set(format!("mapreduce.pentomino.{name}"), value);
        }
    }
    let [output] = &args[..] else { bail!(Usage::new("give one output", USAGE)) };
    set_output_path(&mut conf, output);

    let (fs, temp) = (file_systems(&conf)?, TempFolder::beside_output(&conf)?);
    let prefixes = temp.join("prefixes");
    write_prefixes(&conf, fs.as_ref(), &prefixes)?;
    let maps = conf.get_parsed::<u64>("mapreduce.job.maps")?.unwrap_or(2000).max(1);
    conf.set("mapreduce.input.fileinputformat.split.maxsize", (fs.status(&prefixes)?.len / maps).max(16));
    set_input_path(&mut conf, prefixes);
    Job::from_fn(job, &conf)?.wait_for_completion(true)?;
    Ok(())
}
