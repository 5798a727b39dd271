//! Who publishes a YARN job or clears it away, when its client or the file system fails.
//!
//! A link to itself stands for a NameNode's error: it is neither there nor missing.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::JOB;
use super::yarn::{Cluster, End, FOLDER, ID};

const STAGING: &str = ".out.staging-job_9_0001";
const ATTEMPT: &str = "attempt_9_0001_m_000000_0";

/// A job whose client has died, and whose one task has written a file. Without `output`, its committer is its own.
fn orphan(output: Option<&str>) -> Cluster {
    let cluster = Cluster::new(End::Succeeded);
    let output = output.map(|name| mr_io::fs::Path::new(cluster.path(name)));
    let report = json!({
        "id": ATTEMPT, "current": ATTEMPT, "tasks": 1, "slot": 0, "state": "SUCCEEDED", "progress": 1, "status": "",
        "started": 1, "ended": 2, "phases": [], "counters": [], "error": null,
    });
    let file = json!({ "name": mr_io::fs::Path::new("part"), "len": 6 });
    let receipt = json!({ "attempt": ATTEMPT, "files": [file], "uploads": [] });
    let note = json!({ "report": report, "permanent": false, "receipts": [receipt] });
    let outline = json!({ "tasks": 1, "output": output, "mark_success": true });
    cluster.write(&format!("{FOLDER}/outline.json"), &outline.to_string());
    cluster.write(&format!("{FOLDER}/receipts/task_9_0001_m_000000"), &note.to_string());
    cluster.write(&format!("{FOLDER}/receipts/_SUCCESS"), "");
    cluster.write(&format!("{STAGING}/{ATTEMPT}/part"), "result");
    fs::create_dir(cluster.path(STAGING).join("output")).unwrap();
    cluster
}

#[track_caller]
fn status_says(cluster: &Cluster, code: i32, expected: &str) {
    cluster.says(&format!("job -status {ID}"), code, expected);
}

#[track_caller]
fn status_publishes(cluster: &Cluster) {
    status_says(cluster, 0, "Job state: SUCCEEDED");
    assert_eq!(fs::read_to_string(cluster.path("out/part")).unwrap(), "result");
    assert!(cluster.path("out/_SUCCESS").exists());
    assert!(!cluster.path(FOLDER).exists() && !cluster.path(STAGING).exists());
}

fn has_staging(cluster: &Cluster) -> bool {
    let mut names = fs::read_dir(cluster.path(".")).unwrap().map(|entry| entry.unwrap().file_name());
    names.any(|name| name.to_string_lossy().starts_with(".out.staging"))
}

#[test]
fn a_job_has_not_succeeded_until_it_is_published() {
    status_says(&orphan(None), 0, "RUNNING\nJob priority: NORMAL\nreason for failure: its tasks are done");
    status_publishes(&orphan(Some("out")));
}

#[test]
fn the_next_command_finishes_a_commit_from_wherever_it_stopped() {
    let claim = (format!("{FOLDER}/receipts"), format!("{FOLDER}/claimed"));
    let move_part = (format!("{STAGING}/{ATTEMPT}/part"), format!("{STAGING}/output/part"));
    for done in 1..=3 {
        let cluster = orphan(Some("out"));
        for (from, to) in [&claim, &move_part].into_iter().take(done) {
            fs::rename(cluster.path(from), cluster.path(to)).unwrap();
        }
        if done == 3 {
            cluster.write(&format!("{STAGING}/output/_SUCCESS"), "");
        }
        status_publishes(&cluster);
    }
}

#[test]
fn a_commit_that_stopped_after_its_last_rename_has_succeeded() {
    let cluster = orphan(Some("out"));
    let kept = ["outline.json", "receipts/task_9_0001_m_000000"].map(|name| {
        (name.replace("receipts", "claimed"), fs::read_to_string(cluster.path(FOLDER).join(name)).unwrap())
    });
    status_publishes(&cluster);
    kept.iter().for_each(|(name, text)| cluster.write(&format!("{FOLDER}/{name}"), text));
    status_publishes(&cluster);
}

#[test]
fn a_passing_error_costs_an_orphan_nothing() {
    let cluster = orphan(Some("out"));
    symlink("task_broken", cluster.path(FOLDER).join("receipts/task_broken")).unwrap();
    status_says(&cluster, 1, "it is tried again");
    fs::remove_file(cluster.path(FOLDER).join("claimed/task_broken")).unwrap();
    status_publishes(&cluster);
}

#[test]
fn an_orphan_that_has_lost_a_file_is_not_published() {
    let cluster = orphan(Some("out"));
    cluster.write(&format!("{STAGING}/{ATTEMPT}/part"), "res");
    status_says(&cluster, 1, "has 3 bytes, but 6 were written");
    assert!(!cluster.path("out").exists());
}

#[test]
fn an_orphan_whose_name_is_taken_has_not_succeeded() {
    let cluster = orphan(Some("out"));
    cluster.write("out/part", "others");
    status_says(&cluster, 1, "already exists");
    assert_eq!(fs::read_to_string(cluster.path("out/part")).unwrap(), "others");
    assert!(!has_staging(&cluster));
}

#[test]
fn a_client_that_lost_its_job_does_not_take_another_folder_for_its_output() {
    let cluster = Cluster::new(End::Succeeded);
    cluster.write("meanwhile", "rm -r $folder .out.staging*; mkdir out; touch out/part-00000 out/_SUCCESS");
    cluster.says(JOB, 1, "was removed before the job was published");
}

#[test]
fn a_client_that_cannot_tell_whether_its_job_is_claimed_removes_nothing() {
    let cluster = Cluster::new(End::Killed);
    cluster.write("meanwhile", "mv $folder away; ln -s ${folder##*/} $folder");
    cluster.says(JOB, 1, "will publish it or clear it away");
    assert_eq!(fs::read_dir(cluster.path("home/jobs")).unwrap().count(), 1);
}

#[test]
fn what_a_late_task_leaves_is_cleared_away() {
    let cluster = Cluster::new(End::Killed);
    cluster.write(&format!("{FOLDER}/failures/attempt"), "");
    status_says(&cluster, 0, "KILLED");
    assert!(!cluster.path(FOLDER).exists());
}

#[test]
fn a_job_that_its_client_gave_up_is_never_published() {
    let cluster = orphan(Some("out"));
    fs::create_dir(cluster.path(FOLDER).join("withdrawn")).unwrap();
    cluster.command(&format!("job -status {ID}")).output().unwrap();
    assert!(!cluster.path("out").exists() && !has_staging(&cluster));
}
