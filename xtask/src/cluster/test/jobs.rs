//! Jobs that must give the same files and counters on YARN as on one machine.

use anyhow::{Result, ensure};

use super::lab::{Lab, counters, expect};
use crate::shell;

/// Counts its lines, and tags each with the text of a side file. In a job that `CRASH` is set for, the
/// first attempt at the second task kills the process that runs it. It serves as a reducer too.
const MAPPER: &str = r#"#!/bin/sh
awk -v tag="$(cat tag)" '{ print $0, tag } END { print "reporter:counter:Test,Lines," NR > "/dev/stderr" }'
case "$CRASH $mapreduce_task_attempt_id" in yes*_000001_0) kill -9 $PPID ;; esac
"#;

/// Java writes the input in several blocks, and reads the compressed output.
pub(super) fn word_count(lab: &Lab) -> Result<()> {
    lab.write_lines("words", 300_000, |n, random| format!("w{} é{} the", random % 50_000, n % 7))?;
    lab.run("hadoop fs -D dfs.blocksize=1048576 -put words $H/in; mr fs -cat $H/in | cmp - words")?;
    let printed = lab.compare(
        "mr-examples wordcount $H/in $OUT -D mapreduce.job.reduces=2 -D mr.slots=2 \
         -D mapreduce.output.fileoutputformat.compress=true",
    )?;
    let local_maps = counters(&printed).get("Data-local map tasks").copied();
    ensure!(local_maps >= Some(2), "fewer than two maps were data-local:\n{printed}");
    lab.run(
        r#"export LC_ALL=C; tr ' ' '\n' < words | sort | uniq -c | awk '{ print $2 "\t" $1 }' > expected
        hadoop fs -text "$H/yarn/part-*" | sort | cmp - expected"#,
    )?;
    Ok(())
}

/// With so little memory that maps spill.
pub(super) fn terasort(lab: &Lab) -> Result<()> {
    lab.run("mr-examples teragen 400k $H/in -D mapreduce.framework.name=local")?;
    lab.compare("mr-examples terasort $H/in $OUT -D mapreduce.job.reduces=2 -D mr.slots=2 -D mr.memory=8m")
        .map(drop)
}

pub(super) fn secondary_sort(lab: &Lab) -> Result<()> {
    lab.write_lines("pairs", 200_000, |n, random| format!("{} {}", (n % 100) as i64 - 50, random % 1000))?;
    lab.run("mr fs -put pairs $H/in")?;
    let job = "mr-examples secondarysort $H/in $OUT -D mapreduce.job.reduces=2 -D mr.slots=2";
    lab.compare(&format!("{job} -D mapreduce.input.fileinputformat.split.maxsize=200000")).map(drop)
}

pub(super) fn old_api(lab: &Lab) -> Result<()> {
    lab.write_lines("words", 50_000, |n, random| format!("w{} x{}", random % 5000, n % 7))?;
    lab.run("mr fs -put words $H/in")?;
    lab.compare("mr-examples oldwordcount $H/in $OUT -D mapreduce.job.maps=3 -D mr.slots=1").map(drop)
}

/// Four stages, with a join, and counters that each container must learn from the stages before its own.
pub(super) fn pipeline(lab: &Lab) -> Result<()> {
    lab.write_lines("links", 50_000, |n, random| format!("p{} p{}", n % 5000, random % 6000))?;
    lab.run("mr fs -put links $H/in")?;
    let job =
        "mr-examples pagerank $H/in $OUT -D mapreduce.job.reduces=2 -D mr.slots=2 -D pagerank.tolerance=100";
    lab.run_locally(job)?;
    lab.start(job)?.finish(true)?;
    lab.run("mr fs -get $H/local local; mr fs -get $H/yarn yarn; diff -r --brief local yarn")?;
    let listing = lab.run("mr fs -ls $H")?;
    ensure!(!listing.contains("job_"), "the pipeline left files behind:\n{listing}");
    Ok(())
}

/// Prepares a Streaming job that shows the order of equal keys, on files too many and small to get a map each.
///
/// It has no reducer yet.
pub(super) fn streaming_job(lab: &Lab) -> Result<&'static str> {
    for file in 0..12 {
        lab.write_lines(&format!("in/{file:02}"), 1000, |n, random| format!("{}\t{file} {n}", random % 37))?;
    }
    shell::write(&lab.path("mapper"), MAPPER)?;
    lab.run("echo side > tag; mr fs -put in $H/in")?;
    Ok("mr streaming -D mr.slots=2 -D mapreduce.partition.keycomparator.options=-k1,1nr -files mapper,tag \
        -input $H/in -output $OUT -mapper ./mapper -numReduceTasks 2")
}

/// Its reducers also write files of their own into the task's output folder.
pub(super) fn streaming(lab: &Lab) -> Result<()> {
    let put = r#""$MR" fs -put - "$mapreduce_task_output_dir/x$mapreduce_task_partition""#;
    shell::write(&lab.path("reducer"), format!("#!/bin/sh\ncat; echo extra | {put}\n"))?;
    lab.compare(&format!(
        "{} -reducer ./reducer -file reducer -cmdenv MR=$PROGRAMS/mr",
        streaming_job(lab)?
    ))?;
    lab.run("test -s yarn/x0 -a -s yarn/x1").map(drop)
}

/// Settings that suit Java's jobs, and that a site may make the default.
pub(super) fn site_settings(lab: &Lab) -> Result<()> {
    let site = "-D mapreduce.map.output.compress=true \
        -D mapreduce.map.output.compress.codec=com.hadoop.compression.lzo.LzoCodec \
        -D mapreduce.admin.map.child.java.opts=-XX:+UseParallelGC -D mapreduce.job.priority=7 \
        -D mapreduce.admin.reduce.child.java.opts=-XX:+UseG1GC -D mapreduce.jobhistory.webapp.address=localhost:1 \
        -D 'mapreduce.map.env=HERE=$PWD/a,JAVA={{JAVA_HOME}}/b,CONF=${HADOOP_CONF_DIR}/c'";
    shell::write(&lab.path("show"), "#!/bin/sh\ncat; echo \"$HERE $JAVA $CONF\"\n")?;
    lab.run("echo line | mr fs -put - $H/in; echo side > tag")?;
    let job =
        format!("mr streaming {site} -files show,tag -input $H/in -output $OUT -mapper ./show -reducer NONE");
    expect(&lab.start(&job)?.finish(true)?, "Launched map tasks=1")?;
    let (output, home) = (lab.run("mr fs -cat $H/yarn/part-00000")?, lab.cluster.home.display());
    expect(&output, &format!("/a {home}/jdk/b {home}/conf/c"))?;
    expect(&output, "/container_")
}

/// With one replica of each file, only the right host makes a map local.
pub(super) fn locality(lab: &Lab) -> Result<()> {
    let hosts = lab.cluster.shape.hosts;
    for host in 0..hosts {
        lab.write_lines("words", 20_000, |n, random| format!("w{} {host}{}", random % 5000, n % 7))?;
        lab.run(&format!("on-host host{host} mr fs -D dfs.replication=1 -put words $H/in{host}"))?;
    }
    let printed = lab.compare(&format!("mr-examples wordcount $H/'in*' $OUT -D mr.slots={hosts}"))?;
    expect(&printed, &format!("Data-local map tasks={hosts}\n"))
}

/// Its splits are no files.
pub(super) fn map_only(lab: &Lab) -> Result<()> {
    lab.compare("mr-examples teragen 50k $OUT -D mapreduce.job.maps=5 -D mr.slots=2").map(drop)
}

pub(super) fn no_input(lab: &Lab) -> Result<()> {
    lab.run("mr fs -mkdir $H/in")?;
    lab.compare("mr-examples wordcount $H/in $OUT -D mapreduce.job.reduces=2").map(drop)
}

/// One word is larger than the JVM's heap.
pub(super) fn large_record(lab: &Lab) -> Result<()> {
    lab.run("{ echo a z; head -c 280M /dev/zero | tr '\\0' m; echo ' a'; } | mr fs -put - $H/in")?;
    lab.compare(
        "mr-examples wordcount $H/in $OUT -D mapreduce.map.memory.mb=2560 -D mapreduce.reduce.memory.mb=2560",
    )
    .map(drop)
}

/// A comparator that finds different keys equal, extra outputs, a side archive and a custom committer.
pub(super) fn custom_parts(lab: &Lab) -> Result<()> {
    crate::build::release_example("custom_parts")?;
    lab.write_lines("words", 50_000, |n, random| {
        format!("{}{} the", ["w", "W"][n as usize % 2], random % 99)
    })?;
    lab.run("mr fs -put words $H/in; echo the > stop; tar czf lists.tgz stop")?;
    lab.compare(
        "$PROGRAMS/examples/custom_parts -archives lists.tgz#lists $H/in $OUT -D mr.slots=3 \
         -D mapreduce.input.fileinputformat.split.maxsize=60000 -D mapreduce.map.output.compress=true",
    )?;
    lab.run("test -s yarn/aside/stopped-m-00005 -a -e yarn/_MAP-5 -a -e yarn/_REDUCE-0").map(drop)
}
