#!/usr/bin/env bash
# Hadoop Pipes runs this with the job's program as its argument.

# Without Kerberos, containers run as the NodeManager's user, and USER names the job's.
export HADOOP_USER_NAME="${HADOOP_USER_NAME:-$USER}"

# YARN clears this folder away with the container, and it is on a disk meant for scratch.
export TMPDIR="$PWD/tmp"

# For what only Hadoop's own HDFS client can do. A node need not have its scripts, but the task has its class path.
export MR_HADOOP="$PWD/mr-hadoop"
cat > "$MR_HADOOP" <<'END'
#!/bin/sh
shift
exec "$JAVA_HOME/bin/java" -Xmx192m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 org.apache.hadoop.fs.FsShell "$@"
END
chmod +x "$MR_HADOOP"

# Pipes would wait for a program that cannot start until the task's timeout. Ending the JVM
# with this signal makes YARN put the end of standard error into the attempt's diagnostics.
if ! problem=$("$1" --mr-yarn-probe 2>&1); then
    problem=${problem//"$PWD/"/}
    echo "mr: the program cannot start on $(uname -nsm): ${problem//$'\n'/ }" >&2
    kill -USR1 "$PPID"
    exit 1
fi
exec "$1" --mr-yarn-task
