//! `mr links`: a folder laid out as scripts expect `$HADOOP_HOME` to be.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use mr_conf::{Configuration, Usage};

use crate::launcher::{NAMES, is_mr};
use crate::{HADOOP_VERSION, print};

const USAGE: &str = "\
mr links [--local] FOLDER

Makes FOLDER/bin/hadoop, hdfs, mapred and yarn, which are links to mr, and prints the shell
commands that make scripts use them: eval \"$(mr links ~/hadoop)\"

Unless HADOOP_CONF_DIR is set, those commands also make FOLDER/hdfs stand in for HDFS, so that a
script written for a cluster leaves your own files alone. With --local, paths are the local disk's.";

const FOLDER_KEY: &str = "fs.hdfs.folder";

pub(crate) fn run(args: Vec<OsString>) -> Result<ExitCode> {
    let (folder, is_local) = match &args[..] {
        [flag] if flag == "--help" || flag == "-h" => return print(format_args!("Usage: {USAGE}")),
        [flag, folder] | [folder, flag] if flag == "--local" => (folder, true),
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => (folder, false),
        _ => bail!(Usage::new("give one folder", USAGE)),
    };
    let home = std::path::absolute(folder)?;
    let quoted = home.to_str().context("the folder's name is not UTF-8")?.replace('\'', r"'\''");
    let mut script = format!("export HADOOP_HOME='{quoted}'\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"");
    let failed = || format!("cannot fill {}", home.display());
    make_commands(&home).with_context(failed)?;
    if !is_local {
        make_hdfs(&home).with_context(failed)?;
        script += "\nexport HADOOP_CONF_DIR=\"${HADOOP_CONF_DIR:-$HADOOP_HOME/etc/hadoop}\"";
    }
    print(script)
}

pub(crate) fn has_no_name_node() -> Result<bool> {
    Ok(Configuration::from_env()?.contains(FOLDER_KEY))
}

fn make_commands(home: &Path) -> Result<()> {
    let links = NAMES.map(|name| home.join("bin").join(name));
    for link in &links {
        let is_ours = fs::read_link(link).is_ok_and(|target| target.ends_with("mr")) || is_mr(link);
        ensure!(
            is_ours || link.symlink_metadata().is_err(),
            "{} exists, and is no link to mr",
            link.display()
        );
    }
    fs::create_dir_all(home.join("bin"))?;
    let mr = std::env::current_exe()?;
    for link in links.iter().filter(|link| !fs::read_link(link).is_ok_and(|target| target == mr)) {
        if link.is_symlink() {
            fs::remove_file(link)?;
        }
        std::os::unix::fs::symlink(&mr, link)?;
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
    Ok(())
}

/// Settings that are there already may have been edited, and stay.
fn make_hdfs(home: &Path) -> Result<()> {
    let (hdfs, settings) = (home.join("hdfs"), home.join("etc/hadoop"));
    [&hdfs, &settings].into_iter().try_for_each(fs::create_dir_all)?;
    let site = settings.join("core-site.xml");
    if !site.exists() {
        let mut conf = Configuration::new();
        conf.set("fs.defaultFS", "hdfs://localhost");
        conf.set(FOLDER_KEY, hdfs.display());
        conf.write_xml(&fs::File::create_new(site)?)?;
    }
    Ok(())
}
