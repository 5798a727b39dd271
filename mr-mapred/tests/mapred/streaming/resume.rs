//! Streaming jobs that fail and then go on.

use std::fs;

use super::Folder;

/// Each task notes its start in `log`. The last reducer fails while the file `broken` exists.
const SCRIPT: &str = r#"echo "$mapreduce_task_ismap$mapreduce_task_partition" >> "$HERE/log"
echo reporter:counter:Tasks,Run,1 >&2
[ "$mapreduce_task_ismap$mapreduce_task_partition" != false1 -o ! -e "$HERE/broken" ] && cat
"#;

/// Returns the tasks that ran, and what the job said.
fn attempt(folder: &Folder, script: &str, code: i32) -> (String, String) {
    let (found, stderr) = folder.shell(&format!(
        ": > log; mr streaming -D mr.resume=true -D mr.slots=1 -D mapreduce.reduce.maxattempts=1 -numReduceTasks 2 \
         -input 'in*' -output out -cmdenv HERE=$PWD -mapper \"sh {script}\" -reducer \"sh {script}\""
    ));
    assert_eq!(found, code, "{stderr}");
    (fs::read_to_string(folder.path("log")).unwrap().replace('\n', " "), stderr)
}

#[test]
fn only_unfinished_or_changed_work_is_done_again() {
    const ALL: &str = "true0 true1 false0 false1 ";
    for script in ["task.sh", "$PWD/task.sh"] {
        let folder = Folder::with_input("a\t1\nb\t2\n");
        folder.write("in2", "a\t3\nb\t4\n");
        folder.write("task.sh", SCRIPT);
        folder.write("broken", "");
        assert_eq!(attempt(&folder, script, 1).0, ALL);
        assert_eq!(attempt(&folder, script, 1).0, "false1 ");

        folder.write("in2", "a\t5\nb\t66\n");
        let (tasks, stderr) = attempt(&folder, script, 1);
        assert_eq!(tasks, "true1 false0 false1 ");
        assert!(stderr.contains("the input of 1 finished maps has changed"), "{stderr}");

        folder.write("task.sh", format!("{SCRIPT}\n"));
        let (tasks, stderr) = attempt(&folder, script, 1);
        assert!(tasks == ALL && stderr.contains("starting over") && stderr.contains("task.sh"), "{stderr}");

        fs::remove_file(folder.path("broken")).unwrap();
        let (tasks, stderr) = attempt(&folder, script, 0);
        assert!(tasks == "false1 " && stderr.contains("Run=4"), "{tasks}: {stderr}");
        assert_eq!(
            folder.shell("sort out/part* >&2; ls -d .out* 2>/dev/null").1,
            "a\t1\na\t5\nb\t2\nb\t66\n"
        );
    }
}

#[test]
fn a_job_without_reducers_keeps_its_files() {
    let folder = Folder::with_input("a\n");
    folder.write("in2", "b\n");
    folder.write(
        "task.sh",
        "read word; echo $word >> $HERE/log; [ $word = a -o -e $HERE/mended ] && echo $word",
    );
    let line = "mr streaming -D mr.resume=true -D mr.slots=1 -D mapreduce.map.maxattempts=1 -numReduceTasks 0 \
                -input 'in*' -output out -cmdenv HERE=$PWD -mapper 'sh task.sh' 2>/dev/null";
    let (code, stderr) =
        folder.shell(&format!("! {line} && touch mended && {line} && cat log out/part* >&2"));
    assert_eq!((code, stderr.as_str()), (0, "a\nb\nb\na\t\nb\t\n"));
}
