//! Hadoop's daemons: how each is started, and how to tell that it is ready.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fmt, thread};

use anyhow::{Context, Result};

use super::site::NODE_MANAGERS;
use super::{Cluster, get_json, processes};
use crate::shell;

/// Daemons do little work here, so a quick start matters more than peak speed.
const JVM_OPTIONS: [&str; 5] = [
    "-Xms64m",
    "-Xmx512m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Dhadoop.root.logger=INFO,stderr",
];

#[derive(Clone, Copy)]
pub(super) enum Daemon {
    NameNode,
    DataNode,
    ResourceManager,
    NodeManager(usize),
    HistoryServer,
}

impl Daemon {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let single = [Self::ResourceManager, Self::NameNode, Self::DataNode, Self::HistoryServer];
        single.into_iter().chain((0..NODE_MANAGERS).map(Self::NodeManager))
    }

    pub(super) fn is_master(self) -> bool {
        matches!(self, Self::NameNode | Self::ResourceManager)
    }

    pub(super) fn spawn(self, cluster: &Cluster) -> Result<()> {
        // Its own process group keeps a Ctrl-C meant for xtask away from it.
        let child = self.command(cluster)?.process_group(0).spawn();
        let mut child = child.with_context(|| format!("cannot start {self}"))?;
        shell::write(&self.pid_file(cluster), child.id().to_string())?;
        thread::spawn(move || child.wait());
        Ok(())
    }

    pub(super) fn is_running(self, cluster: &Cluster) -> bool {
        self.pid(cluster).is_some_and(|pid| processes::has_mark(pid, &self.mark(cluster)))
    }

    /// Whether it answers requests and, for a worker, has joined its master.
    pub(super) fn is_ready(self, cluster: &Cluster) -> bool {
        let ports = &cluster.ports;
        let holds = |port, path: &str, pointer, expected: &str| {
            get_json(port, path).is_ok_and(|json| json.pointer(pointer).is_some_and(|it| it == expected))
        };
        let bean = |name| format!("/jmx?qry=Hadoop:service=NameNode,name={name}");
        match self {
            Self::NameNode => holds(ports.name_node_web, &bean("NameNodeStatus"), "/beans/0/State", "active"),
            Self::DataNode => get_json(ports.name_node_web, &bean("FSNamesystemState")).is_ok_and(|json| {
                json["beans"][0]["NumLiveDataNodes"] == 1 && json["beans"][0]["FSState"] == "Operational"
            }),
            Self::ResourceManager => {
                holds(ports.resource_manager_web, "/ws/v1/cluster/info", "/clusterInfo/state", "STARTED")
            }
            Self::NodeManager(number) => {
                // The ResourceManager alone would vouch for a killed predecessor until that expires.
                let node = &ports.nodes[number];
                let path = format!("/ws/v1/cluster/nodes/localhost:{}", node.containers);
                get_json(node.web, "/ws/v1/node/info").is_ok()
                    && holds(ports.resource_manager_web, &path, "/node/state", "RUNNING")
            }
            Self::HistoryServer => get_json(ports.history_web, "/ws/v1/history/info").is_ok(),
        }
    }

    /// Ends it and everything it started.
    pub(super) fn kill(self, cluster: &Cluster) -> Result<()> {
        processes::kill_marked(&self.mark(cluster)).with_context(|| format!("cannot stop {self}"))
    }

    pub(super) fn log(self, cluster: &Cluster) -> PathBuf {
        cluster.home.join(format!("logs/{self}.log"))
    }

    fn command(self, cluster: &Cluster) -> Result<Command> {
        let home = &cluster.home;
        let log = File::options().create(true).append(true).open(self.log(cluster))?;
        // A NodeManager's own yarn-site.xml comes first and hides the common one.
        let classpath = [&format!("conf/{self}"), "conf", "web", "lib/*"].map(|entry| home.join(entry));
        let mut java = Command::new(home.join("jdk/bin/java"));
        java.env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path))).env("LANG", "C.UTF-8");
        java.env("JAVA_HOME", home.join("jdk")).env("HADOOP_HOME", home);
        java.env("HADOOP_CONF_DIR", home.join("conf")).env(processes::MARK, self.mark(cluster));
        java.args(JVM_OPTIONS).arg(format!("-Djava.io.tmpdir={}", home.join("data/tmp").display()));
        java.arg("-cp").arg(env::join_paths(classpath)?).arg(self.main_class());
        java.current_dir(home).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok(java)
    }

    fn main_class(self) -> &'static str {
        match self {
            Self::NameNode => "org.apache.hadoop.hdfs.server.namenode.NameNode",
            Self::DataNode => "org.apache.hadoop.hdfs.server.datanode.DataNode",
            Self::ResourceManager => "org.apache.hadoop.yarn.server.resourcemanager.ResourceManager",
            Self::NodeManager(_) => "org.apache.hadoop.yarn.server.nodemanager.NodeManager",
            Self::HistoryServer => "org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer",
        }
    }

    fn mark(self, cluster: &Cluster) -> String {
        format!("{}-{self}", cluster.id)
    }

    fn pid(self, cluster: &Cluster) -> Option<i32> {
        shell::read(&self.pid_file(cluster)).ok()?.parse().ok()
    }

    fn pid_file(self, cluster: &Cluster) -> PathBuf {
        cluster.home.join(format!("data/{self}.pid"))
    }
}

impl fmt::Display for Daemon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NameNode => f.write_str("namenode"),
            Self::DataNode => f.write_str("datanode"),
            Self::ResourceManager => f.write_str("resourcemanager"),
            Self::NodeManager(number) => write!(f, "nodemanager{number}"),
            Self::HistoryServer => f.write_str("historyserver"),
        }
    }
}

/// Creates the empty file system that a NameNode needs before its first start.
pub(super) fn format_hdfs(cluster: &Cluster) -> Result<()> {
    shell::run(Daemon::NameNode.command(cluster)?.args(["-format", "-nonInteractive"]))
        .with_context(|| format!("cannot format HDFS: see {}", Daemon::NameNode.log(cluster).display()))
}
