//! Word count and terasort against Hadoop's Java examples, on the same cluster and input.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::lab::{Lab, wait_for};
use crate::cluster::Daemon;
use crate::{bench, shell};

/// Each program, and how many times as fast as Java it must be on 2 GB.
const TARGETS: [(&str, f64); 2] = [("wordcount", 2.0), ("terasort", 1.3)];
/// The unit of `/proc/stat` on every Linux.
const TICKS_PER_SECOND: f64 = 100.0;

/// Prints a Markdown table. The short form uses a hundredth of the input, and has no targets.
pub(super) fn compare(lab: &Lab) -> Result<()> {
    std::os::unix::fs::symlink(bench::data_set("english", lab.short)?, lab.path("english"))?;
    lab.run("for copy in 1 2 3 4; do cat english/*; done | mr fs -put - $H/wordcount")?;
    let rows = if lab.short { "200k" } else { "20m" };
    lab.run(&format!("mr-examples teragen {rows} $H/terasort -D mapreduce.framework.name=local"))?;
    println!(
        "| Job | Java, s | Ours, s | Times as fast | Java, CPU s | Ours, CPU s |\n|---|--:|--:|--:|--:|--:|"
    );
    let mut missed = Vec::new();
    for (program, target) in TARGETS {
        let run = |examples| {
            measure(lab, &format!("{examples} {program} -D mapreduce.job.reduces=2 $H/{program} $H/out"))
        };
        let (java, ours) = (run("mapred examples")?, run("mr-examples")?);
        ensure!(java.digest == ours.digest, "{program}: our output differs from Java's");
        let ratio = java.seconds / ours.seconds;
        println!(
            "| `{program}` | {:.1} | {:.1} | {ratio:.1} | {:.0} | {:.0} |",
            java.seconds, ours.seconds, java.cpu_seconds, ours.cpu_seconds
        );
        if !lab.short && ratio < target {
            missed.push(format!("{program} is {ratio:.2} times as fast as Java, not {target}"));
        }
    }
    ensure!(missed.is_empty(), "{}", missed.join("; "));
    Ok(())
}

struct Run {
    /// From the client's start to its end.
    seconds: f64,
    /// Of the whole machine, so daemons count, until the job's last container has gone.
    cpu_seconds: f64,
    digest: String,
}

fn measure(lab: &Lab, job: &str) -> Result<Run> {
    // Or this job would pay for writing out the last one's data.
    lab.run("sync")?;
    wait_until_idle(lab)?;
    let (start, busy_before) = (Instant::now(), busy_seconds()?);
    lab.run(job)?;
    let seconds = start.elapsed().as_secs_f64();
    wait_until_idle(lab)?;
    let cpu_seconds = busy_seconds()? - busy_before;
    let digest =
        lab.run(r#"mr fs -cat "$H/out/part-*" | cksum; mr fs -rm -r -skipTrash $H/out > /dev/null"#)?;
    Ok(Run { seconds, cpu_seconds, digest })
}

fn wait_until_idle(lab: &Lab) -> Result<()> {
    wait_for("an idle cluster", || {
        let metrics =
            lab.cluster.get(lab.cluster.active(Daemon::ResourceManager)?, "/ws/v1/cluster/metrics")?;
        Ok((metrics["clusterMetrics"]["containersAllocated"] == 0).then_some(()))
    })
}

fn busy_seconds() -> Result<f64> {
    let stat = shell::read(Path::new("/proc/stat"))?;
    let ticks: Vec<f64> = stat.split_whitespace().skip(1).map_while(|word| word.parse().ok()).collect();
    let [user, nice, system, _idle, _waiting, interrupts, soft_interrupts] =
        *ticks.first_chunk().context("cannot understand /proc/stat")?;
    Ok((user + nice + system + interrupts + soft_interrupts) / TICKS_PER_SECOND)
}
