//! Runs the example programs here and in Hadoop's examples jar, on the same input and with the same arguments.
//!
//! The jar is that of 3.4.2, the last that Maven serves, on the 3.5.0 engine.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::Report;
use super::results::{Facts, Printed, QUICK_POLLS, capture, compare, counters, files};
use crate::hadoop::Hadoop;
use crate::shell;

const COUNTERS: [&str; 6] = [
    "Map input records",
    "Map output records",
    "Reduce input groups",
    "Reduce output records",
    "CHECKSUM",
    "MID_Y",
];

/// What must be the same on both sides.
#[derive(Clone, Copy)]
enum Same {
    /// The names and bytes of the output files, and the counters. SequenceFiles count by their records.
    Output,
    /// The same, and the last line on standard output.
    OutputAndAnswer,
    /// The output files, where the jobs are built differently.
    Files,
    /// The records of all output files in order, where the cuts between files may differ.
    Records,
    /// All of standard output from the first line that starts with this.
    PrintedFrom(&'static str),
}

/// Hadoop's class, what to compare, and our command line, in which `OUT` is a new folder.
type Case = (&'static str, Same, &'static str);

/// Each list runs in one JVM. A class that is no `Tool` may exit, so it comes last.
#[rustfmt::skip]
const JVMS: &[&[Case]] = &[
    &[
        // Hadoop's local runner gives `teragen` one map, whatever the setting.
        ("terasort.TeraGen", Same::Output, "teragen -Dmapreduce.job.maps=1 10k OUT"),
        ("terasort.TeraGen", Same::Records, "teragen -Dmapreduce.job.maps=3 10k OUT"),
        ("terasort.TeraSort", Same::Output, "terasort -Dmapreduce.job.reduces=7 ../rows OUT"),
        ("terasort.TeraSort", Same::Output, "terasort -Dmapreduce.job.reduces=3 -Dmapreduce.terasort.simplepartitioner=true ../rows OUT"),
        ("terasort.TeraValidate", Same::Output, "teravalidate ../misordered OUT"),
        // Ours is one job, whose counters add up those of Hadoop's two.
        ("Grep", Same::Files, r"grep ../graded OUT (?i)\bKEY=(\w+?)(?=\.|$) 1"),
        ("WordMean", Same::OutputAndAnswer, "wordmean ../text OUT"),
        ("WordMedian", Same::OutputAndAnswer, "wordmedian ../text OUT"),
        ("WordStandardDeviation", Same::OutputAndAnswer, "wordstandarddeviation ../text OUT"),
        ("Sort", Same::Output, "sort -r 3 ../random OUT"),
        // Hadoop's `-totalOrder` finds its own partition file only with this setting.
        ("Sort", Same::Records, "sort -Dmapreduce.totalorderpartitioner.path=../random/_sortPartitioning -r 3 -totalOrder 0.5 100 0 ../random OUT"),
        ("Sort", Same::Output, "sort -r 2 -inFormat KEY_VALUE -outFormat TEXT -outKey io.Text -outValue io.Text ../left OUT"),
        ("Join", Same::Output, "join -inFormat KEY_VALUE -outKey io.Text ../left ../right OUT"),
        ("Join", Same::Output, "join -r 2 -joinOp outer -inFormat KEY_VALUE -outFormat TEXT -outKey io.Text ../left ../right OUT"),
        ("Join", Same::Output, "join -joinOp override -inFormat KEY_VALUE -outKey io.Text -outValue io.Text ../left ../right OUT"),
        ("MultiFileWordCount", Same::Output, "multifilewc ../text OUT"),
        ("QuasiMonteCarlo", Same::PrintedFrom("Estimated"), "pi 3 100003"),
        ("BaileyBorweinPlouffe", Same::Files, "bbp 1 124 3 OUT"),
        ("BaileyBorweinPlouffe", Same::Files, "bbp 1002 20 2 OUT"),
        // Deep enough that no two solutions share a key, whose values Hadoop leaves in any order.
        ("dancing.DistributedPentomino", Same::Output, "pentomino -Dmapreduce.pentomino.class=org.apache.hadoop.examples.dancing.Pentomino OUT -depth 7 -width 20 -height 3"),
        ("dancing.Sudoku", Same::PrintedFrom("Solving"), "sudoku ../puzzle"),
        ("WordCount", Same::Output, "wordcount -Dmapreduce.job.reduces=3 ../text ../graded OUT"),
    ],
    &[("SecondarySort", Same::Output, "secondarysort -Dmapreduce.job.reduces=3 ../pairs OUT")],
    &[("AggregateWordCount", Same::Output, "aggregatewordcount ../text OUT 2 textinputformat")],
    &[("AggregateWordHistogram", Same::Output, "aggregatewordhist ../text OUT 1 textinputformat")],
];

pub(super) fn run(hadoop: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    super::streaming::build_mr()?;
    let [ours, theirs] = ["ours", "hadoop"].map(|side| folder.join(side));
    [&ours, &theirs].into_iter().try_for_each(fs::create_dir)?;
    let binary = shell::target_dir().join("debug/mr-examples");
    let run_ours = |args: &[String]| capture(Command::new(&binary).args(args).current_dir(&ours));
    write_text_inputs(folder)?;
    run_ours(&arguments("teragen 20k OUT", "../rows"))?;
    run_ours(&arguments(
        "randomwriter -Dmapreduce.randomwriter.totalbytes=2m -Dmapreduce.randomwriter.bytespermap=1m OUT",
        "../random",
    ))?;

    for (jvm, cases) in JVMS.iter().enumerate() {
        let output = |index: usize| format!("out-{jvm}-{index}");
        let runs = cases.iter().enumerate().map(|(index, &(class, _, line))| {
            let polls = QUICK_POLLS.split(' ').filter(|_| class != "dancing.Sudoku").map(String::from);
            let own = arguments(line, &output(index)).into_iter().skip(1);
            [class.to_owned()].into_iter().chain(polls).chain(own).collect::<Vec<_>>().join("\t")
        });
        let all = capture(
            hadoop.java_with(&["-XX:TieredStopAtLevel=1"], "Examples").args(runs).current_dir(&theirs),
        )?;
        let mut each = all.stdout.split('\x0c').zip(all.stderr.split('\x0c')).skip(1);
        for (index, &(_, same, line)) in cases.iter().enumerate() {
            let (stdout, stderr) = each.next().with_context(|| format!("Hadoop did not run {line}"))?;
            let expected = Printed { stdout: stdout.into(), stderr: stderr.into() };
            let outcome = run_ours(&arguments(line, &output(index))).and_then(|printed| {
                let found = facts(same, &ours.join(output(index)), &printed)?;
                compare(&found, &facts(same, &theirs.join(output(index)), &expected)?)
            });
            report.check(line, outcome);
        }
    }
    Ok(())
}

fn arguments(line: &str, output: &str) -> Vec<String> {
    let spell_out = |word| match word {
        "OUT" => output,
        "KEY_VALUE" => "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat",
        "TEXT" => "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat",
        "io.Text" => "org.apache.hadoop.io.Text",
        _ => word,
    };
    line.split(' ').map(spell_out).map(String::from).collect()
}

fn facts(same: Same, output: &Path, printed: &Printed) -> Result<Facts> {
    let mut facts = match same {
        Same::PrintedFrom(start) => {
            let at = printed.stdout.find(start).with_context(|| format!("{start} was not printed"))?;
            return Ok(vec![("stdout".into(), printed.stdout[at..].into())]);
        }
        Same::Records => {
            return Ok(vec![(
                "records".into(),
                files(output, false)?.into_iter().flat_map(|file| file.1).collect(),
            )]);
        }
        Same::Files => return files(output, true),
        Same::Output => files(output, true)?,
        Same::OutputAndAnswer => {
            let answer = printed.stdout.lines().last().context("nothing was printed")?;
            [files(output, true)?, vec![("the answer".into(), answer.into())]].concat()
        }
    };
    facts.extend(counters(&COUNTERS, &printed.stderr));
    Ok(facts)
}

fn write_text_inputs(folder: &Path) -> Result<()> {
    let write = |name: &str, contents: String| shell::write(&folder.join(name), contents);
    let mut random = Rng::with_seed(7);
    let pieces = ["a", "b", "the", "Ω", "é", "😀", ",", " ", " ", " ", "\t", "\n", "\r\n"];
    for file in 0..3 {
        write(&format!("text/{file}"), (0..20_000).filter_map(|_| random.choice(pieces)).collect())?;
    }
    // No two matches are equally frequent, since Hadoop leaves their order to chance.
    write(
        "graded",
        (1..40).map(|count| format!("monkey=1 Key=w{count}. key=x y\n").repeat(count)).collect(),
    )?;
    let pair = |_| format!("{} {}\n", random.i32(-20..20) * 1_000_003, random.i32(..));
    write("pairs", (0..2000).map(pair).collect::<String>() + "\n5\n")?;
    for (name, step) in [("left", 2), ("right", 3)] {
        write(
            name,
            (0..300).step_by(step).map(|key| format!("{key:04}\t{name} {}\n", random.u16(..))).collect(),
        )?;
    }
    // One fault within a file and one between files.
    for (name, keys) in [("a", "bcd"), ("b", "cfe")] {
        write(&format!("misordered/{name}"), keys.chars().map(|key| key.to_string().repeat(100)).collect())?;
    }
    write("puzzle", "1 2 3 4 5 6\n4 5 6 1 2 3\n2 ? ? 5 ? ?\n? ? ? ? ? ?\n3 ? ? ? ? ?\n? ? ? ? ? 2\n".into())
}
