//! The variables that a script gets on top of ours.

use std::collections::BTreeMap;

use anyhow::Result;
use mr_conf::deprecated_keys;
use mr_mapreduce::Task;
use mr_mapreduce::input::CombineFileSplit;

/// `-cmdenv NAME=VALUE` is kept under this prefix and the name, so that the value can hold anything.
pub(in crate::streaming) const COMMAND_ENV: &str = "stream.cmdenv.";

/// Linux starts no program that has a longer variable.
const MAX_VARIABLE_BYTES: usize = 128 << 10;

pub(super) fn environment(task: &Task) -> Result<BTreeMap<String, String>> {
    let mut conf = task.task_conf();
    if let Some(shared) = task.work_dir()?.parent() {
        conf.set("mapreduce.job.local.dir", shared.display());
    }
    let combined = task.split().and_then(|split| split.decode::<CombineFileSplit>().ok());
    if let Some(first) = combined.as_ref().and_then(|combined| combined.0.first()) {
        conf.set("mapreduce.map.input.file", &first.path);
        conf.set("mapreduce.map.input.start", first.start);
        conf.set("mapreduce.map.input.length", first.length);
    }
    let mut variables = BTreeMap::new();

    let side = if task.is_map() { "mapreduce.map.env" } else { "mapreduce.reduce.env" };
    let listed = conf.get_or(if conf.contains(side) { side } else { "mapred.child.env" }, "")?;
    let assignments = listed.split(',').filter_map(|pair| pair.trim_start().split_once('='));
    variables.extend(assignments.map(|(name, value)| (name.to_owned(), substitute(value))));

    let limit = usize::try_from(conf.get_int("stream.jobconf.truncate.limit", -1)?).unwrap_or(usize::MAX);
    let mut given = Vec::new();
    for (key, raw) in conf.iter() {
        // A long list of inputs would be expanded in vain for each of its files.
        if raw.len().min(limit) > MAX_VARIABLE_BYTES && !key.starts_with(COMMAND_ENV) {
            continue;
        }
        let value = conf.require(key)?;
        if let Some(name) = key.strip_prefix(COMMAND_ENV) {
            given.push((name.to_owned(), value));
            continue;
        }
        if let Some(name) = key.strip_prefix(side).and_then(|rest| rest.strip_prefix('.')) {
            variables.insert(name.to_owned(), substitute(&value));
        }
        let value: String = value.chars().take(limit).collect();
        for key in deprecated_keys(key).map(String::from).chain([key.to_owned()]) {
            if key.len() + value.len() + 2 <= MAX_VARIABLE_BYTES && !value.contains('\0') {
                variables.insert(key.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value.clone());
            }
        }
    }

    let added = conf.get_or("stream.addenvironment", "")?;
    let added = added.split(' ').filter_map(|pair| pair.split_once('='));
    variables.insert("TMPDIR".into(), std::path::absolute(std::env::temp_dir())?.display().to_string());
    variables.insert("PWD".into(), task.work_dir()?.display().to_string());
    variables.extend(added.map(|(name, value)| (name.into(), value.into())).chain(given));
    Ok(variables)
}

/// Replaces each `$NAME` with our own variable, as in `PATH=$PATH:/opt/bin`.
fn substitute(value: &str) -> String {
    let mut pieces = value.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(piece.len());
        match piece.split_at(end) {
            ("", rest) => text + "$" + rest,
            (name, rest) => text + &std::env::var(name).unwrap_or_default() + rest,
        }
    })
}
