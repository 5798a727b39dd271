//! Scripts that a command names by a path from the current folder go with the job unasked.

use std::path::Path;

use anyhow::Result;
use mr_conf::Configuration;
use mr_mapreduce::add_cache_file;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use super::script::{first_line, on_path};

const LISTS: [&str; 4] =
    ["tmpfiles", "mapreduce.job.cache.files", "tmparchives", "mapreduce.job.cache.archives"];
const EXTENSIONS: [&str; 14] =
    ["awk", "bash", "jar", "jl", "jq", "js", "lua", "php", "pl", "py", "r", "rb", "sed", "sh"];
/// Without their version numbers.
const INTERPRETERS: [&str; 9] = ["sh", "bash", "dash", "zsh", "python", "pypy", "perl", "ruby", "node"];
/// What has a meaning in a list of side files.
const RESERVED: &AsciiSet = &CONTROLS.add(b'%').add(b'#').add(b',');

/// Whether a side file goes by `name` in the tasks' folders.
pub(super) fn ships(conf: &Configuration, name: &str) -> bool {
    source_of(conf, name).is_some()
}

/// The URI of the side file called `name`.
fn source_of<'a>(conf: &'a Configuration, name: &str) -> Option<&'a str> {
    let mut uris = LISTS.into_iter().filter_map(|key| conf.get_raw(key)).flat_map(|list| list.split(','));
    let is_named = |uri: &&str| {
        let last = uri.trim().trim_end_matches('/').rsplit(['/', '#']).next();
        last.is_some_and(|last| percent_decode_str(last).eq(name.bytes()))
    };
    uris.find(is_named)?.trim().split('#').next()
}

/// Adds the scripts of `command` to the side files, and returns the command as a task must spell it.
///
/// Other files stay: a word that happens to name one may be a pattern, or a file that the command writes.
pub(super) fn ship_scripts(conf: &mut Configuration, command: &str) -> Result<String> {
    // The words of a quoted `sh -c` line count too.
    let ends_word = |c: char| " '\"|&;<>()".contains(c);
    let (mut spelled, mut previous) = (String::new(), None);
    for piece in command.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        match is_script(word, previous) && !is_in_task_folder(conf, word) {
            true => spelled += &ship(conf, word)?,
            false => spelled += word,
        }
        watch(conf, word)?;
        spelled += &piece[word.len()..];
        if !word.is_empty() && !word.starts_with('-') {
            previous = Some(word);
        }
    }
    Ok(spelled)
}

/// A job that resumes must notice a change to a program or file that does not go with it.
fn watch(conf: &mut Configuration, word: &str) -> Result<()> {
    if conf.get_bool("mr.resume", false)?
        && let Some(file) = on_path(word).or_else(|| word.starts_with('/').then(|| word.into()))
        && file.is_file()
    {
        conf.append("mr.resume.files", &utf8_percent_encode(&file.to_string_lossy(), RESERVED).to_string());
    }
    Ok(())
}

fn is_script(word: &str, previous: Option<&str>) -> bool {
    let path = Path::new(word);
    if !path.is_relative() || !path.is_file() {
        return false;
    }
    // A file that happens to be called `sort` does not take the place of that program.
    let Some(previous) = previous else { return word.contains('/') || on_path(word).is_none() };
    let program = previous.rsplit('/').next().unwrap_or_default();
    INTERPRETERS.contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
        || path.extension().is_some_and(|end| EXTENSIONS.iter().any(|known| end.eq_ignore_ascii_case(known)))
        || first_line(path).starts_with(b"#!")
}

fn is_in_task_folder(conf: &Configuration, word: &str) -> bool {
    word.split('/').find(|step| *step != ".").is_some_and(|name| ships(conf, name))
}

/// Returns the script's path from the task's folder.
fn ship(conf: &mut Configuration, word: &str) -> Result<String> {
    let script = Path::new(word).canonicalize()?;
    let mut name = word.rsplit('/').next().unwrap_or(word).to_owned();
    // It must not take the name of another side file, or of a script in the current folder.
    let is_taken = |name: &str| {
        let holder = source_of(conf, name).map_or(name, |uri| uri.strip_prefix("file:").unwrap_or(uri));
        Path::new(holder).canonicalize().map_or(ships(conf, name), |holder| holder != script)
    };
    while is_taken(&name) {
        name.insert(0, '_');
    }
    if !ships(conf, &name) {
        let path = script.to_string_lossy().replace('#', "%23");
        add_cache_file(conf, format!("file:{path}#{}", utf8_percent_encode(&name, RESERVED)));
    }
    Ok(if word.contains('/') { format!("./{name}") } else { name })
}
