//! `mr job`, `mr cluster` and `mr ui`, watching jobs in other processes.

mod hadoop_rpc;
mod yarn;
mod yarn_commit;

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// A home directory, with the file `in`.
struct Home(tempfile::TempDir);

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _it_may_have_ended = self.0.kill().and_then(|()| self.0.wait());
    }
}

const JOB: &str = "streaming -input in -output out -mapper cat";

impl Home {
    fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::write(home.0.path().join("in"), "a\nb\nc\n").unwrap();
        home
    }

    fn state(&self) -> PathBuf {
        self.0.path().join(".local/state/mr")
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.state()).unwrap().map(|entry| entry.unwrap().path()).collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mr"));
        command
            .args(line.split(' '))
            .current_dir(&self.0)
            .env("HOME", self.0.path())
            .env("TMPDIR", self.0.path());
        command.env_remove("XDG_STATE_HOME").env_remove("HADOOP_CONF_DIR");
        command
    }

    /// The exit code, and standard output followed by standard error.
    fn run(&self, line: &str) -> (i32, String) {
        let output = self.command(line).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    #[track_caller]
    fn says(&self, line: &str, code: i32, expected: &str) -> String {
        let (actual, text) = self.run(line);
        assert!(actual == code && text.contains(expected), "{line}: exit {actual}\n{text}");
        text
    }

    /// The id in the first row of a listing.
    fn first_job(&self, list: &str) -> Option<String> {
        Some(self.run(list).1.lines().nth(2)?.split_whitespace().next()?.to_owned())
    }

    /// Starts a job that runs until it is stopped or its input is gone, and returns its id too.
    fn start_endless_job(&self) -> (Running, String) {
        let wait = format!("sh -c 'while [ -e {}/in ]; do sleep 0.1; done'", self.0.path().display());
        let mut command = self.command("streaming -D mr.slots=3 -input in -output out -mapper");
        let job = Running(command.arg(wait).stderr(Stdio::null()).spawn().unwrap());
        let start = Instant::now();
        while self.metrics()["running_maps"] == 0 {
            assert!(start.elapsed() < Duration::from_secs(30));
            std::thread::sleep(Duration::from_millis(30));
        }
        (job, self.first_job("job -list").unwrap())
    }

    /// Returns its address and token too.
    fn start_page(&self) -> (Running, String, String) {
        let mut server =
            Running(self.command("ui").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ["http:", "", address, token, ""] = url.split('/').collect::<Vec<_>>()[..] else {
            panic!("{url}")
        };
        (server, address.into(), token.into())
    }

    fn metrics(&self) -> Value {
        serde_json::from_str(&self.run("cluster -D mr.slots=5 --json").1).unwrap()
    }
}

fn fetch(address: &str, request: &str, host: &str) -> String {
    let (mut connection, mut reply) = (TcpStream::connect(address).unwrap(), String::new());
    write!(connection, "{request} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
    connection.read_to_string(&mut reply).unwrap();
    reply
}

#[test]
fn a_finished_job_is_on_record_privately() {
    let home = Home::new();
    home.says("job -list all", 0, "Total jobs:0\n");
    home.says(&format!("{JOB} -D mapreduce.job.name=a\x1b[2J\nb -cmdenv KEY=swordfish"), 0, "completed");
    home.says("job -list", 0, "Total jobs:0\n");
    home.says("job -list all", 0, "a\\u{1b}[2J\\nb\t SUCCEEDED");
    let id = home.first_job("job -list all").unwrap();
    let status = home.says(&format!("job -status {id}"), 0, "map() completion: 1.0\n");
    assert!(status.contains("\t\tMap input records=3\n") && !status.contains('\x1b'), "{status}");
    let counter = format!("job -counter {id} org.apache.hadoop.mapreduce.TaskCounter MAP_INPUT_RECORDS");
    assert_eq!(home.run(&counter), (0, "3\n".into()));
    home.says(&format!("job -kill {id}"), 1, "as it has already succeeded");
    home.says("job -kill job_1_0001", 1, "Could not find job job_1_0001");
    home.says("job -status 7", 1, "is not an id like");
    home.says("job -status", 2, "Usage: mr job");

    let [record] = &home.files()[..] else { panic!("{:?}", home.files()) };
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(home.state()), mode(record.clone())), (0o700, 0o600));
    assert!(!fs::read_to_string(record).unwrap().contains("swordfish"));
}

#[test]
fn findings_are_on_the_console_and_in_the_status() {
    let home = Home::new();
    assert!(!home.says(JOB, 0, "completed").contains("Skew"));
    assert!(fs::read_to_string(&home.files()[0]).unwrap().contains("\"hottest_key\":null"));
    let rows = (0..120_000).map(|n| if n % 10 == 0 { format!("{n}\tv\n") } else { "common\tv\n".into() });
    fs::write(home.0.path().join("rows"), rows.collect::<String>()).unwrap();
    let job = "streaming -input rows -mapper cat -reducer uniq -numReduceTasks 4 -output";
    let unrecorded = home.says(&format!("{job} unrecorded -D mr.history=false"), 0, "completed");
    let console = home.says(&format!("{job} recorded"), 0, "completed");
    let status = home.run(&format!("job -status {}", home.first_job("job -list all").unwrap())).1;
    for text in [unrecorded, console, status] {
        assert!(text.contains("\nSkew: Reducer 0 gets "), "{text}");
        assert!(text.contains(" Its hottest key, \"common\", has 108,000 values. "), "{text}");
    }
}

#[test]
fn a_secret_from_the_environment_is_not_recorded() {
    let home = Home::new();
    let mut job = home.command(&format!("{JOB} -D mapreduce.job.name=${{env.DB_PASSWORD}} -reducer"));
    job.args(["sh -c 'echo $API_KEY >&2; exit 1'", "-D", "my.login=${env.API_KEY:-none}"]);
    let printed = job.env("DB_PASSWORD", "pw-1").env("API_KEY", "swordfish").output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&printed).contains("swordfish"));
    let record = fs::read_to_string(&home.files()[0]).unwrap();
    assert!(!record.contains("pw-1") && !record.contains("swordfish"), "{record}");
}

#[test]
fn a_running_job_is_counted_and_obeys() {
    let home = Home::new();
    let (mut job, id) = home.start_endless_job();
    assert_eq!(home.metrics()["map_slots"], 3);
    home.says(&format!("job -set-priority {id} HIGH"), 0, "Changed job priority.");
    home.says("job -list", 0, "HIGH");
    home.says(&format!("job -kill {id}"), 0, &format!("Killed job {id}"));
    assert_eq!(job.0.wait().unwrap().code().map(|code| code != 0), Some(true));
    assert!(!home.0.path().join("out").exists());
    let idle = home.metrics();
    assert_eq!(
        ["running_maps", "map_slots", "total_job_submissions"].map(|name| idle[name].clone()),
        [0, 5, 1]
    );
    assert_eq!(idle.as_object().unwrap().len(), 13);
}

#[test]
fn a_job_whose_process_died_is_lost() {
    let home = Home::new();
    let (job, id) = home.start_endless_job();
    drop(job);
    home.says(&format!("job -status {id}"), 0, "FAILED\nJob priority: NORMAL\nreason for failure: lost");
    home.says("job -list", 0, "Total jobs:0\n");
    assert_eq!(home.metrics()["running_maps"], 0);
}

#[test]
fn a_job_runs_without_its_record() {
    let home = Home::new();
    home.says(&format!("{JOB} -D mr.history=flase"), 1, "mr.history");
    home.says(&format!("{JOB} -D mr.history=false"), 0, "completed");
    assert!(!home.state().exists());

    let home = Home::new();
    fs::write(home.0.path().join(".local"), "not a folder").unwrap();
    home.says(JOB, 0, "completed");
}

#[test]
fn a_state_folder_that_hangs_does_not_hang_the_job() {
    let home = Home::new();
    let (mut job, id) = home.start_endless_job();
    // Opening a pipe that nobody reads never returns.
    let draft = home.state().join(format!("{id}.json.new"));
    while !Command::new("mkfifo").arg(&draft).status().unwrap().success() {}
    fs::remove_file(home.0.path().join("in")).unwrap();
    assert!(job.0.wait().unwrap().success());
}

#[test]
fn unreadable_records_are_skipped_and_old_ones_removed() {
    let home = Home::new();
    fs::create_dir_all(home.state()).unwrap();
    let write = |name: &str, text: &str| fs::write(home.state().join(name), text).unwrap();
    write("job_1_0000.lock", "");
    let still_running = fs::File::open(home.state().join("job_1_0000.lock")).unwrap();
    still_running.lock().and_then(|()| still_running.set_modified(std::time::UNIX_EPOCH)).unwrap();
    write("notes.txt", "not ours");
    (1..300).for_each(|n| write(&format!("job_1_{n:04}.json"), "{\"version\":1,\"sta"));
    home.says(JOB, 0, "completed");
    assert_eq!(home.files().len(), 200 + 2);
    assert!(home.state().join("job_1_0000.lock").exists() && home.state().join("notes.txt").exists());

    write("job_2_0001.json", "{\"version\":99}");
    let listing = home.says("job -list all", 0, "Total jobs:1\n");
    assert!(listing.contains("job_2_0001.json: written by a newer release"), "{listing}");
    assert_eq!(listing.matches(".json: damaged: ").count(), 199);
}

#[test]
fn the_page_needs_its_token_and_its_host_name() {
    let home = Home::new();
    home.says(JOB, 0, "completed");
    let id = home.first_job("job -list all").unwrap();
    let (_server, address, token) = home.start_page();
    let address = address.as_str();
    assert!(address.starts_with("127.0.0.1:") && token.len() == 32, "{address} {token}");

    for (request, host, code) in [
        (format!("GET /{token}/"), address, 200),
        (format!("GET /{token}/{id}?x"), "localhost:9", 200),
        (format!("GET /{token}/"), "localhost.example.com", 403),
        (format!("GET /{}/", &token[1..]), address, 403),
        (format!("GET /{}/{id}", "0".repeat(32)), address, 403),
        ("GET /".to_owned(), address, 403),
        (format!("POST /{token}/"), address, 405),
        (format!("GET /{token}/../../in"), address, 404),
        (format!("GET /{token}/job_/../../in_1"), address, 404),
    ] {
        let reply = fetch(address, &request, host);
        assert!(reply.starts_with(&format!("HTTP/1.1 {code} ")), "{request} for {host}: {reply}");
        assert!(reply.contains("Content-Security-Policy: default-src 'none';"), "{reply}");
        assert_eq!(reply.contains(&id), code == 200, "{request} for {host}");
    }
}

#[test]
fn the_page_does_not_blame_memory_for_the_shuffle_on_yarn() {
    let home = Home::new();
    fs::write(home.0.path().join("in"), "a\n".repeat(100_000)).unwrap();
    home.says(&format!("{JOB} -D mapreduce.task.io.sort.mb=100"), 0, "Spilled Records=100000");
    let (id, (_server, address, token)) = (home.first_job("job -list all").unwrap(), home.start_page());
    let blames = || fetch(&address, &format!("GET /{token}/{id}"), &address).contains("Raise mr.memory");
    assert!(blames());

    let path = home.state().join(format!("{id}.json"));
    let mut record: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    record["cluster"] = Value::Null;
    fs::write(path, record.to_string()).unwrap();
    assert!(!blames());
}
