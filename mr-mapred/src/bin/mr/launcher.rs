//! `mr` under the name of one of Hadoop's commands.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::{USAGE_ERROR, complain, job, links, print, streaming};

pub(crate) const NAMES: [&str; 4] = ["hadoop", "hdfs", "mapred", "yarn"];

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
    let is_job_command =
        |arg: &OsString| job::USAGE.split_whitespace().any(|word| word.starts_with('-') && arg == word);
    Some(match command {
        // Our HDFS client sets this when it asks for what it cannot do itself.
        "fs" if env::var_os("MR_NEEDS_HADOOP").is_none() => return None,
        "jar" | "version" => return None,
        // Not `-submit`, with which our own programs put their jobs on YARN.
        "job" if args.is_empty() || args.iter().any(is_job_command) => return None,
        "streaming" => streaming::run_with_log(args.to_vec()),
        _ => hand_to_hadoop().and_then(|()| {
            match (command, args) {
                ("classpath", _) => return print(""),
                // Scripts wait so for a NameNode that has just started.
                ("dfsadmin", [flag, _]) if flag == "-safemode" && links::has_no_name_node()? => {
                    return print("Safe mode is OFF");
                }
                _ => {}
            }
            let flag = args.first().filter(|_| command == "job").map(|flag| format!(" {}", flag.display()));
            complain(format_args!(
                "`{name} {command}{}` needs Hadoop itself, on PATH and with its own HADOOP_CONF_DIR: this {name} is a link to mr",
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
    if let Some(home) = env::var_os("HADOOP_HOME").map(PathBuf::from)
        && is_mr(&home.join("bin").join(name))
    {
        // Hadoop would look for its jars there, and for HDFS where there is only our folder.
        let has_our_settings =
            env::var_os("HADOOP_CONF_DIR").is_some_and(|folder| Path::new(&folder).starts_with(&home));
        if has_our_settings {
            return Ok(());
        }
        hadoop.env_remove("HADOOP_HOME");
    }
    Err(hadoop.args(env::args_os().skip(1)).exec()).with_context(|| format!("cannot run {}", real.display()))
}

/// Whether `path` is this program or a link to any `mr`. Two that took each other for Hadoop would never end.
pub(crate) fn is_mr(path: &Path) -> bool {
    let Ok(real) = path.canonicalize() else { return false };
    real.file_name() == Some(OsStr::new("mr")) || env::current_exe().is_ok_and(|own| own == real)
}
