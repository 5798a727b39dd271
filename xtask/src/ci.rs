//! `cargo xtask ci [STEP...]`: every check of the project, quick ones first.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::{bench, build, python, shell};

type Step = (&'static str, fn() -> Result<()>);

/// Steps share builds: one for tests, one for checks and one for release. A new flag or feature set costs another.
const STEPS: &[Step] = &[
    ("test", || cargo("test --workspace --locked")),
    ("fmt", || cargo("fmt --all --check")),
    ("clippy", || cargo("clippy --workspace --all-targets -- -D warnings")),
    ("doc", doc),
    ("features", libraries_build_alone),
    ("python", lint_python),
    ("dependencies", crate::dependencies::check),
    ("bench", try_benchmark),
    ("end-to-end", end_to_end),
    ("manual", crate::manual::check),
    ("page", || xtask(&["page"])),
    ("conform", || xtask(&["conform"])),
    ("s3", || xtask(&["s3", "test", "--short"])),
    ("cluster", || xtask(&["cluster", "test", "--short", "--secure"])),
];

const MOST_CRATES: usize = 65;
const LIBRARIES: [&str; 4] = ["mr-conf", "mr-io", "mr-mapreduce", "mr-mapred"];
/// The web, HDFS and command-line crates, which only optional features may bring in.
const HEAVY: [&str; 10] = [
    "object_store",
    "maud",
    "tiny_http",
    "hadoop-native",
    "hdfs-native",
    "prost",
    "tokio",
    "jiff",
    "uzers",
    "arrow-array",
];
const PYTEST: &str = "pytest==9.2.0";
/// The linters, and every package that `xtask/python` imports: mypy reads their types.
const PYTHON_PACKAGES: &[&str] = &[
    "ruff==0.17.8",
    "mypy==2.5.0",
    bench::DUCKDB,
    bench::POLARS,
    crate::page::PLAYWRIGHT,
    crate::conform::luigi::LUIGI,
    PYTEST,
];

pub(crate) fn run(args: &[String]) -> Result<()> {
    run_steps(STEPS, args)
}

/// Runs the steps named in `chosen`, or all. A failure does not stop the rest, so one run shows every problem.
fn run_steps(steps: &[Step], chosen: &[String]) -> Result<()> {
    let names: Vec<&str> = steps.iter().map(|(name, _)| *name).collect();
    for name in chosen {
        ensure!(names.contains(&name.as_str()), "unknown step '{name}': choose from {}", names.join(" "));
    }
    let mut summary = String::new();
    let mut failed = Vec::new();
    for &(name, step) in
        steps.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|c| c == name))
    {
        eprintln!("\n== {name}");
        let start = Instant::now();
        let verdict = match step() {
            Ok(()) => "ok".to_string(),
            Err(error) => {
                failed.push(name);
                format!("FAILED: {error:#}")
            }
        };
        let line = format!("{name:<13}{:>6.1} s  {verdict}\n", start.elapsed().as_secs_f64());
        eprint!("== {line}");
        summary += &line;
    }
    eprint!("\n{summary}");
    ensure!(failed.is_empty(), "failed steps: {}", failed.join(" "));
    Ok(())
}

fn cargo(args: &str) -> Result<()> {
    shell::run(&mut shell::cargo(args))
}

fn xtask(args: &[&str]) -> Result<()> {
    crate::dispatch(&args.iter().map(|&arg| arg.to_owned()).collect::<Vec<_>>())
}

fn doc() -> Result<()> {
    shell::run(shell::cargo("doc --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"))
}

/// In a workspace build, one crate's features can hide another's missing ones.
fn libraries_build_alone() -> Result<()> {
    for name in LIBRARIES {
        let heavy = heavy_dependencies(&format!("--package {name} --no-default-features"))?;
        ensure!(heavy.is_empty(), "{name} without features depends on {}", heavy.join(", "));
        cargo(&format!("check --package {name} --lib --no-default-features"))?;
    }
    let count = dependencies("--package mr-mapreduce --no-default-features")?.len();
    ensure!(count <= MOST_CRATES, "mr-mapreduce without features builds {count} crates, over {MOST_CRATES}");
    cargo("check --package mr-io --lib --features plain-loads")?;
    let heavy = heavy_dependencies(crate::example::SELECTION)?;
    ensure!(heavy.is_empty(), "`cargo xtask example` builds {}", heavy.join(", "));
    let examples = heavy_dependencies("--package mr-examples")?;
    ensure!(!examples.contains(&"arrow-array"), "the first example that a user runs must not build Arrow");
    let heavy = heavy_dependencies("--package mr-mapred")?;
    ensure!(heavy == HEAVY, "the list of heavy crates is stale: `mr` has only {}", heavy.join(", "));
    Ok(())
}

/// Each as `NAME VERSION`, with the selected crate.
fn dependencies(selection: &str) -> Result<BTreeSet<String>> {
    let tree = shell::output(&mut shell::cargo(&format!("tree --edges no-dev --prefix none {selection}")))?;
    Ok(tree.lines().map(|line| line.trim_end_matches(" (*)").to_owned()).collect())
}

fn heavy_dependencies(selection: &str) -> Result<Vec<&'static str>> {
    let crates = dependencies(selection)?;
    let is_used = |name: &&str| crates.iter().any(|line| line.split(' ').next() == Some(name));
    Ok(HEAVY.into_iter().filter(is_used).collect())
}

fn lint_python() -> Result<()> {
    let python = python::interpreter(PYTHON_PACKAGES)?;
    for (linter, args) in [("ruff", "check"), ("mypy", "--strict")] {
        let mut command = Command::new(&python);
        command.args(["-m", linter, args, "--cache-dir"]).arg(shell::cache_dir().join(linter));
        shell::run(command.arg("xtask/python").current_dir(shell::root()))?;
    }
    Ok(())
}

/// Every case once, on the programs that the `test` step built.
fn try_benchmark() -> Result<()> {
    cargo("test --workspace --no-run --quiet")?;
    let programs = shell::target_dir().join("debug");
    xtask(&["bench", "--tiny", "--runs", "1", "--peers", "none", "--programs", &programs.to_string_lossy()])
}

fn end_to_end() -> Result<()> {
    let mut pytest = Command::new(python::interpreter(&[PYTEST])?);
    pytest.args(["-m", "pytest", "--quiet", "-p", "no:cacheprovider", "xtask/python/end_to_end"]);
    pytest.env("PATH", shell::path_with(&build::release()?)).env_remove("HADOOP_CONF_DIR");
    shell::run(pytest.current_dir(shell::root()))
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;

    const SAMPLE: &[Step] = &[("a", || bail!("broken")), ("b", || Ok(())), ("c", || bail!("broken"))];

    fn outcome(chosen: &[&str]) -> Result<(), String> {
        let chosen: Vec<String> = chosen.iter().map(|&name| name.into()).collect();
        run_steps(SAMPLE, &chosen).map_err(|error| error.to_string())
    }

    #[test]
    fn runs_the_chosen_steps_and_reports_each_failure() {
        assert_eq!(outcome(&[]).unwrap_err(), "failed steps: a c");
        assert_eq!(outcome(&["b", "c"]).unwrap_err(), "failed steps: c");
        assert_eq!(outcome(&["b"]), Ok(()));
        assert_eq!(outcome(&["b", "x"]).unwrap_err(), "unknown step 'x': choose from a b c");
    }
}
