//! Hadoop's own `hadoop fs`, for what the native client cannot do: read an open block, or avoid a dead DataNode.

use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use crate::fs::Path;

/// Names a program to run in place of `hadoop`, as a container has none on its `PATH`.
const PROGRAM: &str = "MR_HADOOP";
/// The settings that concern an HDFS client. Others may be secret, and every user can see a command line.
const PASSED: [&str; 4] = ["dfs.", "ipc.client.", "hadoop.rpc.protection", "hadoop.security.authentication"];

pub(super) struct Shell {
    options: Vec<String>,
}

impl Shell {
    pub(super) fn new(settings: &HashMap<String, String>) -> Self {
        let is_passed =
            |key: &str| PASSED.iter().any(|prefix| key.starts_with(prefix)) && !key.contains("password");
        let passed = settings.iter().filter(|(key, _)| is_passed(key));
        Self { options: passed.map(|(key, value)| format!("-D{key}={value}")).collect() }
    }

    pub(super) fn is_installed() -> bool {
        let path = env::var_os("PATH").unwrap_or_default();
        env::var_os(PROGRAM).is_some()
            || env::split_paths(&path).any(|folder| folder.join("hadoop").is_file())
    }

    /// What follows the first `skipped` bytes of a file, in a temporary one.
    pub(super) fn tail(&self, path: &Path, skipped: u64) -> io::Result<File> {
        let mut cat = self.start(&["-cat"], path, Stdio::null(), Stdio::piped())?;
        let (mut tail, mut output) = (tempfile::tempfile()?, cat.child.stdout.take().expect("it is piped"));
        let passed = io::copy(&mut output.by_ref().take(skipped), &mut io::sink())?;
        io::copy(&mut output, &mut tail)?;
        cat.wait()?;
        if passed < skipped { Err(io::Error::other("it shrank while it was read")) } else { Ok(tail) }
    }

    /// Starts replacing a file, which must exist, with the command's input.
    pub(super) fn put(&self, path: &Path, permissions: u32) -> io::Result<Running> {
        let umask = format!("-Dfs.permissions.umask-mode={:03o}", !permissions & 0o777);
        self.start(&[&umask, "-put", "-f", "-d", "-"], path, Stdio::piped(), Stdio::null())
    }

    fn start(&self, words: &[&str], path: &Path, input: Stdio, output: Stdio) -> io::Result<Running> {
        let mut pattern = format!("hdfs://{}", path.authority().unwrap_or_default());
        for character in super::utf8(path)?.chars() {
            pattern.extend("\\*?[]{}".contains(character).then_some('\\').into_iter().chain([character]));
        }
        let complaints = tempfile::tempfile()?;
        let mut hadoop = Command::new(env::var_os(PROGRAM).unwrap_or("hadoop".into()));
        // The locale decides how Java reads its arguments.
        hadoop.arg("fs").args(&self.options).args(words).arg(pattern).env("LC_ALL", "C.UTF-8");
        // A link to `mr` under that name would otherwise do the work itself, and end up here again.
        hadoop.env("MR_NEEDS_HADOOP", "1");
        let child =
            hadoop.stdin(input).stdout(output).stderr(complaints.try_clone()?).process_group(0).spawn();
        let child = child.map_err(|error| io::Error::other(format!("cannot run hadoop: {error}")))?;
        Ok(Running { child, complaints })
    }
}

/// A command, which is killed when dropped.
pub(super) struct Running {
    pub(super) child: Child,
    complaints: File,
}

impl Running {
    /// Closes its input, and fails with its last words unless it succeeds.
    pub(super) fn wait(&mut self) -> io::Result<()> {
        let status = self.child.wait()?;
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        self.complaints.rewind()?;
        self.complaints.read_to_end(&mut said)?;
        let said = String::from_utf8_lossy(&said);
        let verdict = said.lines().rfind(|line| line.starts_with("put: ") || line.starts_with("cat: "));
        let cause = verdict.or(said.lines().next_back()).unwrap_or_default();
        Err(io::Error::other(format!("`hadoop fs` failed ({status}): {cause}")))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            log::warn!("cannot stop `hadoop fs`: {error}");
        }
    }
}
