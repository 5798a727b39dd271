//! `cargo xtask cluster`: real HDFS and YARN as separate processes on this machine's loopback (Linux only).

mod daemon;
mod install;
mod processes;
mod site;
mod test;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fs, thread};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::daemon::Daemon;
use self::site::{NODE_MANAGERS, Ports};
use crate::shell;

const START_TIMEOUT: Duration = Duration::from_secs(300);

pub(crate) fn run(args: &[String]) -> Result<()> {
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["up"] => Cluster::up().map(|cluster| cluster.describe()),
        ["down"] => shell::lock("cluster").and_then(|_lock| Cluster::load()?.map_or(Ok(()), Cluster::down)),
        ["env"] => Cluster::running().map(|cluster| cluster.print_exports()),
        ["kill", node] => Cluster::running()?.kill_node_manager(node_number(node)?),
        ["restart", node] => Cluster::running()?.restart_node_manager(node_number(node)?),
        ["test", ref rest @ ..] => test::run(rest),
        _ => bail!(
            "usage: cargo xtask cluster up | down | env | kill NODE | restart NODE | test [--short] [--speed] [CHECK...]"
        ),
    }
}

fn node_number(word: &str) -> Result<usize> {
    let number = word.parse().ok().filter(|&number| number < NODE_MANAGERS);
    number.with_context(|| format!("no NodeManager '{word}': they are numbered 0 to {}", NODE_MANAGERS - 1))
}

/// The cache's one cluster. It outlives this process, so what identifies it is kept in a file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Cluster {
    /// Differs for each new cluster, and marks its processes.
    id: String,
    home: PathBuf,
    ports: Ports,
}

impl Cluster {
    /// Starts whichever daemons are not running. If none is, the cluster is new and its HDFS empty.
    pub(crate) fn up() -> Result<Self> {
        let _lock = shell::lock("cluster")?;
        if let Some(cluster) = Self::load()? {
            if cluster.is_running() {
                cluster.start()?;
                return Ok(cluster);
            }
            // Containers can outlive their daemons.
            cluster.down()?;
        }
        let cluster = Self::create()?;
        match cluster.start() {
            Ok(()) => Ok(cluster),
            Err(error) => cluster.down().and(Err(error)),
        }
    }

    /// The cluster that an earlier [`Self::up`] left running.
    pub(crate) fn running() -> Result<Self> {
        Self::load()?.filter(Self::is_running).context("no cluster is running: try `cargo xtask cluster up`")
    }

    /// Ends the daemons and containers, and deletes their data. Logs stay until the next cluster.
    pub(crate) fn down(self) -> Result<()> {
        Daemon::all().try_for_each(|daemon| daemon.kill(&self))?;
        shell::fresh_dir(&self.home.join("data"))?;
        Ok(fs::remove_file(state_file())?)
    }

    /// Ends a NodeManager and its containers without warning, as a power cut would.
    pub(crate) fn kill_node_manager(&self, number: usize) -> Result<()> {
        Daemon::NodeManager(number).kill(self)
    }

    /// Replaces a NodeManager, dead or alive, and waits until the new one has joined.
    pub(crate) fn restart_node_manager(&self, number: usize) -> Result<()> {
        self.kill_node_manager(number)?;
        self.start_together(&[Daemon::NodeManager(number)])
    }

    /// A command whose environment points at this cluster; `program` may be `hadoop`, `hdfs`, `yarn` or `mapred`.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("HADOOP_CONF_DIR", self.home.join("conf"));
        command.env("PATH", shell::path_with(&self.home.join("bin")));
        command
    }

    fn create() -> Result<Self> {
        ensure!(env::consts::OS == "linux", "the cluster runs on Linux only");
        let cluster = Self {
            id: format!("{}-{}", std::process::id(), SystemTime::UNIX_EPOCH.elapsed()?.as_nanos()),
            home: shell::cache_dir().join("cluster"),
            ports: Ports::free()?,
        };
        install::install(&cluster.home, &cluster.ports)?;
        shell::write(&state_file(), serde_json::to_string_pretty(&cluster)?)?;
        daemon::format_hdfs(&cluster)?;
        Ok(cluster)
    }

    fn load() -> Result<Option<Self>> {
        let path = state_file();
        if !path.exists() {
            return Ok(None);
        }
        serde_json::from_str(&shell::read(&path)?).with_context(|| format!("cannot read {}", path.display()))
    }

    fn is_running(&self) -> bool {
        Daemon::all().any(|daemon| daemon.is_running(self))
    }

    fn start(&self) -> Result<()> {
        // Workers that start before their masters back off for longer than the masters take.
        let (masters, workers): (Vec<_>, Vec<_>) = Daemon::all().partition(|daemon| daemon.is_master());
        self.start_together(&masters)?;
        self.start_together(&workers)?;
        let user = shell::output(Command::new("id").arg("-un"))?;
        shell::run(self.command("hdfs").args(["dfs", "-mkdir", "-p", &format!("/user/{}", user.trim())]))
    }

    fn start_together(&self, daemons: &[Daemon]) -> Result<()> {
        for daemon in daemons.iter().filter(|daemon| !daemon.is_running(self)) {
            daemon.spawn(self)?;
        }
        let deadline = Instant::now() + START_TIMEOUT;
        for daemon in daemons {
            while !daemon.is_ready(self) {
                thread::sleep(Duration::from_millis(250));
                if let Some(dead) = daemons.iter().find(|daemon| !daemon.is_running(self)) {
                    bail!("{dead} stopped while starting: see {}", dead.log(self).display());
                }
                let log = daemon.log(self);
                ensure!(Instant::now() < deadline, "{daemon} did not become ready: see {}", log.display());
            }
        }
        Ok(())
    }

    fn describe(&self) {
        println!("HDFS             hdfs://localhost:{}", self.ports.name_node);
        println!("ResourceManager  http://localhost:{}", self.ports.resource_manager_web);
        println!("History server   http://localhost:{}", self.ports.history_web);
        println!("Logs             {}", self.home.join("logs").display());
        println!("Point a shell at it with: eval \"$(cargo xtask cluster env)\"");
    }

    fn print_exports(&self) {
        // `install` accepts only paths that need no quoting.
        println!("export HADOOP_CONF_DIR={}", self.home.join("conf").display());
        println!("export PATH={}:\"$PATH\"", self.home.join("bin").display());
    }
}

fn state_file() -> PathBuf {
    shell::cache_dir().join("cluster/cluster.json")
}

/// The JSON that the daemon listening on `port` serves at `path`.
fn get_json(port: u16, path: &str) -> Result<Value> {
    let request = ureq::get(format!("http://127.0.0.1:{port}{path}")).header("Accept", "application/json");
    let request = request.config().proxy(None).timeout_global(Some(Duration::from_secs(10))).build();
    Ok(serde_json::from_reader(request.call()?.into_body().into_reader())?)
}
