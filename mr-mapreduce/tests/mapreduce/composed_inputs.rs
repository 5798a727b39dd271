//! Formats made of other formats: multiple inputs, combined files, filters and joins.

use mr_io::AnyWritable;
use mr_io::sequence_file::Writer;
use mr_mapreduce::prelude::*;

use crate::probe::{assert_fails, printed, read};
use crate::sandbox::Sandbox;
use crate::vectors::check_wire;

fn sandbox_with(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        std::fs::create_dir_all(sandbox.path("in").join(name).parent().unwrap()).unwrap();
        sandbox.write(name, text);
    }
    sandbox
}

#[test]
fn each_input_has_its_own_format_and_mapper() {
    let sandbox = sandbox_with(&[("lines/1", "a\nb\n"), ("lines/2", "a\n"), ("rows", "word,n\nb,10\n")]);
    let lines =
        map_fn(|_: &LongWritable, line: &Text, cx: &mut Context<Text, LongWritable>| cx.write(line, 1));
    let rows = map_fn(|_: &NullWritable, row: &(Text, i64), cx: &mut Context<Text, LongWritable>| {
        assert_eq!(cx.input_file()?.name(), "rows");
        cx.write(&row.0, row.1)
    });
    let inputs = MultipleInputs::new().add(sandbox.path("in/lines"), TextInputFormat, lines);
    let stages = Job::builder(&sandbox.conf, "sum").inputs(inputs.add(
        sandbox.path("in/rows"),
        CsvInputFormat::new(),
        rows,
    ));
    stages.reducer(Sum).output(TextOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
    assert_eq!(sandbox.parts(), [b"a\t2\nb\t11\n"]);
}

#[test]
fn combined_splits_fill_up_and_show_their_files() {
    let mut sandbox = sandbox_with(&[("a", "1\n"), ("b", ""), ("c", "2\n3\n"), ("d", "4\n")]);
    let splits = |conf: &Configuration| {
        let show = |(at, line): &(InFile<LongWritable>, Text)| {
            format!("{}:{}={line} ", at.path().name().display(), at.key)
        };
        let seen = read(conf, CombineFileInputFormat(WithFile(TextInputFormat))).unwrap();
        seen.iter().map(|split| split.iter().map(show).collect()).collect::<Vec<String>>()
    };
    assert_eq!(splits(&sandbox.conf), ["a:0=1 c:0=2 c:2=3 d:0=4 "]);
    sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 5);
    assert_eq!(splits(&sandbox.conf), ["a:0=1 c:0=2 c:2=3 ", "d:0=4 "]);
    sandbox.write("c", "x\n");
    assert_fails(
        read(&sandbox.conf, CombineFileInputFormat(JsonLinesInputFormat::<i32>::new())),
        &["in/c: in the line"],
    );
}

#[test]
fn whole_files_are_found_through_filters_and_folders() {
    let mut sandbox = sandbox_with(&[("a", "1\n2"), ("b.tmp", "x"), ("sub/empty", "")]);
    set_input_dir_recursive(&mut sandbox.conf, true);
    sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 1);
    let format = PathFilter::new(WholeFileInputFormat, |path| path.name() != "b.tmp");
    let root = sandbox.path("in").display().to_string();
    assert_eq!(
        printed(&sandbox.conf, format),
        [format!("file:{root}/a=31 0a 32"), format!("file:{root}/sub/empty=")]
    );
}

fn write_sequence<K: Writable, V: Writable>(sandbox: &Sandbox, name: &str, records: &[(K, V)]) {
    let mut writer = Writer::builder::<K, V>().create(sandbox.path("in").join(name)).unwrap();
    records.iter().for_each(|(key, value)| writer.append(key, value).unwrap());
    writer.finish().unwrap();
}

#[test]
fn sequence_files_can_be_filtered_by_key() {
    let sandbox = Sandbox::new();
    write_sequence(&sandbox, "a", &[(1, 10), (2, 20), (3, 30), (4, 40)]);
    assert_eq!(
        printed(&sandbox.conf, SequenceFileInputFilter::<i32, i32, _>::new(|key| key % 2 == 1)),
        ["1=10", "3=30"]
    );
}

fn join_of(sandbox: &Sandbox) -> Join<Text, Text> {
    let left = Join::new().source(sandbox.path("in/l"), KeyValueTextInputFormat);
    left.source(sandbox.path("in/r"), KeyValueTextInputFormat)
}

#[test]
fn joins_give_every_combination_in_hadoops_order() {
    let (left, right) = ("a\t1\nc\t2\nc\t3\n", "b\tx\nc\ty\nc\tz\n");
    let sandbox = sandbox_with(&[("l/0", left), ("l/1", "bb\t4\n"), ("r/0", right), ("r/1", "")]);
    let both = "c=[2,y] c=[2,z] c=[3,y] c=[3,z]";
    assert_eq!(printed(&sandbox.conf, join_of(&sandbox).inner()).join(" "), both);
    assert_eq!(
        printed(&sandbox.conf, join_of(&sandbox).outer()).join(" "),
        format!("a=[1,] b=[,x] {both} bb=[4,]")
    );
    assert_eq!(printed(&sandbox.conf, join_of(&sandbox).overriding()).join(" "), "a=1 b=x c=y c=z bb=4");

    let lengths =
        Join::new().source_with(sandbox.path("in/l/1"), KeyValueTextInputFormat, |text| text.len() as i64);
    assert_eq!(printed(&sandbox.conf, lengths.inner()), ["bb=[1]"]);
}

#[test]
fn joins_refuse_input_that_would_lose_matches() {
    for (files, causes) in [
        (&[("l/0", "a\n"), ("r/0", "a\nc\nb\n")][..], ["r/0 is not sorted", "\"b\" in the line at byte 4"]),
        (&[("l/0", "a\n"), ("l/1", "b\n"), ("r/0", "a\n")], ["l has 2 files", "r has 1"]),
        (
            &[("l/0", "a\nb\n"), ("l/1", "c\n"), ("r/0", "a\n"), ("r/1", "b\nc\n")],
            ["partitioned alike", "key \"b\""],
        ),
    ] {
        let sandbox = sandbox_with(files);
        assert_fails(read(&sandbox.conf, join_of(&sandbox).inner()), &causes);
    }
}

#[test]
fn passing_over_keys_without_a_match_is_a_sign_of_life() {
    let left: String = (0..1500).map(|key| format!("{key:04}\n")).collect();
    let mut sandbox = sandbox_with(&[("l", &left), ("r", "1499\n")]);
    sandbox.conf.set("mapreduce.task.timeout", 1000);
    sandbox.conf.set("mapreduce.map.maxattempts", 1);
    let slowly = |value: &Text| {
        std::thread::sleep(std::time::Duration::from_millis(1));
        value.clone()
    };
    let join = Join::new().source_with(sandbox.path("in/l"), KeyValueTextInputFormat, slowly);
    let join = join.source(sandbox.path("in/r"), KeyValueTextInputFormat);
    assert_eq!(printed(&sandbox.conf, join.inner()), ["1499=[,]"]);
}

#[test]
fn tuples_have_hadoops_bytes() {
    let sandbox = Sandbox::new();
    write_sequence(&sandbox, "l", &[(IntWritable(1), Text::from("a"))]);
    write_sequence(&sandbox, "r", &[(IntWritable(2), IntWritable(7))]);
    write_sequence(&sandbox, "long", &[(LongWritable(2), IntWritable(7))]);
    let join = |names: [&str; 2]| {
        let format = SequenceFileInputFormat::<AnyWritable, AnyWritable>::new;
        let add = |join: Join<_, _>, name| join.source(sandbox.path("in").join(name), format());
        read(&sandbox.conf, names.into_iter().fold(Join::new(), add).outer())
    };
    let records = join(["l", "r"]).unwrap().concat();
    let classes = hex::encode("\x19org.apache.hadoop.io.Text\x20org.apache.hadoop.io.IntWritable");
    check_wire(&records[0].1, &format!("0201{classes}0161").into());
    check_wire(&records[1].1, &format!("0202{classes}00000007").into());
    assert_fails(join(["l", "long"]), &["IntWritable", "LongWritable"]);

    let wide: TupleWritable<Text> = (0..74).map(|slot| [0, 64, 73].contains(&slot).then(Text::new)).collect();
    check_wire(
        &wide,
        &format!("4a010102{}000000", hex::encode("\x19org.apache.hadoop.io.Text").repeat(74)).into(),
    );
}
