//! Hosts and masters that go away during a job, which must still give the exact result.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::faults::{arrivals, busy_node, held_job, hold};
use super::jobs::streaming_job;
use super::lab::{Client, Lab};
use crate::cluster::{Daemon, hosts};

pub(super) fn host_dies_in_maps(lab: &Lab) -> Result<()> {
    let job = streaming_job(lab)?.replace("mr.slots=2", "mr.slots=3");
    let expected = lab.run_locally(&job.replace("./mapper", "cat"))?;
    let client = hold(lab, &job.replace("./mapper", "./gate"), 3)?;
    host_dies(lab, &expected, client, 12)
}

/// Each reducer has sent some megabytes of its file to the DataNodes.
pub(super) fn host_dies_in_output(lab: &Lab) -> Result<()> {
    lab.write_lines("lines", 24_000, |n, random| format!("{random}\t{n:01000}"))?;
    lab.run("mr fs -put lines $H/in")?;
    let job = "mr streaming -D mr.slots=1 -input $H/in -output $OUT -mapper cat -numReduceTasks 3";
    let expected = lab.run_locally(&format!("{job} -reducer cat"))?;
    let client = hold(lab, &format!("{job} -reducer ./gate -cmdenv AHEAD=6000"), 3)?;
    host_dies(lab, &expected, client, 3)
}

/// Its cable is pulled first, so that no peer learns of its end from a closed connection.
fn host_dies(lab: &Lab, expected: &str, client: Client, tasks: usize) -> Result<()> {
    let host = busy_node(lab, &client, false)?;
    let daemons = [Daemon::DataNode(host), Daemon::NodeManager(host)];
    hosts::connect(lab.cluster, host, false)?;
    daemons.iter().try_for_each(|daemon| daemon.kill(lab.cluster))?;
    lab.run("touch open")?;
    let checked = client.finish(true).and_then(|printed| lab.check(expected, &printed));
    hosts::connect(lab.cluster, host, true)?;
    lab.cluster.restart(&daemons)?;
    ensure!(arrivals(lab).len() > tasks, "no task ran again");
    checked
}

/// Its tasks go on running, and come back to a job that has replaced them.
pub(super) fn host_cut_off(lab: &Lab) -> Result<()> {
    let (expected, client) = held_job(lab)?;
    let host = busy_node(lab, &client, false)?;
    hosts::connect(lab.cluster, host, false)?;
    lab.run("touch open")?;
    sleep(Duration::from_secs(60));
    hosts::connect(lab.cluster, host, true)?;
    lab.check(&expected, &client.finish(true)?)
}

/// The ResourceManager dies, and then the NameNode while the reducers write. Each fails over, or else restarts.
pub(super) fn masters_replaced(lab: &Lab) -> Result<()> {
    let (cluster, (expected, client)) = (lab.cluster, held_job(lab)?);
    let mut dead = Vec::new();
    for kind in [Daemon::ResourceManager, Daemon::NameNode] {
        let master = cluster.active(kind)?;
        master.kill(cluster)?;
        if master == Daemon::NameNode(0) || master == Daemon::NameNode(1) {
            lab.run("touch open")?;
        }
        if cluster.shape.ha {
            cluster.promote(kind(usize::from(master == kind(0))))?;
            dead.push(master);
        } else {
            cluster.restart(&[master])?;
        }
    }
    lab.check(&expected, &client.finish(true)?)?;
    cluster.restart(&dead)
}
