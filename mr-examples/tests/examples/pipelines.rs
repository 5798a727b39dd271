//! The programs that are pipelines, on threads, in a small budget and in processes.

use crate::sandbox::Sandbox;

/// Runs `program` on `in` in each way, and returns the output, which must be the same in all.
fn everywhere(sandbox: &Sandbox, program: &str, rest: &str) -> String {
    let spread = "-D mapreduce.job.reduces=3 -D mapreduce.input.fileinputformat.split.maxsize=2000";
    let ways = ["mr.history=false", "mr.memory=16k", "mr.task.isolation=process"];
    for (number, way) in ways.iter().enumerate() {
        sandbox.run(&format!("{program} {spread} -D {way} in {program}-{number} {rest}"));
        assert!(
            sandbox.parts(&format!("{program}-{number}")) == sandbox.parts(&format!("{program}-0")),
            "{way}"
        );
    }
    assert!(sandbox.list(".").iter().all(|name| !name.starts_with('.')), "{:?}", sandbox.list("."));
    sandbox.output(&format!("{program}-0"))
}

#[test]
fn components_are_named_by_their_least_node() {
    // Seven binary trees, in which the nodes are alike modulo 7.
    let edges = (7..280).map(|node| format!("n{node:03} n{:03}\r\n", (node / 7 - 1) / 2 * 7 + node % 7));
    let sandbox = Sandbox::with_input(format!("# trees\n\n{}", edges.collect::<String>()));
    let output = everywhere(&sandbox, "components", "");
    let mut lines: Vec<_> = output.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, (0..280).map(|node| format!("n{node:03}\tn{:03}", node % 7)).collect::<Vec<_>>());
    sandbox.write("bad", "a b c\n");
    sandbox.fails(1, "components bad out", "not two nodes");
}

#[test]
fn kmeans_finds_clusters_that_lie_apart() {
    let points = (0..600).map(|n| format!("{};{}\n", n % 2 * 1000 + n / 2 % 5, n / 10 % 3));
    let sandbox = Sandbox::with_input(format!("Y;X\n{}", points.collect::<String>()));
    assert_eq!(everywhere(&sandbox, "kmeans", "2"), "1.0\t2.0\t300\n1.0\t1002.0\t300\n");
    sandbox.write("few", "x,y\n1,2\n1,2\n");
    sandbox.run("kmeans few one 3");
    assert_eq!(sandbox.output("one"), "1.0\t2.0\t2\n");
    sandbox.write("bad", "x,y\n1,NaN\n");
    sandbox.fails(1, "kmeans bad out 1", "not a finite number");
    sandbox.fails(2, "kmeans few out 0", "not a valid number");
}

#[test]
fn pagerank_adds_its_floats_in_one_order() {
    let sandbox =
        Sandbox::with_input((0..900).map(|n| format!("{} {}\n", n % 300, n * n % 331)).collect::<String>());
    let output = everywhere(&sandbox, "pagerank", "-D pagerank.tolerance=0.05");
    let total: f64 =
        output.lines().map(|line| line.split('\t').next().unwrap().parse::<f64>().unwrap()).sum();
    assert!((total - 1.0).abs() < 1e-6, "{total}");
}
