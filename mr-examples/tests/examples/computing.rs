//! pi, bbp, sudoku and pentomino.

use std::collections::HashSet;
use std::fs;

use crate::sandbox::Sandbox;

#[test]
fn pi_depends_only_on_the_number_of_points() {
    let sandbox = Sandbox::new();
    for split in ["10 1000", "1 10000 -D mr.task.isolation=process"] {
        assert!(
            sandbox
                .run(&format!("pi {split}"))
                .stdout
                .ends_with("Estimated value of Pi is 3.14080000000000000000\n")
        );
    }
    assert!(sandbox.run("pi 1 3").stdout.ends_with(" 4.00000000000000000000\n"));
    sandbox.fails(2, "pi 0 10", "samples");
}

#[test]
fn bbp_computes_digits_from_any_place() {
    let sandbox = Sandbox::new();
    sandbox.run("bbp -D mr.task.isolation=process 1 20 2 start");
    let text = "\nPi = 0x3.243F6A8885 A308D31319\nTotal number of hexadecimal digits is 20.\n\
                \nPi = 3.1415926535 8979323846\nTotal number of decimal digits is 20.\n";
    assert_eq!(fs::read_to_string(sandbox.path("start/pi.txt")).unwrap(), text);
    sandbox.run("bbp 10 12 5 later");
    assert_eq!(sandbox.list("later"), ["_SUCCESS", "pi_10_12.hex"]);
    assert_eq!(fs::read(sandbox.path("later/pi_10_12.hex")).unwrap(), [0x5a, 0x30, 0x8d, 0x31, 0x31, 0x98]);
    for digits in ["0 4", "1 6", "100000002 4"] {
        sandbox.fails(2, &format!("bbp {digits} 1 out"), "Usage");
    }
}

#[test]
fn sudoku_prints_every_solution() {
    let sandbox = Sandbox::with_input("\u{feff}1 2 3 4\r\n3 4 1 2\r\n\r\n? 1 ? 3\r\n? 3 ? 1\r\n");
    let top = "1 2 3 4 \n3 4 1 2 \n";
    let expected =
        format!("Solving in\n{top}2 1 4 3 \n4 3 2 1 \n\n{top}4 1 2 3 \n2 3 4 1 \n\nFound 2 solutions\n");
    assert_eq!(sandbox.run("sudoku in").stdout, expected);
    sandbox.write("in", "1 1\n? ?\n");
    assert_eq!(sandbox.run("sudoku in").stdout, "Solving in\nFound 0 solutions\n");
    for (puzzle, said) in [
        ("", "empty"),
        ("1 3\n? ?", "row 1 has \"3\""),
        ("1 2\n?", "row 2 has 1 cells"),
        (&"? ".repeat(37), "more than 36"),
    ] {
        sandbox.write("in", puzzle);
        sandbox.fails(1, "sudoku in", said);
    }
}

#[test]
fn pentomino_fills_three_by_twenty_in_two_ways_and_their_mirror_images() {
    let sandbox = Sandbox::new();
    let settings =
        "-D mapreduce.pentomino.class=Pentomino -D mapreduce.job.maps=4 -D mr.task.isolation=process";
    assert_eq!(
        sandbox.run(&format!("pentomino {settings} out -depth 2 -width 20 -height 3")).counter("MID_Y"),
        4
    );
    let output = sandbox.output("out");
    let boards: Vec<_> =
        output.split_terminator("\n\n").map(|record| record.split_once("\t\n").unwrap().1).collect();
    assert!(boards.iter().collect::<HashSet<_>>().len() == 4, "{output}");
    for board in boards {
        assert!(board.lines().map(str::len).eq([20; 3]));
        assert!("filnptuvwxyz".chars().all(|piece| board.matches(piece).count() == 5), "{board}");
    }
    sandbox.fails(1, "pentomino new -width 8", "cover 90 squares, not 8 by 10");
}
