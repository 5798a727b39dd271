//! Jobs that meet trouble: they end with exact results, or publish nothing and say why.

use anyhow::{Context, Result, ensure};

use super::jobs::streaming_job;
use super::lab::{Client, Lab, counters, expect, job_id, wait_for};
use crate::cluster::get_json;
use crate::shell;

/// Says which node it is on, and holds its task until the check lets it go or ends.
const GATE: &str = r#"#!/bin/sh
pwd -P >> "$LAB/arrived"
while [ -d "$LAB" ] && [ ! -e "$LAB/open" ]; do sleep 0.1; done
exec cat
"#;

/// A map is killed halfway through its splits, and a reducer after it has written its output.
pub(super) fn task_killed(lab: &Lab) -> Result<()> {
    let job = format!("{} -reducer ./mapper", streaming_job(lab)?);
    let expected = lab.run_locally(&job)?;
    let printed = lab.start(&format!("{job} -cmdenv CRASH=yes"))?.finish(true)?;
    let failures =
        ["Failed map tasks", "Failed reduce tasks"].map(|name| counters(&printed).get(name).copied());
    ensure!(failures == [Some(1); 2], "expected one failed map and one failed reduce:\n{printed}");
    lab.check(&expected, &printed)
}

/// Returns what a local run printed, and the client of a job whose reducers are all waiting at the gate.
fn held_job(lab: &Lab) -> Result<(String, Client)> {
    shell::write(&lab.path("gate"), GATE)?;
    // Three reducers do not fit on one node.
    let job = streaming_job(lab)?.replace("-numReduceTasks 2", "-numReduceTasks 3");
    let expected = lab.run_locally(&format!("{job} -reducer cat"))?;
    let mut client = lab.start(&format!("{job} -reducer ./gate -file gate -cmdenv LAB=$PWD"))?;
    wait_for("three reducers", || {
        ensure!(client.process.try_wait()?.is_none(), "the job ended early:\n{}", client.printed()?);
        Ok((arrivals(lab).len() >= 3).then_some(()))
    })?;
    Ok((expected, client))
}

fn arrivals(lab: &Lab) -> Vec<String> {
    shell::read(&lab.path("arrived")).unwrap_or_default().lines().map(String::from).collect()
}

/// A NodeManager dies with its containers and its maps' output: the application master's node, or the other.
pub(super) fn node_killed(lab: &Lab, with_master: bool) -> Result<()> {
    let (expected, client) = held_job(lab)?;
    let ports = &lab.cluster.ports;
    let application = job_id(&client.printed()?)?.replace("job", "application");
    let app = get_json(ports.resource_manager_web, &format!("/ws/v1/cluster/apps/{application}"))?;
    let has_master = |web| app["app"]["amHostHttpAddress"] == format!("localhost:{web}");
    let node =
        ports.nodes.iter().position(|node| has_master(node.web) == with_master).context("no such node")?;
    let name = format!("/nodemanager{node}/");
    ensure!(arrivals(lab).iter().any(|folder| folder.contains(&name)), "no reducer is on {name}");

    lab.cluster.kill_node_manager(node)?;
    lab.run("touch open")?;
    let printed = client.finish(true);
    lab.cluster.restart_node_manager(node)?;
    ensure!(arrivals(lab).len() > 3, "no reducer ran again");
    lab.check(&expected, &printed?)
}

/// No retry can mend this, so the first failure ends the job.
pub(super) fn bad_record(lab: &Lab) -> Result<()> {
    lab.run("printf '1 2\\n3 four\\n' | mr fs -put - $H/pairs")?;
    let printed = lab.start("mr-examples secondarysort $H/pairs $OUT")?.finish(false)?;
    for part in ["_m_000000 failed: ", "/pairs", "not a 32-bit integer: \"four\""] {
        expect(printed.lines().last().unwrap_or_default(), part)?;
    }
    lab.check_nothing_is_published()
}

pub(super) fn script_fails(lab: &Lab) -> Result<()> {
    shell::write(&lab.path("reducer"), "#!/bin/sh\ncat; echo out of cheese >&2; exit 3\n")?;
    let job = format!("{} -reducer ./reducer -file reducer", streaming_job(lab)?);
    let printed = lab.start(&format!("{job} -D mapreduce.reduce.maxattempts=2"))?.finish(false)?;
    let (_, cause) = printed.rsplit_once("failed 2 times").with_context(|| printed.clone())?;
    expect(cause, "out of cheese")?;
    lab.check_nothing_is_published()
}

/// The copy of the program that the nodes fetch is not one that they can run.
pub(super) fn cannot_start(lab: &Lab) -> Result<()> {
    lab.run(
        "mr fs -mkdir -p $H/home/programs; echo word | mr fs -put - $H/in
        head -c 40 $PROGRAMS/mr | mr fs -put - $H/home/programs/$(sha256sum < $PROGRAMS/mr-examples | cut -c-64)",
    )?;
    let job = "mr-examples wordcount $H/in $OUT -D mr.yarn.dir=$H/home -D mapreduce.map.maxattempts=1";
    let printed = lab.start(job)?.finish(false)?;
    expect(&printed, "the program cannot start on Linux")?;
    expect(&printed, "Exec format error")?;
    lab.check_nothing_is_published()
}

/// From another machine, as it were: one that has no record of the job.
pub(super) fn job_killed(lab: &Lab) -> Result<()> {
    let (_, client) = held_job(lab)?;
    let id = job_id(&client.printed()?)?.to_owned();
    let elsewhere = |command: &str| lab.run(&format!("XDG_STATE_HOME=$PWD/nobody mr {command}"));
    let metrics: serde_json::Value = serde_json::from_str(&elsewhere("cluster --json")?)?;
    let seen =
        ["running_maps", "running_reduces", "reduce_slots", "trackers"].map(|name| metrics[name].as_i64());
    ensure!(seen == [0, 3, 4, 2].map(Some), "unexpected metrics: {metrics}");
    expect(&elsewhere("job -list")?, &id)?;
    expect(&elsewhere(&format!("job -counter {id} Test Lines"))?, "12000")?;
    expect(&elsewhere(&format!("job -kill {id}"))?, "Killed job")?;
    expect(&client.finish(false)?, "was killed")?;
    lab.check_nothing_is_published()
}

/// The job goes on without its client, and `mr job -status` publishes it.
pub(super) fn client_killed(lab: &Lab) -> Result<()> {
    let (expected, client) = held_job(lab)?;
    let status = format!("mr job -status {}", job_id(&client.printed()?)?);
    drop(client);
    expect(&lab.run(&status)?, "Job state: RUNNING")?;
    lab.run("touch open")?;
    let printed = wait_for("success", || Ok(Some(lab.run(&status)?).filter(|it| it.contains("SUCCEEDED"))))?;
    lab.check(&expected, &printed)
}
