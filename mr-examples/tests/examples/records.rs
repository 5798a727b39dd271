//! The examples whose keys and values are serde types.

use crate::sandbox::Sandbox;

#[test]
fn invertedindex_adds_up_the_counts_of_split_files() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a", "to be\nto go\n".repeat(50));
    sandbox.write("in/b", "be\n");
    sandbox.run("invertedindex -D mr.task.isolation=process -D mapreduce.input.fileinputformat.split.maxsize=100 in out");
    assert_eq!(sandbox.output("out"), "be\ta:50,b:1\ngo\ta:50\nto\ta:100\n");
    sandbox.write("im/b", "");
    sandbox.fails(1, "invertedindex i? new", "another has the name");
}

#[test]
fn sessionize_cuts_at_gaps() {
    let sandbox = Sandbox::with_input("ann\t3601\t/c\nbob\t5\t/x\n\nann\t1800\t/b\nann\t0\t/a\n");
    sandbox.run("sessionize -D mr.task.isolation=process in out");
    let bob = "bob\t5\t5\t1\t/x\t/x\n";
    assert_eq!(sandbox.output("out"), format!("ann\t0\t1800\t2\t/a\t/b\nann\t3601\t3601\t1\t/c\t/c\n{bob}"));
    sandbox.run("sessionize -D sessionize.gap=1h -D mapreduce.job.reduces=3 in long");
    let mut sessions: Vec<_> = sandbox.output("long").split_inclusive('\n').map(String::from).collect();
    sessions.sort();
    assert_eq!(sessions, ["ann\t0\t3601\t3\t/a\t/c\n", bob]);
    sandbox.write("bad", "ann,5,/a\n");
    sandbox.fails(1, "sessionize bad new", "not user<TAB>seconds<TAB>page: \"ann,5,/a\"");
}

#[test]
fn pagerank_converges_to_the_solution_of_its_equations() {
    let sandbox = Sandbox::with_input("# c has no links\na b\na\tc\n\nb c\n");
    assert!(
        sandbox
            .run("pagerank -D mapreduce.job.reduces=2 -D mr.task.isolation=process in out")
            .stdout
            .starts_with("Converged")
    );
    // Nothing links to a, so it has just the part that every page gets.
    let (a, b) = (1.0, 1.0 + 0.85 / 2.0);
    let c = b + 0.85 * b;
    let output = sandbox.output("out");
    assert_eq!(output.lines().count(), 3);
    for (line, (page, weight)) in output.lines().zip([("c", c), ("b", b), ("a", a)]) {
        let (rank, name) = line.split_once('\t').unwrap();
        assert!(
            name == page && (rank.parse::<f64>().unwrap() - weight / (a + b + c)).abs() < 1e-5,
            "{output}"
        );
    }
    assert_eq!(sandbox.list("."), ["in", "out"]);
    sandbox.fails(1, "pagerank -D pagerank.max.rounds=2 in new", "ranks still change");
    sandbox.write("empty", "");
    sandbox.run("pagerank empty nothing");
    assert_eq!(sandbox.output("nothing"), "");
}

#[test]
fn reducejoin_names_the_customer_of_each_order() {
    let sandbox = Sandbox::with_input("amount,customer,id\n5,2,11\n1.5,1,12\n9,3,13\n7,2,10\n");
    sandbox.write("customers", "id;name\r\n2;Lee, Bo\r\n1;Ada\r\n4;Cy\r\n");
    let printed = sandbox.run("reducejoin -D mr.task.isolation=process customers in out");
    let expected = "customer,name,order,amount\n1,Ada,12,1.5\n2,\"Lee, Bo\",10,7.0\n2,\"Lee, Bo\",11,5.0\n";
    assert_eq!(sandbox.output("out"), expected);
    assert_eq!(printed.counter("Orders of unknown customers"), 1);
    let printed = sandbox.run("reducejoin -D mapreduce.job.reduces=5 customers in five");
    assert_eq!(printed.counter("Reduce output records"), 3);
    sandbox.write("customers", "id,name\n1,Ada\n1,Bo\n");
    sandbox.fails(1, "reducejoin customers in new", "two customers have the id 1");
}
