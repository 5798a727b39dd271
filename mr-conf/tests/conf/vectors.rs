//! Results recorded from Hadoop 3.5.0. The intended differences are spelt out here.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use mr_conf::{Configuration, GenericOptions, Result, current_key, deprecated_keys};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{folder, in_own_process};

fn lines(name: &str) -> Vec<String> {
    let bundled = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/vectors");
    let dir = PathBuf::from(env::var_os("MR_VECTORS").unwrap_or(bundled.into()));
    let lines: Vec<_> = fs::read_to_string(dir.join(name)).unwrap().lines().map(str::to_owned).collect();
    assert!(!lines.is_empty(), "{name} has no rows");
    lines
}

fn rows(name: &str) -> Vec<Value> {
    lines(name).iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn files_of(row: &Value) -> TempDir {
    folder(row["files"].as_object().unwrap().iter().map(|(name, content)| match content.get("hex") {
        Some(digits) => (name, hex::decode(text(digits)).unwrap()),
        None => (name, text(content).into()),
    }))
}

/// A recorded result, with `None` where Hadoop threw.
fn recorded(result: &Value) -> Option<Value> {
    result.get("error").is_none().then(|| result.clone())
}

#[test]
fn resources_and_expansion() {
    let environment = [("VEC_SET", "from-env"), ("VEC_EMPTY", "")];
    in_own_process(
        |child| _ = child.envs(environment).env_remove("VEC_UNSET"),
        || assert!(rows("conf.jsonl").iter().map(check_steps).sum::<usize>() > 100),
    );
}

/// Runs a row's steps and counts the results compared.
fn check_steps(row: &Value) -> usize {
    let dir = files_of(row);
    let mut conf = Configuration::new();
    let (mut is_loaded, mut has_unset, mut compared) = (true, false, 0);
    for step in row["steps"].as_array().unwrap() {
        let key = step["key"].as_str().unwrap_or_default();
        match text(&step["op"]) {
            "add" => is_loaded &= conf.add_optional_resource(dir.path().join(text(&step["file"]))).is_ok(),
            "set" => conf.set(key, text(&step["value"])),
            "reload" => conf.reload().unwrap(),
            "unset" => {
                conf.unset(key);
                has_unset = true;
            }
            "raw" => assert_eq!(json!(conf.get_raw(key)), step["result"], "{row}"),
            "get" => {
                let expected = match (text(&row["name"]), key.trim()) {
                    ("doctype external entity", _) => None,
                    ("attribute form", "c") => Some(json!(" v ")),
                    ("expand ${vec.prop}", _) => Some(json!("from-conf")),
                    ("deprecated set old", _) if has_unset => Some(Value::Null),
                    _ => recorded(&step["result"]),
                };
                let actual = conf.get(key).ok().filter(|_| is_loaded).map(|value| json!(value));
                assert_eq!(actual, expected, "{step} in {row}");
                compared += 1;
            }
            other => panic!("unknown step {other}"),
        }
    }
    compared
}

#[test]
fn typed_getters() {
    for row in rows("conf-typed.jsonl") {
        let (getter, value) = (text(&row["getter"]), text(&row["value"]));
        let is_bad_boolean = row["result"] == "default" && !value.trim().is_empty();
        let expected = recorded(&row["result"]).filter(|_| !is_bad_boolean);
        let actual = call(&Configuration::from_iter([("k", value)]), getter);
        assert_eq!(actual.map_err(|error| assert_eq!(error.key(), Some("k"))).ok(), expected, "{row}");
    }
}

fn call(conf: &Configuration, getter: &str) -> Result<Value> {
    Ok(match getter {
        "getInt" => json!(conf.get_int("k", 0)?),
        "getLong" => json!(conf.get_long("k", 0)?),
        "getLongBytes" => json!(conf.get_signed_bytes("k", 0)?),
        "getDouble" => json!(format!("{:016x}", conf.get_double("k", 0.0)?.to_bits())),
        "getBoolean" => match (conf.get_bool("k", false)?, conf.get_bool("k", true)?) {
            (false, true) => json!("default"),
            (value, _) => json!(value),
        },
        "getTimeDuration ms" => json!(conf.get_time_in("k", 0, Duration::from_millis(1))?),
        "getTimeDuration s" => json!(conf.get_time_in("k", 0, Duration::from_secs(1))?),
        "getTrimmed" => json!(conf.get_trimmed("k")?),
        "getStrings" => json!(Some(conf.get_strings("k")?).filter(|items| !items.is_empty())),
        "getTrimmedStrings" => json!(conf.get_trimmed_strings("k")?),
        "getTrimmedStringCollection" => json!(conf.get_distinct_strings("k")?),
        "getInts" => json!(conf.get_ints("k")?),
        "getRange" => {
            let ranges = conf.get_ranges("k")?;
            let included: Vec<_> = (0..=12).filter(|&number| ranges.contains(number)).collect();
            json!({"string": ranges.to_string(), "included": included})
        }
        other => panic!("unknown getter {other}"),
    })
}

#[test]
fn deprecated_spellings() {
    for line in lines("conf-deprecated.tsv") {
        let (old, current) = line.split_once('\t').unwrap();
        assert_eq!(current_key(old), current);
        assert!(deprecated_keys(current).any(|key| key == old), "{line}");
        assert_eq!(Configuration::from_iter([(old, 1)]).get_raw(current), Some("1"));
    }
}

#[test]
fn generic_options() {
    in_own_process(
        |_| (),
        || {
            for row in rows("generic-options.jsonl") {
                let dir = files_of(&row);
                env::set_current_dir(dir.path()).unwrap();
                let cases = row["cases"].as_array().unwrap();
                assert!(cases.len() > 50);
                cases.iter().for_each(check_command_line);
            }
        },
    );
}

type Outcome = (BTreeMap<String, String>, Vec<String>);

fn check_command_line(case: &Value) {
    let argv: Vec<_> = case["argv"].as_array().unwrap().iter().map(text).collect();
    let mut conf = Configuration::new();
    let actual = GenericOptions::new().apply(&mut conf, &argv).ok();
    let actual = actual.map(|rest| (conf.iter().map(|(k, v)| (k.to_owned(), v.to_owned())).collect(), rest));
    assert_eq!(actual, expected_outcome(&argv, &case["result"]), "{case}");
}

fn expected_outcome(argv: &[&str], result: &Value) -> Option<Outcome> {
    let hadoop_ignores_it = matches!(
        argv,
        ["-D", "uuyisht", ..] | ["-Duuyisht" | "-Dfoo" | "-Debug", ..] | ["-conf", "nope.xml"]
    );
    if result["ok"] != true || hadoop_ignores_it {
        return None;
    }
    let cwd = env::current_dir().unwrap().display().to_string();
    let setting = |key: &str, value: &str| (current_key(key).to_owned(), value.replace("$CWD", &cwd));
    let recorded = result["conf"].as_object().unwrap();
    let mut conf: BTreeMap<_, _> = recorded.iter().map(|(key, value)| setting(key, text(value))).collect();

    // Hadoop leaves options that follow another argument. We apply them.
    let mut rest = Vec::from_iter(argv.first().filter(|&&arg| arg == "-").map(|&arg| arg.to_owned()));
    let mut remaining = result["remaining"].as_array().unwrap().iter().map(text);
    while let Some(arg) = remaining.next() {
        if argv.contains(&"--") || !["-D", "-conf", "-files", "-jt"].contains(&arg) {
            rest.push(arg.to_owned());
            continue;
        }
        let late = match (arg, remaining.next().unwrap()) {
            ("-D", pair) => vec![pair.split_once('=').unwrap()],
            ("-conf", "one.xml") => vec![("uuyisht", "one"), ("only", "arwj"), ("locked", "one")],
            ("-conf", "two.xml") => vec![("uuyisht", "two")],
            ("-files", "a.txt") => vec![("tmpfiles", "file:$CWD/a.txt")],
            ("-jt", "local") => {
                vec![("mapreduce.framework.name", "local"), ("yarn.resourcemanager.address", "local")]
            }
            other => panic!("unknown late option {other:?}"),
        };
        conf.extend(late.into_iter().map(|(key, value)| setting(key, value)));
    }
    Some((conf, rest))
}
