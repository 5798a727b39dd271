//! `mr diff`.

use std::io::Write;

use mr_io::codec::Codec;
use mr_io::sequence_file::WriterBuilder;

use super::Folder;

fn status(first: &str, second: &str, options: &str) -> i32 {
    let folder = Folder::new();
    folder.write("a", first);
    folder.write("b", second);
    folder.run(&format!("diff {options} a b")).0
}

#[test]
fn parts_order_compression_and_container_do_not_matter() {
    let folder = Folder::new();
    folder.write("text/part-0", "\u{feff}b\t2\r\na\t1\r\n");
    folder.write("text/_SUCCESS", "ignored");
    let mut packed = Codec::Gzip.writer(Vec::new());
    packed.write_all(b"c\t3\na\t1").unwrap();
    folder.write("text/part-1.gz", packed.finish().unwrap());
    for format in ["SequenceFile", "MapFile"] {
        let job = "streaming -input text -mapper cat -reducer cat -numReduceTasks 3";
        assert_eq!(folder.run(&format!("{job} -output {format} -outputformat {format}OutputFormat")).0, 0);
        assert_eq!(folder.ok(&format!("diff text/* {format}")), "The same records: 4\n");
    }
}

#[test]
fn the_first_differences_are_shown_and_all_are_counted() {
    let folder = Folder::new();
    folder.write("a", "same\nx\t\nx\t\nx\t\nz\n");
    folder.write("b", "x\t\ny\nsame\n");
    let said =
        "< \"x\\t\" (2 times)\n> \"y\"\nRecords only in a (<): 3 of 5\nRecords only in b (>): 1 of 3\n";
    assert_eq!(folder.run("diff --show 2 a b"), (1, said.into(), String::new()));
    folder.write("c/year=1/part", "row\n");
    folder.write("d/year=2/part", "row\n");
    assert!(folder.run("diff c d").1.starts_with("< \"year=1/: row\"\n> \"year=2/: row\"\n"));
    folder.write("cut.gz", b"\x1f\x8b\x08");
    for line in ["diff a typo", "diff a", "diff --tolerance x a b", "diff a cut.gz"] {
        assert_eq!(folder.run(line).0, 2, "{line}");
    }
}

#[test]
fn the_tolerance_is_for_floats_alone() {
    for (first, second, options, wanted) in [
        ("k\t0.30000000000000004", "k\t0.3", "", 1),
        ("k\t0.30000000000000004", "k\t0.3", "--tolerance 1e-12", 0),
        ("k\t0.31", "k\t0.3", "--tolerance 1e-3", 1),
        ("k\t0.3", "j\t0.3", "--tolerance 1e-3", 1),
        ("[1e-05, 2.5]", "[1.0E-5, 2.50]", "--tolerance=0", 0),
        ("1000000", "1000001", "--tolerance 1e-3", 1),
        ("10.0.0.1", "10.0.0.2", "--tolerance 0.9", 1),
        ("0.0", "1.0E-17", "--tolerance 1e-3", 1),
        ("0.0", "-1.0E-17", "--absolute 1e-9", 0),
        ("1.0\n1.0", "1.0001", "--tolerance 1e-3", 1),
        ("1.0 5.0\n1.0001 7.0", "1.0001 5.0\n1.0 7.0", "--tolerance 1e-3", 0),
        ("1.0 5.0", "1.0 7.0", "--tolerance 1e-3", 1),
    ] {
        assert_eq!(status(first, second, options), wanted, "{first:?} {second:?} {options}");
    }
}

#[test]
fn outputs_may_be_larger_than_memory() {
    let rows = |error: f64| {
        (0..60_000).map(move |row| format!("{:?}\t{:?}\n", f64::from(row) + 0.5 + error, 0.25 + error))
    };
    let (first, second): (String, String) = (rows(0.0).collect(), rows(1e-9).rev().collect());
    let options = "-D mapreduce.task.io.sort.mb=1 --absolute 1e-6";
    assert_eq!(status(&first, &second, options), 0);
    assert_eq!(status(&first, &second.replacen("\t0.25", "\t0.26", 1), options), 1);
}

#[test]
fn records_of_unknown_classes_are_compared_as_bytes() {
    let folder = Folder::new();
    for (name, value) in [("a", b"1"), ("b", b"1"), ("c", b"2")] {
        let mut file = WriterBuilder::new("my.Key", "my.Value").build(Vec::new(), name).unwrap();
        file.append_raw(b"k", value).unwrap();
        folder.write(name, file.finish().unwrap());
    }
    assert_eq!(folder.ok("diff a b"), "The same records: 1\n");
    assert!(folder.run("diff a c").1.starts_with("< \"6b\\t31\"\n> \"6b\\t32\"\n"));
}
