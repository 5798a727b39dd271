//! teragen, terasort and teravalidate.

use crate::sandbox::Sandbox;

fn sorted(records: &[u8]) -> Vec<u8> {
    let mut records: Vec<_> = records.chunks(100).collect();
    records.sort_by_key(|record| &record[..10]);
    records.concat()
}

#[test]
fn teragen_writes_the_same_records_with_any_number_of_maps() {
    let sandbox = Sandbox::new();
    sandbox.run("teragen -D mapreduce.job.maps=1 1k one");
    sandbox.run("teragen -D mapreduce.job.maps=3 1000 three");
    let parts = sandbox.parts("three");
    assert_eq!(parts.iter().map(Vec::len).collect::<Vec<_>>(), [33_400, 33_300, 33_300]);
    assert_eq!(parts.concat(), sandbox.parts("one")[0]);
    let first = b"JimGrayRIP\x00\x1100000000000000000000000000000000\x88\x99\xaa\xbb\
        222200002222000022220000222200002222000000001111\xcc\xdd\xee\xff";
    assert_eq!(&parts[0][..100], first);
    for rows in ["k", "-1", "1x", "99999999t"] {
        sandbox.fails(2, &format!("teragen {rows} out"), "ROWS");
    }
    sandbox.fails(1, "teragen -D mapreduce.job.maps=0 1 out", "number of maps");
}

#[test]
fn terasort_sorts_evenly_and_teravalidate_agrees_with_teragen() {
    let sandbox = Sandbox::new();
    let checksum = sandbox.run("teragen 6000 in").counter("CHECKSUM");
    sandbox.run(
        "terasort -D mapreduce.job.reduces=3 -D mapreduce.input.fileinputformat.split.maxsize=70001 in out",
    );
    let parts = sandbox.parts("out");
    assert_eq!(parts.iter().map(Vec::len).collect::<Vec<_>>(), [200_000; 3]);
    assert!(parts.concat() == sorted(&sandbox.parts("in").concat()));
    sandbox.run("teravalidate out report");
    assert_eq!(sandbox.output("report"), format!("checksum\t{checksum:x}\n"));
}

#[test]
fn terasort_takes_lines_equal_keys_and_fewer_records_than_reducers() {
    let settings = ["mr.task.isolation=process", "mapreduce.terasort.simplepartitioner=true"];
    for (rows, setting) in [0, 1, 2, 500].into_iter().flat_map(|rows| settings.map(|setting| (rows, setting)))
    {
        let lines: String = (0..rows).map(|row| format!("samesame{:02}{row:89}\n", row * 7 % 3)).collect();
        let sandbox = Sandbox::with_input(&lines);
        sandbox.run(&format!("terasort -D mapreduce.job.reduces=5 -D {setting} in out"));
        assert!(sandbox.parts("out").concat() == sorted(lines.as_bytes()), "{rows} rows, {setting}");
    }
}

#[test]
fn terasort_spills_within_a_small_budget() {
    let sandbox = Sandbox::new();
    sandbox.run("teragen 100k in");
    assert!(sandbox.run("terasort -D mr.memory=8m in out").counter("Spilled Records") > 0);
    assert!(sandbox.parts("out").concat() == sorted(&sandbox.parts("in").concat()));
}

#[test]
fn a_partial_record_is_refused() {
    let sandbox = Sandbox::with_input([b'x'; 250]);
    for program in ["terasort", "terasort -D mapreduce.job.reduces=2", "teravalidate"] {
        for cause in ["/in", "partial record at byte 200: 50 of 100 bytes"] {
            sandbox.fails(1, &format!("{program} in out"), cause);
        }
    }
}

#[test]
fn teravalidate_reports_disorder_within_and_between_files() {
    let sandbox = Sandbox::new();
    sandbox.write("in/p0", [[2; 100], [3; 100]].concat());
    sandbox.write("in/p1", [[1; 100], [5; 100], [4; 100]].concat());
    assert!(sandbox.run("teravalidate in out").stderr.contains("not sorted"));
    let key = |byte| [byte; 10].join(" ");
    let expected = format!(
        "error\tmisorder in p1 between {} and {}\nerror\tbad key partitioning:\n  file p0:end key {}\n  file p1:begin key {}\n",
        key("05"),
        key("04"),
        key("03"),
        key("01")
    );
    assert_eq!(sandbox.output("out").split_once('\n').unwrap().1, expected);
}
