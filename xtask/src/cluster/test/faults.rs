//! Jobs that meet trouble: they end with exact results, or publish nothing and say why.

use anyhow::{Context, Result, ensure};

use super::jobs::streaming_job;
use super::lab::{Client, Lab, counters, expect, job_id, wait_for};
use crate::cluster::Daemon;
use crate::cluster::shape::Port;
use crate::{page, python, shell};

/// Passes on its first `AHEAD` lines, says which node it is on, and holds its task until the check lets it go or ends.
const GATE: &str = r#"#!/bin/sh
[ -z "$AHEAD" ] || { cat > all; head -n "$AHEAD" all; sed "1,${AHEAD}d" all > rest; exec < rest; }
pwd -P >> "$LAB/arrived"
while [ -d "$LAB" ] && [ ! -e "$LAB/open" ]; do sleep 0.5; done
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
pub(super) fn held_job(lab: &Lab) -> Result<(String, Client)> {
    // Three reducers do not fit on one node.
    let job = streaming_job(lab)?.replace("-numReduceTasks 2", "-numReduceTasks 3");
    let expected = lab.run_locally(&format!("{job} -reducer cat"))?;
    Ok((expected, hold(lab, &format!("{job} -reducer ./gate"), 3)?))
}

/// Starts a Streaming job that runs `./gate`, and returns when so many tasks are waiting there.
pub(super) fn hold(lab: &Lab, job: &str, tasks: usize) -> Result<Client> {
    shell::write(&lab.path("gate"), GATE)?;
    let mut client = lab.start(&format!("{job} -file gate -cmdenv LAB=$PWD"))?;
    wait_for("tasks at the gate", || {
        ensure!(client.process.try_wait()?.is_none(), "the job ended early:\n{}", client.printed()?);
        Ok((arrivals(lab).len() >= tasks).then_some(()))
    })?;
    Ok(client)
}

pub(super) fn arrivals(lab: &Lab) -> Vec<String> {
    shell::read(&lab.path("arrived")).unwrap_or_default().lines().map(String::from).collect()
}

/// The number of a node with a task at the gate: the application master's node, or another.
pub(super) fn busy_node(lab: &Lab, client: &Client, with_master: bool) -> Result<usize> {
    let master = master_node(lab, client)?;
    let has_task =
        |&node: &usize| arrivals(lab).iter().any(|it| it.contains(&format!("/nodemanager{node}/")));
    let nodes = (0..lab.cluster.shape.node_managers()).filter(|&node| (node == master) == with_master);
    nodes.into_iter().find(has_task).context("no task is on such a node")
}

/// The number of the node that has the job's application master.
fn master_node(lab: &Lab, client: &Client) -> Result<usize> {
    let (cluster, application) = (lab.cluster, job_id(&client.printed()?)?.replace("job", "application"));
    let app = cluster
        .get(cluster.active(Daemon::ResourceManager)?, &format!("/ws/v1/cluster/apps/{application}"))?;
    let has_master = |&node: &usize| {
        app["app"]["amHostHttpAddress"] == cluster.address(Daemon::NodeManager(node), Port::Web)
    };
    (0..cluster.shape.node_managers()).find(has_master).context("no node has the application master")
}

/// A NodeManager dies with its containers and its maps' output: the application master's node, or the other.
pub(super) fn node_killed(lab: &Lab, with_master: bool) -> Result<()> {
    let (expected, client) = held_job(lab)?;
    let node = Daemon::NodeManager(busy_node(lab, &client, with_master)?);
    node.kill(lab.cluster)?;
    lab.run("touch open")?;
    let printed = client.finish(true);
    lab.cluster.restart(&[node])?;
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
    let nodes = lab.cluster.shape.node_managers() as i64;
    ensure!(seen == [0, 3, 2 * nodes, nodes].map(Some), "unexpected metrics: {metrics}");
    expect(&elsewhere("job -list")?, &id)?;
    expect(&elsewhere(&format!("job -counter {id} Test Lines"))?, "12000")?;
    expect(&elsewhere(&format!("job -kill {id}"))?, "Killed job")?;
    expect(&client.finish(false)?, "was killed")?;
    lab.check_nothing_is_published()
}

/// Chromium follows a job on the status page, and opens the gate once it has seen it running.
pub(super) fn status_page(lab: &Lab) -> Result<()> {
    let python = python::interpreter(&[page::PLAYWRIGHT])?;
    let (expected, client) = held_job(lab)?;
    let (script, screenshots) =
        (shell::root().join("xtask/python/yarn_page.py"), lab.cluster.home.join("logs"));
    lab.run(&format!("{python:?} -B {script:?} {screenshots:?}"))?;
    lab.check(&expected, &client.finish(true)?)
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
