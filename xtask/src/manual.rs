//! CI's `manual` step: does what the README and the teaching pages tell a reader to do, in an empty folder.
//!
//! | Fence | Meaning |
//! |---|---|
//! | `sh` | Commands that must succeed. A page's blocks share one shell, where `$CHECKOUT` is the workspace |
//! | `text` | All that the `sh` block before it prints on standard output |
//! | `rust` | The next part of `src/main.rs`, in the shell's current folder |
//! | Any of them, then `no_run` | Only for reading |

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::{build, shell};

const PAGES: [&str; 4] = ["README.md", "docs/tutorial.md", "docs/pipelines.md", "docs/tables.md"];

/// A new crate starts from our lock file and profile, so that it reuses what the other steps compiled.
const START_CRATE: &str = "cp \"$CHECKOUT/Cargo.lock\" .; : > src/main.rs\n";
const BUILD_SETTINGS: [(&str, &str); 2] =
    [("CARGO_PROFILE_DEV_DEBUG", "false"), ("CARGO_NET_OFFLINE", "true")];

pub(crate) fn check() -> Result<()> {
    let path = shell::path_with(&build::release()?);
    for page in PAGES {
        let script = script(&shell::read(&shell::root().join(page))?).context(page)?;
        let mut bash = Command::new("bash");
        bash.env("PATH", &path).env("CHECKOUT", shell::root()).env_remove("HADOOP_CONF_DIR");
        run(bash.env("CARGO_TARGET_DIR", shell::target_dir()).envs(BUILD_SETTINGS), &script).context(page)?;
    }
    Ok(())
}

fn run(bash: &mut Command, script: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    bash.args(["-euo", "pipefail", "-c", script]).current_dir(&folder);
    let status = bash.env("PRINTED", folder.path().join(".printed")).status().context("cannot start bash")?;
    ensure!(status.success(), "the block named last above failed");
    Ok(())
}

/// One shell script that acts on each of the page's blocks in turn.
fn script(page: &str) -> Result<String> {
    let mut script = String::new();
    let mut has_crate = false;
    let mut lines = page.lines().zip(1..);
    while let Some((line, number)) = lines.next() {
        let Some(fence) = line.strip_prefix("```") else { continue };
        let inside = lines.by_ref().take_while(|(line, _)| *line != "```");
        let block: String = inside.flat_map(|(line, _)| [line, "\n"]).collect();
        let as_input = format!("<<'END_OF_BLOCK'\n{block}END_OF_BLOCK");
        let action = match fence {
            _ if fence.ends_with(" no_run") => continue,
            "sh" => format!("{{\n{block}}} > \"$PRINTED\"; cat \"$PRINTED\""),
            "text" => format!("diff -u - \"$PRINTED\" {as_input}"),
            "rust" => {
                let start = if std::mem::replace(&mut has_crate, true) { "" } else { START_CRATE };
                format!("{start}cat >> src/main.rs {as_input}")
            }
            _ => bail!("line {number}: a block must be `sh`, `text` or `rust`, or end in ` no_run`"),
        };
        script += &format!("echo '-- the {fence} block at line {number}' >&2\n{action}\n");
    }
    ensure!(!script.is_empty(), "no block to run");
    Ok(script)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(blocks: &[(&str, &str)]) -> bool {
        let page: String = blocks.iter().map(|(fence, body)| format!("```{fence}\n{body}\n```\n")).collect();
        script(&page).and_then(|script| run(&mut Command::new("bash"), &script)).is_ok()
    }

    #[test]
    fn commands_must_succeed_and_print_what_is_shown() {
        assert!(passes(&[("sh", "a=1"), ("sh no_run", "false"), ("sh", "echo $a"), ("text", "1")]));
        assert!(!passes(&[("sh", "echo 1"), ("text", "2")]));
        assert!(!passes(&[("sh", "false | cat\ntrue")]));
        assert!(!passes(&[("sh", "true"), ("shell", "true")]));
        assert!(!passes(&[("sh no_run", "true")]));
    }
}
