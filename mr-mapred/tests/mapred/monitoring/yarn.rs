//! The client's side of YARN, with a stand-in for the ResourceManager and for `mapred`.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;

use super::hadoop_rpc::{self, Reply, bytes, field, float, number};
use super::{Home, JOB};

/// Hadoop's id of the cluster's one job.
pub(super) const ID: &str = "job_7_0001";
/// The folder that the job's tag names.
pub(super) const FOLDER: &str = "home/jobs/job_9_0001";

/// Keeps the job's settings, and runs `meanwhile` in place of the job's tasks.
const MAPRED: &str = r#"#!/bin/sh
cp "$3" job.xml
for folder in home/jobs/*; do [ -e meanwhile ] && . ./meanwhile; done
echo Created job job_7_0001
"#;

/// YARN's numbers for how an application has ended.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum End {
    #[default]
    NotYet,
    Succeeded,
    Failed,
    Killed,
}

#[derive(Default)]
pub(super) struct App {
    pub(super) end: End,
    is_foreign: bool,
    port: u16,
    priority: u8,
    diagnostics: String,
    kill_delay: Duration,
    killed: Option<Instant>,
    refuses_kill: bool,
    /// How many more times the ResourceManager denies knowing it.
    forgotten: usize,
}

pub(super) struct Cluster {
    home: Home,
    address: SocketAddr,
    pub(super) app: Arc<Mutex<App>>,
}

impl Cluster {
    pub(super) fn new(end: End) -> Self {
        let app = Arc::new(Mutex::new(App { end, ..App::default() }));
        let shared = Arc::clone(&app);
        let address = hadoop_rpc::serve(move |method, request| shared.lock().answer(method, request));
        app.lock().port = address.port();
        let cluster = Self { home: Home::new(), address, app };
        cluster.write("bin/mapred", MAPRED);
        fs::set_permissions(cluster.path("bin/mapred"), fs::Permissions::from_mode(0o755)).unwrap();
        cluster
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.home.0.path().join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(super) fn command(&self, line: &str) -> std::process::Command {
        let (address, (command, rest)) = (self.address, line.split_once(' ').unwrap());
        let mut command = self.home.command(&format!(
            "{command} -D mapreduce.framework.name=yarn -D mr.yarn.dir=home \
             -D yarn.resourcemanager.address={address} -D mapreduce.jobhistory.address={address} \
             -D yarn.app.mapreduce.am.staging-dir=staging {rest}"
        ));
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        command
    }

    #[track_caller]
    pub(super) fn says(&self, line: &str, code: i32, expected: &str) {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(code) && text.contains(expected),
            "{line}: {}\n{text}",
            output.status
        );
    }
}

impl App {
    fn answer(&mut self, method: &str, request: &[u8]) -> Reply {
        if self.killed.is_some_and(|asked| asked.elapsed() >= self.kill_delay) {
            self.end = End::Killed;
        }
        let task = |state| bytes(1, number(2, state));
        Ok(match method {
            "getClusterNodes" => bytes(1, bytes(5, number(1, 4096))),
            "getApplicationReport" if self.forgotten > 0 => {
                self.forgotten -= 1;
                return Err(("org.apache.hadoop.yarn.exceptions.ApplicationNotFoundException", "not known"));
            }
            "getApplications" | "getApplicationReport" => bytes(1, self.report()),
            "forceKillApplication" if self.refuses_kill => {
                return Err((
                    "org.apache.hadoop.yarn.exceptions.YarnException",
                    "User cannot MODIFY_APP\n\tat Java",
                ));
            }
            "forceKillApplication" => {
                self.killed.get_or_insert_with(Instant::now);
                self.diagnostics = String::from_utf8(field(request, 2).into()).unwrap();
                Vec::new()
            }
            "updateApplicationPriority" => {
                self.priority = field(field(request, 2), 1)[0];
                Vec::new()
            }
            "getCounters" if self.end == End::Succeeded => bytes(1, ""),
            "getJobReport" => bytes(1, [float(3, 1.0), float(4, 1.0)].concat()),
            // One map that is done, or else one reducer that is and one that runs.
            "getTaskReports" if field(request, 2)[0] == 1 => task(4),
            "getTaskReports" => [task(4), task(3)].concat(),
            _ => return Err(("java.io.IOException", "Unknown Job")),
        })
    }

    fn report(&self) -> Vec<u8> {
        let fields = [
            bytes(1, [number(1, 1), number(2, 7)].concat()),
            bytes(2, "someone"),
            bytes(4, "theirs"),
            bytes(5, "127.0.0.1"),
            number(6, self.port.into()),
            number(8, 5),
            bytes(10, &self.diagnostics),
            number(11, 1),
            number(13, self.end as u64),
            bytes(20, if self.is_foreign { "other" } else { "mr-job_9_0001" }),
            bytes(23, number(1, self.priority.into())),
        ];
        fields.concat()
    }
}

#[test]
fn a_job_with_no_record_here_obeys() {
    let cluster = Cluster::new(End::NotYet);
    cluster.app.lock().kill_delay = Duration::from_millis(2500);
    cluster.says(&format!("job -set-priority {ID} HIGH"), 0, "Changed job priority.");
    assert_eq!(cluster.app.lock().priority, 4);
    cluster.says("job -list", 0, "HIGH");
    cluster.says(&format!("job -kill {ID}"), 0, "Killed job");
    cluster.says(&format!("job -set-priority {ID} LOW"), 1, "has ended");
}

#[test]
fn a_reducer_of_ours_is_not_done_when_it_has_its_input() {
    let cluster = Cluster::new(End::NotYet);
    cluster.says(&format!("job -status {ID}"), 0, "map() completion: 1.0\nreduce() completion: 0.75\n");
    cluster.app.lock().is_foreign = true;
    cluster.says(&format!("job -status {ID}"), 0, "reduce() completion: 1.0\n");
}

#[test]
fn what_the_cluster_does_not_know_is_not_made_up() {
    let cluster = Cluster::new(End::Failed);
    cluster.says(&format!("job -counter {ID} Own count"), 1, "history server has counters");
    cluster.says("job -status job_a\tb_1", 1, "Could not find job");
}

#[test]
fn records_are_listed_without_the_resource_manager() {
    let cluster = Cluster::new(End::Failed);
    cluster.home.says(JOB, 0, "completed");
    let address = hadoop_rpc::serve(|_, _| {
        Err(("org.apache.hadoop.ipc.RpcNoSuchProtocolException", "Unknown protocol"))
    });
    for said in ["Total jobs:1\n", "SUCCEEDED", "only the jobs on record here", &address.to_string()] {
        cluster.says(&format!("job -list all -D yarn.resourcemanager.address={address}"), 1, said);
    }
}

#[test]
fn a_standby_is_passed_over() {
    let cluster = Cluster::new(End::NotYet);
    let standby = hadoop_rpc::serve(|_, _| Err(("org.apache.hadoop.ipc.StandbyException", "not active")));
    let pair = format!(
        "-D {0}.ha.enabled=true -D {0}.ha.rm-ids=a,b -D {0}.address.a={standby} -D {0}.address.b={1}",
        "yarn.resourcemanager", cluster.address
    );
    cluster.says(&format!("job -list {pair}"), 0, ID);
}

#[test]
fn a_job_outlasts_a_resource_manager_that_has_yet_to_recover_it() {
    let cluster = Cluster::new(End::Failed);
    cluster.app.lock().forgotten = 2;
    cluster.app.lock().diagnostics = "its own cause".into();
    cluster.says(JOB, 1, "its own cause");
}

#[test]
fn a_kill_that_was_refused_is_not_reported() {
    let cluster = Cluster::new(End::NotYet);
    cluster.app.lock().refuses_kill = true;
    cluster.says(&format!("job -kill {ID}"), 1, "User cannot MODIFY_APP\n");

    let client = cluster.command(JOB).stderr(std::process::Stdio::piped()).spawn().unwrap();
    while cluster.home.first_job("job -list").is_none() {
        std::thread::sleep(Duration::from_millis(100));
    }
    cluster.says(&format!("job -kill {ID}"), 1, "Could not kill");
    let said = String::from_utf8(client.wait_with_output().unwrap().stderr).unwrap();
    assert!(
        said.contains("may still be running") && said.contains("MODIFY_APP") && !said.contains("was killed"),
        "{said}"
    );
}

#[test]
fn a_job_that_its_client_refuses_is_not_left_running() {
    let cluster = Cluster::new(End::NotYet);
    cluster.says(&format!("{JOB} -D mr.yarn.dir=a,b -D mr.history=flase"), 1, "set mr.yarn.dir");
    let settings = "-D mapreduce.job.queuename=${team} -D team=${colour} -D colour=blue -D unused=green";
    cluster.says(&format!("{JOB} {settings} -D mr.history=flase"), 1, "mr.history");
    assert_eq!(cluster.app.lock().end, End::Killed);

    let xml = fs::read_to_string(cluster.path("job.xml")).unwrap();
    assert!(xml.contains("<name>team<") && xml.contains(">blue<") && !xml.contains("green"), "{xml}");
}

#[test]
fn settings_for_the_sites_java_jobs_do_not_break_ours() {
    let cluster = Cluster::new(End::Failed);
    cluster.app.lock().diagnostics = "it was submitted".into();
    let site = [
        ("mapreduce.map.output.compress", "true"),
        ("mapreduce.map.output.compress.codec", "com.hadoop.compression.lzo.LzoCodec"),
        ("mapreduce.admin.map.child.java.opts", "-server -XX:+UseG1GC"),
        ("mapreduce.job.priority", "7"),
        ("hadoop.tmp.dir", "/dev/null/daemons"),
    ];
    cluster.write("site.xml", &mr_conf::Configuration::from_iter(site).to_xml().unwrap());
    cluster.says(&format!("{JOB} -conf site.xml -files in"), 1, "it was submitted");
    let mut sent = mr_conf::Configuration::new();
    sent.add_resource(cluster.path("job.xml")).unwrap();
    let has_collector = |side| sent.require(&format!("mapreduce.{side}.java.opts")).unwrap().contains("GC");
    assert_eq!(["map", "reduce"].map(has_collector), [false, true]);
    assert_eq!(sent.require("mapreduce.job.priority").unwrap(), "7");
}

#[test]
fn other_users_are_not_told_a_secret_as_the_reason_for_a_kill() {
    let cluster = Cluster::new(End::NotYet);
    let id = "attempt_9_0001_m_000000_0";
    let report = json!({
        "id": id, "current": id, "tasks": 1, "slot": 0, "state": "FAILED", "progress": 0, "status": "",
        "started": 1, "ended": 2, "phases": [], "counters": [], "error": "bad login swordfish",
    });
    cluster.write("note", &json!({ "report": report, "permanent": true, "receipts": [] }).to_string());
    cluster.write("meanwhile", "cp note $folder/failures/attempt_7_0001_m_000000_0");
    cluster.says(&format!("{JOB} -D db.password=swordfish"), 1, "bad login swordfish");
    assert_eq!(cluster.app.lock().diagnostics, "task_9_0001_m_000000 failed: bad login <redacted>");
}
