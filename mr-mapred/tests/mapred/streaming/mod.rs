//! `mr streaming` and `mr jar`, run from a shell. The scripts need nothing but `sh` and its usual tools.

mod failures;
mod records;
mod resume;
#[cfg(target_os = "linux")]
mod signals;
mod stock;
mod tasks;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A working directory that holds the file `in`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with_input(input: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("in", input);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, data: impl AsRef<[u8]>) {
        fs::write(self.path(name), data).unwrap();
    }

    /// Runs a line of shell, and returns its exit code and standard error.
    fn shell(&self, line: &str) -> (i32, String) {
        let binaries = Path::new(env!("CARGO_BIN_EXE_mr")).parent().unwrap();
        let mut shell = Command::new("sh");
        shell
            .args(["-c", line])
            .current_dir(self.path(""))
            .stdin(Stdio::null())
            .env_remove("HADOOP_CONF_DIR");
        shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        let output = shell.env("LC_ALL", "C").output().unwrap();
        (output.status.code().unwrap(), String::from_utf8_lossy(&output.stderr).into())
    }

    /// Runs a job that must succeed, and returns its standard error.
    fn run(&self, flags: &str) -> String {
        let (code, stderr) = self.shell(&format!("rm -rf out; mr streaming -input in -output out {flags}"));
        assert_eq!(code, 0, "{flags}: {stderr}");
        stderr
    }

    /// The part files of a job that must succeed, with a bar between them.
    fn output(&self, flags: &str) -> String {
        self.run(flags);
        let mut files: Vec<_> =
            fs::read_dir(self.path("out")).unwrap().map(|file| file.unwrap().path()).collect();
        files.retain(|file| !file.ends_with("_SUCCESS"));
        files.sort();
        files.iter().map(|file| fs::read_to_string(file).unwrap()).collect::<Vec<_>>().join("|")
    }

    /// Asserts that a job fails, publishes nothing and says all of `causes`.
    #[track_caller]
    fn refuses(&self, flags: &str, causes: &[&str]) {
        let (code, stderr) = self.shell(&format!("mr streaming -input in -output out {flags}"));
        assert!(matches!(code, 1 | 2), "{flags}: exit code {code}: {stderr}");
        assert!(!self.path("out").exists(), "{flags} left output");
        let message = stderr.rsplit_once("mr: ").map_or("", |(_, message)| message);
        causes.iter().for_each(|cause| assert!(message.contains(cause), "{flags}: no {cause:?} in {stderr}"));
    }
}

#[track_caller]
fn check(input: &str, flags: &str, expected: &str) {
    assert_eq!(Folder::with_input(input).output(flags), expected, "{flags}");
}

/// More than the pipes and buffers hold, and sorted.
fn many_lines() -> String {
    (0..20_000).map(|number| format!("{number:06}\t{:90}\n", "x")).collect()
}
