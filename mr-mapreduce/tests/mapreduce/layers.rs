//! Each layer of the crate imports only those before it, by their real paths.

use std::path::Path;

const LAYERS: [&str; 10] =
    ["base", "shuffle", "task", "commit", "api", "exec", "library", "runtime", "pipeline", "testing"];

/// The top-level names that `source`, a module `depth` levels below the crate's root, reaches for.
fn imports(source: &str, depth: usize) -> Vec<String> {
    let code: Vec<_> = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n").replace(&"super::".repeat(depth), "crate::");
    let path = regex::Regex::new(r"\bcrate::(\w*)").unwrap();
    path.captures_iter(&code).map(|found| found[1].to_owned()).collect()
}

fn check(path: &Path, depth: usize, allowed: &[&str], faults: &mut Vec<String>) {
    if path.is_dir() {
        for entry in std::fs::read_dir(path).unwrap().map(Result::unwrap) {
            check(&entry.path(), depth + usize::from(entry.file_name() != "mod.rs"), allowed, faults);
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let source = std::fs::read_to_string(path).unwrap();
        // A test module's `super` is the file itself.
        let source = source.replace("    use super::", "    use self::");
        let upward = imports(&source, depth).into_iter().filter(|name| !allowed.contains(&name.as_str()));
        faults.extend(upward.map(|name| format!("{} imports crate::{name}", path.display())));
    }
}

#[test]
fn no_layer_imports_a_later_one() {
    let mut faults = Vec::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap().map(Result::unwrap) {
        match LAYERS.iter().position(|&layer| entry.file_name() == layer) {
            Some(place) => check(&entry.path(), 1, &LAYERS[..=place], &mut faults),
            None if entry.file_name() == "lib.rs" || entry.file_name() == "prelude.rs" => {}
            None => faults.push(format!("{} is in no layer", entry.path().display())),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn imports_are_found_in_every_spelling() {
    let source =
        "/// crate::doc\nuse crate::{Job};\nuse super::super::exec::Plan;\nfn f(_: crate::api::Values) {}";
    assert_eq!(imports(source, 2), ["", "exec", "api"]);
}
