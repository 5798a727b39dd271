//! How records reach a script and come back.

use super::{Folder, check, many_lines};

#[test]
fn lines_split_into_keys_and_values() {
    check("b\t2\tx\na\n\nb\t1", "-mapper cat -reducer cat", "\t\na\t\nb\t2\tx\nb\t1\n");
    check("b\t2\na\n", "-mapper cat -reducer NONE", "b\t2\na\t\n");
    check("b\t2\nb\t1\n", "-mapper cat -D stream.num.map.output.key.fields=2", "b\t1\t\nb\t2\t\n");
    check("a::b::c\n", "-mapper cat -D stream.map.output.field.separator=::", "a\tb::c\n");
    check("a\tb\n", r"-mapper cat -D 'stream.map.output.field.separator=\t'", "a\tb\n");
    check("", r#"-mapper "printf 'c\rb\r\na'""#, "a\t\nb\t\nc\t\n");
}

#[test]
fn keys_are_sent_unless_they_are_offsets_in_plain_text() {
    check("a\nb\n", "-reducer NONE", "0\ta\n2\tb\n");
    check("a\nb\n", "-mapper cat -D stream.map.input.ignoreKey=false", "0\ta\n2\tb\n");
    check("a\nb\n", "-mapper cat -inputformat CombineTextInputFormat", "0\ta\n2\tb\n");
    check("a\nb\n", "-mapper cat -inputformat NLineInputFormat", "0\ta\n2\tb\n");
    check(
        "a\tb\n",
        "-mapper cat -inputformat KeyValueTextInputFormat -D stream.map.input.field.separator=,",
        "a,b\t\n",
    );
}

#[test]
fn a_combiner_keeps_the_mappers_keys() {
    let two_fields = "-mapper cat -combiner cat -D stream.num.map.output.key.fields=2";
    check("a\t2\tx\na\t1\ty\n", two_fields, "a\t1\ty\na\t2\tx\n");
    let commas = "-mapper cat -D stream.map.output.field.separator=,";
    check("a,1,2\n", &format!("{commas} -combiner cat"), "a\t1,2\n");
    check("a,1\n", &format!(r#"{commas} -combiner "tr '\t' ,""#), "a\t1\n");
}

#[test]
fn binary_protocols_pass_through_cat() {
    check("b\na\n", "-mapper cat -reducer cat -io typedbytes", "0\tb\n2\ta\n");
    check("b\n", "-mapper cat -reducer cat -io rawbytes", "00 00 00 00 00 00 00 00\t01 62\n");
    check("b\tx\na\n", "-mapper cat -D stream.map.output=keyonlytext", "a\nb\tx\n");
}

#[test]
fn typed_bytes_are_dumped_and_loaded() {
    let folder = Folder::with_input(many_lines());
    let round_trip = "mr streaming dumptb in > a && rm in && mr streaming loadtb in < a && mr streaming dumptb in | cmp - a";
    assert_eq!(folder.shell(round_trip), (0, String::new()));
    assert!(folder.output("-inputformat AutoInputFormat -reducer NONE").starts_with("0\t000000\tx"));
    let (code, stderr) = folder.shell("head -c 20 a | mr streaming loadtb cut");
    assert!(code == 1 && stderr.contains("ends inside") && !folder.path("cut").exists(), "{stderr}");
}

#[test]
fn a_script_may_write_before_it_reads_or_stop_reading() {
    let lines = many_lines();
    let folder = Folder::with_input(&lines);
    assert!(
        folder.output(r#"-mapper "sh -c 'cat \$0 - && cat \$0 >&2' $PWD/in" -reducer NONE"#)
            == lines.repeat(2)
    );
    assert_eq!(
        folder.output("-mapper 'head -n 2' -reducer 'cut -f 1' -D mapreduce.job.maps=1"),
        "000000\t\n000001\t\n"
    );
    assert_eq!(folder.output("-mapper cat -reducer 'head -c 6'"), "000000\t\n");
}

#[test]
fn a_line_may_be_longer_than_every_buffer() {
    let long = "0123456789".repeat(100_000);
    let printed = format!("a\t1\nb\t{long}\r\nc{long}\rd\t{long}\ne\t5\nf{long}\t{long}");
    let expected = format!("a\t1\nb\t{long}\nc{long}\t\nd\t{long}\ne\t5\nf{long}\t{long}\n");
    let folder = Folder::with_input("a\n");
    folder.write("printed", printed);
    assert!(folder.output("-files printed -mapper 'cat printed' -combiner cat -reducer cat") == expected);
}

#[test]
fn a_reducer_without_records_writes_nothing() {
    check("a\n", r#"-mapper cat -reducer "sh -c 'cat; echo end'" -numReduceTasks 2"#, "a\t\nend\t\n|");
    check("a\n", "-mapper cat -reducer cat -numReduceTasks 2 -lazyOutput", "a\t\n");
}

#[test]
fn xml_records_are_read_once_whatever_the_splits() {
    let records: String = (0..50).map(|number| format!("<p>{number:02}\n</p>\t\n")).collect();
    let reader = "-inputreader 'StreamXmlRecordReader,begin=<p>,end=</p>'";
    for maps in [1, 7] {
        check(&format!("<d><{records}</d>"), &format!("{reader} -D mapreduce.job.maps={maps}"), &records);
    }
    let with_cdata = "<p id='1'><![CDATA[</p>]]></p>";
    let slow = "-inputreader 'StreamXmlRecordReader,begin=<p[ >],end=</p>,slowmatch=true'";
    check(&format!("<d>{with_cdata}</d>"), slow, &format!("{with_cdata}\t\n"));
    Folder::with_input("<p>1</p> <p>2").refuses(reader, &["byte 9 has no end mark"]);
}

#[test]
fn an_empty_xml_element_is_a_record() {
    let records = "<p a='/>'>1</p>\t\n<p b='>' c=\"2\"/>\t\n<p d='3'><q/></p>\t\n<p/>\t\n";
    let reader = "-inputreader 'StreamXmlRecordReader,begin=<p,end=</p>' -reducer NONE";
    for maps in [1, 9] {
        let output = Folder::with_input(records).output(&format!("{reader} -D mapreduce.job.maps={maps}"));
        assert_eq!(output.replace('|', ""), records);
    }
}

#[test]
fn malformed_key_options_without_their_class_only_warn() {
    let folder = Folder::with_input("b\na\n");
    let flags =
        "-mapper cat -D mapred.text.key.comparator.options=-n1,2 -D mapred.text.key.partitioner.options=1";
    assert_eq!(folder.run(flags).matches("by their whole keys").count(), 2);
    assert_eq!(folder.output(flags), "a\t\nb\t\n");
}
