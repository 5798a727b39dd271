//! `mr diff`: whether two outputs hold the same records.
//!
//! It is a job. Maps count each record as +1 in the first output and -1 in the second, the shuffle adds
//! those up, and one reducer pairs off what is left within the tolerance.

mod input;
mod pairing;

use std::ffi::OsString;
use std::process::ExitCode;

use mr_conf::GenericOptions;
use mr_mapreduce::prelude::*;

use crate::{complain, is_closed_pipe, monitor, print};
use input::Outputs;
use pairing::{Pairing, Tolerance, Verdict};

pub(crate) const USAGE: &str = "\
mr diff [OPTION...] A B

Says whether two outputs hold the same records, whatever their part files, order, compression
or container. Each is a folder, a file or a pattern. Exits with 0 if so, 1 if not, and 2 on error.

  --tolerance SHARE   Floats match if they differ by at most this share of the larger, such as 1e-9
  --absolute AMOUNT   Floats match if they differ by at most this amount
  --show COUNT        How many differences to print (10)";

const DIFFERENT: u8 = 1;
const TROUBLE: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Records {
    InFirst,
    InSecond,
}
impl CounterEnum for Records {}

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    if args.iter().any(|arg| arg == "--help" || arg == "-h") {
        return print(format_args!("Usage: {USAGE}\n\n{}", GenericOptions::HELP));
    }
    Ok(diff(args).unwrap_or_else(|error| {
        complain(format_args!("mr: {error:#}"));
        TROUBLE.into()
    }))
}

fn diff(args: Vec<OsString>) -> Result<ExitCode> {
    let (conf, args) = monitor::arguments(args)?;
    let (mut tolerance, mut show, mut names) = (None::<Tolerance>, 10, Vec::new());
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let (flag, attached) =
            arg.split_once('=').map_or((&**arg, None), |(flag, value)| (flag, Some(value)));
        let mut amount = || {
            let amount =
                attached.or_else(|| args.next().map(|value| &**value)).and_then(|text| text.parse().ok());
            let amount = amount.filter(|amount: &f64| (0.0..f64::INFINITY).contains(amount));
            amount.ok_or_else(|| Usage::new(format!("{flag} needs a number that is not negative"), USAGE))
        };
        match flag {
            "--tolerance" => tolerance.get_or_insert_default().relative = amount()?,
            "--absolute" => tolerance.get_or_insert_default().absolute = amount()?,
            "--show" => show = amount()? as usize,
            _ if flag.starts_with('-') => bail!(Usage::new(format!("unknown option {flag}"), USAGE)),
            _ => names.push(arg),
        }
    }
    let [first, second] = names[..] else { bail!(Usage::new("give two outputs", USAGE)) };
    let (verdict, sizes) = compare(conf, [first, second], tolerance, show)?;
    if let Err(error) = print(describe(&verdict, [first, second], sizes, tolerance.is_some()))
        && !is_closed_pipe(&error)
    {
        return Err(error);
    }
    Ok(if verdict.unpaired == [0, 0] { ExitCode::SUCCESS } else { DIFFERENT.into() })
}

/// Also gives the number of records in each output.
fn compare(
    mut conf: Configuration,
    names: [&String; 2],
    tolerance: Option<Tolerance>,
    show: usize,
) -> Result<(Verdict, [i64; 2])> {
    // The stages share memory with us, so the job stays in this process whatever the site's settings are.
    conf.set("mapreduce.framework.name", "local");
    conf.set("mr.task.isolation", "thread");
    let outputs = Outputs::list(&*file_systems(&conf)?, names)?;
    let pairing = Pairing::new(tolerance, show);
    let count = move |side: &i64, line: &Text, cx: &mut Context<pairing::Row, i64>| {
        cx.increment(if *side > 0 { Records::InFirst } else { Records::InSecond }, 1);
        cx.write(pairing::Row::new(line, tolerance.is_some()), *side)
    };
    let stages = Job::builder(&conf, "diff").input(outputs).mapper(map_fn(count)).combiner(Sum);
    let job = stages.reducers(1).reducer(pairing.clone()).output(NullOutputFormat).build()?;
    let counters = job.wait_for_completion(false)?.counters;
    Ok((pairing.verdict()?, [Records::InFirst, Records::InSecond].map(|side| counters.value(side))))
}

fn describe(verdict: &Verdict, [first, second]: [&String; 2], sizes: [i64; 2], is_inexact: bool) -> String {
    let [only_first, only_second] = verdict.unpaired;
    if verdict.unpaired == [0, 0] {
        let within = if is_inexact { ", within the tolerance" } else { "" };
        return format!("The same records{within}: {}", sizes[0]);
    }
    let mut text = String::new();
    for (line, surplus) in &verdict.examples {
        let times = if surplus.abs() > 1 { format!(" ({} times)", surplus.abs()) } else { String::new() };
        text += &format!("{} {:?}{times}\n", if *surplus > 0 { '<' } else { '>' }, line);
    }
    text += &format!("Records only in {first} (<): {only_first} of {}\n", sizes[0]);
    text += &format!("Records only in {second} (>): {only_second} of {}", sizes[1]);
    if verdict.was_crowded {
        text += "\nSome of these may match: too many differ only in their later floats to try every pair.";
    }
    text
}
