//! The `mr` command, run as a user runs it.

mod diff;
mod fs;
mod fs_everyday;
mod fs_safety;
mod launcher;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

/// Without keys, an `s3:` path would ask the instance metadata address.
const NO_METADATA: [(&str, &str); 1] = [("AWS_EC2_METADATA_DISABLED", "true")];

/// A working directory, which is also the home directory, holding `in/{a,b,sub/c}`.
struct Folder(tempfile::TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("in/a", "one\n");
        folder.write("in/b", "two");
        folder.write("in/sub/c", "three\n");
        folder.write("in/.a.crc", "crc\0");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn write(&self, name: &str, data: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), data).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o7777
    }

    fn set_mode(&self, name: &str, mode: u32) {
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(mode)).unwrap();
    }

    /// Runs a shell script that has `$MR`, and gives what [`Self::run`] does.
    fn script(&self, script: &str) -> (i32, String, String) {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", script])
            .current_dir(self.path(""))
            .env_clear()
            .envs(NO_METADATA)
            .env("PATH", "/usr/bin:/bin");
        self.outcome(shell.env("HOME", self.cwd()).env("MR", env!("CARGO_BIN_EXE_mr")))
    }

    fn names(&self, directory: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(directory)).unwrap();
        let mut names: Vec<_> = entries.map(|e| e.unwrap().file_name().display().to_string()).collect();
        names.sort();
        names
    }

    /// `mr` with the words of `line`, in which `$CWD` is this folder.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mr"));
        let words = line.split_whitespace().map(|word| word.replace("$CWD", &self.cwd()));
        command.args(words).current_dir(self.path("")).env_clear().envs(NO_METADATA);
        command.env("HOME", self.cwd()).env("TZ", "UTC").env("PATH", "/usr/bin:/bin");
        command
    }

    fn cwd(&self) -> String {
        self.0.path().canonicalize().unwrap().display().to_string()
    }

    /// The exit code, standard output and standard error.
    fn run(&self, line: &str) -> (i32, String, String) {
        self.outcome(&mut self.command(line))
    }

    fn outcome(&self, command: &mut Command) -> (i32, String, String) {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(&self.cwd(), "$CWD");
        (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
    }

    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let (code, out, err) = self.run(line);
        assert_eq!((code, &*err), (0, ""), "{line}");
        out
    }
}
