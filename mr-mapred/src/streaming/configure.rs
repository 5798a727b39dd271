//! Streaming's command line, as settings under Hadoop's keys.

use std::path::Path;

use anyhow::{Context as _, Result};
use mr_conf::{Configuration, GenericOptions};
use mr_mapreduce::input::add_input_paths;
use mr_mapreduce::output::set_output_path;
use mr_mapreduce::{add_cache_archive, add_cache_file};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Role;
use super::classes::*;
use super::flags::{Flags, misuse, with_values};
use super::input::{INPUT_FORMAT, READER};
use super::order::{PARTITIONER, unused_options};
use super::output::{LAZY_FORMAT, OUTPUT_FORMAT};
use super::pipeline::REDUCES;
use super::script::COMMAND_ENV;
use super::shipping::{ship_scripts, ships};
use super::standard_streams::STANDARD_OUTPUT;

/// What a command line asks for besides its settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// `-help` or `-info`: show the usage and run nothing. The settings are then incomplete.
    pub help: bool,
    /// `-verbose`: list the settings.
    pub verbose: bool,
    /// Whether `-` or `/dev/stdin` is among the inputs. [`StandardStreams`](super::StandardStreams) adds it.
    pub reads_standard_input: bool,
    /// The argument of `-output`. If it is `-`, [`StandardStreams`](super::StandardStreams) sets the path.
    pub output: String,
    /// A sentence for each option that has no effect.
    pub warnings: Vec<String>,
}

/// Applies Streaming's flags and the generic options, in any order, to `conf`.
///
/// A malformed command line is a [`Usage`](mr_conf::Usage) error.
pub fn configure(
    conf: &mut Configuration,
    args: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Request> {
    let args = GenericOptions::new().value_flags(with_values()).apply(conf, args)?;
    let flags = Flags::parse(&args)?;
    if ["help", "h", "info"].into_iter().any(|name| flags.has(name)) {
        return Ok(Request { help: true, ..Request::default() });
    }
    flags.required("input")?;
    let output = flags.required("output")?;
    flags.settings(conf)?;
    let mut warnings = flags.warnings(conf);
    let is_standard_input = |paths: &&str| matches!(*paths, "-" | "/dev/stdin");
    let reads_standard_input = flags.all("input").any(|paths| is_standard_input(&paths));
    flags
        .all("input")
        .filter(|paths| !is_standard_input(paths))
        .for_each(|paths| add_input_paths(conf, paths));
    if output != STANDARD_OUTPUT {
        set_output_path(conf, output);
    }
    flags.side_files(conf)?;
    flags.stages(conf)?;
    flags.formats(conf)?;
    warnings.extend(unused_options(conf));
    Ok(Request {
        help: false,
        verbose: flags.has("verbose"),
        reads_standard_input,
        output: output.into(),
        warnings,
    })
}

impl Flags<'_> {
    fn settings(&self, conf: &mut Configuration) -> Result<()> {
        if let Some(file) = self.one("additionalconfspec") {
            conf.add_resource(file).context("-additionalconfspec")?;
        }
        if let Some(file_system) = self.one("dfs") {
            GenericOptions::new().apply(conf, ["-fs", file_system])?;
        }
        for pair in self.pairs("jobconf") {
            let (key, value) = pair?;
            conf.set(key, value);
        }
        for pair in self.pairs("cmdenv") {
            let (name, value) = pair?;
            conf.set(format!("{COMMAND_ENV}{name}"), value);
        }
        if let Some(protocol) = self.one("io") {
            for side in ["map.input", "map.output", "reduce.input", "reduce.output"] {
                conf.set(format!("stream.{side}"), protocol);
            }
        }
        if let Some(count) = self.one("numReduceTasks") {
            let wrong = |_| misuse(format!("-numReduceTasks {count} is not a whole number of 0 or more"));
            conf.set(REDUCES, count.parse::<u32>().map_err(wrong)?);
        }
        Ok(())
    }

    fn warnings(&self, conf: &Configuration) -> Vec<String> {
        let mut warnings = Vec::new();
        for flag in ["mapdebug", "reducedebug"].into_iter().filter(|flag| self.has(flag)) {
            warnings
                .push(format!("-{flag} has no effect: a failure shows the script's last messages instead"));
        }
        if self.has("background") {
            warnings.push("-background has no effect: this process drives the job until it ends".into());
        }
        let aggregates = self.one("reducer").is_some_and(|word| word.eq_ignore_ascii_case("aggregate"));
        if aggregates && self.has("combiner") {
            warnings.push("-combiner has no effect: -reducer aggregate brings its own".into());
        }
        if self.has("inputreader") && !self.takes_reader() {
            warnings.push("-inputreader has no effect with this -inputformat: leave that out".into());
        }
        for (key, flag) in [(INPUT_FORMAT, "inputformat"), (OUTPUT_FORMAT, "outputformat")] {
            if conf.contains(key) && !self.has(flag) {
                warnings.push(format!("{key} has no effect in Streaming: use -{flag}"));
            }
        }
        warnings
    }

    fn side_files(&self, conf: &mut Configuration) -> Result<()> {
        for file in self.all("file") {
            match Path::new(file).exists() {
                true => {
                    let path = std::path::absolute(file)?.to_string_lossy().replace('#', "%23");
                    add_cache_file(conf, format!("file:{path}"));
                }
                false => add_cache_file(conf, file),
            }
        }
        self.all("cacheFile").flat_map(|list| list.split(',')).for_each(|uri| add_cache_file(conf, uri));
        self.all("cacheArchive")
            .flat_map(|list| list.split(','))
            .for_each(|uri| add_cache_archive(conf, uri));
        Ok(())
    }

    fn stages(&self, conf: &mut Configuration) -> Result<()> {
        self.stage::<MapperClass>(conf, Role::Mapper, "PipeMapper")?;
        self.stage::<ReducerClass>(conf, Role::Combiner, "PipeCombiner")?;
        match self.one("reducer") {
            Some("NONE") => conf.set(REDUCES, 0),
            Some(word) if word.eq_ignore_ascii_case("aggregate") => {
                for (role, class) in [(Role::Combiner, "Combiner"), (Role::Reducer, "Reducer")] {
                    let class = format!("org.apache.hadoop.mapred.lib.aggregate.ValueAggregator{class}");
                    conf.set(role.class_key(), class);
                }
            }
            _ => self.stage::<ReducerClass>(conf, Role::Reducer, "PipeReducer")?,
        }
        if let Some(class) = self.class::<PartitionerClass>("partitioner")? {
            conf.set(PARTITIONER, class);
        }
        Ok(())
    }

    fn stage<C: Class>(&self, conf: &mut Configuration, role: Role, pipe_class: &str) -> Result<()> {
        let Some(word) = self.one(role.name()) else { return Ok(()) };
        if !ships(conf, word) && (C::find(word).is_some() || looks_like_class(word)) {
            conf.set(role.class_key(), C::named(word, &format!("-{}", role.name()))?.0);
        } else {
            conf.set(role.class_key(), format!("org.apache.hadoop.streaming.{pipe_class}"));
            let command = ship_scripts(conf, word)?;
            conf.set(role.command_key(), utf8_percent_encode(&command, NON_ALPHANUMERIC));
        }
        Ok(())
    }

    fn formats(&self, conf: &mut Configuration) -> Result<()> {
        let mut input = self.class::<InputClass>("inputformat")?;
        if let Some(reader) = self.one("inputreader") {
            let mut parts = reader.split(',');
            conf.set(READER, ReaderClass::named(parts.next().unwrap_or_default(), "-inputreader")?.0);
            for part in parts {
                let (name, value) = part.split_once('=').unwrap_or((part, ""));
                conf.set(format!("stream.recordreader.{name}"), value);
            }
            if self.takes_reader() {
                input = Some("org.apache.hadoop.streaming.StreamInputFormat".into());
            }
        }
        conf.set(INPUT_FORMAT, input.as_deref().unwrap_or("org.apache.hadoop.mapred.TextInputFormat"));
        let output = self.class::<OutputClass>("outputformat")?;
        let is_text =
            output.as_deref().and_then(OutputClass::find).is_none_or(|(_, class)| class == OutputClass::Text);
        if !is_text && self.one("output") == Some(STANDARD_OUTPUT) {
            return Err(misuse("-output - prints text; another -outputformat needs a folder".into()).into());
        }
        let output = output.as_deref().unwrap_or("org.apache.hadoop.mapred.TextOutputFormat");
        if self.has("lazyOutput") {
            conf.set(OUTPUT_FORMAT, "org.apache.hadoop.mapred.lib.LazyOutputFormat");
            conf.set(LAZY_FORMAT, output);
        } else {
            conf.set(OUTPUT_FORMAT, output);
        }
        Ok(())
    }

    /// Whether `-inputreader` takes the place of the input format's own reader.
    fn takes_reader(&self) -> bool {
        let class = self.one("inputformat").and_then(InputClass::find).map(|(_, class)| class);
        matches!(class, None | Some(InputClass::KeyValue | InputClass::SequenceFile | InputClass::Stream))
    }

    fn class<C: Class>(&self, flag: &'static str) -> Result<Option<String>> {
        self.one(flag).map(|name| Ok(C::named(name, &format!("-{flag}"))?.0)).transpose()
    }
}
