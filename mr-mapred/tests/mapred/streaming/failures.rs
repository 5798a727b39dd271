//! Jobs that fail, and what they say.

use super::{Folder, many_lines};

#[test]
fn a_bad_command_line_names_its_fault() {
    let folder = Folder::with_input("a\n");
    for (flags, cause) in [
        ("-mapper cat -mapper sort", "-mapper is given twice"),
        ("-mapper -reducer cat", "-mapper needs a value"),
        ("-maper cat", "did you mean -mapper?"),
        ("-mapper sort -u", "needs quotes"),
        ("-numReduceTasks -1", "-numReduceTasks -1"),
        ("-cmdenv A", "NAME=VALUE"),
        ("-io json -mapper cat", "typedbytes"),
        ("-mapper com.example.Parse", "lib.IdentityMapper"),
        ("-inputformat Avro", "mapred.TextInputFormat"),
        ("-D mapred.output.key.comparator.class=my.Order", "KeyFieldBasedComparator"),
        ("-D mapreduce.job.partitioner.class=my.Parts", "use -partitioner"),
        (
            "-D mapred.text.key.comparator.options=-x -D mapred.output.key.comparator.class=KeyFieldBasedComparator",
            "keycomparator.options",
        ),
        ("-file absent.py", "absent.py"),
    ] {
        folder.refuses(flags, &[cause]);
    }
}

#[test]
fn a_failed_script_shows_its_command_ending_input_and_messages() {
    let folder = Folder::with_input(many_lines());
    folder.write("crash", "echo last words >&2; exit 3");
    folder.refuses("-files crash -mapper 'crash now'", &["`crash now`", "code 3", "/in", "last words"]);
    folder.refuses(r#"-mapper cat -reducer "sh -c 'kill -9 \$\$'""#, &["the reducer", "SIGKILL"]);
    folder.refuses(
        "-mapper 'sleep 600' -D mapreduce.task.timeout=100 -D mapreduce.map.maxattempts=1",
        &["time"],
    );
    assert_eq!(folder.output("-files crash -mapper crash -D stream.non.zero.exit.is.failure=false"), "");
}

#[test]
fn a_script_that_only_logs_is_alive() {
    let folder = Folder::with_input("a\n");
    folder.write("slow", "#!/bin/sh\nfor n in $(seq 20); do echo busy >&2; sleep 0.1; done; cat\n");
    let options = "-files slow -mapper slow -D mapreduce.task.timeout=1000 -D mapreduce.map.maxattempts=1";
    assert_eq!(folder.output(options), "a\t\n");
}

#[test]
fn a_script_that_reads_slowly_is_alive() {
    let folder = Folder::with_input("line\n".repeat(30));
    folder.write("slow", "#!/bin/sh\nwhile read line; do sleep 0.1; done; echo done\n");
    let options = "-mapper slow -D mapreduce.task.timeout=2000 -D mapreduce.map.maxattempts=1";
    assert_eq!(folder.output(options), "done\t\n");
}

#[test]
fn a_common_mistake_is_named_and_not_retried() {
    let folder = Folder::with_input("a\n");
    folder.shell(
        "mkdir data; touch data/words helper.py; echo 'echo No module named helper >&2; exit 1' > main.sh",
    );
    for (mapper, advice) in [
        ("cat | uniq", "sh -c"),
        ("cat > saved", "`>` was an argument"),
        ("cat data/words", "add `-files data`"),
        ("sh main.sh", "add `-files helper.py`"),
    ] {
        let (code, stderr) = folder.shell(&format!("mr streaming -input in -output out -mapper '{mapper}'"));
        assert!(code == 1 && stderr.contains(advice) && !stderr.contains("4 times"), "{stderr}");
    }
    folder.refuses(r#"-mapper "grep '|'""#, &["4 times"]);
    assert_eq!(folder.output("-mapper 'tr a |'"), "|\t\n");
}

#[test]
fn a_script_that_cannot_start_says_why() {
    let folder = Folder::with_input("a\n");
    for (script, cause) in [
        ("#!/bin/sh\r\ncat\r\n", "CRLF"),
        ("\u{feff}#!/bin/sh\ncat\n", "byte-order mark"),
        ("#!/no/such/python\n", "no such interpreter"),
    ] {
        folder.write("script", script);
        folder.refuses("-files script -mapper ./script", &[cause]);
    }
    folder.refuses("-mapper no-such-program", &["no program no-such-program"]);
}

#[test]
fn damaged_binary_output_is_refused() {
    let folder = Folder::with_input("a\n");
    folder.refuses("-io typedbytes -mapper 'head -c 11'", &["ends inside"]);
    folder.refuses("-io typedbytes -mapper 'echo'", &["ends inside"]);
    folder.refuses("-io rawbytes -mapper 'echo hello'", &["not raw bytes"]);
}

#[test]
fn a_retry_notices_that_its_input_has_shrunk() {
    let folder = Folder::with_input(many_lines());
    folder.refuses(r#"-mapper "sh -c 'echo a > \$0; exit 1' $PWD/in""#, &["/in: the file changed"]);
}

#[test]
fn a_file_size_limit_is_an_error_and_no_crash() {
    let folder = Folder::with_input(many_lines());
    let (code, stderr) = folder.shell("ulimit -f 200; mr streaming -input in -output out -reducer NONE");
    assert!(code == 1 && stderr.contains("File too large"), "{stderr}");
}
