//! Logging in, and keeping what proves a login out of sight.

use anyhow::{Result, ensure};

use super::faults::hold;
use super::jobs::streaming_job;
use super::lab::{Lab, expect};
use crate::cluster::security;
use crate::shell;

pub(super) fn no_ticket(lab: &Lab) -> Result<()> {
    let (keytab, user) = (security::key(lab.cluster, "user.keytab"), &lab.cluster.user);
    lab.run(&format!("kinit -kt {keytab:?} -c expired -l 2s {user}; sleep 3"))?;
    for ticket in ["missing", "expired"] {
        for command in ["mr fs -ls /", "mr job -list", "mr-examples wordcount $H $H/yarn"] {
            let printed = lab.run(&format!("! KRB5CCNAME=$PWD/{ticket} {command}"))?;
            expect(&printed, "the Kerberos ticket is missing or has expired; get one with kinit")?;
        }
    }
    lab.check_nothing_is_published()
}

/// A script keeps a copy of its container's tokens, and fails if it has a ticket.
const MAPPER: &str = r#"#!/bin/sh
klist -s && exit 1
cp "$HADOOP_TOKEN_FILE_LOCATION" "$LAB/tokens.$$"
exec ./gate
"#;

/// Tasks have tokens and no ticket, and no password of a token or key of a keytab is in a record or a log.
pub(super) fn tokens(lab: &Lab) -> Result<()> {
    shell::write(&lab.path("keeper"), MAPPER)?;
    let job = streaming_job(lab)?.replace("-numReduceTasks 2", "-numReduceTasks 0");
    let expected = lab.run_locally(&job.replace("./mapper", "cat"))?;
    let client = hold(lab, &format!("{} -file keeper", job.replace("./mapper", "./keeper")), 2)?;
    let (logs, classes) = (lab.cluster.home.join("logs"), crate::hadoop::classes()?);
    lab.run(&format!("mkdir seen; cp -r {logs:?} seen; mr fs -get .mr/jobs seen; touch open"))?;
    lab.check(&expected, &client.finish(true)?)?;
    let keys = security::key(lab.cluster, "");
    let found = lab.run(&format!(
        "cp -r state client.log seen; HADOOP_CLASSPATH={classes:?} hadoop FindSecrets seen tokens.* {keys:?}/*.keytab"
    ))?;
    ensure!(found.contains("HDFS_DELEGATION_TOKEN") && !found.contains("found in"), "{found}");
    Ok(())
}
