//! Hadoop's daemons: how each is started, and how to tell that it is ready.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fmt, thread};

use anyhow::{Context, Result};

use super::shape::Port;
use super::{Cluster, hosts, processes, security};
use crate::shell;

/// Daemons do little work here, so a quick start matters more than peak speed.
const JVM_OPTIONS: [&str; 5] = [
    "-Xms64m",
    "-Xmx512m",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Dhadoop.root.logger=INFO,stderr",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Daemon {
    Kdc,
    NameNode(usize),
    DataNode(usize),
    ResourceManager(usize),
    NodeManager(usize),
    HistoryServer,
}

impl Daemon {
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
        let has = |daemon, path: &str, pointer| cluster.get(daemon, path).ok()?.pointer(pointer).cloned();
        let bean = "/jmx?qry=Hadoop:service=DataNode,name=DataNodeInfo";
        match self {
            Self::Kdc => security::log_in(cluster).is_ok(),
            Self::NameNode(_) | Self::ResourceManager(_) => self.ha_state(cluster).is_some(),
            Self::DataNode(_) => has(self, bean, "/beans/0/BPServiceActorInfo").is_some_and(|actors| {
                actors.to_string().matches("RUNNING").count() == cluster.shape.masters()
            }),
            Self::NodeManager(_) => {
                // The ResourceManager alone would vouch for a killed predecessor until that expires.
                let path = format!("/ws/v1/cluster/nodes/{}", cluster.address(self, Port::Main));
                let state = || has(cluster.active(Self::ResourceManager).ok()?, &path, "/node/state");
                cluster.get(self, "/ws/v1/node/info").is_ok() && state().is_some_and(|it| it == "RUNNING")
            }
            Self::HistoryServer => cluster.get(self, "/ws/v1/history/info").is_ok(),
        }
    }

    /// For a master that has started, whether it is the active one.
    pub(super) fn ha_state(self, cluster: &Cluster) -> Option<bool> {
        let (path, pointer) = match self {
            Self::NameNode(_) => ("/jmx?qry=Hadoop:service=NameNode,name=NameNodeStatus", "/beans/0/State"),
            _ => ("/ws/v1/cluster/info", "/clusterInfo/haState"),
        };
        match cluster.get(self, path).ok()?.pointer(pointer)?.as_str()?.to_lowercase().as_str() {
            "active" => Some(true),
            "standby" => Some(false),
            _ => None,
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
        let mut command = cluster.command_on(&cluster.shape.host_of(self), "setpriv");
        if cluster.shape.has_hosts() {
            command.args(["--reuid", hosts::DAEMON_USER, "--regid", "nogroup", "--clear-groups"]);
        }
        command.env_clear().env("PATH", shell::path_with("/usr/sbin".as_ref())).env("LANG", "C.UTF-8");
        command.env("JAVA_HOME", home.join("jdk")).env("HADOOP_HOME", home);
        command.env("HADOOP_CONF_DIR", home.join("conf")).env(processes::MARK, self.mark(cluster));
        if let Some(class) = self.main_class() {
            // A daemon's own site file comes first and hides the common one.
            let classpath =
                [&format!("conf/{self}"), "conf", "web", "patched", "lib/*"].map(|it| home.join(it));
            command.arg(home.join("jdk/bin/java")).args(JVM_OPTIONS);
            command.arg(format!("-Djava.io.tmpdir={}", home.join("data/tmp").display()));
            command.arg("-cp").arg(env::join_paths(classpath)?).arg(format!("org.apache.hadoop.{class}"));
        } else {
            command.args(["krb5kdc", "-n"]).envs(cluster.environment());
        }
        command.current_dir(home).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok(command)
    }

    fn main_class(self) -> Option<&'static str> {
        Some(match self {
            Self::Kdc => return None,
            Self::NameNode(_) => "hdfs.server.namenode.NameNode",
            Self::DataNode(_) => "hdfs.server.datanode.DataNode",
            Self::ResourceManager(_) => "yarn.server.resourcemanager.ResourceManager",
            Self::NodeManager(_) => "yarn.server.nodemanager.NodeManager",
            Self::HistoryServer => "mapreduce.v2.hs.JobHistoryServer",
        })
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
            Self::Kdc => f.write_str("kdc"),
            Self::NameNode(number) => write!(f, "namenode{number}"),
            Self::DataNode(number) => write!(f, "datanode{number}"),
            Self::ResourceManager(number) => write!(f, "resourcemanager{number}"),
            Self::NodeManager(number) => write!(f, "nodemanager{number}"),
            Self::HistoryServer => f.write_str("historyserver"),
        }
    }
}

/// Creates the empty file system that a NameNode needs before its first start.
pub(super) fn format_hdfs(cluster: &Cluster) -> Result<()> {
    let first = Daemon::NameNode(0);
    shell::run(first.command(cluster)?.args(["-format", "-nonInteractive"]))
        .with_context(|| format!("cannot format HDFS: see {}", first.log(cluster).display()))?;
    if cluster.shape.ha {
        let copy = ["-a", "data/disk/namenode0", "data/disk/namenode1"];
        shell::run(cluster.command("cp").args(copy).current_dir(&cluster.home))?;
    }
    Ok(())
}
