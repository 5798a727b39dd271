//! Jobs and pipelines that are killed at random points, whose kept files are damaged, and that then go on.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::Sandbox;

const SETTINGS: &str = "-D mr.resume=true -D mapreduce.job.reduces=3 -D mapreduce.cluster.local.dir=scratch \
                        -D mapreduce.input.fileinputformat.split.maxsize=6000 -D pagerank.tolerance=0.2";
const COUNTERS: [&str; 5] = [
    "Map input records",
    "Map output records",
    "Reduce input groups",
    "Reduce output records",
    "Launched map tasks",
];

fn graph() -> Sandbox {
    Sandbox::with_input((0..6000).map(|n| format!("{} {}\n", n % 700, n * n % 733)).collect::<String>())
}

/// All the files that runs have kept for the output `out`.
fn kept_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    fn add(folder: &Path, files: &mut Vec<PathBuf>) {
        for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if path.is_dir() { add(&path, files) } else { files.push(path) }
        }
    }
    let mut files = Vec::new();
    let is_kept = |name: &String| name.starts_with(".out.resume") || name.starts_with(".out.stages");
    sandbox.list(".").into_iter().filter(is_kept).for_each(|name| add(&sandbox.path(&name), &mut files));
    files.sort();
    files
}

/// Kills the command once it has made `files` kept files. Returns false if it ended first.
fn kill_after(sandbox: &Sandbox, line: &str, files: usize) -> bool {
    let mut seen: std::collections::HashSet<_> = kept_files(sandbox).into_iter().collect();
    let goal = seen.len() + files;
    let mut child = sandbox.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while seen.len() < goal {
        if let Some(status) = child.try_wait().unwrap() {
            assert!(status.success(), "{line}: {status}");
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
        seen.extend(kept_files(sandbox));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    !sandbox.path("out").exists()
}

fn damage(file: &Path, random: &mut fastrand::Rng) {
    let Ok(mut bytes) = fs::read(file) else { return };
    let place = random.usize(..bytes.len().max(1));
    match random.u8(..3) {
        0 => return fs::remove_file(file).unwrap(),
        1 if !bytes.is_empty() => bytes[place] ^= 1 << random.u8(..8),
        _ => bytes.truncate(place),
    }
    fs::write(file, bytes).unwrap();
}

fn survives_kills(program: &str, most_files: usize) {
    let sandbox = graph();
    let unbroken = sandbox.run(&format!("{program} {SETTINGS} -D mr.resume=false in unbroken"));
    let mut resumed = 0;
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let isolation = ["thread", "thread", "process"][seed as usize % 3];
        let line = |slots| {
            format!("{program} {SETTINGS} -D mr.task.isolation={isolation} -D mr.slots={slots} in out")
        };
        let is_unfinished = (0..2).all(|_| {
            let was_killed = kill_after(&sandbox, &line(random.usize(1..4)), random.usize(2..most_files));
            let files = kept_files(&sandbox);
            for _ in 0..random.usize(..4).min(files.len()) {
                damage(&files[random.usize(..files.len())], &mut random);
            }
            was_killed
        });
        if is_unfinished {
            let printed = sandbox.run(&line(2));
            resumed +=
                usize::from(printed.stderr.contains("were kept") || printed.stderr.contains("Kept stage"));
            assert_eq!(
                COUNTERS.map(|name| printed.counter(name)),
                COUNTERS.map(|name| unbroken.counter(name))
            );
            assert_eq!(printed.stdout, unbroken.stdout);
            assert_eq!(kept_files(&sandbox), [] as [PathBuf; 0], "seed {seed}");
        }
        assert!(sandbox.parts("out") == sandbox.parts("unbroken"), "seed {seed}");
        for name in sandbox.list(".").iter().filter(|name| *name == "out" || name.starts_with(".out")) {
            fs::remove_dir_all(sandbox.path(name)).unwrap();
        }
    }
    assert!(resumed > 0, "no run had anything to go on from");
}

#[test]
fn a_job_survives_kills_and_damage() {
    survives_kills("wordcount", 9);
}

#[test]
fn a_pipeline_survives_kills_and_damage() {
    survives_kills("pagerank", 60);
}

#[test]
fn a_pipeline_redoes_only_the_stages_that_a_change_reaches() {
    let sandbox = graph();
    let failing = || {
        let line = format!("pagerank {SETTINGS} -D pagerank.max.rounds=2 in out");
        let stderr = String::from_utf8(sandbox.command(&line).output().unwrap().stderr).unwrap();
        assert!(stderr.contains("ranks still change"), "{stderr}");
        (stderr.matches("Finished stage").count(), stderr)
    };
    assert_eq!([failing().0, failing().0], [4, 0]);

    // A comment changes the input, and not the links that the later stages read.
    sandbox.write("in", [fs::read(sandbox.path("in")).unwrap(), b"# the end\n".to_vec()].concat());
    let (stages, stderr) = failing();
    assert!(stages == 1 && stderr.contains("\"links\" runs again: its input has changed"), "{stderr}");
    sandbox.write("in", [fs::read(sandbox.path("in")).unwrap(), b"1 new\n".to_vec()].concat());
    assert_eq!(failing().0, 4);

    let stderr = sandbox.run(&format!("pagerank {SETTINGS} in out")).stderr;
    assert!(
        stderr.contains("a change to the setting pagerank.max.rounds") && !stderr.contains("Kept"),
        "{stderr}"
    );
    assert_eq!(sandbox.list("."), ["in", "out", "scratch"]);
}
