//! The client's side of YARN, with a stand-in for the ResourceManager and for `mapred`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tiny_http::{Method, Response, Server};

use super::{Home, JOB};

/// Hadoop's id of the cluster's one job.
const ID: &str = "job_7_0001";
/// The folder that the job's tag names.
const FOLDER: &str = "home/jobs/job_9_0001";

/// Keeps the job's settings, and leaves the note of a failure if there is one to leave.
const MAPRED: &str = r#"#!/bin/sh
cp "$3" job.xml
for folder in home/jobs/*/failures; do [ -e note ] && cp note "$folder/attempt_7_0001_m_000000_0"; done
echo Created job job_7_0001
"#;

struct Cluster {
    home: Home,
    server: Arc<Server>,
    app: Arc<Mutex<Value>>,
}

impl Cluster {
    /// Its job has `final_status` until it is killed, which takes effect after `kill_delay`.
    fn new(final_status: &str, kill_delay: Duration) -> Self {
        let app = Arc::new(Mutex::new(json!({
            "id": "application_7_0001", "name": "theirs", "user": "someone", "state": "RUNNING", "priority": 0,
            "finalStatus": final_status, "applicationTags": "mr-job_9_0001", "startedTime": 1, "finishedTime": 0,
        })));
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        app.lock()["trackingUrl"] = format!("http://{}/", server.server_addr()).into();
        let cluster = Self { home: Home::new(), server: Arc::clone(&server), app: Arc::clone(&app) };
        std::thread::spawn(move || serve(&server, &app, kill_delay));
        cluster.write("bin/mapred", MAPRED);
        fs::set_permissions(cluster.path("bin/mapred"), fs::Permissions::from_mode(0o755)).unwrap();
        cluster
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// The folder of a job of no tasks, which has succeeded. Without `output`, its committer is its own.
    fn write_ready_folder(&self, output: Option<&str>) {
        let output = output.map(|name| mr_io::fs::Path::new(self.path(name)));
        let outline = json!({ "tasks": 0, "output": output, "mark_success": true });
        self.write(&format!("{FOLDER}/outline.json"), &outline.to_string());
        self.write(&format!("{FOLDER}/receipts/_SUCCESS"), "");
    }

    fn command(&self, line: &str) -> std::process::Command {
        let (address, (command, rest)) = (self.server.server_addr(), line.split_once(' ').unwrap());
        let mut command = self.home.command(&format!(
            "{command} -D mapreduce.framework.name=yarn -D mr.yarn.dir=home \
             -D yarn.resourcemanager.webapp.address={address} -D mapreduce.jobhistory.webapp.address={address} \
             -D yarn.app.mapreduce.am.staging-dir=staging {rest}"
        ));
        command.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        command
    }

    #[track_caller]
    fn says(&self, line: &str, code: i32, expected: &str) {
        let output = self.command(line).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(code) && text.contains(expected),
            "{line}: {}\n{text}",
            output.status
        );
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(server: &Server, app: &Mutex<Value>, kill_delay: Duration) {
    let mut killed: Option<Instant> = None;
    for mut request in server.incoming_requests() {
        let mut app = app.lock();
        if request.method() == &Method::Put {
            let change: Value = serde_json::from_reader(request.as_reader()).unwrap();
            killed = killed.or(change.get("state").map(|_| Instant::now()));
            for key in ["diagnostics", "priority"].into_iter().filter(|key| change.get(key).is_some()) {
                app[key] = change[key].clone();
            }
        }
        if killed.is_some_and(|asked| asked.elapsed() >= kill_delay) {
            app["finalStatus"] = "KILLED".into();
        }
        let reply = match request.url().split('?').next().unwrap() {
            "/ws/v1/cluster/metrics" => json!({ "clusterMetrics": { "totalMB": 4096 } }),
            "/ws/v1/cluster/apps" => json!({ "apps": { "app": [*app] } }),
            path if path.starts_with("/ws/v1/cluster/apps/application_7_0001") => json!({ "app": *app }),
            path if path.ends_with("/counters") && app["finalStatus"] == "SUCCEEDED" => json!({}),
            "/ws/v1/mapreduce/jobs/job_7_0001" => json!({ "job": {
                "state": "RUNNING", "mapsTotal": 1, "mapsCompleted": 1, "mapProgress": 100,
                "reducesTotal": 2, "reducesCompleted": 1, "reduceProgress": 100,
            } }),
            _ => Value::Null,
        };
        let code = if reply.is_null() { 404 } else { 200 };
        request.respond(Response::from_string(reply.to_string()).with_status_code(code)).unwrap();
    }
}

#[test]
fn a_job_with_no_record_here_obeys() {
    let cluster = Cluster::new("UNDEFINED", Duration::from_millis(2500));
    cluster.says(&format!("job -set-priority {ID} HIGH"), 0, "Changed job priority.");
    assert_eq!(cluster.app.lock()["priority"], 4);
    cluster.says("job -list", 0, "HIGH");
    cluster.says(&format!("job -kill {ID}"), 0, "Killed job");
    cluster.says(&format!("job -set-priority {ID} LOW"), 1, "has ended");
}

#[test]
fn a_reducer_of_ours_is_not_done_when_it_has_its_input() {
    let cluster = Cluster::new("UNDEFINED", Duration::ZERO);
    cluster.says(&format!("job -status {ID}"), 0, "map() completion: 1.0\nreduce() completion: 0.75\n");
    cluster.app.lock()["applicationTags"] = "".into();
    cluster.says(&format!("job -status {ID}"), 0, "reduce() completion: 1.0\n");
}

#[test]
fn what_the_cluster_does_not_know_is_not_made_up() {
    let cluster = Cluster::new("FAILED", Duration::ZERO);
    cluster.says(&format!("job -counter {ID} Own count"), 1, "history server has counters");
    cluster.says("job -status job_a\tb_1", 1, "Could not find job");
    let elsewhere = format!("-D yarn.resourcemanager.webapp.address={}/other", cluster.server.server_addr());
    for command in ["job -list", "cluster --json"] {
        cluster.says(&format!("{command} {elsewhere}"), 1, "not a ResourceManager");
    }
}

#[test]
fn records_are_listed_without_the_resource_manager() {
    let cluster = Cluster::new("FAILED", Duration::ZERO);
    cluster.home.says(JOB, 0, "completed");
    let address = format!("{}/other", cluster.server.server_addr());
    for said in ["Total jobs:1\n", "SUCCEEDED", "only the jobs on record here", &address] {
        cluster.says(&format!("job -list all -D yarn.resourcemanager.webapp.address={address}"), 1, said);
    }
}

#[test]
fn a_job_has_not_succeeded_until_it_is_published() {
    let (cluster, status) = (Cluster::new("SUCCEEDED", Duration::ZERO), format!("job -status {ID}"));
    cluster.write_ready_folder(None);
    cluster.says(&status, 0, "RUNNING\nJob priority: NORMAL\nreason for failure: its tasks are done");

    cluster.write_ready_folder(Some("out"));
    let [receipts, claimed] = ["receipts", "claimed"].map(|name| cluster.path(FOLDER).join(name));
    fs::rename(&receipts, &claimed).unwrap();
    cluster.says(&status, 0, "Job state: RUNNING");

    fs::rename(&claimed, &receipts).unwrap();
    cluster.says(&status, 0, "Job state: SUCCEEDED");
    assert!(cluster.path("out/_SUCCESS").exists() && !cluster.path(FOLDER).exists());
}

#[test]
fn what_a_late_task_leaves_is_cleared_away() {
    let cluster = Cluster::new("KILLED", Duration::ZERO);
    cluster.write(&format!("{FOLDER}/failures/attempt"), "");
    cluster.says(&format!("job -status {ID}"), 0, "KILLED");
    assert!(!cluster.path(FOLDER).exists());
}

#[test]
fn a_job_that_its_client_refuses_is_not_left_running() {
    let cluster = Cluster::new("UNDEFINED", Duration::ZERO);
    cluster.says(&format!("{JOB} -D mr.yarn.dir=a,b -D mr.history=flase"), 1, "set mr.yarn.dir");
    let settings = "-D mapreduce.job.queuename=${team} -D team=${colour} -D colour=blue -D unused=green";
    cluster.says(&format!("{JOB} {settings} -D mr.history=flase"), 1, "mr.history");
    assert_eq!(cluster.app.lock()["finalStatus"], "KILLED");

    let xml = fs::read_to_string(cluster.path("job.xml")).unwrap();
    assert!(xml.contains("<name>team<") && xml.contains(">blue<") && !xml.contains("green"), "{xml}");
}

#[test]
fn other_users_are_not_told_a_secret_as_the_reason_for_a_kill() {
    let cluster = Cluster::new("UNDEFINED", Duration::ZERO);
    let id = "attempt_9_0001_m_000000_0";
    let report = json!({
        "id": id, "current": id, "tasks": 1, "slot": 0, "state": "FAILED", "progress": 0, "status": "",
        "started": 1, "ended": 2, "phases": [], "counters": [], "error": "bad login swordfish",
    });
    cluster.write("note", &json!({ "report": report, "permanent": true, "wrote": [] }).to_string());
    cluster.says(&format!("{JOB} -D db.password=swordfish"), 1, "bad login swordfish");
    assert_eq!(cluster.app.lock()["diagnostics"], "task_9_0001_m_000000 failed: bad login <redacted>");
}
