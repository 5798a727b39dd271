//! Hosts made of namespaces: each has its own name, address, `/etc/hosts` and disk.
//!
//! The masters' host holds a bridge that joins the others. Nothing leads from there to this machine's network.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

use super::shape::MASTER;
use super::{Cluster, processes};
use crate::shell;

/// The daemons' user, and so that of every container.
pub(super) const DAEMON_USER: &str = "nobody";
/// The script in `bin` that runs a command on a host.
pub(super) const ON_HOST: &str = "on-host";

pub(super) fn create(cluster: &Cluster) -> Result<()> {
    ensure!(rustix::process::geteuid().is_root(), "--hosts makes namespaces, which needs root");
    let (home, names) = (cluster.home.display(), cluster.shape.host_names());
    let address = |index: usize| format!("10.77.0.{}", index + 1);
    let table: String =
        names.iter().enumerate().map(|(n, name)| format!("{} {name}\n", address(n))).collect();
    shell::write(&cluster.home.join("data/hosts"), format!("127.0.0.1 localhost\n{table}"))?;
    for (index, name) in names.iter().enumerate() {
        let setup = format!(
            "hostname {name}; ip link set lo up; mount --bind {home}/data/hosts /etc/hosts
            mkdir -p {home}/data/{name} {home}/data/disk; mount --bind {home}/data/{name} {home}/data/disk
            echo ready; exec sleep infinity > /dev/null 2>&1"
        );
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--uts", "--mount", "--propagation", "private", "sh", "-ec", &setup]);
        unshare.env(processes::MARK, mark(cluster)).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut holder = unshare.process_group(0).spawn().context("cannot start unshare")?;
        let said = std::io::read_to_string(holder.stdout.take().context("unshare has no output")?)?;
        ensure!(said == "ready\n", "cannot make the namespaces of {name}");
        let pid = holder.id();
        thread::spawn(move || holder.wait());
        shell::write(&cluster.home.join(format!("data/{name}.pid")), pid.to_string())?;
        if name == MASTER {
            ip(cluster, MASTER, "link add eth0 type bridge")?;
        } else {
            ip(cluster, MASTER, &format!("link add {name} master eth0 up type veth peer eth0 netns {pid}"))?;
        }
        ip(cluster, name, &format!("address add {}/24 dev eth0", address(index)))?;
        ip(cluster, name, "link set eth0 up")?;
    }
    shell::run(Command::new("chown").args(["-R", DAEMON_USER, "data", "logs"]).current_dir(&cluster.home))
}

/// Pulls out a host's cable, or puts it back.
pub(super) fn connect(cluster: &Cluster, number: usize, connected: bool) -> Result<()> {
    ip(cluster, MASTER, &format!("link set host{number} {}", if connected { "up" } else { "down" }))
}

/// A namespace goes with its last process.
pub(super) fn remove(cluster: &Cluster) -> Result<()> {
    processes::kill_marked(&mark(cluster))
}

fn mark(cluster: &Cluster) -> String {
    format!("{}-hosts", cluster.id)
}

fn ip(cluster: &Cluster, host: &str, words: &str) -> Result<()> {
    shell::run(cluster.command_on(host, "ip").args(words.split(' ')))
}
