//! Files, sources, limits and messages.

use std::time::Duration;

use mr_conf::{Configuration, Result};

use crate::support::{assert_fails, folder, in_own_process, property};

fn load(xml: impl AsRef<[u8]>) -> Result<Configuration> {
    let mut conf = Configuration::new();
    conf.add_xml("job.xml", xml).map(|()| conf)
}

#[test]
fn site_files_load_in_order_from_the_environment() {
    let core = format!("<c>{}{}</c>", property("a", "core"), property("tmp", "/tmp/${user.name}"));
    let dir = folder([
        ("core-site.xml", core),
        ("mapred-site.xml", property("a", "mapred")),
        ("kms-site.xml", property("b", "not for clients")),
    ]);
    in_own_process(
        |child| _ = child.env("HADOOP_CONF_DIR", dir.path()).env("USER", "someone"),
        || {
            let settings = Configuration::from_env().unwrap().expanded().unwrap();
            assert_eq!(settings, [("a".into(), "mapred".into()), ("tmp".into(), "/tmp/someone".into())]);
        },
    );
    assert_fails(Configuration::from_dir(dir.path().join("absent")), "absent");
    assert_fails(Configuration::from_dir(dir.path().join("core-site.xml")), "not a folder");
}

#[test]
fn errors_name_key_value_and_source() {
    let conf = load(format!("<c>\r\n\r\n{}</c>", property("mapred.reduce.tasks", "four"))).unwrap();
    assert_eq!(
        conf.get_int("mapreduce.job.reduces", 1).unwrap_err().to_string(),
        r#"mapreduce.job.reduces is "four" (from job.xml:3, as mapred.reduce.tasks): expected a whole number"#
    );
    assert_fails(conf.get_parsed::<u8>("mapreduce.job.reduces"), "job.xml:3");
    assert_fails(conf.require("input"), "input is not set");
    assert_fails(load("<c>\n<a>x & y</a></c>"), "job.xml: bad XML: malformed entity reference at 2:");
    assert_fails(load(b"<c>\n\xe9</c>"), "job.xml: line 2 is not valid UTF-8");
    assert_fails(load("<?xml version='1.0' encoding='nope'?><c/>"), "unknown encoding \"nope\"");
}

#[test]
fn unsigned_sizes_and_times_refuse_negatives() {
    let conf =
        Configuration::from_iter([("negative", "-1"), ("bare", "1500"), ("huge", "9223372036854775807d")]);
    assert_fails(conf.get_bytes("negative", 0), "not negative");
    assert_fails(conf.get_duration("negative", Duration::ZERO), "not negative");
    assert_eq!(conf.get_duration("bare", Duration::ZERO).unwrap(), Duration::from_millis(1500));
    assert_eq!(conf.get_duration("huge", Duration::ZERO).unwrap(), Duration::MAX);
}

#[test]
fn declared_encodings_are_honoured() {
    let cases: [(&str, &[u8], &str); 3] =
        [("windows-1252", b"\x80", "€"), ("Shift_JIS", b"\x93\xfa", "日"), ("utf-16", "é".as_bytes(), "é")];
    for (label, bytes, expected) in cases {
        let head = format!("<?xml version='1.0' encoding = '{label}'?>\r\n<property name='a' value='");
        assert_eq!(load([head.as_bytes(), bytes, b"'/>"].concat()).unwrap().get_raw("a"), Some(expected));
    }
}

#[test]
fn a_failed_resource_or_a_changed_clone_leaves_the_original() {
    let mut conf = load(property("a", "1")).unwrap();
    assert_fails(
        conf.add_xml("x", format!("<c>{}<include href='absent'/></c>", property("a", "2"))),
        "absent",
    );
    conf.clone().set("a", 3);
    assert_eq!(conf.get_raw("a"), Some("1"));
}

#[test]
fn includes_are_relative_to_the_including_file() {
    let dir = folder([
        ("top.xml", "<include href='sub/middle.xml'/>".to_owned()),
        ("sub/middle.xml", "<include href='leaf.xml'/>".to_owned()),
        ("sub/leaf.xml", property("a", "1")),
    ]);
    let conf = load(format!("<include href='file://{}/top.xml'/>", dir.path().display())).unwrap();
    assert!(conf.source("a").unwrap().to_string().ends_with("sub/leaf.xml:1"));
    assert_fails(load("<include href='other:/site.xml'/>"), "only local files");
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| format!("{}{}{}", "<c>".repeat(depth), property("a", "1"), "</c>".repeat(depth));
    assert!(load(nested(99)).unwrap().contains("a"));
    assert_fails(load(nested(100)), "nest over 100 deep");
    assert_fails(load(nested(50_000)), "nest over 100 deep");
}

#[test]
fn includes_and_size_are_limited() {
    let many = format!("<c>{}</c>", "<include href='empty.xml'/>".repeat(1001));
    let dir =
        folder([("loop.xml", "<include href='loop.xml'/>"), ("many.xml", &many), ("empty.xml", "<c/>")]);
    std::fs::File::create(dir.path().join("huge.xml")).unwrap().set_len(1 << 30).unwrap();
    let add = |name| Configuration::new().add_resource(dir.path().join(name));
    assert_fails(add("loop.xml"), "include each other");
    assert_fails(add("many.xml"), "1000 includes");
    assert_fails(add("huge.xml"), "64 MB");
}

#[test]
fn entity_expansion_is_limited() {
    let document =
        |entities: &str, body: &str| format!("<!DOCTYPE c [{entities}]><c>{}</c>", property("a", body));
    let nested = load(document("<!ENTITY x 'v'><!ENTITY y '&x;&x;'>", "&y;")).unwrap();
    assert_eq!(nested.get_raw("a"), Some("vv"));

    let doubling: String = (1..40).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect();
    assert_fails(load(document(&format!("<!ENTITY e0 'v'>{doubling}"), "&e39;")), "loop");
    for start in ["", "<![CDATA[<!ENTITY]]>"] {
        let long = format!("<!ENTITY e '{start}{}'>", "v".repeat(100_000));
        assert_fails(load(document(&long, &"&e;".repeat(1000))), "could expand past 64 MB");
    }
    assert_fails(load(document("<!ENTITY e SYSTEM 'other.xml'>", "&e;")), "external entities are never read");
}

#[test]
fn a_misspelt_element_does_not_drop_its_setting() {
    let misspelt = |right, wrong| load(property("a", "1").replace(right, wrong));
    assert_fails(misspelt("name", "Name"), "job.xml:1: the property has <Name> but no <name>");
    assert_fails(misspelt("value", "vlaue"), "<vlaue> but no <value>");
    assert_fails(misspelt("property", "propery"), "<propery> should be <property>");
    assert_eq!(misspelt("<value>", "<note/><value>").unwrap().get_int("a", 0).unwrap(), 1);
}
