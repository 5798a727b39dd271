//! `-find`: the paths in a tree whose names fit patterns.

use std::ffi::{OsStr, OsString};
use std::io::Write;

use anyhow::{Context, Result, bail};
use mr_io::fs::Pattern;

use super::shell::{Item, Shell};

/// Terms are applied in order, until a name does not fit.
enum Term {
    Name(Pattern),
    LowerCaseName(Pattern),
    /// Prints the path and this byte.
    Print(u8),
}

pub(super) fn find(shell: &mut Shell, args: &[OsString]) -> Result<()> {
    let paths = args.iter().take_while(|arg| !arg.as_encoded_bytes().starts_with(b"-")).count();
    let terms = parse(&args[paths..])?;
    let items = shell.expand_or_here(&args[..paths])?;
    shell.each(items, |shell, item| visit(shell, &item, &terms))
}

fn parse(words: &[OsString]) -> Result<Vec<Term>> {
    let (mut words, mut terms) = (words.iter(), Vec::new());
    while let Some(word) = words.next() {
        let mut pattern = || words.next().with_context(|| format!("{} needs a pattern", word.display()));
        match word.as_encoded_bytes() {
            b"-name" => terms.push(Term::Name(Pattern::new(pattern()?)?)),
            b"-iname" => terms.push(Term::LowerCaseName(Pattern::new(&lower_case(pattern()?))?)),
            b"-print" => terms.push(Term::Print(b'\n')),
            b"-print0" => terms.push(Term::Print(0)),
            b"-a" | b"-and" => {}
            _ => bail!("Unexpected argument: {}", word.display()),
        }
    }
    if !terms.iter().any(|term| matches!(term, Term::Print(_))) {
        terms.push(Term::Print(b'\n'));
    }
    Ok(terms)
}

fn visit(shell: &mut Shell, item: &Item, terms: &[Term]) -> Result<()> {
    let name = item.status.path.name();
    for term in terms {
        match term {
            Term::Name(pattern) if pattern.matches(name) => {}
            Term::LowerCaseName(pattern) if pattern.matches(&lower_case(name)) => {}
            Term::Print(end) => shell.out.write_all(&[item.shown.as_encoded_bytes(), &[*end]].concat())?,
            _ => break,
        }
    }
    let children = if item.status.is_dir { shell.children(item)? } else { Vec::new() };
    shell.each(children, |shell, child| visit(shell, &child, terms))
}

fn lower_case(text: &OsStr) -> OsString {
    text.to_str().map_or_else(|| text.to_ascii_lowercase(), |text| text.to_lowercase().into())
}
