//! Signals, limits and other things that happen to the process of a running job.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::Folder;

/// A job whose mapper and its child hold a lock on the file `in`, until there is a file `go`.
fn start(folder: &Folder, ignored: &str, flags: &str) -> Child {
    let here = folder.path("").display().to_string();
    folder
        .write("map.sh", format!("touch {here}started; (until [ -e {here}go ]; do sleep 0.1; done); cat\n"));
    fs::create_dir(folder.path("tmp")).unwrap();
    let lock = fs::File::open(folder.path("in")).unwrap();
    lock.lock().unwrap();
    let line = format!("exec 9<&0; exec env --default-signal {ignored} \"$0\" \"$@\"");
    let mut job = Command::new("sh");
    job.args(["-c", &line, env!("CARGO_BIN_EXE_mr")]).current_dir(folder.path("")).process_group(0);
    job.args(format!("streaming -input in -output out -mapper map.sh {flags}").split_whitespace());
    let job = job.env("TMPDIR", folder.path("tmp")).stdin(lock).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| folder.path("started").exists());
    job
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(30), "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn no_signal_leaves_scripts_or_scratch() {
    for isolation in ["thread", "process"] {
        for signal in [Signal::HUP, Signal::INT, Signal::TERM, Signal::USR1, Signal::KILL] {
            let folder = Folder::with_input("a\n");
            let mut job = start(&folder, "", &format!("-D mr.task.isolation={isolation}"));
            kill_process(Pid::from_child(&job), signal).unwrap();
            assert_eq!(job.wait().unwrap().signal(), Some(signal.as_raw()));
            wait_until(|| fs::File::open(folder.path("in")).unwrap().try_lock().is_ok());
            wait_until(|| fs::read_dir(folder.path("tmp")).unwrap().count() == 0);
            let is_caught = signal != Signal::USR1 && signal != Signal::KILL;
            assert!(!is_caught || folder.shell("ls -A | grep out").0 == 1, "{signal:?} left staged output");
        }
    }
}

#[test]
fn ignored_signals_do_not_harm_a_job() {
    let folder = Folder::with_input("a\n");
    let mut job = start(&folder, "--ignore-signal=HUP,INT,CHLD", "");
    for signal in [Signal::HUP, Signal::INT] {
        kill_process(Pid::from_child(&job), signal).unwrap();
    }
    folder.write("go", "");
    assert!(job.wait().unwrap().success());
}

#[test]
fn a_job_outlives_its_programs_file() {
    let folder = Folder::with_input("a\n");
    let job =
        "-D mr.task.isolation=process -D mapreduce.job.jvm.numtasks=1 -input in -output out -reducer cat";
    let line = format!(r#"cp "$(command -v mr)" mr; ./mr streaming {job} -mapper "sh -c 'rm $PWD/mr; cat'""#);
    let (code, stderr) = folder.shell(&line);
    assert_eq!(code, 0, "{stderr}");
}

#[test]
fn slots_fit_the_limit_on_open_files() {
    let folder = Folder::with_input("");
    folder.shell("mkdir many; for n in $(seq 24); do echo $n > many/$n; done");
    let job = r#"-D mr.slots=24 -D mapreduce.map.maxattempts=1 -input many -mapper "sh -c 'sleep 0.3; cat'""#;
    for limit in ["-Sn 40", "-n 100"] {
        let (code, stderr) =
            folder.shell(&format!("ulimit {limit}; mr streaming {job} -output out$$ -reducer NONE"));
        assert_eq!(code, 0, "{limit}: {stderr}");
    }
}

#[test]
fn the_default_memory_fits_a_limit_on_addresses() {
    let folder = Folder::with_input("");
    let line = format!("{}\n", "x".repeat(9999));
    folder.write("in", line.repeat(30_000));
    let job = "-input in -output out -mapper cat -reducer 'wc -l' -D mr.slots=2";
    let (code, stderr) = folder.shell(&format!("ulimit -c 0; ulimit -v 330000; mr streaming {job}"));
    assert_eq!(code, 0, "{stderr}");
    assert_eq!(fs::read_to_string(folder.path("out/part-00000")).unwrap(), "30000\t\n");
}
