//! `oldwordcount`.

use crate::sandbox::Sandbox;

#[test]
fn counts_words_on_threads_and_in_processes() {
    let sandbox = Sandbox::with_input("to be or\nnot to be\n");
    for (out, setting) in [("a", "mapred.job.tracker=local"), ("b", "mr.task.isolation=process")] {
        let printed = sandbox.run(&format!("oldwordcount -D {setting} -m 3 -r 2 in {out}"));
        assert_eq!(sandbox.list(out), ["_SUCCESS", "part-00000", "part-00001"]);
        assert_eq!(sandbox.parts(out), [&b"be\t2\nnot\t1\nor\t1\nto\t2\n"[..], b""]);
        assert_eq!(printed.counter("Map output bytes"), 6 * (2 + 4) + 13);
    }
}

#[test]
fn sorts_characters_as_pairs_of_surrogates_and_prints_them_whole() {
    let long = "longer-than-sixteen-bytes";
    let sandbox = Sandbox::with_input(format!("\u{ff21} 😀 é {long}é {long} a\0b 😀 é\n"));
    sandbox.run("oldwordcount in out");
    assert_eq!(sandbox.output("out"), format!("a\0b\t1\n{long}\t1\n{long}é\t1\né\t2\n😀\t2\n\u{ff21}\t1\n"));
}

#[test]
fn refuses_words_that_a_utf8_cannot_hold() {
    for word in [&b"\xe9tude"[..], b"caf\xe9", b"\xc0\x80", b"\xed\xa0\x80", b"longer-than-sixteen-bytes\xff"]
    {
        let sandbox = Sandbox::with_input([b"fine\n", word].concat());
        sandbox.fails(1, "oldwordcount in out", "in the line at byte 5");
        sandbox.fails(1, "oldwordcount -r 0 in out", "is not valid UTF-8");
    }
    Sandbox::with_input("x".repeat(65_536)).fails(1, "oldwordcount in out", "65,535");
    Sandbox::with_input("x".repeat(65_535)).run("oldwordcount in out");
}

#[test]
fn wrong_arguments_get_a_message_and_the_usage() {
    let sandbox = Sandbox::with_input("word\n");
    for (args, message) in [
        ("in out -m", "-m lacks a value"),
        ("-r many in out", "\"many\" is not a valid number for -r"),
        ("-m -1 in out", "\"-1\" is not a valid number for -m"),
        ("in", "2 paths, not 1"),
    ] {
        sandbox.fails(
            2,
            &format!("oldwordcount {args}"),
            &format!("{message}\nUsage: oldwordcount [-m MAPS]"),
        );
    }
    sandbox.fails(
        1,
        "oldwordcount -D mapred.job.tracker=tracker.invalid:8021 in out",
        "mapreduce.framework.name=yarn",
    );
}
