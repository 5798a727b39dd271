//! What kind of cluster it is, and which daemon listens where.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Cluster;
use super::daemon::Daemon;
use crate::hadoop;

/// With several hosts, the one that has the masters and the client.
pub(super) const MASTER: &str = "master";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Shape {
    /// Kerberos, HTTPS, and encrypted RPC and data transfer.
    pub(super) secure: bool,
    /// More than one are namespaces, each with a DataNode and a NodeManager.
    pub(super) hosts: usize,
    /// A standby NameNode and a standby ResourceManager.
    pub(super) ha: bool,
    pub(super) hadoop: String,
}

impl Default for Shape {
    fn default() -> Self {
        Self { secure: false, hosts: 1, ha: false, hadoop: hadoop::VERSION.into() }
    }
}

impl Shape {
    /// Returns the shape, if any option asks for one, and the other arguments.
    pub(super) fn parse<'a>(args: &[&'a str]) -> Result<(Option<Self>, Vec<&'a str>)> {
        let (mut shape, mut rest, mut words) = (Self::default(), Vec::new(), args.iter());
        while let Some(&word) = words.next() {
            let mut value = || words.next().with_context(|| format!("{word} needs a value"));
            match word {
                "--secure" => shape.secure = true,
                "--ha" => shape.ha = true,
                "--hosts" => shape.hosts = value()?.parse().context("--hosts needs a number")?,
                "--hadoop" => shape.hadoop = value()?.to_string(),
                _ => rest.push(word),
            }
        }
        ensure!((1..=9).contains(&shape.hosts), "--hosts needs a number from 1 to 9");
        Ok(((rest.len() < args.len()).then_some(shape), rest))
    }

    pub(super) fn has_hosts(&self) -> bool {
        self.hosts > 1
    }

    pub(super) fn masters(&self) -> usize {
        1 + usize::from(self.ha)
    }

    pub(super) fn node_managers(&self) -> usize {
        self.hosts.max(2)
    }

    pub(super) fn daemons(&self) -> Vec<Daemon> {
        let masters = (0..self.masters()).flat_map(|n| [Daemon::ResourceManager(n), Daemon::NameNode(n)]);
        let workers = (0..self.hosts).map(Daemon::DataNode);
        let workers = workers.chain((0..self.node_managers()).map(Daemon::NodeManager));
        self.secure
            .then_some(Daemon::Kdc)
            .into_iter()
            .chain(masters)
            .chain(workers)
            .chain([Daemon::HistoryServer])
            .collect()
    }

    pub(super) fn host_of(&self, daemon: Daemon) -> String {
        match daemon {
            _ if !self.has_hosts() => "localhost".into(),
            Daemon::DataNode(number) | Daemon::NodeManager(number) => format!("host{number}"),
            _ => MASTER.into(),
        }
    }

    /// The masters' host comes first.
    pub(super) fn host_names(&self) -> Vec<String> {
        let daemons = [Daemon::HistoryServer].into_iter().chain((0..self.hosts).map(Daemon::DataNode));
        let mut names: Vec<_> = daemons.map(|daemon| self.host_of(daemon)).collect();
        names.dedup();
        names
    }

    /// Enough for every [`Port`] of every daemon.
    pub(super) fn free_ports(&self) -> Result<Vec<u16>> {
        // Below the range that the kernel gives outgoing connections, one of which could take a port
        // before its daemon does. The offset keeps clusters that start together apart.
        let first = 20_000 + (std::process::id() % 100) as u16 * 100;
        let mut free = (first..32_768).filter(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
        (0..self.daemons().len() * PORTS).map(|_| free.next().context("no free port on loopback")).collect()
    }
}

/// The ports that must be known in advance. The other servers take any port and announce it.
#[derive(Clone, Copy)]
pub(super) enum Port {
    Main,
    Web,
    Admin,
    Scheduler,
    Tracker,
}

const PORTS: usize = Port::Tracker as usize + 1;

impl Cluster {
    pub(super) fn port(&self, daemon: Daemon, port: Port) -> u16 {
        let index = self.shape.daemons().iter().position(|&it| it == daemon);
        self.ports[index.expect("the cluster has this daemon") * PORTS + port as usize]
    }

    pub(super) fn address(&self, daemon: Daemon, port: Port) -> String {
        format!("{}:{}", self.shape.host_of(daemon), self.port(daemon, port))
    }

    pub(super) fn url(&self, daemon: Daemon) -> String {
        format!("{}://{}", if self.shape.secure { "https" } else { "http" }, self.address(daemon, Port::Web))
    }

    pub(super) fn default_fs(&self) -> String {
        match self.shape.ha {
            true => "hdfs://pair".into(),
            false => format!("hdfs://{}", self.address(Daemon::NameNode(0), Port::Main)),
        }
    }
}
