//! The cluster's ports and `*-site.xml` files, sized for a machine with two cores.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::daemon::Daemon;
use super::processes::MARK;

pub(super) const NODE_MANAGERS: usize = 2;
const NODE_MEMORY_MB: u32 = 3072;

/// The ports that must be known in advance. The other servers take any port and announce it.
#[derive(Serialize, Deserialize)]
pub(super) struct Ports {
    pub(super) name_node: u16,
    pub(super) name_node_web: u16,
    resource_manager: u16,
    resource_manager_admin: u16,
    pub(super) resource_manager_web: u16,
    scheduler: u16,
    resource_tracker: u16,
    history: u16,
    pub(super) history_web: u16,
    pub(super) nodes: Vec<NodePorts>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NodePorts {
    pub(super) containers: u16,
    pub(super) web: u16,
}

impl Ports {
    pub(super) fn free() -> Result<Self> {
        // Below the range that the kernel gives outgoing connections, one of which could take a port
        // before its daemon does. The offset keeps clusters that start together apart.
        let first = 20_000 + (std::process::id() % 500) as u16 * 20;
        let mut free = (first..32_768).filter(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
        let mut next = || free.next().context("no free port on loopback");
        Ok(Self {
            name_node: next()?,
            name_node_web: next()?,
            resource_manager: next()?,
            resource_manager_admin: next()?,
            resource_manager_web: next()?,
            scheduler: next()?,
            resource_tracker: next()?,
            history: next()?,
            history_web: next()?,
            nodes: (0..NODE_MANAGERS)
                .map(|_| Ok(NodePorts { containers: next()?, web: next()? }))
                .collect::<Result<_>>()?,
        })
    }
}

/// Each file's path below `conf`, and its text.
pub(super) fn files(home: &str, ports: &Ports) -> Vec<(String, String)> {
    let yarn = yarn(home, ports);
    let mut files = vec![
        ("core-site.xml".into(), xml(&core(home, ports))),
        ("hdfs-site.xml".into(), xml(&hdfs(ports))),
        ("yarn-site.xml".into(), xml(&yarn)),
        ("mapred-site.xml".into(), xml(&mapred(home, ports))),
        ("capacity-scheduler.xml".into(), xml(SCHEDULER)),
    ];
    for (number, ports) in ports.nodes.iter().enumerate() {
        let name = Daemon::NodeManager(number);
        files.push((format!("{name}/yarn-site.xml"), xml(&format!("{yarn}\n{}", node(home, name, ports)))));
    }
    files
}

/// Turns `key=value` lines, with `#` comments, into Hadoop's XML. No value here needs escaping.
fn xml(settings: &str) -> String {
    let pairs = settings.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    let properties: String = pairs
        .filter_map(|line| line.split_once('='))
        .map(|(key, value)| format!("  <property><name>{key}</name><value>{value}</value></property>\n"))
        .collect();
    format!("<?xml version=\"1.0\"?>\n<configuration>\n{properties}</configuration>\n")
}

fn core(home: &str, Ports { name_node, .. }: &Ports) -> String {
    format!(
        "fs.defaultFS=hdfs://localhost:{name_node}
        hadoop.tmp.dir={home}/data
        # A server on this machine that refuses a connection is dead.
        ipc.client.connect.max.retries=3
        ipc.client.connect.retry.interval=300"
    )
}

fn hdfs(Ports { name_node_web, .. }: &Ports) -> String {
    format!(
        "dfs.replication=1
        dfs.namenode.http-address=localhost:{name_node_web}
        dfs.namenode.safemode.extension=0
        # The NodeManagers' host name, so that tasks count as data-local.
        dfs.datanode.hostname=localhost
        dfs.datanode.address=localhost:0
        dfs.datanode.http.address=localhost:0
        dfs.datanode.ipc.address=localhost:0
        dfs.client.block.write.locateFollowingBlock.initial.delay.ms=50
        dfs.client.block.write.locateFollowingBlock.retries=10"
    )
}

fn yarn(home: &str, ports: &Ports) -> String {
    let Ports { resource_manager, resource_manager_admin, resource_manager_web, .. } = ports;
    let Ports { scheduler, resource_tracker, history_web, .. } = ports;
    format!(
        "yarn.resourcemanager.hostname=localhost
        yarn.resourcemanager.address=localhost:{resource_manager}
        yarn.resourcemanager.admin.address=localhost:{resource_manager_admin}
        yarn.resourcemanager.webapp.address=localhost:{resource_manager_web}
        yarn.resourcemanager.scheduler.address=localhost:{scheduler}
        yarn.resourcemanager.resource-tracker.address=localhost:{resource_tracker}
        yarn.resourcemanager.client.thread-count=4
        yarn.resourcemanager.scheduler.client.thread-count=4
        yarn.resourcemanager.resource-tracker.client.thread-count=4
        yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=250
        yarn.resourcemanager.connect.max-wait.ms=30000
        yarn.resourcemanager.connect.retry-interval.ms=1000
        yarn.client.nodemanager-connect.max-wait-ms=5000
        yarn.client.nodemanager-connect.retry-interval-ms=1000
        yarn.nm.liveness-monitor.expiry-interval-ms=20000
        # Blacklists name hosts, and all nodes share one.
        yarn.resourcemanager.am-scheduling.node-blacklisting-enabled=false
        yarn.scheduler.minimum-allocation-mb=128
        yarn.scheduler.maximum-allocation-mb={NODE_MEMORY_MB}
        yarn.application.classpath={home}/conf,{home}/lib/*
        yarn.log-aggregation-enable=true
        yarn.log.server.url=http://localhost:{history_web}/jobhistory/logs"
    )
}

fn node(home: &str, name: Daemon, NodePorts { containers, web }: &NodePorts) -> String {
    format!(
        "yarn.nodemanager.hostname=localhost
        yarn.nodemanager.address=localhost:{containers}
        yarn.nodemanager.webapp.address=localhost:{web}
        yarn.nodemanager.localizer.address=localhost:0
        yarn.nodemanager.local-dirs={home}/data/{name}
        yarn.nodemanager.log-dirs={home}/logs/{name}
        yarn.nodemanager.aux-services=mapreduce_shuffle
        yarn.nodemanager.env-whitelist=JAVA_HOME,HADOOP_HOME,HADOOP_CONF_DIR,PATH,LANG,{MARK}
        yarn.nodemanager.resource.memory-mb={NODE_MEMORY_MB}
        yarn.nodemanager.resource.cpu-vcores=4
        yarn.nodemanager.container-manager.thread-count=4
        yarn.nodemanager.vmem-check-enabled=false
        yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage=99"
    )
}

fn mapred(home: &str, Ports { history, history_web, .. }: &Ports) -> String {
    format!(
        "mapreduce.framework.name=yarn
        mapreduce.application.classpath={home}/lib/*
        mapreduce.jobhistory.address=localhost:{history}
        mapreduce.jobhistory.webapp.address=localhost:{history_web}
        mapreduce.jobhistory.admin.address=localhost:0
        mapreduce.shuffle.port=0
        mapreduce.client.completion.pollinterval=250
        mapreduce.client.progressmonitor.pollinterval=250
        mapreduce.job.reduce.slowstart.completedmaps=1.0
        mapreduce.reduce.shuffle.connect.timeout=10000
        yarn.app.mapreduce.am.resource.mb=768
        yarn.app.mapreduce.am.command-opts=-Xmx400m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
        yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200
        yarn.app.mapreduce.am.job.node-blacklisting.enable=false"
    )
}

const SCHEDULER: &str = "yarn.scheduler.capacity.root.queues=default
    yarn.scheduler.capacity.root.default.capacity=100
    yarn.scheduler.capacity.maximum-am-resource-percent=0.5
    # One container per heartbeat spreads even a small job over both nodes.
    yarn.scheduler.capacity.per-node-heartbeat.multiple-assignments-enabled=false";
