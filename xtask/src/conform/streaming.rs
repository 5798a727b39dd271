//! Runs the same command lines on `mr streaming` and on Hadoop's Streaming jar.
//!
//! The jar is that of 3.4.2, the last that Maven serves, on the 3.5.0 engine. No result depends on the
//! order of a key's values, which Hadoop leaves to chance.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::Report;
use super::results::{QUICK_POLLS, capture, compare, counters, files};
use crate::hadoop::Hadoop;
use crate::shell;

const COUNTERS: [&str; 7] = [
    "Map input records",
    "Map output records",
    "Map output bytes",
    "Reduce input groups",
    "Reduce input records",
    "Reduce output records",
    "Seen",
];

/// A name, and a command line with `;;` before each flag but the first. `@` stands for Hadoop's `mapred`
/// package. Job N writes to the folder N, which a later job may read.
#[rustfmt::skip]
const CASES: &[(&str, &str)] = &[
    ("a SequenceFile as output", "-input ../rows ;; -mapper cat ;; -reducer cat ;; -outputformat @.SequenceFileOutputFormat ;; -numReduceTasks 2"),
    ("a partition file", "-D stream.map.output=keyonlytext ;; -input ../cuts ;; -mapper cat ;; -reducer NONE ;; -outputformat @.SequenceFileOutputFormat"),
    ("a SequenceFile as input", "-input 0 ;; -inputformat @.SequenceFileInputFormat ;; -mapper cat ;; -reducer cat"),
    ("text and SequenceFiles together", "-input 0 ../rows ;; -inputformat AutoInputFormat ;; -mapper cat"),
    ("serialized records as raw bytes", "-input 0 ;; -inputformat @.SequenceFileAsBinaryInputFormat ;; -io rawbytes ;; -mapper cat ;; -reducer cat ;; -outputformat @.SequenceFileAsBinaryOutputFormat ;; -numReduceTasks 3"),
    ("a total order", "-D mapreduce.totalorderpartitioner.path=1/part-00000 ;; -input ../rows ;; -mapper cat ;; -partitioner @.lib.TotalOrderPartitioner ;; -reducer cat ;; -numReduceTasks 3"),
    ("no mapper and no reducer", "-input ../rows"),
    ("where splits begin and end", "-D fs.file.impl.disable.cache=true ;; -D fs.local.block.size=20000 ;; -input ../rows ;; -mapper sh -c 'echo $map_input_start $map_input_length $(wc -l)'"),
    ("mixed line endings from a script", r"-input ../rows ;; -mapper tr ,. '\r\n' ;; -reducer NONE"),
    ("typed bytes", "-input ../rows ;; -io typedbytes ;; -mapper cat ;; -combiner cat ;; -reducer cat ;; -numReduceTasks 3"),
    ("text as raw bytes", "-input ../rows ;; -inputformat KeyValueTextInputFormat ;; -io rawbytes ;; -mapper cat ;; -reducer cat ;; -numReduceTasks 2"),
    ("text in and typed bytes to the reducer", "-D stream.reduce.input=typedbytes ;; -D stream.reduce.output=typedbytes ;; -input ../rows ;; -mapper cat ;; -reducer cat"),
    ("keys only", "-input ../rows ;; -inputformat KeyValueTextInputFormat ;; -io keyonlytext ;; -mapper cat ;; -reducer cat ;; -numReduceTasks 2"),
    ("long separators", "-D stream.map.output.field.separator=,é ;; -D stream.reduce.input.field.separator=<> ;; -D stream.reduce.output.field.separator=. ;; -D stream.num.reduce.output.key.fields=2 ;; -D mapred.textoutputformat.separator=| ;; -input ../rows ;; -mapper cat ;; -reducer sh -c 'LC_ALL=C sort' ;; -numReduceTasks 2"),
    ("a combiner under another separator", "-D stream.map.output.field.separator=, ;; -input ../rows ;; -mapper cat ;; -combiner cat ;; -reducer sh -c 'LC_ALL=C sort' ;; -numReduceTasks 2"),
    ("key fields", "-D stream.num.map.output.key.fields=2 ;; -D map.output.key.field.separator=, ;; -D num.key.fields.for.partition=1 ;; -D mapred.output.key.comparator.class=@.lib.KeyFieldBasedComparator ;; -D mapred.text.key.comparator.options=-k1,1r -k2,2n -k3 ;; -input ../rows ;; -mapper cat ;; -reducer cat ;; -partitioner @.lib.KeyFieldBasedPartitioner ;; -numReduceTasks 3"),
    ("keys that tie under the comparator", "-D map.output.key.field.separator=, ;; -D mapred.output.key.comparator.class=@.lib.KeyFieldBasedComparator ;; -D mapred.output.value.groupfn.class=@.lib.KeyFieldBasedComparator ;; -D mapred.text.key.comparator.options=-k1,1 ;; -input ../rows ;; -mapper cat ;; -reducer sh -c 'LC_ALL=C sort'"),
    ("a binary partitioner", "-D mapreduce.partition.binarypartitioner.right.offset=0 ;; -input ../rows ;; -mapper cat ;; -partitioner @.lib.BinaryPartitioner ;; -reducer cat ;; -numReduceTasks 9 ;; -lazyOutput"),
    ("aggregate", "-D aggregate.max.num.unique.values=1000 ;; -input ../measures ;; -mapper cat ;; -reducer aggregate ;; -numReduceTasks 2"),
    ("the stock aggregate mapper", "-input ../rows ../cuts ;; -mapper @.lib.aggregate.ValueAggregatorMapper ;; -reducer aggregate ;; -jobconf mapred.output.key.class=org.apache.hadoop.io.Text"),
    ("field selection after a key", "-D mapred.data.field.separator=, ;; -D map.output.key.value.fields.spec=2,0:1- ;; -D reduce.output.key.value.fields.spec=:3,0-1 ;; -D mapred.output.key.class=org.apache.hadoop.io.Text ;; -input ../rows ;; -inputformat KeyValueTextInputFormat ;; -mapper @.lib.FieldSelectionMapReduce ;; -reducer @.lib.FieldSelectionMapReduce"),
    ("a regex and a sum", r"-D mapred.mapper.regex=,(-?\d) ;; -D mapred.mapper.regex.group=1 ;; -D mapred.output.key.class=org.apache.hadoop.io.Text ;; -D mapred.output.value.class=org.apache.hadoop.io.LongWritable ;; -input ../rows ;; -mapper @.lib.RegexMapper ;; -combiner @.lib.LongSumReducer ;; -reducer @.lib.LongSumReducer ;; -numReduceTasks 2"),
    ("offsets in decreasing order", "-D mapred.output.key.comparator.class=org.apache.hadoop.io.LongWritable$DecreasingComparator ;; -input ../cuts ;; -mapper @.lib.IdentityMapper"),
    ("fixed-length records", "-D fixedlengthinputformat.record.length=2 ;; -input ../cuts ;; -inputformat @.FixedLengthInputFormat ;; -mapper od -c ;; -reducer NONE"),
    ("small files combined", "-input ../rows ../cuts ;; -inputformat @.lib.CombineTextInputFormat ;; -mapper cat ;; -reducer sh -c 'LC_ALL=C sort'"),
    ("XML records", "-input ../pages ;; -inputreader StreamXmlRecordReader,begin=<page>,end=</page> ;; -mapper cat ;; -reducer NONE"),
    ("files named after their input", "-D mapred.outputformat.numOfTrailingLegs=1 ;; -input ../rows ../cuts ;; -mapper cat ;; -reducer NONE ;; -outputformat @.lib.MultipleTextOutputFormat"),
    ("variables, counters and exit codes", "-D stream.stderr.reporter.prefix=> ;; -D stream.non.zero.exit.is.failure=false ;; -D mapred.line.input.format.linespermap=1 ;; -input ../cuts ;; -inputformat @.lib.NLineInputFormat ;; -cmdenv A=b=c ;; -mapper sh -c 'cat; echo $A $map_input_start $map_input_length $mapred_task_is_map $mapreduce_job_maps; echo \">counter:Lines,Seen,2\" >&2; exit 3'"),
];

pub(super) fn run(hadoop: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    let mr = build_mr()?;
    let [ours, theirs] = ["ours", "hadoop"].map(|side| folder.join(side));
    [&ours, &theirs].into_iter().try_for_each(fs::create_dir)?;
    write_inputs(folder)?;

    let runs = (0..CASES.len())
        .map(|index| format!("{}\n{}", QUICK_POLLS.replace(' ', "\n"), words(index).join("\n")));
    let all = capture(
        hadoop.java_with(&["-XX:TieredStopAtLevel=1"], "StreamJobs").args(runs).current_dir(&theirs),
    )?;
    let mut logs = all.stderr.split('\x0c').skip(1);
    for (index, (name, _)) in CASES.iter().enumerate() {
        let log = logs.next().with_context(|| format!("Hadoop did not run {name}"))?;
        let facts = |side: &Path, stderr: &str| {
            anyhow::Ok([files(&side.join(index.to_string()), true)?, counters(&COUNTERS, stderr)].concat())
        };
        let printed = capture(Command::new(&mr).arg("streaming").args(words(index)).current_dir(&ours));
        let outcome = printed.and_then(|printed| {
            anyhow::ensure!(log.contains("completed successfully"), "Hadoop failed:\n{log}");
            compare(&facts(&ours, &printed.stderr)?, &facts(&theirs, log)?)
        });
        report.check(name, outcome);
    }
    Ok(())
}

/// The whole workspace is named so that dependencies get the features that they have in the tests.
pub(super) fn build_mr() -> Result<PathBuf> {
    shell::run(&mut shell::cargo("build --quiet --workspace --bin mr --bin mr-examples"))?;
    Ok(shell::target_dir().join("debug/mr"))
}

fn words(index: usize) -> Vec<String> {
    let line = format!("{} ;; -output {index}", CASES[index].1.replace('@', "org.apache.hadoop.mapred"));
    let most = |flag: &str| if flag.starts_with("-input ") { usize::MAX } else { 2 };
    line.split(" ;; ").flat_map(|flag| flag.splitn(most(flag), ' ')).map(String::from).collect()
}

fn write_inputs(folder: &Path) -> Result<()> {
    let write = |name: &str, contents: String| shell::write(&folder.join(name), contents);
    let mut random = Rng::with_seed(4);
    let names = ["ash", "birch", "elm", "Ω", "oak", "yew", "😀", "～"];
    let row = |number| {
        let (name, amount) = (names[random.usize(..names.len())], random.i32(-300..300));
        format!("{name},{amount}.5,é{number:04}\tv.{},{amount}\n", random.u8(..))
    };
    write("rows", (0..3000).map(row).collect())?;
    write("cuts", "e\nz\n".into())?;
    let kinds = "LongValueSum LongValueMax LongValueMin DoubleValueSum StringValueMax StringValueMin \
                 UniqValueCount ValueHistogram";
    let measure =
        |kind| format!("{kind}:{}\t{}\n", names[random.usize(..3)], random.i32(-40..40) * 1_000_001);
    write("measures", kinds.split(' ').cycle().take(4000).map(measure).collect())?;
    let page = |number| format!("<page>\n\t<id>{number}</id> </page> between\r\n");
    write("pages", format!("<all>{}</all>", (0..100).map(page).collect::<String>()))
}
