//! Reading keys into structs.

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::time::Duration;

use mr_conf::{Configuration, Result};
use serde::Deserialize;

use crate::support::assert_fails;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct App {
    name: String,
    #[serde(rename = "sort.spill.percent")]
    percent: f32,
    ports: Vec<u16>,
    pair: (bool, i8),
    mode: Option<Mode>,
    retry: Option<Retry>,
    env: BTreeMap<String, String>,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Thread,
    Process,
}

#[derive(Debug, PartialEq, Deserialize)]
struct Retry {
    times: NonZeroU8,
    wait: Duration,
}

fn app(settings: &[(&str, &str)]) -> Result<App> {
    Configuration::from_iter(settings.iter().copied()).extract("app")
}

#[test]
fn reads_every_shape() {
    let actual = app(&[
        ("app.name", "${application}!"),
        ("application", "crawl"),
        ("app.sort.spill.percent", "0.5f"),
        ("app.ports", "80,\n 0x1bb"),
        ("app.pair", "TRUE,-3"),
        ("app.mode", " process "),
        ("app.retry.times", "3"),
        ("app.retry.wait", "1500ms"),
        ("app.retry.unknown", "ignored"),
        ("app.env.a.b", "1"),
    ]);
    let expected = App {
        name: "crawl!".into(),
        percent: 0.5,
        ports: vec![80, 443],
        pair: (true, -3),
        mode: Some(Mode::Process),
        retry: Some(Retry { times: NonZeroU8::new(3).unwrap(), wait: Duration::from_millis(1500) }),
        env: [("a.b".into(), "1".into())].into(),
    };
    assert_eq!(actual.unwrap(), expected);
    assert_eq!(app(&[]).unwrap(), App::default());
}

#[test]
fn errors_name_the_whole_key() {
    assert_fails(app(&[("app.retry.times", "3")]), "app.retry.wait is not set");
    assert_fails(app(&[("app.retry.times", "0")]), "app.retry.times is \"0\" (from the program)");
    assert_fails(app(&[("app.ports", "80,70000")]), "a smaller number in place of \"70000\"");
    assert_fails(app(&[("app.pair", "true,1,2")]), "app.pair is");
    assert_fails(app(&[("app.mode", "fork")]), "app.mode is \"fork\"");
    assert_fails(app(&[("app.nmae", "x")]), "app.*: unknown field `nmae`");
}
