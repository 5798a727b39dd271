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
    // A script's tools know nothing of `file:`.
    if let Some(folder) = task.output_dir().ok().and_then(|folder| folder.to_local()) {
        conf.set("mapreduce.task.output.dir", folder.display());
    }
    let combined = task.split().and_then(|split| split.decode::<CombineFileSplit>().ok());
    if let Some(first) = combined.as_ref().and_then(|combined| combined.0.first()) {
        conf.set("mapreduce.map.input.file", &first.path);
        conf.set("mapreduce.map.input.start", first.start);
        conf.set("mapreduce.map.input.length", first.length);
    }
    let (mut variables, here) = (BTreeMap::new(), task.work_dir()?.display().to_string());

    let side = if task.is_map() { "mapreduce.map.env" } else { "mapreduce.reduce.env" };
    let listed = conf.get_or(if conf.contains(side) { side } else { "mapred.child.env" }, "")?;
    let assignments = listed.split(',').filter_map(|pair| pair.trim_start().split_once('='));
    variables.extend(assignments.map(|(name, value)| (name.to_owned(), substitute(value, &here))));

    let limit = usize::try_from(conf.get_int("stream.jobconf.truncate.limit", -1)?).unwrap_or(usize::MAX);
    let mut given = Vec::new();
    for (key, raw) in conf.iter().filter(|(key, _)| !is_store_secret(key)) {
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
            variables.insert(name.to_owned(), substitute(&value, &here));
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
    variables.insert("PWD".into(), here);
    variables.extend(added.map(|(name, value)| (name.into(), value.into())).chain(given));
    Ok(variables)
}

/// The keys to an object store are the job's. A script gets them only from `-cmdenv` or our own variables.
fn is_store_secret(key: &str) -> bool {
    let ends = [".key", "AccessKey", "AccessKeyId", ".token", ".secret", ".password"];
    key.starts_with("fs.") && ends.iter().any(|end| key.ends_with(end))
}

/// Replaces each `$NAME`, `${NAME}` and `{{NAME}}` with our own variable, as in `PATH=$PATH:/opt/bin`.
///
/// `PWD` is `here`, the script's folder, which holds the side files.
fn substitute(mut rest: &str, here: &str) -> String {
    let mut text = String::new();
    while let Some(first) = rest.chars().next() {
        let variable = [("${", "}"), ("{{", "}}"), ("$", "")].into_iter().find_map(|(open, close)| {
            let inside = rest.strip_prefix(open)?;
            let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
            Some((&inside[..end], inside[end..].strip_prefix(close).filter(|_| end > 0)?))
        });
        match variable {
            Some(("PWD", _)) => text += here,
            Some((name, _)) => text += &std::env::var(name).unwrap_or_default(),
            None => text.push(first),
        }
        rest = variable.map_or(&rest[first.len_utf8()..], |(_, after)| after);
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_variable_is_replaced() {
        let path = std::env::var("PATH").unwrap();
        let replaced = super::substitute("$PATH:${PATH}x:{{PATH}}:$PWD/é:$MR_UNSET:$ {{ ${a", "/work");
        assert_eq!(replaced, format!("{path}:{path}x:{path}:/work/é::$ {{{{ ${{a"));
    }
}
