//! `cargo xtask cluster`: real HDFS and YARN as separate processes that only this machine can reach (Linux only).

mod daemon;
mod hosts;
mod install;
mod processes;
mod security;
mod shape;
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
use self::shape::{MASTER, Shape};
use crate::shell;

const START_TIMEOUT: Duration = Duration::from_secs(600);

const USAGE: &str = "usage: cargo xtask cluster up [SHAPE] | down | env | kill DAEMON | restart DAEMON
       cargo xtask cluster test [SHAPE] [--short] [--speed] [--programs FOLDER] [CHECK...]
SHAPE: [--secure] [--hosts N] [--ha] [--hadoop VERSION]";

pub(crate) fn run(args: &[String]) -> Result<()> {
    let (shape, words) = Shape::parse(&args.iter().map(String::as_str).collect::<Vec<_>>())?;
    match words[..] {
        ["up"] => Cluster::up(shape).map(|cluster| cluster.describe()),
        ["down"] => shell::lock("cluster").and_then(|_lock| Cluster::load()?.map_or(Ok(()), Cluster::down)),
        ["env"] => Cluster::running()?.print_exports(),
        ["kill", name] => Cluster::running().and_then(|cluster| cluster.daemon(name)?.kill(&cluster)),
        ["restart", name] => Cluster::running().and_then(|cluster| cluster.restart(&[cluster.daemon(name)?])),
        ["test", ref rest @ ..] => test::run(shape, rest),
        _ => bail!(USAGE),
    }
}

/// The cache's one cluster. It outlives this process, so what identifies it is kept in a file.
#[derive(Serialize, Deserialize)]
struct Cluster {
    /// Differs for each new cluster, and marks its processes.
    id: String,
    home: PathBuf,
    /// Whose jobs it runs.
    user: String,
    shape: Shape,
    ports: Vec<u16>,
}

impl Cluster {
    /// Starts whichever daemons are not running. If none is, the cluster is new and its HDFS empty.
    fn up(shape: Option<Shape>) -> Result<Self> {
        let _lock = shell::lock("cluster")?;
        if let Some(cluster) = Self::load()? {
            if cluster.is_running() {
                let is_wanted = shape.is_none_or(|shape| shape == cluster.shape);
                ensure!(is_wanted, "another kind of cluster is running: try `cargo xtask cluster down`");
                cluster.start()?;
                return Ok(cluster);
            }
            // Containers can outlive their daemons.
            cluster.down()?;
        }
        let cluster = Self::install(shape.unwrap_or_default())?;
        match cluster.create().and_then(|()| cluster.start()) {
            Ok(()) => Ok(cluster),
            Err(error) => cluster.down().and(Err(error)),
        }
    }

    /// The cluster that an earlier [`Self::up`] left running.
    fn running() -> Result<Self> {
        Self::load()?.filter(Self::is_running).context("no cluster is running: try `cargo xtask cluster up`")
    }

    /// Ends the daemons and containers, and deletes their data. Logs stay until the next cluster.
    fn down(self) -> Result<()> {
        self.shape.daemons().iter().try_for_each(|daemon| daemon.kill(&self))?;
        hosts::remove(&self)?;
        shell::fresh_dir(&self.home.join("data"))?;
        Ok(fs::remove_file(state_file())?)
    }

    fn daemon(&self, name: &str) -> Result<Daemon> {
        let all = self.shape.daemons();
        let names: Vec<_> = all.iter().map(Daemon::to_string).collect();
        let index = names.iter().position(|it| it == name);
        Ok(all[index.with_context(|| format!("no daemon '{name}': there are {}", names.join(" ")))?])
    }

    /// Replaces daemons, dead or alive, and waits until the new ones are ready.
    fn restart(&self, daemons: &[Daemon]) -> Result<()> {
        daemons.iter().try_for_each(|daemon| daemon.kill(self))?;
        self.start_together(daemons)
    }

    /// The NameNode or the ResourceManager that is in charge.
    fn active(&self, kind: fn(usize) -> Daemon) -> Result<Daemon> {
        let mut masters = (0..self.shape.masters()).map(kind);
        masters.find(|it| it.ha_state(self) == Some(true)).context("no master is active")
    }

    /// Puts a standby in charge. Its twin must be dead or a standby too.
    fn promote(&self, master: Daemon) -> Result<()> {
        let (program, command, id) = match master {
            Daemon::NameNode(number) => ("hdfs", "haadmin", format!("nn{number}")),
            Daemon::ResourceManager(number) => ("yarn", "rmadmin", format!("rm{number}")),
            _ => bail!("{master} is no master"),
        };
        shell::run(self.as_superuser(program).args([command, "-transitionToActive", "--forceactive", &id]))
    }

    /// A command of the cluster's client; `program` may be `hadoop`, `hdfs`, `yarn` or `mapred`.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.command_on(MASTER, program)
    }

    fn command_on(&self, host: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(&program);
        if self.shape.has_hosts() {
            command = Command::new(self.home.join("bin").join(hosts::ON_HOST));
            command.arg(host).arg(program);
        }
        command.envs(self.environment()).env("PATH", shell::path_with(&self.home.join("bin")));
        command
    }

    fn as_superuser(&self, program: &str) -> Command {
        let mut command = self.command(program);
        match self.shape.secure {
            true => command.env("KRB5CCNAME", security::key(self, "daemons.ticket")),
            false => command.env("HADOOP_USER_NAME", self.daemon_user()),
        };
        command
    }

    fn daemon_user(&self) -> &str {
        if self.shape.has_hosts() { hosts::DAEMON_USER } else { &self.user }
    }

    fn environment(&self) -> Vec<(&'static str, PathBuf)> {
        let keys =
            [("KRB5_CONFIG", "krb5.conf"), ("KRB5_KDC_PROFILE", "krb5.conf"), ("KRB5CCNAME", "user.ticket")];
        let keys = keys
            .into_iter()
            .filter(|_| self.shape.secure)
            .map(|(name, file)| (name, security::key(self, file)));
        keys.chain([("HADOOP_CONF_DIR", self.home.join("conf"))]).collect()
    }

    /// The JSON that a daemon serves at `path`.
    fn get(&self, daemon: Daemon, path: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&self.request("GET", daemon, path)?)?)
    }

    /// Changes `path` as HDFS's superuser, with a WebHDFS operation and its parameters.
    fn administer(&self, path: &str, operation: &str) -> Result<()> {
        let user =
            if self.shape.secure { String::new() } else { format!("&user.name={}", self.daemon_user()) };
        self.request(
            "PUT",
            self.active(Daemon::NameNode)?,
            &format!("/webhdfs/v1{path}?op={operation}{user}"),
        )
        .map(drop)
    }

    /// Through `curl`, which can enter a namespace and speaks Kerberos.
    fn request(&self, method: &str, daemon: Daemon, path: &str) -> Result<Vec<u8>> {
        let mut curl = self.as_superuser("curl");
        curl.args(["-sS", "--fail-with-body", "--noproxy", "*", "--max-time", "60", "-X", method]);
        if self.shape.secure {
            curl.args(["--negotiate", "--user", ":", "--cacert"]).arg(security::key(self, "tls.pem"));
        }
        let reply = curl.args(["-H", "Accept: application/json"]).arg(self.url(daemon) + path).output()?;
        let text = |bytes| String::from_utf8_lossy(bytes);
        ensure!(reply.status.success(), "{daemon}, {path}: {}{}", text(&reply.stderr), text(&reply.stdout));
        Ok(reply.stdout)
    }

    fn install(shape: Shape) -> Result<Self> {
        ensure!(env::consts::OS == "linux", "the cluster runs on Linux only");
        let cluster = Self {
            id: format!("{}-{}", std::process::id(), SystemTime::UNIX_EPOCH.elapsed()?.as_nanos()),
            home: shell::cache_dir().join("cluster"),
            user: shell::output(Command::new("id").arg("-un"))?.trim().into(),
            ports: shape.free_ports()?,
            shape,
        };
        install::install(&cluster)?;
        shell::write(&state_file(), serde_json::to_string(&cluster)?)?;
        Ok(cluster)
    }

    fn create(&self) -> Result<()> {
        if self.shape.secure {
            security::create(self)?;
        }
        if self.shape.has_hosts() {
            hosts::create(self)?;
        }
        self.start_where(|daemon| daemon == Daemon::Kdc)?;
        daemon::format_hdfs(self)
    }

    fn load() -> Result<Option<Self>> {
        let path = state_file();
        if !path.exists() {
            return Ok(None);
        }
        serde_json::from_str(&shell::read(&path)?).with_context(|| format!("cannot read {}", path.display()))
    }

    fn is_running(&self) -> bool {
        self.shape.daemons().iter().any(|daemon| daemon.is_running(self))
    }

    fn start(&self) -> Result<()> {
        // Workers that start before their masters back off for longer than the masters take.
        self.start_where(|it| matches!(it, Daemon::Kdc | Daemon::NameNode(_) | Daemon::ResourceManager(_)))?;
        for kind in [Daemon::NameNode, Daemon::ResourceManager] {
            self.active(kind).map(drop).or_else(|_| self.promote(kind(0)))?;
        }
        self.start_where(|_| true)?;
        let home = format!("/user/{}", self.user);
        self.administer("/tmp", "MKDIRS")?;
        self.administer("/tmp", "SETPERMISSION&permission=1777")?;
        self.administer(&home, "MKDIRS")?;
        self.administer(&home, &format!("SETOWNER&owner={}", self.user))
    }

    fn start_where(&self, is_wanted: fn(Daemon) -> bool) -> Result<()> {
        self.start_together(&Vec::from_iter(self.shape.daemons().into_iter().filter(|&it| is_wanted(it))))
    }

    fn start_together(&self, daemons: &[Daemon]) -> Result<()> {
        for daemon in daemons.iter().filter(|daemon| !daemon.is_running(self)) {
            daemon.spawn(self)?;
        }
        let deadline = Instant::now() + START_TIMEOUT;
        for daemon in daemons {
            while !daemon.is_ready(self) {
                thread::sleep(Duration::from_secs(1));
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
        println!("HDFS             {}", self.default_fs());
        println!("ResourceManager  {}", self.url(Daemon::ResourceManager(0)));
        println!("History server   {}", self.url(Daemon::HistoryServer));
        println!("Logs             {}", self.home.join("logs").display());
        println!("Point a shell at it with: eval \"$(cargo xtask cluster env)\"");
        if self.shape.has_hosts() {
            println!("Then enter its network with: {} {MASTER} bash", hosts::ON_HOST);
        }
    }

    fn print_exports(&self) -> Result<()> {
        if self.shape.secure {
            security::log_in(self)?;
        }
        // `install` accepts only paths that need no quoting.
        self.environment().iter().for_each(|(name, path)| println!("export {name}={}", path.display()));
        println!("export PATH={}:\"$PATH\"", self.home.join("bin").display());
        Ok(())
    }
}

fn state_file() -> PathBuf {
    shell::cache_dir().join("cluster/cluster.json")
}
