#!/bin/sh
# The `hadoop`, `hdfs`, `yarn` and `mapred` commands of `cargo xtask cluster`: Maven has only the jars.
home=$(cd "$(dirname "$0")/.." && pwd)
program=${0##*/}
command=${1-}
[ $# -eq 0 ] || shift
classpath="${HADOOP_CONF_DIR:-$home/conf}:$home/patched:$home/lib/*${HADOOP_CLASSPATH:+:$HADOOP_CLASSPATH}"
p=org.apache.hadoop

case "$program $command" in
    *" classpath") printf '%s\n' "$classpath"; exit ;;
    *" version") class=$p.util.VersionInfo ;;
    "hadoop fs" | "hdfs dfs") class=$p.fs.FsShell ;;
    "hadoop jar" | "yarn jar") class=$p.util.RunJar ;;
    "hadoop "*.* | "hadoop "[[:upper:]]*) class=$command ;;
    "hdfs dfsadmin") class=$p.hdfs.tools.DFSAdmin ;;
    "hdfs fsck") class=$p.hdfs.tools.DFSck ;;
    "hdfs haadmin") class=$p.hdfs.tools.DFSHAAdmin ;;
    "hdfs getconf") class=$p.hdfs.tools.GetConf ;;
    "yarn application" | "yarn applicationattempt" | "yarn container")
        class=$p.yarn.client.cli.ApplicationCLI
        set -- "$command" "$@" ;;
    "yarn logs") class=$p.yarn.client.cli.LogsCLI ;;
    "yarn node") class=$p.yarn.client.cli.NodeCLI ;;
    "yarn rmadmin") class=$p.yarn.client.cli.RMAdminCLI ;;
    "mapred examples") class=$p.examples.ExampleDriver ;;
    "mapred job") class=$p.mapred.JobClient ;;
    "mapred pipes") class=$p.mapred.pipes.Submitter ;;
    "mapred streaming") class=$p.streaming.HadoopStreaming ;;
    *)
        cat >&2 <<USAGE
$program: unknown command '$command'. This cluster has:
  hadoop fs | jar | CLASS | classpath | version
  hdfs   dfs | dfsadmin | fsck | getconf | haadmin
  yarn   application | applicationattempt | container | jar | logs | node | rmadmin
  mapred examples | job | pipes | streaming
USAGE
        exit 2 ;;
esac

# HADOOP_CLIENT_OPTS is a list of words, as in Hadoop.
exec "$home/jdk/bin/java" -XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${HADOOP_CLIENT_OPTS-} \
    -cp "$classpath" "$class" "$@"
