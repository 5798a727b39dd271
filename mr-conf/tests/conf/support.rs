//! Helpers shared by the tests.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use tempfile::TempDir;

/// A temporary folder holding `files`.
pub(crate) fn folder<N: AsRef<Path>, B: AsRef<[u8]>>(files: impl IntoIterator<Item = (N, B)>) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    dir
}

pub(crate) fn property(name: &str, value: &str) -> String {
    format!("<property><name>{name}</name><value>{value}</value></property>")
}

#[track_caller]
pub(crate) fn assert_fails<T: Debug, E: Display>(result: Result<T, E>, expected: &str) {
    let message = format!("{:#}", result.map_err(|error| format!("{error:#}")).unwrap_err());
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

/// Runs `body` in a new process set up by `prepare`, since threads share an environment and a folder.
pub(crate) fn in_own_process(prepare: impl FnOnce(&mut Command), body: impl FnOnce()) {
    const MARK: &str = "MR_CONF_TEST_CHILD";
    if env::var_os(MARK).is_some() {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    prepare(command.args(["--exact", thread::current().name().unwrap()]).env(MARK, "1"));
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}
