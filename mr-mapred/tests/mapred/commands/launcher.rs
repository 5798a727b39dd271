//! `mr` in the place of Hadoop's commands and jars.

use std::io::Write;

use super::Folder;

const LINKED: &str = "eval \"$($MR links --local \"it's here\")\"\n";

fn write_jar(folder: &Folder, name: &str, manifest: &str) {
    let mut jar = zip::ZipWriter::new(std::fs::File::create(folder.path(name)).unwrap());
    jar.start_file("META-INF/MANIFEST.MF", zip::write::SimpleFileOptions::default()).unwrap();
    jar.write_all(manifest.as_bytes()).unwrap();
    jar.finish().unwrap();
}

#[test]
fn a_driver_script_runs_through_the_links() {
    let folder = Folder::new();
    let site = "<configuration><property><name>mapreduce.job.reduces</name><value>2</value></property></configuration>";
    folder.write("conf/mapred-site.xml", site);
    let driver = r#"
        hadoop version | head -1
        "$HADOOP_HOME/bin/hdfs" --loglevel WARN dfs -put in/a words
        yarn --config conf jar "$HADOOP_HOME"/share/hadoop/tools/lib/hadoop-streaming*.jar -input words -output one -mapper cat
        mapred streaming -input one -output two -mapper rev
        hadoop dfs -ls -C 'one/part*'
        hadoop fs -cat two/part-00000
        mapred job -list all | grep -c SUCCEEDED"#;
    let (code, out, err) = folder.script(&format!("{LINKED}{LINKED}{driver}"));
    assert_eq!(
        (code, &*out),
        (0, "Hadoop 3.5.0 compatible\none/part-00000\none/part-00001\n\teno\n2\n"),
        "{err}"
    );
}

#[test]
fn by_default_hdfs_is_a_folder_apart_from_the_users_files() {
    let folder = Folder::new();
    let driver = r#"
        eval "$($MR links hadoop)"
        export USER=ann
        hdfs dfsadmin -safemode wait
        hdfs dfs -rm -r -f in /output
        hdfs dfs -put in
        hadoop jar hadoop-streaming.jar -files hdfs://master:9000/user/ann/in/a#side -input in/b -output /output \
            -mapper "sh -c 'cat side; echo \$map_input_file'" -reducer NONE
        hdfs dfs -mv hdfs://master:9000/output hdfs:///../../moved
        hdfs dfs -cat '/moved/part*'
        hdfs dfs -rm -r in
        hdfs dfs -ls -C /"#;
    let (code, out, err) = folder.script(driver);
    let printed = "Safe mode is OFF\none\t\nhdfs://localhost/user/ann/in/b\t\nDeleted in\n/moved\n/user\n";
    assert_eq!((code, &*out), (0, printed), "{err}");
    assert_eq!([folder.names("in/sub"), folder.names("hadoop/hdfs")], [vec!["c"], vec!["moved", "user"]]);
}

#[test]
fn a_variable_turns_the_log_on() {
    let folder = Folder::new();
    // The complaint about the second name first flushes the report of the first, which fails.
    let script = |level| format!("touch x; MR_LOG={level} $MR fs -rm x none >/dev/full");
    assert!(folder.script(&script("debug")).2.contains("DEBUG mr::fs::shell: cannot print a report"));
    assert!(!folder.script(&script("warn")).2.contains("DEBUG"));
    assert!(folder.script(&script("loud")).2.contains("MR_LOG is \"loud\", not off, error"));
}

#[test]
fn what_needs_java_goes_to_hadoop_or_is_refused() {
    let folder = Folder::new();
    write_jar(&folder, "own.jar", "Main-Class: com.example.Report\n");
    for name in ["hadoop", "mapred"] {
        folder.write(&format!("real/{name}"), "#!/bin/sh\necho \"real ${HADOOP_HOME-}$*\"");
        folder.set_mode(&format!("real/{name}"), 0o755);
    }
    for (line, code, refusal) in [
        ("mapred job -submit job.xml", 2, "`mapred job -submit` needs Hadoop itself"),
        ("hadoop distcp a b", 2, "`hadoop distcp` needs Hadoop itself"),
        ("hadoop jar own.jar a b", 2, "cannot run com.example.Report"),
        ("hadoop fs -getfacl in", 255, "no access control lists"),
    ] {
        let (actual, _, err) = folder.script(&format!("{LINKED}{line}"));
        assert!(actual == code && err.contains(refusal), "{line}: {actual} {err}");
        let handed =
            folder.script(&format!("$MR links more >/dev/null; PATH=more/bin:real:$PATH\n{LINKED}{line}"));
        assert_eq!(handed.1, format!("real {}\n", line.split_once(' ').unwrap().1));
    }
    assert_eq!(folder.script(&format!("{LINKED}MR_NEEDS_HADOOP=1 hadoop fs -cat in/a")).0, 2);
    folder.write("installed/bin/yarn", "precious");
    assert_eq!(folder.run("links installed").0, 1);
    assert_eq!(folder.names("installed/bin"), ["yarn"]);
}

#[test]
fn only_streamings_jar_runs_a_streaming_job() {
    let folder = Folder::new();
    write_jar(&folder, "my-streaming.jar", "Main-Class: com.example.Re\r\n port\r\n");
    write_jar(&folder, "library.jar", "Manifest-Version: 1.0\n");
    write_jar(&folder, "renamed.jar", "Main-Class: org.apache.hadoop.streaming.HadoopStreaming\n");
    for (jar, class) in [
        ("my-streaming.jar", "com.example.Report"),
        ("my-streaming.jar org.apache.hadoop.streaming.StreamJob", "com.example.Report"),
        ("library.jar", "the main class"),
        ("library.jar Count", "Count"),
        ("missing.jar", "the main class"),
    ] {
        let (code, _, err) = folder.run(&format!("jar {jar} -input in/a -output out"));
        assert!(code == 2 && err.contains(&format!("cannot run {class} of")), "{jar}: {err}");
        assert!(!folder.path("out").exists());
    }
    for (at, jar) in ["renamed.jar", "/none/hadoop-streaming-2.7.jar", "in/b -mapper cat"].iter().enumerate()
    {
        assert_eq!(folder.run(&format!("jar {jar} -input in/a -output out{at}")).0, 0, "{jar}");
        assert!(folder.read(&format!("out{at}/part-00000")).contains("one"));
    }
}

#[test]
fn the_examples_jar_is_mr_examples() {
    let folder = Folder::new();
    folder.write("mr-examples", "#!/bin/sh\necho \"examples $*\"");
    folder.set_mode("mr-examples", 0o755);
    write_jar(&folder, "renamed.jar", "Main-Class: org.apache.hadoop.examples.ExampleDriver\n");
    let script =
        "cp $MR mr; ./mr jar hadoop-mapreduce-examples-3.5.0.jar pi 2 9; ./mr jar renamed.jar sudoku";
    assert_eq!(folder.script(script).1, "examples pi 2 9\nexamples sudoku\n");
}
