//! grep, the word statistics and the aggregate examples.

use crate::sandbox::Sandbox;

/// Runs tasks in other processes, which only a job that `main` knows of survives.
const SPREAD_OUT: &str = "-D mapreduce.job.reduces=3 -D mr.task.isolation=process";

#[test]
fn grep_lists_the_most_frequent_match_first() {
    let sandbox = Sandbox::with_input("id=7 id=12\nnone\nid=12 id=3 id=12 id=3\n");
    sandbox.run(&format!(r"grep {SPREAD_OUT} in out id=(\d+) 1"));
    assert_eq!(sandbox.parts("out"), [b"3\t12\n2\t3\n1\t7\n"]);
    sandbox.run("grep in empty absent");
    assert_eq!(sandbox.output("empty"), "");
    assert_eq!(sandbox.list("."), ["empty", "in", "out"]);
}

#[test]
fn grep_fails_cleanly() {
    let sandbox = Sandbox::with_input("a\n");
    sandbox.fails(1, "grep in out (a", "bad regular expression `(a`");
    sandbox.fails(1, "grep in out a 1", "has no group 1");
    sandbox.fails(1, "grep missing out a", "does not exist");
    sandbox.fails(1, "grep in in a", "already exists");
    sandbox.fails(2, "grep in out a first", "GROUP");
}

#[test]
fn word_statistics_use_every_part_file_and_java_lengths() {
    let sandbox = Sandbox::with_input("é 😀 bb\nccccc ccccc\tddddddddd\n");
    let formats = "-D mapreduce.output.fileoutputformat.compress=true -D mapreduce.output.textoutputformat.separator=::";
    for (program, answer) in [
        ("wordmean", "The mean is: 4.0\n".to_owned()),
        ("wordmedian", "The median is: 2\n".to_owned()),
        (
            "wordstandarddeviation",
            format!("The standard deviation is: {}\n", (140.0_f64 / 6.0 - 16.0).sqrt()),
        ),
    ] {
        assert_eq!(sandbox.run(&format!("{program} {SPREAD_OUT} in {program}")).stdout, answer);
        assert_eq!(sandbox.run(&format!("{program} {formats} in _{program}")).stdout, answer);
    }
}

#[test]
fn aggregates_read_text_or_sequence_files() {
    let sandbox = Sandbox::with_input("b a b\nb  c \n");
    sandbox.run("aggregatewordcount -D mr.task.isolation=process in counts 1 textinputformat");
    assert_eq!(sandbox.output("counts"), "a\t1\nb\t3\nc\t1\n");
    sandbox.run("sort -inFormat TextInputFormat in seq");
    sandbox.run("aggregatewordhist -D mr.task.isolation=process seq histogram");
    assert_eq!(
        sandbox.output("histogram"),
        format!("WORD_HISTOGRAM\t4\t1\t1\t3\t1.5\t{}\n", 0.75_f64.sqrt())
    );
    sandbox.fails(2, "aggregatewordcount in out 1 txt", "did not expect \"txt\"");
}

#[test]
fn multifilewc_reads_many_files_in_one_map() {
    let sandbox = Sandbox::new();
    (0..20).for_each(|file| sandbox.write(&format!("in/{file}"), "a b\na"));
    let printed = sandbox.run("multifilewc -D mr.task.isolation=process in out");
    assert_eq!(printed.counter("Launched map tasks"), 1);
    assert_eq!(sandbox.output("out"), "a\t40\nb\t20\n");
}
