//! Hadoop Streaming: jobs whose mapper, combiner and reducer are commands or Hadoop's stock classes.
//!
//! [`configure`] turns a command line into settings, and [`job`] turns settings into a job.
//!
//! ```
//! use mr_mapred::streaming;
//! use mr_mapreduce::prelude::*;
//!
//! # let folder = tempfile::tempdir()?;
//! # let [input, output] = ["in", "out"].map(|name| folder.path().join(name).display().to_string());
//! std::fs::write(&input, "to be or not to be\n")?;
//! let mut conf = Configuration::new();
//! streaming::configure(&mut conf, ["-input", &input, "-output", &output, "-mapper", r"tr ' ' '\n'", "-reducer", "uniq"])?;
//! Job::from_fn(streaming::job, &conf)?.wait_for_completion(false)?;
//! assert_eq!(std::fs::read_to_string(output + "/part-00000")?, "be\t\nnot\t\nor\t\nto\t\n");
//! # anyhow::Ok(())
//! ```

mod cell;
mod classes;
mod configure;
mod flags;
mod input;
mod order;
mod output;
mod pipeline;
mod script;
mod shipping;
mod standard_streams;
mod stock;
mod xml;

pub use configure::{Request, configure};
pub use input::NamedInputFormat;
pub use output::named_output_format;
pub use pipeline::job;
pub use standard_streams::StandardStreams;

/// The setting that, when false, keeps the scripts' standard error from being copied to ours.
pub const SHOW_STDERR: &str = "mr.streaming.show.stderr";

/// The three places where a command can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Mapper,
    Combiner,
    Reducer,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Mapper => "mapper",
            Self::Combiner => "combiner",
            Self::Reducer => "reducer",
        }
    }

    fn class_key(self) -> String {
        format!("mapred.{}.class", self.name())
    }

    /// Its value is URL-encoded, which keeps a shell's `${x}` from being taken for a setting.
    fn command_key(self) -> &'static str {
        match self {
            Self::Mapper => "stream.map.streamprocessor",
            Self::Combiner => "stream.combine.streamprocessor",
            Self::Reducer => "stream.reduce.streamprocessor",
        }
    }
}

/// Settings that hold a separator take `\t`, as a shell passes it, for a tab.
fn separator(conf: &mr_conf::Configuration, key: &str) -> anyhow::Result<Vec<u8>> {
    let text = conf.get_or(key, "\t")?;
    Ok(if text == r"\t" { b"\t".into() } else { text.into() })
}
