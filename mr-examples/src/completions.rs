//! Prints a script that lets a shell complete program names, generic options and paths.

use std::io::{Write, stdout};

use mr_mapreduce::prelude::*;

const OPTIONS: [&str; 6] = ["D", "conf", "fs", "jt", "files", "archives"];

pub(crate) fn run(_: Configuration, args: &[String]) -> Result<()> {
    let driver = crate::programs();
    let names = driver.programs().map(|(name, _)| name).collect::<Vec<_>>().join(" ");
    let options = OPTIONS.map(|option| format!("-{option}")).join(" ");
    let script = match args {
        [shell] if shell == "bash" => format!(
            r#"_mr_examples() {{
    local word=${{COMP_WORDS[COMP_CWORD]}}
    if [[ $word == -* ]]; then COMPREPLY=($(compgen -W '{options}' -- "$word"))
    elif ((COMP_CWORD == 1)); then COMPREPLY=($(compgen -W '{names}' -- "$word"))
    else COMPREPLY=(); fi
}}
complete -o default -F _mr_examples mr-examples
"#
        ),
        [shell] if shell == "zsh" => format!(
            r"#compdef mr-examples
_mr-examples() {{
    if [[ $PREFIX == -* ]]; then compadd -- {options}
    elif ((CURRENT == 2)); then compadd -- {names}
    else _files; fi
}}
if [[ $funcstack[1] == _mr-examples ]]; then _mr-examples; else compdef _mr-examples mr-examples; fi
"
        ),
        [shell] if shell == "fish" => {
            let programs = driver.programs().map(|(name, description)| {
                format!("-n __fish_use_subcommand -f -a {name} -d '{}'", description.replace('\'', r"\'"))
            });
            let rules = programs.chain(OPTIONS.map(|option| format!("-o {option} -r")));
            rules.map(|rule| format!("complete -c mr-examples {rule}\n")).collect()
        }
        _ => bail!(Usage::new("name a shell", "completions bash|zsh|fish")),
    };
    Ok(stdout().write_all(script.as_bytes())?)
}
