//! Lays out a cluster's folder.
//!
//! ```text
//! bin/    hadoop, hdfs, yarn, mapred        lib/    Hadoop's jars
//! conf/   HADOOP_CONF_DIR                   logs/   daemons' and running containers' logs
//! data/   HDFS, nodes' disks, process ids   web/    the page folders that HDFS's jar lacks
//! jdk/    JAVA_HOME: the real `java`, held to loopback unless the hosts are namespaces
//! patched/  classes that go before the jars
//! ```

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::{Cluster, hosts, security, site};
use crate::hadoop::{self, ADD_OPENS, Hadoop};
use crate::shell;

const LAUNCHER: &str = include_str!("../../hadoop/launcher.sh");

pub(super) fn install(cluster: &Cluster) -> Result<()> {
    let home = &cluster.home;
    let text = plain_path(home)?;
    let jars = hadoop::jars("cluster", &cluster.shape.hadoop)?;
    shell::fresh_dir(home)?;
    // Without these folders HDFS refuses to start its HTTP servers, which also serve metrics and WebHDFS.
    for folder in ["web/webapps/hdfs", "web/webapps/datanode", "web/webapps/static", "logs", "data/tmp"] {
        fs::create_dir_all(home.join(folder))?;
    }
    symlink(jars, home.join("lib"))?;
    for program in ["hadoop", "hdfs", "yarn", "mapred"] {
        write_script(&home.join("bin").join(program), LAUNCHER)?;
    }
    shell::write(&home.join("conf/log4j.properties"), hadoop::LOG_SETTINGS)?;
    for (name, xml) in site::files(text, cluster) {
        shell::write(&home.join("conf").join(name), xml)?;
    }
    write_script(&home.join("bin").join(hosts::ON_HOST), include_str!("../../hadoop/on-host.sh"))?;
    install_java(cluster, &home.join("jdk"))
}

/// YARN pastes these paths into shell scripts, URIs and comma-separated lists without quoting them.
fn plain_path(home: &Path) -> Result<&str> {
    let plain = |text: &&str| text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    home.to_str().filter(plain).with_context(|| {
        format!(
            "Hadoop cannot run in {home:?}: set MR_XTASK_CACHE to a path of letters, digits and /._- only"
        )
    })
}

/// Containers run `$JAVA_HOME/bin/java`, so a script there reaches every JVM whatever a job's settings are.
fn install_java(cluster: &Cluster, jdk: &Path) -> Result<()> {
    let report = Command::new("java").args(["-XshowSettings:properties", "-version"]).output();
    let report = report.context("cannot start java")?;
    let report = String::from_utf8_lossy(&report.stderr);
    let real = report.lines().find_map(|line| line.trim().strip_prefix("java.home = ")).unwrap_or_default();
    ensure!(!real.is_empty(), "java does not say where it is installed:\n{report}");
    // Verifying Hadoop's classes is much of a short JVM's work.
    let mut options =
        "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -Djava.net.preferIPv4Stack=true"
            .to_owned();
    if cluster.shape.secure {
        options += &format!(" -Djava.security.krb5.conf={}", security::key(cluster, "krb5.conf").display());
    }
    if !cluster.shape.has_hosts() {
        options += &format!(" -javaagent:{}/loopback.jar", jdk.display());
    }
    let script = format!("#!/bin/sh\nexec {}/real/bin/java {options} {ADD_OPENS} \"$@\"\n", jdk.display());
    write_script(&jdk.join("bin/java"), &script)?;
    symlink(real, jdk.join("real"))?;
    shell::run(Hadoop::get()?.java("LoopbackAgent").arg(jdk.join("loopback.jar")))
}

fn write_script(path: &Path, script: &str) -> Result<()> {
    shell::write(path, script)?;
    Ok(fs::set_permissions(path, Permissions::from_mode(0o755))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_paths_that_need_quoting() {
        assert_eq!(plain_path(Path::new("/srv/mr-0.1/x_y")).unwrap(), "/srv/mr-0.1/x_y");
        for path in ["/my files", "/a,b", "/a:b", "/a$b", "/a<b", "/a'b"] {
            assert!(plain_path(Path::new(path)).unwrap_err().to_string().contains("MR_XTASK_CACHE"));
        }
    }
}
