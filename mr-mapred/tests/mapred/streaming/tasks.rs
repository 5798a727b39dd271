//! A script's folder, environment, counters and children.

use super::{Folder, check, many_lines};

#[test]
fn a_command_is_split_at_spaces_and_quotes_only() {
    check(
        "",
        r#"-mapper "printf %s, 'a b'c \"it's\" \${HOME} * 1+1%20""#,
        "a b,c,it's,${HOME},*,1+1%20,\t\n",
    );
}

#[test]
fn shipped_scripts_run_by_name_in_threads_and_processes() {
    let folder = Folder::with_input("a\n");
    folder.write("plain", "cat side -\n");
    folder.write("v2.txt", "z\n");
    for isolation in ["thread", "process"] {
        let flags =
            format!("-file plain -files v2.txt#side -mapper ./plain -D mr.task.isolation={isolation}");
        assert_eq!(folder.output(&flags), "a\t\nz\t\n");
    }
}

#[test]
fn only_a_shipped_file_of_the_same_name_hides_a_class() {
    let folder = Folder::with_input("a b\n");
    folder.write("IdentityReducer.sh", "echo script\n");
    for (shipped, expected) in [
        ("IdentityReducer.sh", "a b\t\n"),
        ("IdentityReducer.sh#other", "a b\t\n"),
        ("in,IdentityReducer.sh#IdentityReducer", "script\t\n"),
    ] {
        assert_eq!(
            folder.output(&format!("-files {shipped} -mapper cat -reducer IdentityReducer")),
            expected
        );
    }
    folder.write("my.Script", "echo script\n");
    assert_eq!(folder.output("-file my.Script -mapper my.Script"), "script\t\n");
}

#[test]
fn settings_become_variables() {
    let folder = Folder::with_input("a\n");
    folder.write("show", r#"echo "${map_input_file##*/} $mapreduce_job_maps $my_key $A $B" > "${mapred_work_output_dir#file:}/a""#);
    let flags =
        "-files show -mapper show -D my-key=1 -cmdenv 'A=x y=z' -D mapreduce.map.env=B=2 -reducer NONE";
    assert_eq!(folder.output(flags), "in 1 1 x y=z 2\n|");
}

#[test]
fn a_script_gets_a_plain_output_folder_and_no_keys() {
    let folder = Folder::with_input("a\n");
    folder.write("show", r#"env | grep -c hush > "$mapreduce_task_output_dir/a"; true"#);
    let keys = "-D fs.s3a.secret.key=hush -D fs.s3a.bucket.b.session.token=hush -cmdenv GIVEN=hush";
    assert_eq!(folder.output(&format!("-files show {keys} -mapper show -reducer NONE")), "1\n|");
}

#[test]
fn reporter_lines_count_and_others_are_shown() {
    let folder = Folder::with_input("a\n");
    folder.write(
        "count",
        r"printf 'reporter:counter:G,N,2\nreporter:counter:G,N,x\nhello\nreporter:counter:G,N,3' >&2",
    );
    let stderr = folder.run("-files count -mapper count");
    assert!(
        stderr.contains("\tN=5\n") && stderr.contains("hello\n") && stderr.contains("G,N,x\n"),
        "{stderr}"
    );
}

#[test]
fn a_background_child_is_heard_out_and_then_killed() {
    let folder = Folder::with_input(many_lines());
    folder.write("late", "(sleep 0.1; echo late) &\n");
    assert_eq!(folder.output("-mapper late -D mapreduce.job.maps=1"), "late\t\n");
    // The shell returns only when the last holder of descriptor 9 is gone.
    folder.write("stays", "exec 3<&0; sleep 600 <&3 & echo early\n");
    let flags = "-mapper stays -D mapreduce.job.maps=1 -D stream.joindelay.milli=50 9>&2";
    assert_eq!(folder.output(flags), "early\t\n");
}

#[test]
fn jar_prints_hadoops_log_lines() {
    let folder = Folder::with_input("a\n");
    folder.write("flaky", "echo noise >&2; case $mapreduce_task_attempt_id in *_0) exit 3; esac; cat");
    let (code, stderr) = folder.shell("mr jar any.jar -files flaky -input in -output out -mapper flaky");
    assert_eq!(code, 0, "{stderr}");
    let expected = [
        "INFO mapreduce.Job: Running job: job_",
        "_m_000000_0, Status : FAILED\nError: ",
        "INFO mapreduce.Job:  map 100% reduce 100%\n",
        "INFO mapreduce.Job: Counters: ",
        "INFO streaming.StreamJob: Output directory: file:///",
    ];
    expected.iter().for_each(|line| assert!(stderr.contains(line), "no {line:?} in {stderr}"));
    assert!(!stderr.lines().any(|line| line == "noise"), "{stderr}");
}

#[test]
fn scripts_are_shipped_unasked() {
    let folder = Folder::with_input("a\n");
    folder.shell("mkdir one two");
    folder.write("one/run", "#!/bin/sh\nsed s/a/a1/\n");
    folder.write("two/run", "sed s/a/a2/\n");
    folder.write("run", "sed s/a/a3/\n");
    folder.write("cat", "not the program");
    for (flags, expected) in [
        ("-mapper one/run -reducer 'sh two/run' -combiner run", "a231\t\n"),
        ("-files one/run -mapper one/run", "a1\t\n"),
        ("-files one/run -mapper ./run", "a1\t\n"),
        ("-files two -mapper two/run", "a2\t\n"),
        (r#"-mapper "sh -c 'one/run|sh run'""#, "a31\t\n"),
        ("-mapper cat", "a\t\n"),
        // `in` is no script, so the command writes a file of its own.
        ("-mapper 'tee in'", "a\t\n"),
    ] {
        assert_eq!(folder.output(flags), expected, "{flags}");
    }
}

#[test]
fn files_left_in_the_tasks_folders_get_one_warning() {
    let folder = Folder::with_input("a\n");
    let stderr = folder.run("-mapper 'tee plot.png' -reducer 'tee plot.png' -numReduceTasks 3");
    assert_eq!(stderr.matches("left plot.png in the task's folder").count(), 1, "{stderr}");
    assert!(!folder.run("-files in -mapper cat").contains("warning"));
}

#[test]
fn a_task_of_several_files_is_told_its_first() {
    let flags = r#"-inputformat CombineTextInputFormat -mapper "sh -c 'basename \$map_input_file'""#;
    check("a\n", flags, "in\t\n");
}

#[test]
fn progress_follows_what_a_script_has_read() {
    let folder = Folder::with_input("line\t\n".repeat(100));
    // It reads half of its input, and waits until the job's record says so.
    let script = r#"dd bs=300 count=1 iflag=fullblock 2> /dev/null
        for n in $(seq 200); do grep -qs "\"$1_progress\":0.5," $XDG_STATE_HOME/mr/*.json && exec cat; sleep 0.1; done
        exit 1"#;
    folder.write("half.sh", script);
    let stages = "-mapper 'half.sh map' -reducer 'half.sh reduce' -D mapreduce.map.maxattempts=1";
    let (code, stderr) =
        folder.shell(&format!("XDG_STATE_HOME=$PWD mr streaming -input in -output out {stages}"));
    assert_eq!(code, 0, "{stderr}");
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Folder::with_input("b\n");
    for (line, expected) in [
        ("echo c | mr streaming -input in - -output - -mapper cat -numReduceTasks 2", "c\t\nb\t\n"),
        ("echo a | mr streaming -input /dev/stdin -output out -mapper cat && cat out/part-*", "a\t\n"),
        ("mr streaming -input - -output - -mapper cat", ""),
        ("seq 99999 | mr streaming -input - -output - -mapper cat | head -1", "1\t\n"),
    ] {
        let (code, stderr) = folder.shell(&format!("export TMPDIR=$PWD; ({line}) > printed"));
        assert!(code == 0 && !stderr.contains("pipe"), "{line}: {stderr}");
        assert_eq!(std::fs::read_to_string(folder.path("printed")).unwrap(), expected, "{line}");
        assert_eq!(folder.shell("ls -A | grep -vx -e in -e out -e printed >&2").1, "", "{line}");
    }
    let (code, stderr) = folder.shell("mr streaming -input in -output - -outputformat MapFileOutputFormat");
    assert!(code == 2 && stderr.contains("needs a folder"), "{stderr}");
}
