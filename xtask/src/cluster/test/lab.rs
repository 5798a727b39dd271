//! One check's folders, here and on HDFS, and the commands that it runs in them.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::cluster::Cluster;
use crate::shell;

const PATIENCE: Duration = Duration::from_secs(900);

/// The counters that no batching or retry can change. With a combiner, `Reduce input records` can.
const EXACT: [&str; 7] = [
    "Map input records",
    "Map output records",
    "Map output bytes",
    "Reduce input groups",
    "Reduce input records",
    "Reduce output records",
    "Lines",
];

/// Commands are lines of bash, run in the local folder. `$H` is the folder on HDFS.
pub(super) struct Lab<'a> {
    pub(super) cluster: &'a Cluster,
    pub(super) short: bool,
    programs: &'a Path,
    local: TempDir,
    pub(super) remote: String,
}

/// A job's client, which is killed when dropped.
pub(super) struct Client {
    pub(super) process: Child,
    log: PathBuf,
}

impl<'a> Lab<'a> {
    pub(super) fn new(cluster: &'a Cluster, programs: &'a Path, name: &str, short: bool) -> Result<Self> {
        let remote = format!("/tmp/test-{name}-{}", std::process::id());
        let lab = Self { cluster, short, programs, local: tempfile::tempdir()?, remote };
        // Containers may run as another user, and some checks' scripts write here.
        lab.run("chmod 777 .; mr fs -mkdir -p $H")?;
        Ok(lab)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.local.path().join(name)
    }

    /// Returns what the command printed on both streams.
    pub(super) fn run(&self, line: &str) -> Result<String> {
        let output = self.command(line).output()?;
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        ensure!(output.status.success(), "`{line}` failed ({}):\n{printed}", output.status);
        Ok(printed)
    }

    /// Starts `job` on YARN, with `$H/yarn` in place of `$OUT`.
    pub(super) fn start(&self, job: &str) -> Result<Client> {
        let log = self.path("client.log");
        let mut command = self.command(&format!("OUT=$H/yarn; exec {job}"));
        Ok(Client { process: command.stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?, log })
    }

    /// Starts a command that reads what the check writes to it.
    pub(super) fn start_reader(&self, line: &str) -> Result<Client> {
        let log = self.path("reader.log");
        let mut command = self.command(&format!("exec {line}"));
        Ok(Client { process: command.stdin(Stdio::piped()).stderr(File::create(&log)?).spawn()?, log })
    }

    /// Runs `job` on this machine and on YARN, compares the two, and returns what the latter printed.
    pub(super) fn compare(&self, job: &str) -> Result<String> {
        let expected = self.run_locally(job)?;
        let printed = self.start(job)?.finish(true)?;
        self.check(&expected, &printed)?;
        Ok(printed)
    }

    pub(super) fn run_locally(&self, job: &str) -> Result<String> {
        self.run(&format!("OUT=$H/local; {job} -D mapreduce.framework.name=local"))
    }

    /// Compares the two runs' files and counters: those `printed`, and those that Hadoop keeps.
    pub(super) fn check(&self, expected: &str, printed: &str) -> Result<()> {
        self.run("mr fs -get $H/local local; mr fs -get $H/yarn yarn; diff -r --brief local yarn")?;
        self.check_nothing_is_staged()?;
        let kept = self.run(&format!("XDG_STATE_HOME=$PWD/nobody mr job -status {}", job_id(printed)?))?;
        let expected = counters(expected);
        let is_combined = expected.get("Combine input records").is_some_and(|&records| records > 0);
        for (whose, found) in [("our", counters(printed)), ("Hadoop's", counters(&kept))] {
            ensure!(found.contains_key("Map input records"), "{whose} counters are missing");
            for name in EXACT.into_iter().filter(|&name| !(is_combined && name == "Reduce input records")) {
                let [found, expected] = [&found, &expected].map(|all| all.get(name).copied().unwrap_or(0));
                ensure!(found == expected, "{whose} counter '{name}' is {found}, and locally {expected}");
            }
        }
        Ok(())
    }

    pub(super) fn check_nothing_is_published(&self) -> Result<()> {
        ensure!(self.run("mr fs -test -e $H/yarn").is_err(), "the job published output");
        self.check_nothing_is_staged()
    }

    fn check_nothing_is_staged(&self) -> Result<()> {
        let listing = self.run("mr fs -ls $H")?;
        ensure!(!listing.contains("job_"), "the job left files behind:\n{listing}");
        // Other jobs may be running on the cluster, or none.
        let outlines = self.run("mr fs -cat '.mr/jobs/*/outline.json' || true")?;
        ensure!(!outlines.contains(&self.remote), "the job left its folder in .mr/jobs");
        Ok(())
    }

    /// Writes `count` lines to the local file `name`, each made from its number and a scrambled one.
    pub(super) fn write_lines(
        &self,
        name: &str,
        count: u64,
        line: impl Fn(u64, u64) -> String,
    ) -> Result<()> {
        let scrambled = |number: u64| number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33;
        shell::write(&self.path(name), (0..count).map(|n| line(n, scrambled(n)) + "\n").collect::<String>())
    }

    fn command(&self, line: &str) -> Command {
        let mut bash = self.cluster.command("bash");
        bash.args(["-euo", "pipefail", "-c", &format!("PATH=$PROGRAMS:$PATH; {line}")]);
        bash.env("PROGRAMS", self.programs).env("H", &self.remote).env("XDG_STATE_HOME", self.path("state"));
        bash.current_dir(&self.local).stdin(Stdio::null());
        bash
    }
}

impl Drop for Lab<'_> {
    fn drop(&mut self) {
        if let Err(error) = self.run("mr fs -rm -r -skipTrash $H") {
            eprintln!("{error:#}");
        }
    }
}

impl Client {
    pub(super) fn printed(&self) -> Result<String> {
        shell::read(&self.log)
    }

    /// Waits for it to succeed, or to fail, and returns what it printed.
    pub(super) fn finish(mut self, succeeds: bool) -> Result<String> {
        let status = wait_for("the job's end", || Ok(self.process.try_wait()?));
        let printed = self.printed()?;
        let status = status.with_context(|| printed.clone())?;
        ensure!(status.success() == succeeds, "the job's client ended with {status}:\n{printed}");
        Ok(printed)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Err(error) = self.process.kill().and_then(|()| self.process.wait()) {
            eprintln!("cannot stop a client: {error}");
        }
    }
}

pub(super) fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        if let Some(found) = look()? {
            return Ok(found);
        }
        ensure!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(200));
    }
}

/// The id of the first job that a client or `mr job` names.
pub(super) fn job_id(printed: &str) -> Result<&str> {
    printed.split_whitespace().find(|word| word.starts_with("job_")).context("no job was started")
}

/// The `name=value` lines of a job's counters.
pub(super) fn counters(printed: &str) -> BTreeMap<&str, i64> {
    let pairs = printed.lines().filter_map(|line| line.strip_prefix("\t\t")?.split_once('='));
    pairs.filter_map(|(name, value)| Some((name, value.parse().ok()?))).collect()
}

pub(super) fn expect(printed: &str, wanted: &str) -> Result<()> {
    ensure!(printed.contains(wanted), "expected '{wanted}' in:\n{printed}");
    Ok(())
}
