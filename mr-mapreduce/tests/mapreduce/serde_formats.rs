//! CSV and JSON Lines, in and out.

use mr_mapreduce::prelude::*;
use serde::{Deserialize, Serialize};

use crate::binary_formats::gzip;
use crate::probe::{CutAt, assert_fails, read};
use crate::sandbox::Sandbox;

#[derive(Serialize, Deserialize, Default, Clone, Debug, PartialEq)]
struct Sale {
    city: Text,
    unit_price: Option<f64>,
    note: String,
}

impl Record for Sale {}

const CSV: &str = "city,unit_price,note\nÅs,1.5,\"a,\n\"\"b\"\"\"\nOslo,,\n";
const JSON: &str = r#"{"city":"Ås","unit_price":1.5,"note":"a,\n\"b\""}
{"city":"Oslo","unit_price":null,"note":""}
"#;

fn sales() -> [Sale; 2] {
    let first = Sale { city: "Ås".into(), unit_price: Some(1.5), note: "a,\n\"b\"".into() };
    [first, Sale { city: "Oslo".into(), ..Sale::default() }]
}

fn utf16(text: &str) -> Vec<u8> {
    [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

/// Reads a file in small splits.
fn parse<F>(name: &str, bytes: impl AsRef<[u8]>, format: F) -> Result<Vec<F::Value>>
where
    F: FileInputFormat<Key = NullWritable, Value: Clone + Send>,
{
    let mut sandbox = Sandbox::new();
    sandbox.write(name, bytes);
    sandbox.conf.set("mapreduce.input.fileinputformat.split.maxsize", 7);
    Ok(read(&sandbox.conf, format)?.into_iter().flatten().map(|(_, value)| value).collect())
}

#[test]
fn csv_as_people_save_it_reads_the_same() {
    let quoted = "\"a,\n\"\"b\"\"\"";
    for text in [
        CSV.into(),
        CSV.trim_end().into(),
        format!("\u{feff}\"city\",unit_price,note\r\nÅs,1.5,{quoted}\r\nOslo,,\r\n"),
        format!("city,unit_price,note\rÅs,1.5,{quoted}\rOslo,,\r"),
        format!("\n;;\nNote; Unit Price ;CITY\n\n{quoted};1.5;Ås\n;;\n \n;;Oslo\n\n"),
        format!("city\tunit_price\tnote\t\"x,y\"\nÅs\t1.5\t{quoted}\t5\"\nOslo\t\t\t\n"),
        format!("note, city, unit_price\n{quoted}, Ås , 1.5\n, Oslo, \n"),
        format!("sep=:\ncity:unit_price:note\nÅs:1.5:{quoted}\nOslo::\n"),
    ] {
        for (name, bytes) in [("a", text.clone().into()), ("a.gz", gzip(text.as_bytes()))] {
            assert_eq!(parse(name, bytes, CsvInputFormat::<Sale>::new()).unwrap(), sales(), "{text:?}");
        }
        let wide = utf16(text.trim_start_matches('\u{feff}'));
        assert_eq!(parse("a", wide, CsvInputFormat::<Sale>::new()).unwrap(), sales(), "{text:?}");
    }
    assert_eq!(parse("a", "", CsvInputFormat::<Sale>::new()).unwrap(), []);
    let format = CsvInputFormat::<(String, i32)>::new().without_header().separator(b';');
    assert_eq!(parse("a", "a,b;1\n", format).unwrap(), [("a,b".into(), 1)]);
}

#[test]
fn bad_csv_names_its_cause() {
    for (rest, causes) in [
        (";x\n", ["',' or ';'", "mr.csv.separator"]),
        (",city\n", ["two columns", "city"]),
        ("\na,1,b,c\n", ["at byte 21", "4 fields, but the first row has 3"]),
        ("\na,one,b\n", ["at byte 21", "column \"unit_price\" is \"one\""]),
        ("\na,1,\"b\nc,2,d\n", ["quote at byte 25", "never closed"]),
        ("\na,1,\"b\nc,2,\"d\"\n", ["quote at byte 25", "text after it"]),
        ("\ncity,unit_price,note\n", ["at byte 21", "header comes again"]),
        ("\na,1,b\n\u{feff}city,unit_price,note\n", ["at byte 27", "header comes again"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("bad.csv", format!("city,unit_price,note{rest}"));
        assert_fails(read(&sandbox.conf, CsvInputFormat::<Sale>::new()), &["bad.csv", causes[0], causes[1]]);
    }
    assert_fails(
        parse("a", "city, note\na, \"b\"", CsvInputFormat::<Sale>::new()),
        &["a space comes before"],
    );
    assert_fails(
        parse("a", "Sales\nOslo,1,b\n", CsvInputFormat::<Sale>::new()),
        &["\"Sales\", is no header"],
    );
}

#[test]
fn csv_without_quotes_is_shared_among_splits() {
    let mut sandbox = Sandbox::new();
    sandbox.conf.set("mr.csv.field.maxlength", 100);
    let format = || CutAt(CsvInputFormat::<(i32, String)>::new().without_header(), vec![1000, 2000, 3000]);
    sandbox.write("a", "1,a\n".repeat(1000));
    let counts: Vec<_> = read(&sandbox.conf, format()).unwrap().iter().map(Vec::len).collect();
    assert_eq!(counts, [250; 4]);

    // Rows inside a field that is too long must not pass for rows of the file.
    sandbox.write("a", format!("1,a\n1,\"{}1,a\"\n", "1,a\n".repeat(1000)));
    assert_fails(read(&sandbox.conf, format()), &["quote at byte 6", "mr.csv.field.maxlength"]);
}

#[test]
fn json_lines_as_people_save_them_read_the_same() {
    let format = JsonLinesInputFormat::<Sale>::new;
    for bytes in [
        JSON.trim_end().into(),
        format!("\u{feff}{}", JSON.replace('\n', " \r\n\t\r\n")).into(),
        JSON.replace("\"unit_price\":null", "\"other\":[1]").into(),
        utf16(JSON),
    ] {
        assert_eq!(parse("a", &bytes, format()).unwrap(), sales());
        assert_eq!(parse("a.gz", gzip(&bytes), format()).unwrap(), sales());
    }
    assert_fails(
        parse("bad", format!("{JSON}{{\"city\":\"a\"}}"), format()),
        &["in/bad", "byte 95", "field `note`"],
    );
    assert_fails(
        parse("bad", JSON.replace('\n', ""), format()),
        &["byte 0", "trailing characters at column 51"],
    );
    for document in ["[\n{}\n]", "[{}]", "{\n}"] {
        assert_fails(parse("bad", document, format()), &["each line must hold one whole record"]);
    }
}

#[test]
fn csv_and_json_lines_convert_into_each_other() {
    let sandbox = Sandbox::new();
    sandbox.write("a", CSV);
    let stages = Job::builder(&sandbox.conf, "to json").input(CsvInputFormat::<Sale>::new()).mapper(Identity);
    stages.output(JsonLinesOutputFormat).build().unwrap().wait_for_completion(false).unwrap();
    assert_eq!(sandbox.parts(), [JSON.as_bytes()]);

    let semicolons = "Ås;1.5;\"a,\n\"\"b\"\"\"\nOslo;;\n";
    for (format, expected) in
        [(CsvOutputFormat::new(), CSV), (CsvOutputFormat::new().separator(b';').without_header(), semicolons)]
    {
        let sandbox = Sandbox::new();
        sandbox.write("a", JSON);
        let stages =
            Job::builder(&sandbox.conf, "to csv").input(JsonLinesInputFormat::<Sale>::new()).mapper(Identity);
        stages.map_only(format).build().unwrap().wait_for_completion(false).unwrap();
        assert_eq!(sandbox.parts(), [expected.as_bytes()]);
    }
}
