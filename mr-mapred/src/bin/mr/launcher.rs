//! `mr` under the name of one of Hadoop's commands, and `mr links`, which gives it those names.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use mr_conf::Usage;

use crate::{HADOOP_VERSION, USAGE_ERROR, complain, job, print, streaming};

const NAMES: [&str; 4] = ["hadoop", "hdfs", "mapred", "yarn"];

/// The name of Hadoop's under which we were started, if any.
fn alias() -> Option<&'static str> {
    let started_as = PathBuf::from(env::args_os().next()?);
    NAMES.into_iter().find(|name| started_as.file_name() == Some(name.as_ref()))
}

/// The arguments, without the options that Hadoop's launch scripts take before the command.
pub(crate) fn arguments() -> Result<Vec<OsString>> {
    let args: Vec<_> = env::args_os().skip(1).collect();
    let (mut rest, mut settings) = (&args[..], None);
    loop {
        rest = match (rest.first().and_then(|first| first.to_str()), rest) {
            (Some("--config"), [_, folder, rest @ ..]) => {
                settings = Some(folder);
                rest
            }
            (Some("--loglevel"), [_, _, rest @ ..]) | (Some("--debug" | "--buildpaths"), [_, rest @ ..]) => {
                rest
            }
            _ => break,
        };
    }
    let Some(folder) = settings else { return Ok(rest.to_vec()) };
    ensure!(Path::new(folder).is_dir(), "--config: {} is not a folder", folder.display());
    // Settings are found by this variable, which only a new program can safely be given.
    let mut again = Command::new(env::current_exe()?);
    again.arg0(alias().unwrap_or("mr")).args(rest).env("HADOOP_CONF_DIR", std::path::absolute(folder)?);
    Err(again.exec()).context("cannot start mr again")
}

/// Under a name of Hadoop's, runs a command unless it means just what it does after `mr`.
pub(crate) fn run_as_hadoop(command: &str, args: &[OsString]) -> Option<Result<ExitCode>> {
    let name = alias()?;
    let is_job_command = |arg: &OsString| job::USAGE.split_whitespace().any(|word| arg == word);
    Some(match command {
        // Our HDFS client sets this when it asks for what it cannot do itself.
        "fs" if env::var_os("MR_NEEDS_HADOOP").is_none() => return None,
        "jar" | "version" => return None,
        // Not `-submit`, with which our own programs put their jobs on YARN.
        "job" if args.is_empty() || args.iter().any(is_job_command) => return None,
        "streaming" => streaming::run_with_log(args.to_vec()),
        _ => hand_to_hadoop().and_then(|()| {
            if command == "classpath" {
                return print("");
            }
            let flag = args.first().filter(|_| command == "job").map(|flag| format!(" {}", flag.display()));
            complain(format_args!(
                "`{name} {command}{}` needs Hadoop itself, which is not on PATH: this {name} is a link to mr",
                flag.unwrap_or_default()
            ));
            Ok(USAGE_ERROR.into())
        }),
    })
}

/// Becomes Hadoop's own command, if we were started under its name and it is on `PATH` too.
pub(crate) fn hand_to_hadoop() -> Result<()> {
    let Some(name) = alias() else { return Ok(()) };
    let folders = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&folders).map(|folder| folder.join(name));
    let Some(real) = candidates.find(|path| path.is_file() && !is_mr(path)) else { return Ok(()) };
    let mut hadoop = Command::new(&real);
    if env::var_os("HADOOP_HOME").is_some_and(|home| is_mr(&Path::new(&home).join("bin").join(name))) {
        hadoop.env_remove("HADOOP_HOME");
    }
    Err(hadoop.args(env::args_os().skip(1)).exec()).with_context(|| format!("cannot run {}", real.display()))
}

/// Whether `path` is this program or a link to any `mr`. Two that took each other for Hadoop would never end.
fn is_mr(path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    real.file_name() == Some(OsStr::new("mr")) || env::current_exe().is_ok_and(|own| own == real)
}

/// Lays a folder out as scripts expect `$HADOOP_HOME` to be.
pub(crate) fn links(args: Vec<OsString>) -> Result<ExitCode> {
    const USAGE: &str = "mr links FOLDER\n\n\
        Makes FOLDER/bin/hadoop, hdfs, mapred and yarn, which are links to mr, and prints the\n\
        shell commands that make scripts use them: eval \"$(mr links ~/hadoop)\"";
    let home = match &args[..] {
        [flag] if flag == "--help" || flag == "-h" => return print(format_args!("Usage: {USAGE}")),
        [folder] if !folder.is_empty() && !folder.as_encoded_bytes().starts_with(b"-") => {
            std::path::absolute(folder)?
        }
        _ => bail!(Usage::new("give one folder", USAGE)),
    };
    let quoted = home.to_str().context("the folder's name is not UTF-8")?.replace('\'', r"'\''");
    let links = NAMES.map(|name| home.join("bin").join(name));
    for link in &links {
        let is_ours = fs::read_link(link).is_ok_and(|target| target.ends_with("mr")) || is_mr(link);
        ensure!(
            is_ours || link.symlink_metadata().is_err(),
            "{} exists, and is no link to mr",
            link.display()
        );
    }
    let make = || {
        fs::create_dir_all(home.join("bin"))?;
        for link in &links {
            if link.is_symlink() {
                fs::remove_file(link)?;
            }
            std::os::unix::fs::symlink(env::current_exe()?, link)?;
        }
        // Scripts and mrjob search for these jars. Only their names matter.
        for (folder, jar) in [("tools/lib", "hadoop-streaming"), ("mapreduce", "hadoop-mapreduce-examples")] {
            let folder = home.join("share/hadoop").join(folder);
            fs::create_dir_all(&folder)?;
            fs::File::options()
                .create(true)
                .append(true)
                .open(folder.join(format!("{jar}-{HADOOP_VERSION}.jar")))?;
        }
        std::io::Result::Ok(())
    };
    make().with_context(|| format!("cannot fill {}", home.display()))?;
    print(format_args!("export HADOOP_HOME='{quoted}'\nexport PATH=\"$HADOOP_HOME/bin:$PATH\""))
}
