//! Parquet, Avro, ORC and partition folders against other programs. `xtask/python/tables.py` has the checks.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};

use super::Report;
use super::results::capture;
use super::streaming::build_mr;
use crate::hadoop::Hadoop;
use crate::{bench, python, shell};

const PACKAGES: &[&str] =
    &["pyarrow==27.0.0", "fastavro==1.16.0", "cramjam==2.15.1", bench::DUCKDB, bench::PYSPARK];

pub(super) fn run(_: &Hadoop, folder: &Path, report: &mut Report) -> Result<()> {
    let mut python = Command::new(python::interpreter(PACKAGES)?);
    python.arg(shell::root().join("xtask/python/tables.py")).arg(build_mr()?);
    let printed = capture(python.current_dir(folder).env_remove("HADOOP_CONF_DIR"))?.stdout;
    let outcomes: Vec<_> = printed.lines().filter_map(|line| line.split_once('\t')).collect();
    ensure!(outcomes.len() >= 4, "the script left checks out: {printed}");
    for (name, fault) in outcomes {
        report.check(name, if fault.is_empty() { Ok(()) } else { Err(anyhow!("{fault}")) });
    }
    Ok(())
}
