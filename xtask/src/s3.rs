//! `cargo xtask s3`: SeaweedFS on loopback as an S3 server, and the tests that need one.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::{bench, build, python, shell};

pub(crate) const BOTO3: &str = "boto3==1.40.0";
const SEAWEEDFS: &str = "seaweedfs=4.18";
const USAGE: &str =
    "usage: cargo xtask s3 up | env | down | (test | speed) [--programs DIR] [--short] [NAME...]";
const KEYS: [&str; 2] = ["test-access-key", "test-secret-key"];

pub(crate) fn run(args: &[String]) -> Result<()> {
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["up"] => Server::running().map_or_else(Server::start, Ok).map(|server| server.print_env()),
        ["env"] => {
            Server::running().map(|server| server.print_env()).context("run `cargo xtask s3 up` first")
        }
        ["down"] => Server::running().map_or(Ok(()), Server::stop),
        [suite @ ("test" | "speed"), "--programs", folder, ref rest @ ..] => {
            check(suite, folder.as_ref(), rest)
        }
        [suite @ ("test" | "speed"), ref rest @ ..] => check(suite, &build::release()?, rest),
        _ => bail!(USAGE),
    }
}

/// Uses the server that is running, or else starts one and takes it down again.
fn check(suite: &str, programs: &Path, args: &[&str]) -> Result<()> {
    let (server, is_ours) = match Server::running() {
        Some(server) => (server, false),
        None => (Server::start()?, true),
    };
    let result = (|| {
        let mut script = server.script(suite)?;
        shell::run(script.args(args).env("PATH", shell::path_with(&programs.canonicalize()?)))?;
        if suite == "test" && args.iter().all(|arg| arg.starts_with("--")) {
            let mut contract = shell::cargo("test --workspace --test io fs::the_file_system");
            shell::run(server.point(&mut contract).env("MR_TEST_FS", "s3://test/contract"))?;
        }
        Ok(())
    })();
    result.and(if is_ours { server.stop() } else { Ok(()) })
}

struct Server {
    pid: Pid,
    port: u16,
}

fn home() -> PathBuf {
    shell::cache_dir().join("s3")
}

impl Server {
    fn running() -> Option<Self> {
        let note = shell::read(&home().join("server")).ok()?;
        let (pid, port) = note.split_once(' ')?;
        // The id may have passed to another process.
        let is_ours = std::fs::read_link(format!("/proc/{pid}/cwd")).ok()? == home().canonicalize().ok()?;
        is_ours.then_some(Self { pid: Pid::from_raw(pid.parse().ok()?)?, port: port.parse().ok()? })
    }

    fn start() -> Result<Self> {
        let prefix = shell::cached("seaweedfs", SEAWEEDFS, |folder| {
            let mut install = Command::new("micromamba");
            install.args(["create", "--yes", "--quiet", "--channel", "conda-forge", SEAWEEDFS, "--prefix"]);
            shell::run(install.arg(folder.join("env")).stdout(std::io::stderr()))
        })?;
        shell::fresh_dir(&home())?;
        let keys = serde_json::json!({ "identities": [{
            "name": "test",
            "credentials": [{ "accessKey": KEYS[0], "secretKey": KEYS[1] }],
            "actions": ["Admin", "Read", "Write", "List"],
        }] });
        shell::write(&home().join("keys.json"), keys.to_string())?;

        let mut weed = Command::new(prefix.join("env/bin/weed"));
        weed.args("server -ip=127.0.0.1 -dir=. -s3 -s3.config=keys.json -s3.port.iceberg=0".split(' '));
        weed.args("-master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=64".split(' '));
        weed.args(["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]);
        // Below the ports that the kernel hands to clients, so that none is taken before the server binds it.
        let mut ports = (fastrand::Rng::with_seed(std::process::id().into()).u16(20_000..30_000)..)
            .filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
        let mut port = 0;
        for service in ["master", "volume", "filer", "s3"] {
            for kind in ["port.grpc", "port"] {
                port = ports.next().context("no free port")?;
                weed.arg(format!("-{service}.{kind}={port}"));
            }
        }
        let log = File::create(home().join("log"))?;
        weed.current_dir(home()).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);
        let server = Self { pid: Pid::from_child(&weed.spawn().context("cannot start weed")?), port };
        shell::write(&home().join("server"), format!("{} {port}", server.pid.as_raw_nonzero()))?;
        match server.make_bucket() {
            Ok(()) => Ok(server),
            Err(error) => kill_process(server.pid, Signal::KILL).map_err(Into::into).and(Err(error)),
        }
    }

    fn make_bucket(&self) -> Result<()> {
        let (mut script, start) = (self.script("lab")?, Instant::now());
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            ensure!(start.elapsed().as_secs() < 120, "SeaweedFS did not start; see {}/log", home().display());
            sleep(Duration::from_millis(200));
        }
        shell::run(&mut script)
    }

    fn stop(self) -> Result<()> {
        kill_process(self.pid, Signal::KILL)?;
        while Self::running().is_some() {
            sleep(Duration::from_millis(50));
        }
        Ok(std::fs::remove_dir_all(home())?)
    }

    fn variables(&self) -> [(&'static str, String); 5] {
        [
            ("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ACCESS_KEY_ID", KEYS[0].into()),
            ("AWS_SECRET_ACCESS_KEY", KEYS[1].into()),
            ("AWS_REGION", "us-east-1".into()),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ]
    }

    fn print_env(&self) {
        self.variables().iter().for_each(|(name, value)| println!("export {name}={value}"));
        println!("unset AWS_ENDPOINT_URL_S3 AWS_SESSION_TOKEN AWS_PROFILE");
    }

    /// Has `command` reach this server, and nothing that the user's own settings name.
    fn point<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        for (name, _) in std::env::vars_os() {
            let upper = name.to_string_lossy().to_uppercase();
            if upper.starts_with("AWS_") || upper.ends_with("_PROXY") || upper == "HADOOP_CONF_DIR" {
                command.env_remove(name);
            }
        }
        command.envs(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"].map(|name| (name, "/dev/null")));
        command.envs(self.variables())
    }

    fn script(&self, name: &str) -> Result<Command> {
        let mut python = Command::new(python::interpreter(&[bench::MRJOB, &[BOTO3]].concat())?);
        self.point(python.arg("-B").arg(shell::root().join(format!("xtask/python/s3/{name}.py"))));
        Ok(python)
    }
}
