//! Runs a luigi workflow whose `hadoop` is a link to `mr`.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Report;
use super::results::capture;
use super::streaming::build_mr;
use crate::hadoop::Hadoop;
use crate::{python, shell};

/// The package of 3.8.1 lacks `mrrunner`, without which its Hadoop jobs cannot even be imported.
pub(crate) const LUIGI: &str = "luigi==3.6.0";

pub(super) fn run(_: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    let (python, home) = (python::interpreter(&[LUIGI])?, folder.join("hadoop"));
    shell::output(Command::new(build_mr()?).arg("links").arg(&home))?;
    let data = home.join("hdfs/data");
    shell::write(&data.join("in/verse"), "to be or\nnot to be\n")?;
    let settings =
        format!("[hadoop]\nstreaming-jar=hadoop-streaming.jar\npython-executable={}\n", python.display());
    shell::write(&folder.join("luigi.cfg"), settings)?;
    let workflow = |summary: &str| {
        let mut luigi = Command::new(&python);
        luigi.args("-B -m luigi --module luigi_wordcount Report --local-scheduler --folder /data".split(' '));
        luigi
            .env("PYTHONPATH", shell::root().join("xtask/python"))
            .env("PATH", shell::path_with(&home.join("bin")));
        let log = capture(luigi.current_dir(folder).env("HADOOP_CONF_DIR", home.join("etc/hadoop")))?.stderr;
        ensure!(log.contains(summary), "luigi did not say {summary:?}:\n{log}");
        let counts = shell::read(&data.join("reports/sorted"))?;
        ensure!(counts == "be\t2\nnot\t1\nor\t1\nto\t2\n", "the counts are {counts:?}");
        Ok(())
    };
    report.check("a Hadoop job, and a task that reads and writes files", workflow("2 ran successfully"));
    report.check("a second run finds the work done", workflow("Did not run any tasks"));
    Ok(())
}
