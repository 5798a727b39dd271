//! Configuration XML.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use mr_conf::Configuration;

use super::{Case, Sample, expect};
use crate::shell;

pub(super) fn case(samples: &[Sample]) -> Box<dyn Case> {
    // XML cannot hold NUL.
    let setting = |sample: &Sample| {
        (format!("key<&>.{}", sample.number), format!(" {} ", sample.text.replace('\0', "")))
    };
    Box::new(Settings { samples: samples.len(), settings: samples.iter().map(setting).collect() })
}

struct Settings {
    samples: usize,
    settings: BTreeMap<String, String>,
}

impl Case for Settings {
    fn name(&self) -> String {
        format!("conf-{}", self.samples)
    }

    fn write(&self, path: &Path) -> Result<()> {
        let mut conf = Configuration::new();
        self.settings.iter().for_each(|(key, value)| conf.set(key, value));
        shell::write(path, conf.to_xml()?)
    }

    fn check(&self, path: &Path) -> Result<()> {
        let mut conf = Configuration::new();
        conf.add_resource(path)?;
        expect("the number of settings", self.settings.len(), conf.iter().count())?;
        self.settings.iter().try_for_each(|(key, value)| expect(key, Some(value.as_str()), conf.get_raw(key)))
    }
}
