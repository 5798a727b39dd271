//! Checks that every dependency is used, and has a licence that lets anyone ship our programs.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use spdx::{Expression, ParseMode};

use crate::shell;

/// They ask for a notice at most.
const PERMISSIVE: [&str; 11] = [
    "0BSD",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "CC0-1.0",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Zlib",
    "bzip2-1.0.6",
];
/// Named only to turn a feature on.
const FEATURES_ONLY: [&str; 2] = ["reqwest", "serde_derive"];

pub(crate) fn check() -> Result<()> {
    let problems = [bad_licences()?, unused()?].concat();
    ensure!(problems.is_empty(), "{}", problems.join("; "));
    Ok(())
}

fn bad_licences() -> Result<Vec<String>> {
    let tree = "tree --workspace --all-features --edges no-dev --prefix none --format {p}|{l}|";
    let tree = shell::output(&mut shell::cargo(tree))?;
    let packages = tree.lines().filter_map(|line| line.rsplit_once('|')?.0.split_once('|'));
    let bad: BTreeSet<_> = packages.filter(|(_, licence)| !is_permissive(licence)).collect();
    Ok(bad.iter().map(|(package, licence)| format!("{package} has the licence '{licence}'")).collect())
}

fn is_permissive(licence: &str) -> bool {
    let is_listed =
        |need: &spdx::LicenseReq| need.license.id().is_some_and(|id| PERMISSIVE.contains(&id.name));
    Expression::parse_mode(licence, ParseMode::LAX).is_ok_and(|choice| choice.evaluate(is_listed))
}

fn unused() -> Result<Vec<String>> {
    let root = manifest(shell::root())?;
    let mut spare = BTreeSet::from_iter(dependency_names(&root["workspace"]));
    let mut problems = Vec::new();
    for member in root["workspace"]["members"].as_array().context("the workspace has no members")? {
        let folder = shell::root().join(member.as_str().context("a member is not a name")?);
        let (manifest, code) = (manifest(&folder)?, rust_code(&folder)?);
        for name in dependency_names(&manifest) {
            spare.remove(name);
            if !is_used(name, &code) && !FEATURES_ONLY.contains(&name) {
                problems.push(format!("{} does not use {name}", folder.display()));
            }
        }
    }
    problems.extend(spare.iter().map(|name| format!("no member depends on {name}")));
    Ok(problems)
}

fn manifest(folder: &Path) -> Result<toml::Value> {
    Ok(toml::from_str(&shell::read(&folder.join("Cargo.toml"))?)?)
}

/// The keys of every table of dependencies, at any depth.
fn dependency_names(manifest: &toml::Value) -> Vec<&str> {
    let entries = manifest.as_table().into_iter().flatten();
    entries
        .flat_map(|(key, value)| match value.as_table() {
            Some(names) if key.ends_with("dependencies") => names.keys().map(String::as_str).collect(),
            _ => dependency_names(value),
        })
        .collect()
}

fn rust_code(path: &Path) -> Result<String> {
    match path.extension() {
        _ if path.is_dir() => shell::list(path)?.iter().map(|entry| rust_code(entry)).collect(),
        Some(extension) if extension == "rs" => shell::read(path),
        _ => Ok(String::new()),
    }
}

/// Whether a path starts with the crate's name, or the crate is imported whole.
fn is_used(package: &str, code: &str) -> bool {
    // The library of `rust-ini` is `ini`, as is the custom.
    let name = package.trim_start_matches("rust-").replace('-', "_");
    code.match_indices(&name).any(|(at, _)| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        let starts =
            !before.trim_end_matches("::").ends_with(|last: char| last.is_alphanumeric() || last == '_');
        starts && (after.starts_with("::") || before.ends_with("use ") && after.starts_with([';', ' ']))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_licence_passes_if_one_whole_choice_is_permissive() {
        let good = ["MIT", "MIT/Apache-2.0", "GPL-2.0-only OR MIT", "(MIT OR Apache-2.0) AND Unicode-3.0"];
        assert!(good.into_iter().all(is_permissive));
        assert!(!["", "MPL-2.0", "MIT AND GPL-3.0-only"].into_iter().any(is_permissive));
    }

    #[test]
    fn only_a_crates_own_name_is_a_use() {
        let uses = |code| is_used("a-b", code);
        assert!(["x(a_b::f())", "pub use a_b;", "use a_b as c;", "<::a_b::T>"].into_iter().all(uses));
        assert!(!["let a_b = 1;", "use self::a_b::f;", "za_b::f()", "use a_bc;"].into_iter().any(uses));
    }
}
