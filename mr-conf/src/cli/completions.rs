//! Shell completion scripts.

use crate::Usage;

/// Makes a script with which a shell completes a program's commands, their options, and paths.
///
/// ```
/// use mr_conf::Completions;
///
/// let completions = Completions::new("tool").command("count", "Counts lines", "  -blank  count empty ones too");
/// assert!(completions.script(&["fish"])?.contains("-o blank"));
/// assert!(completions.script(&["csh"]).is_err());
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Completions {
    program: String,
    commands: Vec<Command>,
}

#[derive(Clone, Debug)]
struct Command {
    name: String,
    summary: String,
    options: Vec<String>,
}

impl Completions {
    /// For the binary called `program`.
    pub fn new(program: &str) -> Self {
        Self { program: program.to_owned(), commands: Vec::new() }
    }

    /// Adds a command. Its options are the words like `-name` or `--name` that start a line of `help`.
    pub fn command(mut self, name: &str, summary: &str, help: &str) -> Self {
        let is_option = |word: &&str| {
            word.starts_with('-') && word.bytes().all(|byte| byte == b'-' || byte.is_ascii_alphanumeric())
        };
        let first_words = help.lines().filter_map(|line| line.split_whitespace().next());
        let mut options: Vec<_> = first_words.filter(is_option).map(str::to_owned).collect();
        options.sort();
        options.dedup();
        self.commands.push(Command { name: name.to_owned(), summary: summary.to_owned(), options });
        self
    }

    /// The script for the shell that `args` names: `bash`, `zsh` or `fish`.
    pub fn script(&self, args: &[impl AsRef<str>]) -> Result<String, Usage> {
        match args.iter().map(AsRef::as_ref).collect::<Vec<_>>()[..] {
            ["bash"] => Ok(self.bash()),
            ["zsh"] => Ok(self.zsh()),
            ["fish"] => Ok(self.fish()),
            _ => Err(Usage::new("name a shell", format!("{} completions bash|zsh|fish", self.program))),
        }
    }

    fn bash(&self) -> String {
        let (program, function) = (&self.program, self.program.replace('-', "_"));
        let choose_words = self.choose_words("$COMP_CWORD:${COMP_WORDS[1]}", 1);
        format!(
            r#"_{function}() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} offered=
{choose_words}
    COMPREPLY=()
    if [[ $COMP_CWORD == 1 || $word == -* ]]; then COMPREPLY=($(compgen -W "$offered" -- "$word")); fi
}}
complete -o default -F _{function} {program}
"#
        )
    }

    fn zsh(&self) -> String {
        let (program, choose_words) = (&self.program, self.choose_words("$CURRENT:${words[2]}", 2));
        format!(
            r"#compdef {program}
_{program}() {{
    local offered=
{choose_words}
    if [[ $CURRENT == 2 || $PREFIX == -* ]]; then compadd -- ${{=offered}}; else _files; fi
}}
if [[ $funcstack[1] == _{program} ]]; then _{program}; else compdef _{program} {program}; fi
"
        )
    }

    /// A `case` over `POSITION:COMMAND` that sets `$offered`. Shells differ in the position of the command.
    fn choose_words(&self, subject: &str, command_position: usize) -> String {
        let names: Vec<_> = self.commands.iter().map(|command| command.name.as_str()).collect();
        let mut case = format!(
            "    case {subject} in\n        {command_position}:*) offered='{}' ;;\n",
            names.join(" ")
        );
        for Command { name, options, .. } in &self.commands {
            case += &format!("        *:{name}) offered='{}' ;;\n", options.join(" "));
        }
        case + "    esac"
    }

    fn fish(&self) -> String {
        let mut script = String::new();
        let start = format!("complete -c {} -n", self.program);
        for Command { name, summary, options } in &self.commands {
            let summary = summary.replace('\\', r"\\").replace('\'', r"\'");
            script += &format!("{start} __fish_use_subcommand -f -a {name} -d '{summary}'\n");
            if !options.is_empty() {
                let flag = |option: &String| match option.strip_prefix("--") {
                    Some(long) => format!(" -l {long}"),
                    None => format!(" -o {}", &option[1..]),
                };
                let flags: String = options.iter().map(flag).collect();
                script += &format!("{start} '__fish_seen_subcommand_from {name}'{flags}\n");
            }
        }
        script
    }
}
