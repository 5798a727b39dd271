//! Seeded property tests.

use std::time::Duration;

use mr_conf::{Configuration, GenericOptions};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const SAMPLE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE configuration [<!ENTITY e "é">]>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>a</name><value>&e;${b}<![CDATA[<]]>&#65;</value><final>true</final></property>
  <xi:include href="absent.xml"><xi:fallback><property name="b" value="2"/></xi:fallback></xi:include>
</configuration>"#;

/// Text made of pieces that mean something to one of the parsers.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = [
        "<",
        ">",
        "&",
        "\"",
        "'",
        "]]>",
        "&amp;",
        "\r",
        "\n",
        "\t",
        " ",
        "${",
        "}",
        "a",
        "b",
        "env.",
        ":-",
        "é",
        "😀",
        "\u{85}",
        "\u{2028}",
        "-",
        "0x",
        "9223372036854775807",
        "1",
        "e",
        "d",
        ",",
        "=",
        "-D",
    ];
    vec(select(pieces.to_vec()), 0..8).prop_map(|pieces| pieces.concat())
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn xml_and_serde_round_trip(settings in btree_map(awkward_text(), awkward_text(), 0..8)) {
        let mut conf = Configuration::from_iter(settings);
        conf.add_xml("sample", SAMPLE).unwrap();
        conf.add_xml("lock", "<property name='valueless' final='true'/>").unwrap();

        let mut xml = Vec::new();
        conf.write_xml(&mut xml).unwrap();
        let mut from_xml = Configuration::new();
        from_xml.add_xml("written", xml).unwrap();
        let shipped: Configuration = serde_json::from_str(&serde_json::to_string(&conf).unwrap()).unwrap();

        prop_assert!(conf.iter().all(|(key, _)| shipped.source(key) == conf.source(key)));
        for copy in [from_xml, shipped] {
            prop_assert!(copy.iter().eq(conf.iter()), "{copy:?}");
            prop_assert!(copy.is_final("a") && copy.is_final("valueless") && !copy.is_final("b"));
        }
    }

    #[test]
    fn any_value_is_written_faithfully_or_refused(value in vec(any::<char>(), 0..4)) {
        let value = String::from_iter(value);
        match Configuration::from_iter([("k", &value)]).to_xml() {
            Ok(xml) => {
                let mut copy = Configuration::new();
                copy.add_xml("written", xml).unwrap();
                prop_assert_eq!(copy.get_raw("k"), Some(value.as_str()));
            }
            Err(error) => prop_assert_eq!(error.key(), Some("k")),
        }
    }

    #[test]
    fn a_truncated_file_is_an_error(length in 0..SAMPLE.len()) {
        let error = Configuration::new().add_xml("cut.xml", &SAMPLE.as_bytes()[..length]).unwrap_err();
        prop_assert!(error.to_string().starts_with("cut.xml"));
    }

    #[test]
    fn a_damaged_file_loads_or_is_named(edits in vec((any::<Index>(), any::<u8>()), 1..4)) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        let mut conf = Configuration::new();
        if let Err(error) = conf.add_xml("damaged.xml", bytes) {
            prop_assert!(error.to_string().starts_with("damaged.xml"), "{error}");
            prop_assert_eq!(conf.iter().count(), 0);
        }
    }

    #[test]
    fn getters_succeed_or_name_the_key(a in awkward_text(), b in awkward_text()) {
        let conf = Configuration::from_iter([("a", a), ("b", b)]);
        let errors = [
            conf.get_long("a", 0).err(),
            conf.get_double("a", 0.0).err(),
            conf.get_bytes("a", 0).err(),
            conf.get_duration("a", Duration::ZERO).err(),
            conf.get_ranges("a").err(),
            conf.get_ints("a").err(),
        ];
        prop_assert!(errors.iter().flatten().all(|error| error.key() == Some("a")));
    }

    #[test]
    fn arguments_after_a_double_dash_survive(args in vec(awkward_text(), 0..6)) {
        let line = ["--".to_owned()].into_iter().chain(args.clone());
        prop_assert_eq!(GenericOptions::new().apply(&mut Configuration::new(), line).unwrap(), args);
    }
}
