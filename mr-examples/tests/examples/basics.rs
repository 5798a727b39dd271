//! wordcount, calculatesum, recordcounter and secondarysort.

use std::process::Command;

use crate::sandbox::Sandbox;

#[test]
fn wordcount_counts_the_words_of_every_input() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "hello hello hello world\nworld");
    sandbox.write("b", "world hello other");
    sandbox.run("wordcount a b out");
    assert_eq!(sandbox.output("out"), "hello\t4\nother\t1\nworld\t3\n");
    sandbox.fails(1, "wordcount a out", "already exists");
    sandbox.fails(1, "wordcount c new", "does not exist");
    sandbox.fails(2, "wordcount a", "Usage: wordcount IN... OUT");
}

#[test]
fn calculatesum_prints_sums_as_java_does() {
    let sandbox = Sandbox::with_input("a\tx\t1\n\nb\tx\t4e6\na\ty\t2\r\nb\ty\t6000000\textra\n");
    sandbox.run("calculatesum -D input=in -D output=out -D num_reduce_tasks=2");
    assert_eq!(sandbox.parts("out"), [&b"a\t3.0\tnull\n"[..], b"b\t1.0E7\tnull\n"]);
}

#[test]
fn calculatesum_names_the_file_place_and_text_of_a_bad_line() {
    for bad in ["b\tx\tmany", "b\tx"] {
        let sandbox = Sandbox::with_input(format!("a\tx\t1\n{bad}\n"));
        for said in ["/in", "at byte 6", &format!("{bad:?}")] {
            sandbox.fails(1, "calculatesum -D input=in -D output=out", said);
        }
    }
}

#[test]
fn secondarysort_orders_each_group() {
    let sandbox = Sandbox::with_input("2 5\n-1 3\n\n2 -7\n2\n-2147483648 1\n");
    sandbox.run("secondarysort -D mapreduce.job.reduces=2 in out");
    let expected = "=\n-2147483648\t1\n=\n2\t-7\n2\t0\n2\t5\n=\n-1\t3\n";
    assert_eq!(sandbox.output("out"), expected.replace('=', &"-".repeat(48)));
    sandbox.write("bad", "1 x\n");
    sandbox.fails(1, "secondarysort bad new", "not a 32-bit integer: \"x\"");
}

#[test]
fn help_lists_the_programs() {
    assert!(Sandbox::new().run("--help").stdout.contains("\n  wordcount "));
}

#[test]
fn recordcounter_counts_five_lines_to_a_map_and_can_run_again() {
    let sandbox = Sandbox::with_input("error\nfine\nerror \n\nerror\r\nError\n".repeat(2));
    for (settings, maps) in [("", 3), ("-D mapreduce.input.lineinputformat.linespermap=2", 6)] {
        let printed = sandbox.run(&format!("recordcounter {settings} in out"));
        assert_eq!(printed.stdout, "Error num:4\nTotal num:12\n");
        assert_eq!(printed.counter("Launched map tasks"), maps);
        assert_eq!(sandbox.output("out"), "");
    }
    sandbox.fails(1, "recordcounter missing out", "does not exist");
}

#[test]
fn recordcounter_never_replaces_data() {
    for (name, contents) in
        [("out/part-r-00000", "data"), ("out/notes", ""), ("out/part-0/inner", ""), ("out", "")]
    {
        let sandbox = Sandbox::with_input("error\n");
        sandbox.write(name, contents);
        sandbox.fails(1, "recordcounter in out", "already exists");
        assert!(sandbox.path(name).exists());
    }
}

#[test]
fn help_is_never_taken_for_a_path() {
    let sandbox = Sandbox::new();
    let listing = sandbox.run("--help").stdout;
    let rows = listing.lines().skip_while(|line| *line != "Programs:").skip(1);
    let names: Vec<_> = rows.map_while(|row| row.split_whitespace().next()).collect();
    assert!(names.contains(&"randomwriter"));
    for name in names {
        let help = sandbox.run(&format!("{name} --help")).stdout;
        assert!(help.contains(&format!("Usage: mr-examples {name} ")), "{help}");
    }
    for line in ["wordcount in --help", "wordcount -h", "help wordcount"] {
        assert!(sandbox.run(line).stdout.starts_with("Counts words\n"), "{line}");
    }
}

#[test]
fn completions_name_the_programs() {
    let sandbox = Sandbox::new();
    for shell in ["zsh", "fish"] {
        assert!(sandbox.run(&format!("completions {shell}")).stdout.contains(" terasort "));
    }
    let ask = "COMP_WORDS=(mr-examples tera); COMP_CWORD=1; _mr_examples; echo ${COMPREPLY[@]}";
    let script = sandbox.run("completions bash").stdout + ask;
    let offered = Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
    assert_eq!(offered, b"teragen terasort teravalidate\n");
    sandbox.fails(2, "completions csh", "bash|zsh|fish");
}

#[test]
fn usage_names_the_binary() {
    Sandbox::new().fails(2, "wordcuont", "Usage: mr-examples PROGRAM [generic options]");
}

#[test]
#[cfg(feature = "hdfs")]
fn ctrl_c_does_not_wait_for_a_listing() {
    use std::time::{Duration, Instant};

    let (sandbox, silent) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let input = format!("hdfs://{}/in", silent.local_addr().unwrap());
    let line = format!("wordcount -D mr.task.isolation=process -D hadoop.tmp.dir=. {input} out");
    let mut job = sandbox.command(&line).stderr(std::process::Stdio::null()).spawn().unwrap();
    let (sender, connections) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(silent.accept().unwrap()));
    let (_unanswered, start) = (connections.recv_timeout(Duration::from_secs(30)).unwrap(), Instant::now());
    assert!(Command::new("kill").args(["-INT", &job.id().to_string()]).status().unwrap().success());
    while job.try_wait().unwrap().is_none() && start.elapsed() < Duration::from_secs(10) {
        std::thread::sleep(Duration::from_millis(5));
    }
    job.kill().unwrap();
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&job.wait().unwrap()), Some(2));
    assert_eq!(sandbox.list("."), [""; 0]);
}
