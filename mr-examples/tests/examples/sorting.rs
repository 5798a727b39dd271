//! randomwriter, randomtextwriter, sort and join.

use mr_mapreduce::io::sequence_file::Reader;
use mr_mapreduce::io::{BytesWritable, Text, Writable};

use crate::sandbox::Sandbox;

fn records<T: Writable>(sandbox: &Sandbox, folder: &str) -> Vec<Vec<(T, T)>> {
    let read = |name: String| {
        let mut file = Reader::open(sandbox.path(folder).join(name)).unwrap();
        let mut record = <(T, T)>::default();
        std::iter::from_fn(|| file.next(&mut record.0, &mut record.1).unwrap().then(|| record.clone()))
            .collect()
    };
    sandbox.list(folder).into_iter().filter(|name| name.starts_with("part-")).map(read).collect()
}

fn settings(program: &str, pairs: &[&str]) -> String {
    let settings: String = pairs.iter().map(|pair| format!(" -D mapreduce.{program}.{pair}")).collect();
    format!("{program} -D mr.task.isolation=process{settings}")
}

#[test]
fn sort_orders_what_randomwriter_wrote() {
    let sandbox = Sandbox::new();
    let writer = settings("randomwriter", &["totalbytes=60k", "bytespermap=20k", "maxkey=12", "maxvalue=50"]);
    let printed = sandbox.run(&format!("{writer} in"));
    let written = records::<BytesWritable>(&sandbox, "in");
    assert_eq!(written.len(), 3);
    let mut written = written.concat();
    assert_eq!(printed.counter("RECORDS_WRITTEN"), written.len() as i64);
    assert!((61_440..61_620).contains(&printed.counter("BYTES_WRITTEN")));
    assert!(written.iter().all(|(key, value)| (10..12).contains(&key.len()) && value.len() < 50));
    written.sort();

    sandbox.run("sort in one");
    assert!(records(&sandbox, "one") == [written.clone()]);
    sandbox.run("sort -D mr.task.isolation=process -r 4 -totalOrder 0.5 400 0 in four");
    let parts = records::<BytesWritable>(&sandbox, "four");
    assert!(parts.len() == 4 && parts.iter().all(|part| part.len() > written.len() / 8));
    assert!(parts.concat() == written);
    assert_eq!(sandbox.list("."), ["four", "in", "one"]);
}

#[test]
fn randomtextwriter_writes_sentences_in_either_format() {
    let sandbox = Sandbox::new();
    let writer = settings("randomtextwriter", &["totalbytes=5k", "minwordskey=2", "maxwordskey=2"]);
    sandbox.run(&format!("{writer} seq"));
    sandbox.run(&format!("{writer} -outFormat org.apache.hadoop.mapreduce.lib.output.TextOutputFormat text"));
    let written = records::<Text>(&sandbox, "seq").concat();
    assert!(written.len() > 3);
    assert!(
        written
            .iter()
            .all(|(key, value)| key.words().count() == 2 && (10..100).contains(&value.words().count()))
    );
    assert_eq!(
        sandbox.output("text"),
        written.iter().map(|(key, value)| format!("{key}\t{value}\n")).collect::<String>()
    );
}

#[test]
fn sort_takes_text_even_when_the_sample_is_empty() {
    let sandbox = Sandbox::with_input("b\t1\na\t2\n");
    sandbox.run("sort -r 2 -totalOrder 0.000001 5 1 -inFormat KeyValueTextInputFormat -outFormat TextOutputFormat in out");
    assert_eq!(sandbox.output("out"), "a\t2\nb\t1\n");
}

#[test]
fn wrong_arguments_are_refused() {
    let sandbox = Sandbox::with_input("text\n");
    sandbox.fails(2, "sort in out -r", "-r lacks a value");
    sandbox.fails(2, "sort -r two in out", "not a valid number for -r");
    sandbox.fails(2, "sort -x in out", "-x is unknown");
    sandbox.fails(1, "sort -inFormat Other in out", "KeyValueTextInputFormat");
    sandbox.fails(1, "sort -r 2 -totalOrder 0.1 10 1 in out", "SequenceFile");
    for (pairs, said) in [
        (&["bytespermap=0"][..], "bytespermap"),
        (&["minkey=20", "maxkey=10"], "maxkey"),
        (&["minkey=0", "maxkey=0", "maxvalue=1"], "both be empty"),
    ] {
        sandbox.fails(1, &format!("{} out", settings("randomwriter", pairs)), said);
    }
}

#[test]
fn join_merges_what_sort_partitioned() {
    let sandbox = Sandbox::new();
    for (name, rows) in [("left", "c\t3\na\t1\nb\t2\n"), ("right", "d\tz\nb\tx\nb\ty\n")] {
        sandbox.write(&format!("{name}.txt"), rows);
        sandbox.run(&format!("sort -r 2 -inFormat KeyValueTextInputFormat {name}.txt {name}"));
    }
    for (operation, expected) in [
        ("inner", "b\t[2,x]\nb\t[2,y]\n"),
        ("outer", "a\t[1,]\nc\t[3,]\nb\t[2,x]\nb\t[2,y]\nd\t[,z]\n"),
        ("override", "a\t1\nc\t3\nb\tx\nb\ty\nd\tz\n"),
    ] {
        let flags = format!("-D mr.task.isolation=process -outFormat TextOutputFormat -joinOp {operation}");
        sandbox.run(&format!("join {flags} left right {operation}"));
        assert_eq!(sandbox.output(operation), expected);
    }
    sandbox.fails(2, "join -joinOp cross left right out", "no join called \"cross\"");
}
