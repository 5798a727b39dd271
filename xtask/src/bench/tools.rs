//! What each `{name}` in a command stands for. Programs are built or installed when first named.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::iter;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::options::Scale;
use super::{DUCKDB, MRJOB, POLARS, PYSPARK, data};
use crate::hadoop::Hadoop;
use crate::{build, python, shell};

const SPLIT_BYTES: RangeInclusive<u64> = 1 << 20..=128 << 20;
const JVM_OPTIONS: [&str; 3] = ["-Xms2g", "-Xmx4g", "-XX:+UseParallelGC"];

pub(super) struct Tools {
    /// The abbreviations of `bench.toml`.
    words: BTreeMap<String, String>,
    programs: BTreeMap<String, String>,
    pub(super) scale: Scale,
    /// Where our programs are, if they are not to be built.
    prebuilt: Option<PathBuf>,
}

impl Tools {
    pub(super) fn new(words: BTreeMap<String, String>, scale: Scale, prebuilt: Option<PathBuf>) -> Self {
        Self { words, programs: BTreeMap::new(), scale, prebuilt }
    }

    /// The same tools, but for our programs.
    pub(super) fn with_programs(&self, folder: &Path) -> Self {
        Self::new(self.words.clone(), self.scale, Some(folder.to_owned()))
    }

    /// The folder of a data set.
    pub(super) fn input(&mut self, name: &str) -> Result<PathBuf> {
        data::get(name, self)
    }

    /// How much of each full input is used.
    pub(super) fn fraction(&self) -> f64 {
        match self.scale {
            Scale::Full => 1.0,
            Scale::Small => 0.01,
            Scale::Tiny => 0.001,
        }
    }

    pub(super) fn scaled(&self, size: u64) -> u64 {
        ((size as f64 * self.fraction()).round() as u64).max(1)
    }

    /// Fills in a command that reads the folder `input` and writes the folder `output`.
    pub(super) fn expand(&mut self, template: &str, input: &Path, output: &Path) -> Result<String> {
        let mut pieces = template.split('{');
        let mut command = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) =
                piece.split_once('}').with_context(|| format!("unclosed {{ in '{template}'"))?;
            command += &match name {
                "in" => quote(input),
                "out" => quote(output),
                "file" => quote(output.join("part")),
                "split" => even_split(data::size(input)?).to_string(),
                "python-files" => quote(shell::root().join("xtask/python/peers")),
                _ if let Some(set) = name.strip_prefix("data:") => quote(self.input(set)?),
                _ if let Some(size) = name.strip_prefix("scaled:") => self.scaled(size.parse()?).to_string(),
                _ if let Some(words) = self.words.get(name).cloned() => self.expand(&words, input, output)?,
                _ => self.program(name)?,
            };
            command += rest;
        }
        Ok(command)
    }

    fn program(&mut self, name: &str) -> Result<String> {
        if let Some(program) = self.programs.get(name) {
            return Ok(program.clone());
        }
        let program = match name {
            "mr" | "mr-examples" | "bench_jobs" | "seq_bench" if let Some(folder) = &self.prebuilt => {
                let found = [folder.join(name), folder.join("examples").join(name)]
                    .into_iter()
                    .find(|path| path.is_file());
                quote(found.with_context(|| format!("{} has no program {name}", folder.display()))?)
            }
            "mr" | "mr-examples" => quote(build::release()?.join(name)),
            "bench_jobs" | "seq_bench" => quote(build::release_example(name)?),
            "python" => quote(python::interpreter(&[DUCKDB, POLARS])?),
            "python-spark" => quote(python::interpreter(&[PYSPARK])?),
            "python-mrjob" => quote(python::interpreter(MRJOB)?),
            _ if let Some(class) = name.strip_prefix("java:") => {
                let java = Hadoop::get()?.java_with(&JVM_OPTIONS, class);
                iter::once(java.get_program()).chain(java.get_args()).map(quote).collect::<Vec<_>>().join(" ")
            }
            _ => bail!("unknown name {{{name}}} in a command"),
        };
        self.programs.insert(name.to_owned(), program.clone());
        Ok(program)
    }
}

/// A split size for Hadoop that gives each of two cores the same share of `bytes`, in few tasks.
fn even_split(bytes: u64) -> u64 {
    let splits = bytes.div_ceil(*SPLIT_BYTES.end()).max(1).next_multiple_of(2);
    bytes.div_ceil(splits).max(*SPLIT_BYTES.start())
}

/// One word for `sh`.
fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-=:+".contains(&byte)) {
        return word.into_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hadoop_gets_an_even_number_of_equal_splits() {
        let sizes = [0, 26_000_000, 149_000_000, 300_000_000].map(even_split);
        assert_eq!(sizes, [1 << 20, 13_000_000, 74_500_000, 75_000_000]);
    }

    #[test]
    fn expands_words_within_words_and_quotes_paths() {
        let mut tools = Tools::new([("io".into(), "{in}/* {file}".into())].into(), Scale::Small, None);
        let mut expand = |template| tools.expand(template, Path::new("/it's here"), Path::new("/out"));
        assert_eq!(expand("cp {io}").unwrap(), r"cp '/it'\''s here'/* /out/part");
        assert_eq!(expand("{oi}").unwrap_err().to_string(), "unknown name {oi} in a command");
    }
}
