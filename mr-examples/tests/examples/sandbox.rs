//! A temporary folder in which to run the binary.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub(crate) struct Sandbox(tempfile::TempDir);

/// What a run printed.
pub(crate) struct Printed {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Printed {
    /// The last value shown for a counter, such as `Map input records`.
    pub(crate) fn counter(&self, name: &str) -> i64 {
        let mut values =
            self.stderr.lines().filter_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='));
        values.next_back().unwrap_or_else(|| panic!("no {name} in {}", self.stderr)).parse().unwrap()
    }
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that has the file `in`.
    pub(crate) fn with_input(contents: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write("in", contents);
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// The sorted names in a folder, hidden ones included.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The contents of each part file of a finished job.
    pub(crate) fn parts(&self, folder: &str) -> Vec<Vec<u8>> {
        assert!(self.path(folder).join("_SUCCESS").exists(), "{folder} has no _SUCCESS");
        let names = self.list(folder).into_iter().filter(|name| name.starts_with("part-"));
        names.map(|name| fs::read(self.path(folder).join(name)).unwrap()).collect()
    }

    /// A finished job's part files, end to end.
    pub(crate) fn output(&self, folder: &str) -> String {
        String::from_utf8(self.parts(folder).concat()).unwrap()
    }

    /// The binary with the arguments in `line`, which are separated by spaces.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mr-examples"));
        command.args(line.split_whitespace()).current_dir(self.0.path()).env_remove("HADOOP_CONF_DIR");
        command
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Printed {
        self.exits(0, line)
    }

    /// Runs a command that must exit with `code`, say `message`, and leave the sandbox's top level as it was.
    #[track_caller]
    pub(crate) fn fails(&self, code: i32, line: &str, message: &str) {
        let before = self.list(".");
        let stderr = self.exits(code, line).stderr;
        assert!(stderr.contains(message), "{line} did not say {message:?}: {stderr}");
        assert_eq!(self.list("."), before, "{line} left files behind");
    }

    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> Printed {
        let output = self.command(line).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
        assert_eq!(output.status.code(), Some(code), "{line}: {stderr}");
        Printed { stdout, stderr }
    }
}
