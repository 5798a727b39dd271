//! Describes a job to Hadoop as a Pipes job, and submits it with the cluster's own `mapred` command.

use std::collections::HashSet;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail};
use mr_conf::{Configuration, Source};
use mr_io::fs::Path;

use super::bundle::{BUNDLE, LAUNCH, write_file};
use super::folder::JobFolder;
use super::placement::MapSource;
use super::{container_mb, tag};
use crate::base::JobId;
use crate::base::settings::Resources;
use crate::runtime::history::variables;
use crate::task::JobContext;

/// The JVM only moves blocks, so a small heap and a quick start matter more than its peak speed.
const JVM_OPTIONS: &str = "-Xms256m -Xmx256m -XX:TieredStopAtLevel=1 -XX:-UsePerfData \
                           -XX:CompressedClassSpaceSize=128m";

const FIXED: &[(&str, &str)] = &[
    ("mapred.mapper.new-api", "false"),
    ("mapred.reducer.new-api", "false"),
    ("mapred.map.runner.class", "org.apache.hadoop.mapred.pipes.PipesMapRunner"),
    ("mapred.partitioner.class", "org.apache.hadoop.mapred.pipes.PipesPartitioner"),
    ("mapred.reducer.class", "org.apache.hadoop.mapred.pipes.PipesReducer"),
    ("mapred.input.format.class", "org.apache.hadoop.mapred.pipes.PipesNonJavaInputFormat"),
    ("mapred.output.format.class", "org.apache.hadoop.mapred.lib.NullOutputFormat"),
    ("mapred.output.committer.class", "org.apache.hadoop.mapred.FileOutputCommitter"),
    ("mapreduce.job.output.key.class", "org.apache.hadoop.io.BytesWritable"),
    ("mapreduce.job.output.value.class", "org.apache.hadoop.io.BytesWritable"),
    // Only this version keeps exactly one attempt's receipt for each task.
    ("mapreduce.fileoutputcommitter.algorithm.version", "1"),
    ("mapreduce.fileoutputcommitter.marksuccessfuljobs", "true"),
    ("mapreduce.job.ubertask.enable", "false"),
    // With a limit, the launcher's parent would be a shell and not the JVM.
    ("mapreduce.task.userlog.limit.kb", "0"),
    ("mapreduce.task.io.sort.mb", "128"),
    ("mapreduce.task.io.sort.factor", "100"),
    ("mapreduce.reduce.shuffle.input.buffer.percent", "0.5"),
];

/// Hadoop's own defaults suit tasks that take minutes.
const DEFAULTS: &[(&str, &str)] = &[
    ("io.file.buffer.size", "131072"),
    ("mapreduce.task.progress-report.interval", "1000"),
    ("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", "250"),
];

/// The settings that may concern Hadoop's part of the job.
const PASSED: &[&str] = &["dfs.", "fs.", "hadoop.", "io.", "ipc.", "mapred.", "mapreduce.", "yarn."];
/// Those among them that describe our part. Hadoop would keep the keys to S3 in its history.
const WITHHELD: &[&str] = &[
    "fs.s3a.",
    "mapreduce.input.",
    "mapreduce.output.",
    "mapreduce.job.cache.",
    "mapreduce.job.jar",
    "mapreduce.pipes.",
];

/// Hadoop's view of the job.
pub(super) fn java_conf(
    job: &JobContext,
    resources: Resources,
    folder: &JobFolder,
    program: &Path,
    maps: MapSource,
) -> Result<Configuration> {
    let ours = job.conf();
    let starts = |key: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| key.starts_with(prefix));
    let names_a_stage =
        |key: &str| key.ends_with(".class") && !matches!(ours.source(key), Some(Source::Resource { .. }));
    let is_passed = |key: &str| starts(key, PASSED) && !starts(key, WITHHELD) && !names_a_stage(key);
    // Hadoop expands `${variables}` itself, as some are known only on a node.
    let used: HashSet<_> =
        ours.iter().filter(|(key, _)| is_passed(key)).flat_map(|(_, value)| variables(ours, value)).collect();
    let passed = |&(key, value): &(&str, &str)| {
        (is_passed(key) || used.contains(key) && !starts(key, PASSED))
            && Configuration::from_iter([(key, value)]).to_xml().is_ok()
    };
    let mut conf: Configuration = ours.iter().filter(passed).chain(FIXED.iter().copied()).collect();
    DEFAULTS.iter().for_each(|(key, value)| conf.set_if_unset(key, value));
    conf.set("mapreduce.framework.name", "yarn");
    conf.set(crate::base::settings::REDUCES, job.reducers());
    if job.reducers() > 0 {
        // A new application master would keep such a job's finished maps, but not their receipts.
        conf.set("yarn.app.mapreduce.am.job.recovery.enable", false);
    }
    for side in ["map", "reduce"] {
        let key = format!("mapreduce.{side}.memory.mb");
        conf.set(&key, container_mb(ours, &key, resources)?);
        // The site's options go in front of the job's, and a JVM that is given two collectors does not start.
        let site = ours.get_or(&format!("mapreduce.admin.{side}.child.java.opts"), "")?;
        let has_collector =
            site.split_whitespace().any(|it| it.starts_with("-XX:+Use") && it.ends_with("GC"));
        let collector = if has_collector { "" } else { " -XX:+UseSerialGC" };
        conf.set(format!("mapreduce.{side}.java.opts"), format!("{JVM_OPTIONS}{collector}"));
    }
    let mut tags = ours.get_trimmed_strings("mapreduce.job.tags")?;
    tags.push(tag(job.job_id()));
    conf.set("mapreduce.job.tags", tags.join(","));

    conf.set("mapreduce.job.cache.files", format!("{program}#mr-program"));
    conf.set("mapreduce.job.cache.archives", format!("{}#{BUNDLE}", folder.bundle()));
    conf.set("mapreduce.pipes.executable.interpretor", format!("{BUNDLE}/{LAUNCH}"));
    conf.set("mapreduce.output.fileoutputformat.outputdir", folder.receipts());
    let (format, inputs) = match maps {
        MapSource::Files { files, bytes, count } => {
            conf.set("mapreduce.job.maps", count);
            conf.set("mapreduce.input.fileinputformat.split.minsize", bytes);
            ("TextInputFormat", files.iter().map(Path::to_string).collect::<Vec<_>>().join(","))
        }
        MapSource::Lines(text) => {
            write_file(&folder.fs, &folder.lines(), text.as_bytes())?;
            conf.set("mapreduce.input.lineinputformat.linespermap", 1);
            ("lib.NLineInputFormat", folder.lines().to_string())
        }
    };
    conf.set("mapreduce.pipes.inputformat", format!("org.apache.hadoop.mapred.{format}"));
    conf.set("mapreduce.input.fileinputformat.inputdir", inputs);
    Ok(conf)
}

/// With Kerberos, tasks can reach only the file systems for which the job was given delegation tokens.
pub(super) fn ask_for_tokens(conf: &mut Configuration, roots: HashSet<Path>) -> Result<()> {
    const KEY: &str = "mapreduce.job.hdfs-servers";
    let mut servers = conf.get_trimmed_strings(KEY)?;
    servers.extend(roots.iter().filter(|root| root.scheme() == Some("hdfs")).map(Path::to_string));
    if !servers.is_empty() {
        conf.set(KEY, servers.join(","));
    }
    Ok(())
}

/// Returns the id that Hadoop gave the job.
pub(super) fn submit(conf: &Configuration) -> Result<JobId> {
    let file = tempfile::Builder::new().prefix("job").suffix(".xml").tempfile()?;
    conf.write_xml(&file)?;
    let mut mapred = Command::new("mapred");
    // In a group of its own it outlives Ctrl-C, so we always learn which job there is to kill.
    mapred.args(["job", "-submit"]).arg(file.path()).stdin(Stdio::null()).process_group(0);
    let output =
        mapred.output().context("cannot run mapred: jobs are submitted with Hadoop's client on PATH")?;
    let (said, complained) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if let Some(id) = said.lines().find_map(|line| line.strip_prefix("Created job ")) {
        return id.trim().parse();
    }
    let mut lines = complained.lines().filter(|line| !line.starts_with('\t'));
    let cause = lines.clone().find_map(|line| line.strip_prefix("Exception in thread \"main\" "));
    bail!(
        "`mapred job -submit` failed ({}): {}",
        output.status,
        cause.or(lines.next_back()).unwrap_or_default()
    )
}
