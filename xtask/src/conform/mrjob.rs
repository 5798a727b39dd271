//! Runs mrjob's own example jobs with `mr` as their Hadoop, and again on mrjob's inline runner.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::Report;
use super::results::{Printed, capture, compare};
use super::streaming::build_mr;
use crate::hadoop::Hadoop;
use crate::{bench, dist, python, shell};

/// What a job exercises, its module and options, and the runner that gives the expected output.
const JOBS: &[(&str, &str, &str)] = &[
    ("a combiner", "mr_word_freq_count", "inline"),
    ("a final mapper step", "mr_wc", "inline"),
    ("two steps and a side file", "mr_most_used_word", "inline"),
    ("sorted values", "mr_next_word_stats -D mapreduce.job.reduces=3", "inline"),
    ("the input file's name", "mr_count_lines_by_file", "inline"),
    // The inline runner cannot run commands.
    ("a command as the mapper", "mr_grep -e tide", "local"),
];

pub(super) fn run(_: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    let (mr, python) = (build_mr()?, python::interpreter(bench::MRJOB)?);
    write_inputs(folder)?;
    let mrjob = |job: &str, runner: &str| {
        let mut command = Command::new(&python);
        command.arg("-m").args(format!("mrjob.examples.{job} --no-conf -r {runner} in").split(' '));
        if runner == "hadoop" {
            command.arg("--python-bin").arg(&python).arg("--hadoop-bin").arg(&mr);
            command.arg("--hadoop-streaming-jar").arg(folder.join("in/0"));
            command.arg(format!("--hadoop-tmp-dir=file://{}/tmp", folder.display()));
        }
        capture(command.current_dir(folder).env_remove("HADOOP_CONF_DIR"))
    };
    for (feature, job, runner) in JOBS {
        let outcome = mrjob(job, "hadoop").and_then(|ours| {
            compare(&vec![sorted_lines(&ours)], &vec![sorted_lines(&mrjob(job, runner)?)])?;
            shows(&ours.stderr, &["Running job: job_", "Counters: ", "\tMap input records=600\n"])
        });
        report.check(&format!("{job}: {feature}"), outcome);
    }
    let failure = match mrjob("mr_boom", "hadoop") {
        Ok(_) => Err(anyhow::anyhow!("the job succeeded")),
        Err(error) => shows(&error.to_string(), &["Probable cause of failure", "Exception: BOOM"]),
    };
    report.check("mr_boom: the cause of a failure", failure);
    report.check("the wheel, in a new virtual environment", run_from_wheel(&mr.with_file_name(""), folder));
    Ok(())
}

/// Gives mrjob no options of ours: it finds the command and the jar by `HADOOP_HOME`.
fn run_from_wheel(binaries: &Path, folder: &Path) -> Result<()> {
    const SCRIPT: &str = r#"
        python3 -m venv clean
        . clean/bin/activate
        pip install --quiet --disable-pip-version-check "$@"
        mr-examples wordcount in expected
        eval "$(mr links hadoop)"
        python -m mrjob.examples.mr_wc --no-conf -r hadoop in"#;
    let mut bash = Command::new("bash");
    bash.args(["-ec", SCRIPT, "bash"]).arg(dist::wheel(binaries, folder)?).args(bench::MRJOB);
    let printed = capture(bash.current_dir(folder).env_remove("HADOOP_CONF_DIR"))?;
    shows(&printed.stdout, &["\"lines\"\t600\n", "\"words\"\t3600\n"])
}

/// File names are cut to their last part, since each runner has its own copy of the input.
fn sorted_lines(printed: &Printed) -> (String, Vec<u8>) {
    let mut lines: Vec<_> =
        printed.stdout.lines().filter_map(|line| line.trim_end().rsplit('/').next()).collect();
    lines.sort_unstable();
    ("the output".into(), lines.join("\n").into())
}

fn shows(log: &str, parts: &[&str]) -> Result<()> {
    for part in parts {
        ensure!(log.contains(part), "mrjob did not show {part:?}:\n{log}");
    }
    Ok(())
}

fn write_inputs(folder: &Path) -> Result<()> {
    let mut random = Rng::with_seed(5);
    let words = ["the", "tide", "tide", "tide", "ferry", "Rope", "gull's", "café", "of", "salt,"];
    for file in 0..2 {
        let line = |_| (0..6).filter_map(|_| random.choice(words)).collect::<Vec<_>>().join(" ") + "\n";
        shell::write(&folder.join(format!("in/{file}")), (0..300).map(line).collect::<String>())?;
    }
    Ok(())
}
