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
fn only_harmless_settings_are_shown() {
    let hidden = "my.login db.conn stream.addenvironment stream.cmdenv.A mapreduce.map.env mapreduce.reduce.env.A \
        mapreduce.db.password mapreduce.s3.awsSecretAccessKey mapred.ssh.passphrase stream.api-key";
    hidden.split_whitespace().for_each(|key| check(&[(key, "x", "#")]));
    check(&[("mapreduce.job.output.key.class", "x", "x"), ("stream.map.input.ignoreKey", "true", "true")]);
    check(&[
        ("my.top", "10", "10"),
        ("my.separator", "\t", "\t"),
        ("my.pin", "1234", "#"),
        ("id", "123456", "#"),
    ]);
    let own = "hadoop.security.sensitive-config-keys";
    check(&[(own, "^door$,\n code.\\d", "#"), ("door", "1", "#"), ("code.7", "1", "#"), ("doors", "1", "1")]);
    check(&[(own, "(?<=unreadable)", "#"), ("mr.slots", "1", "#")]);
}

#[test]
fn labelled_secrets_are_struck_from_text() {
    for (text, shown) in [
        ("ftp://me:pw@host/a,ftp://you:p@w@host/b", "ftp://me:#@host/a,ftp://you:#@host/b"),
        ("s3n://id:ab/cd@bucket/x", "s3n://id:#@bucket/x"),
        ("jdbc:x://host/db?user=me&Password=é&api_key=k", "jdbc:x://host/db?user=me&Password=#&api_key=#"),
        ("AccountName=x;AccountKey=a==;Pwd=b", "AccountName=x;AccountKey=#;Pwd=#"),
        (
            "env AWS_SECRET_ACCESS_KEY='a b' run --token t --auth -v",
            "env AWS_SECRET_ACCESS_KEY='#' run --token # --auth -v",
        ),
        (r#"{"accessToken": "t", "user": "me"}"#, r##"{"accessToken": "#", "user": "me"}"##),
        ("curl -H 'Authorization: Bearer t'", "curl -H 'Authorization: Bearer #'"),
    ] {
        check(&[("mapreduce.x", text, shown)]);
    }
    let harmless =
        "hdfs://host:8020/a@b ssh://me@host /tmp/secret: gone, KeyError: 'a' tokenizer=b SORT_KEY=c";
    check(&[("mapreduce.x", harmless, harmless)]);
    check(&[("stream.map.streamprocessor", "get%20ftp%3A%2F%2Fme%3Apw%40host", "get ftp://me:#@host")]);
}

#[test]
fn only_values_with_a_secrets_name_are_struck_elsewhere() {
    let secrets = Secrets::find(&settings(&[
        ("stream.cmdenv.STAGE", "production"),
        ("stream.cmdenv.SSH_KEY", "first line\r\nsecond line\n"),
        ("stream.addenvironment", "A=harmless DB_PASS=swordfish"),
        ("db.pwd", "${other}"),
        ("other", "drawn upon"),
    ]));
    let scrubbed = secrets.scrub("production harmless\n  | second line\n  | swordfish, drawn upon");
    assert_eq!(scrubbed.replace("<redacted>", "#"), "production harmless\n  | #\n  | #, #");
}

#[test]
fn secrets_are_followed_through_variables() {
    check(&[("db.password", "${a}", "#"), ("a", "${mapred.b}", "#"), ("mapred.b", "pw", "#")]);
    check(&[("db.password", "${unset}${pw.${site}}", "#"), ("site", "1", "#"), ("pw.1", "12", "#")]);
    check(&[("db.password", "${a}", "#"), ("a", "${db.password}", "#")]);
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
