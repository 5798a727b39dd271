//! What is hard to reach with real jobs: huge reports, and each way to write a secret.

use mr_conf::Configuration;

use super::secrets::Secrets;
use super::summary;
use crate::base::{AttemptReport, JobId, Phase, State, TaskAttemptId, TaskId, TaskType};
use crate::runtime::JobHandle;

fn settings(pairs: &[(&str, &str)]) -> Configuration {
    let mut conf = Configuration::new();
    pairs.iter().for_each(|(key, value)| conf.set(key, value));
    conf
}

/// Takes each setting's key, value, and what may be shown of it.
#[track_caller]
fn check(rows: &[(&str, &str, &str)]) {
    let secrets = Secrets::find(&settings(&Vec::from_iter(rows.iter().map(|&(key, value, _)| (key, value)))));
    for (key, value, shown) in rows {
        assert_eq!(secrets.value(key, value).replace("<redacted>", "#"), *shown, "{key}");
    }
}

#[test]
fn sensitive_keys_are_hidden() {
    let keys = "db.password my.secret db.username ssl.keystore.pass fs.s3a.b.server-side-encryption.key \
        fs.s3a.encryption.context fs.s3n.awsSecretAccessKey fs.s3a.b.session.key fs.s3a.session.token \
        fs.azure.account.key.x fs.adl.oauth2.id fs.gs.proxy.address fs.gs.auth.type a.credential DB.PASSWORD \
        my.api-key my.access_key ssh.private-key db_pass \
        stream.addenvironment stream.cmdenv.A mapreduce.map.env mapreduce.reduce.env.A yarn.app.mapreduce.am.env";
    keys.split_whitespace().for_each(|key| check(&[(key, "x", "#")]));
    check(&[("my.tokenizer", "x", "x"), ("mapreduce.job.output.key.class", "x", "x")]);
    let own = "hadoop.security.sensitive-config-keys";
    check(&[(own, "^pin$,\n code.\\d", "#"), ("pin", "1", "#"), ("code.7", "1", "#"), ("spin", "1", "1")]);
    check(&[(own, "(?<=unreadable)", "#"), ("anything", "1", "#")]);
}

#[test]
fn passwords_in_urls_are_hidden() {
    for (url, shown) in [
        ("ftp://me:pw@host/a,ftp://you:p@w@host/b", "ftp://me:#@host/a,ftp://you:#@host/b"),
        ("s3n://id:ab/cd@bucket/x", "s3n://id:#@bucket/x"),
        ("jdbc:x://host/db?user=me&Password=é&ssl=true", "jdbc:x://host/db?user=me&Password=#&ssl=true"),
        (
            "hdfs://host:8020/a@b file:///a:b@c ssh://me@host",
            "hdfs://host:8020/a@b file:///a:b@c ssh://me@host",
        ),
    ] {
        check(&[("url", url, shown)]);
    }
    check(&[("stream.map.streamprocessor", "get%20ftp%3A%2F%2Fme%3Apw%40host", "get ftp://me:#@host")]);
}

#[test]
fn secrets_are_followed_through_variables() {
    check(&[("db.password", "${a}", "#"), ("a", "${b}", "#"), ("b", "pw", "#"), ("c", "${b}!", "${b}!")]);
    check(&[("db.password", "${unset}${pw.${site}}", "#"), ("site", "x", "#"), ("pw.x", "pw", "#")]);
    check(&[("db.password", "${a}", "#"), ("a", "${db.password}", "#")]);
    check(&[
        ("url", "ftp://${login}@${host}", "ftp://${login}@${host}"),
        ("login", "me:pw", "#"),
        ("host", "h", "h"),
    ]);
    check(&[("stream.addenvironment", "A=1 B=swordfish", "#"), ("command", "run swordfish", "run #")]);
    let secrets = Secrets::find(&settings(&[("a.secret", "pw"), ("mapreduce.job.name", "as ${a.secret}")]));
    assert_eq!(secrets.job_name("as pw"), "as ${a.secret}");
}

#[test]
fn a_huge_job_has_a_small_record_that_keeps_its_outliers() {
    let (id, long) = (JobId::new("1", 1), "é".repeat(5000));
    let mut conf = settings(&[("mr.history", "false"), ("mapreduce.job.name", &long)]);
    (0..600).for_each(|n| conf.set(format!("setting.{n}"), n));
    let mut report = JobHandle::new(id.clone(), &conf, 20_000, 2000).unwrap().0.report();
    for n in 0..22_000_u64 {
        let task =
            TaskId::new(id.clone(), if n < 20_000 { TaskType::Map } else { TaskType::Reduce }, n as u32);
        let mut attempt = AttemptReport::starting(&TaskAttemptId::new(task, 0), 1, n as usize % 8);
        // Phases alternate slowly enough that resampling cannot merge them all.
        let phase = if n / 100 % 2 == 0 { Phase::Map } else { Phase::Sort };
        attempt.started = report.status.submitted + n / 8 * 1000;
        attempt.phases = vec![(phase, attempt.started), (Phase::Spill, attempt.started + 900)];
        (attempt.ended, attempt.state) = (Some(attempt.started + 1000), State::Succeeded);
        if n % 1000 == 0 {
            (attempt.state, attempt.error) = (State::Failed, Some(format!("start{long}end")));
        }
        report.attempts.push(attempt);
    }
    report.counters.set(("group", long.as_str()), 1);
    report.partition_bytes = (0..2000).map(|reducer| if reducer == 1234 { 9000 } else { 10 }).collect();

    let secrets = Secrets::find(&conf);
    let record = summary::record(&report.status, &report, &secrets);
    assert!(serde_json::to_vec(&record).unwrap().len() < 250_000);
    assert_eq!((record.maps.started, record.maps.failed, record.counters_omitted), (20_000, 20, 1));
    assert_eq!(summary::settings(&conf, &secrets).1, 102);
    let error = &record.maps.failures[0].message;
    assert!(error.starts_with("start") && error.ends_with("end"));
    assert!(record.partitions.largest.contains(&(1234, 9000)));
    assert!(record.timeline.totals.contains(&(Phase::Spill, 22_000 * 100)));
    assert_eq!(record.timeline.lanes.len(), 8);
    for (_, spans) in &record.timeline.lanes {
        assert_eq!(spans.iter().map(|span| span.to - span.from).sum::<u64>(), 2_750_000);
        assert!(spans.len() > 200 && spans.iter().all(|span| span.phase != Phase::Spill));
    }
}
