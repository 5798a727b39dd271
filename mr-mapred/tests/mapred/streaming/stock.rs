//! Hadoop's stock classes.

use super::{Folder, check};

#[test]
fn key_field_options_select_their_classes() {
    let flags = "-mapper cat -reducer cat -D stream.num.map.output.key.fields=2 -numReduceTasks 2 \
                 -D mapred.text.key.comparator.options='-k1,1 -k2,2nr'";
    for partitioning in ["mapred.text.key.partitioner.options=-k1,1", "num.key.fields.for.partition=1"] {
        check("a\t9\nb\t1\na\t10\n", &format!("{flags} -D {partitioning}"), "b\t1\t\n|a\t10\t\na\t9\t\n");
    }
}

#[test]
fn keys_that_tie_stay_themselves() {
    let flags = "-mapper cat -reducer cat -D stream.num.map.output.key.fields=2 \
                 -D mapreduce.partition.keycomparator.options=-k2,2n";
    check("b\t1\na\t1\nb\t1\n", flags, "a\t1\t\nb\t1\t\nb\t1\t\n");
}

#[test]
fn every_aggregator_works_with_and_without_its_combiner() {
    let rows = [
        ("DoubleValueSum", "1e7 0.5", "1.00000005E7"),
        ("LongValueMax", "-3 -2", "-2"),
        ("LongValueMin", "+3 10", "3"),
        ("LongValueSum", "4 -1", "3"),
        ("StringValueMax", "\u{ff5e} \u{1f600}", "\u{ff5e}"),
        ("StringValueMin", "b ab", "ab"),
        ("UniqValueCount", "a b a", "2"),
        ("valuehistogram", "a b\t2 b", "2\t1\t3\t3\t2.0\t1.0"),
    ];
    let lines = |(name, values, _): (&str, &'static str, _)| {
        values.split(' ').map(|value| format!("{name}:id:x\t{value}\n")).collect::<String>()
    };
    let expected = rows.map(|(_, _, result)| format!("id:x\t{result}\n")).concat();
    for passes in 0..3 {
        let flags = format!("-mapper cat -reducer aggregate -D mr.combine.passes={passes}");
        check(&rows.map(lines).concat(), &flags, &expected);
    }
    let distinct = rows.map(|(name, ..)| format!("UniqValueCount:id\t{name}\n")).concat();
    check(&distinct, "-mapper cat -reducer aggregate -D aggregate.max.num.unique.values=2", "id\t3\n");
}

#[test]
fn aggregate_names_a_record_that_it_cannot_use() {
    let flags = "-mapper cat -reducer aggregate";
    Folder::with_input("Sum:a\t1\n").refuses(flags, &["\"Sum:a\"", "LongValueSum"]);
    Folder::with_input("LongValueSum:a\t1.5\n").refuses(flags, &["LongValueSum:a", "\"1.5\""]);
}

#[test]
fn stock_mappers_and_reducers_run() {
    let sum = "-combiner LongSumReducer -reducer org.apache.hadoop.mapred.lib.LongSumReducer";
    check("b a\nb\n", &format!("-mapper TokenCountMapper {sum}"), "a\t1\nb\t2\n");
    check(
        "x1 x22 x1\n",
        &format!("-mapper RegexMapper -D 'mapred.mapper.regex=[0-9]+' {sum}"),
        "1\t2\n22\t1\n",
    );
    check("b\na\n", "-mapper InverseMapper -reducer IdentityReducer", "a\t2\nb\t0\n");
    let select = "-mapper FieldSelectionMapReduce -reducer FieldSelectionMapReduce -D mapred.data.field.separator=, \
                  -D map.output.key.value.fields.spec=1:0,2- -D reduce.output.key.value.fields.spec=2,0";
    check("a,z,1\nb,y,2\n", select, "2,y\n1,z\n");
}

#[test]
fn sequence_files_pass_between_jobs_and_give_a_total_order() {
    let folder = Folder::with_input("m\n");
    folder.run("-mapper cat -D stream.map.output=keyonlytext -outputformat SequenceFileOutputFormat");
    assert_eq!(folder.shell("mv out/part-00000 cuts").0, 0);
    folder.write("in", "z\na\nm\n");
    let ranges =
        "-partitioner TotalOrderPartitioner -D mapreduce.totalorderpartitioner.path=cuts -numReduceTasks 2";
    assert_eq!(folder.output(&format!("-mapper cat {ranges}")), "a\t\n|m\t\nz\t\n");
    assert_eq!(folder.shell("mv cuts in").0, 0);
    assert_eq!(folder.output("-inputformat SequenceFileInputFormat -mapper cat"), "m\t(null)\n");
}

#[test]
fn a_comparator_of_binary_numbers_refuses_text_keys() {
    for class in ["LongWritable$DecreasingComparator", "LongWritable$Comparator", "IntWritable$Comparator"] {
        let flags = format!("-mapper cat -D 'mapreduce.job.output.key.comparator.class={class}'");
        Folder::with_input("9\n10\n").refuses(&flags, &["the keys are text", "-nr"]);
    }
}

#[test]
fn a_flag_that_another_overrides_gets_a_warning() {
    let folder = Folder::with_input("LongValueSum:a\t1\n");
    assert!(folder.run("-mapper cat -combiner cat -reducer aggregate").contains("-combiner has no effect"));
    let reader = "-mapper cat -inputreader StreamXmlRecordReader,begin=L,end=1";
    assert!(
        folder.run(&format!("{reader} -inputformat TextInputFormat")).contains("-inputreader has no effect")
    );
    assert!(!folder.run(reader).contains("no effect"));
}

#[test]
fn distinct_values_are_counted_beyond_the_memory() {
    // The values below 10,000 come twice.
    let lines = |name| (0..30_000).map(move |number| format!("{name}\t{}\n", number % 20_000));
    let folder =
        Folder::with_input(lines("UniqValueCount:u").chain(lines("ValueHistogram:v")).collect::<String>());
    let histogram = "v\t20000\t1\t2\t2\t1.5\t0.5\n";
    for (flags, distinct) in [
        ("mr.combine.passes=0", 20_000),
        ("mr.combine.passes=1", 20_000),
        ("aggregate.max.num.unique.values=7000", 7001),
    ] {
        let flags = format!("-mapper cat -reducer aggregate -D mr.memory=512k -D mr.slots=2 -D {flags}");
        assert_eq!(folder.output(&flags), format!("u\t{distinct}\n{histogram}"), "{flags}");
    }
}
