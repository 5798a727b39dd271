//! HDFS as it is on a bad day, or as others have set it up.

use std::io::Write;

use anyhow::{Context, Result};

use super::lab::{Lab, expect};
use crate::cluster::Daemon;
use crate::cluster::shape::Port;
use crate::shell;

/// Java has flushed two blocks and a half, and has died without closing the file.
pub(super) fn open_file(lab: &Lab) -> Result<()> {
    lab.write_lines("lines", 150_000, |n, random| format!("{n} {random}"))?;
    let classes = crate::hadoop::classes()?;
    lab.run(&format!(
        "HADOOP_CLASSPATH={classes:?} hadoop LeaveOpen lines $H/open
        mr fs -cat $H/open | cmp - lines; mr fs -get $H/open copy; cmp copy lines
        mr fs -cp $H/open $H/closed; mr fs -cat $H/closed | cmp - lines"
    ))?;
    let job = "mr-examples wordcount $H/open $OUT -D mapreduce.framework.name=local";
    expect(&lab.start(job)?.finish(false)?, "is still open for writing")?;
    lab.check_nothing_is_published()
}

/// Site files in Latin-1, with a list that has spaces, and the file system under a second name.
pub(super) fn site_spellings(lab: &Lab) -> Result<()> {
    let cluster = lab.cluster;
    let active = cluster.address(cluster.active(Daemon::NameNode)?, Port::Main);
    let method = if cluster.shape.secure { "KERBEROS" } else { "SIMPLE" };
    let settings = [
        ("fs.defaultFS", "hdfs://other"),
        ("dfs.ha.namenodes.other", "gone, here"),
        ("dfs.namenode.rpc-address.other.gone", "localhost:1"),
        ("dfs.namenode.rpc-address.other.here", &active),
        ("hadoop.security.authentication", method),
    ];
    lab.run("cp -r $HADOOP_CONF_DIR conf")?;
    let added =
        settings.map(|(key, value)| format!("<property><name>{key}</name><value>{value}</value></property>"));
    let site = shell::read(&lab.path("conf/hdfs-site.xml"))?
        .replace("?>", " encoding=\"ISO-8859-1\"?><!-- Jos\u{e9} -->")
        .replace("</configuration>", &format!("{}</configuration>", added.concat()));
    shell::write(&lab.path("conf/hdfs-site.xml"), Vec::from_iter(site.chars().map(|it| it as u8)))?;
    let moved = lab.run(
        "export HADOOP_CONF_DIR=$PWD/conf; echo text | mr fs -put - hdfs://other:8020$H/a
        mr fs -mv hdfs://other:8020$H/a $H/b; mr fs -cat hdfs://other$H/b",
    )?;
    expect(&moved, "text\n")
}

/// With links to `mr` first on `PATH`, its file commands work on HDFS, and submitting still finds Hadoop's `mapred`.
pub(super) fn links(lab: &Lab) -> Result<()> {
    let facts = lab.run(
        r#"real=$(command -v hadoop); eval "$(mr links links)"; echo one > secret; chmod 600 secret
        hdfs dfs -put secret $H/a; hdfs dfs -appendToFile secret secret $H/a; hdfs dfs -cp $H/a $H/b
        hdfs dfs -chmod g+r $H/b; hdfs dfs -setrep 2 $H/b; hdfs dfs -touch -t 20010203:040506 $H/b
        hdfs dfs -chgrp "$(hdfs dfs -stat %g $H)" $H/b; hdfs dfs -put -f secret $H/b; hdfs dfs -setrep 2 $H/b
        for command in "-stat %n,%a,%u,%g,%r,%b,%Y $H/?" "-count $H" "-tail $H/a"; do
            diff <(hadoop fs $command) <($real fs $command)
        done
        hdfs dfs -stat %n,%a,%r,%b "$H/b"; hdfs dfs -cat $H/a"#,
    )?;
    expect(&facts, "b,600,2,4\none\none\none\n")?;
    let job = "env PATH=$PWD/links/bin:$PATH mr-examples wordcount $H/a $OUT";
    lab.compare(job).map(drop)
}

pub(super) fn erasure_coded(lab: &Lab) -> Result<()> {
    lab.cluster.administer("/", "ENABLEECPOLICY&ecpolicy=XOR-2-1-1024k")?;
    lab.cluster.administer(&lab.remote, "SETECPOLICY&ecpolicy=XOR-2-1-1024k")?;
    lab.write_lines("words", 300_000, |n, random| format!("w{} {}", random % 50_000, n % 7))?;
    lab.run("mr fs -put words $H/in; hadoop fs -cat $H/in | cmp - words")?;
    lab.compare("mr-examples wordcount $H/in $OUT -D mr.slots=1")?;
    let path = format!(
        "/webhdfs/v1{}/yarn/part-r-00000?op=GETFILESTATUS&user.name={}",
        lab.remote, lab.cluster.user
    );
    expect(&lab.cluster.get(lab.cluster.active(Daemon::NameNode)?, &path)?.to_string(), "XOR-2-1")
}

/// One dies in the middle of a large file, and twelve more are written before the NameNode gives it up.
pub(super) fn dead_data_node(lab: &Lab) -> Result<()> {
    lab.run("head -c 110M /dev/urandom > large; seq 1000 > small")?;
    let data = std::fs::read(lab.path("large"))?;
    let mut put = lab.start_reader("mr fs -D dfs.blocksize=8m -put - $H/'large [é]'")?;
    let mut input = put.process.stdin.take().context("no pipe")?;
    // By now the first blocks are no longer kept on the local disk.
    let (before, after) = data.split_at(100 << 20);
    input.write_all(before)?;
    let victim = Daemon::DataNode(1);
    victim.kill(lab.cluster)?;
    input.write_all(after)?;
    drop(input);
    put.finish(true)?;
    lab.run(
        r#"mr fs -cat "$H/large*" | cmp - large
        for n in $(seq 12); do mr fs -put small $H/small$n; mr fs -cat $H/small$n | cmp - small; done
        test $(mr fs -ls $H | grep -c "$H/") = 13"#,
    )?;
    lab.cluster.restart(&[victim])
}
